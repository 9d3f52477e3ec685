//! Prints the median networks as Rust, and lists the committed PTX for embedding.

#[path = "src/plan/network.rs"]
mod network;

use std::path::PathBuf;

/// Each window's side, and how many rows of medians share their work.
const CPU_NETWORKS: [(usize, usize); 3] = [(3, 2), (5, 4), (7, 4)];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=src/plan/network.rs");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("networks.rs"), CPU_NETWORKS.map(network_in_rust).concat())?;
    std::fs::write(out.join("modules.rs"), module_list()?)
}

fn module_list() -> std::io::Result<String> {
    println!("cargo::rerun-if-changed=kernels/ptx");
    let mut entries = Vec::new();
    for entry in std::fs::read_dir("kernels/ptx")? {
        let name = entry?.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        entries.push(format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/kernels/ptx/{name}.ptx\")))"
        ));
    }
    entries.sort();
    Ok(format!("&[{}]", entries.join(",\n")))
}

fn network_in_rust((side, rows): (usize, usize)) -> String {
    let gates = network::Network::median(side, [1, rows]).print(
        "let",
        |x, y| format!("V::from_slice(simd, &rows[{y}][{x}..][..V::LEN])"),
        |_, y, value| format!("{value}.store_slice(&mut out[{y}][x..][..V::LEN])"),
    );
    let inputs: String = (0..side + rows - 1).map(|y| format!("&rows[{y}][x..][..V::LEN + {side} - 1], ")).collect();
    format!(
        "impl Median for Side<{side}> {{
const ROWS: usize = {rows};

#[inline(always)]
fn run<S: Simd, V: SimdBase<S>>(simd: S, rows: &[&[V::Element]], x: usize, out: &mut [&mut [V::Element]]) {{
    let rows = [{inputs}];
{gates}}}
}}
"
    )
}
