//! Prints the median networks as Rust.

#[path = "src/plan/network.rs"]
mod network;

use std::path::PathBuf;

/// Each window's side, and how many rows of medians share their work.
const CPU_NETWORKS: [(usize, usize); 3] = [(3, 2), (5, 4), (7, 4)];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=src/plan/network.rs");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("networks.rs"), CPU_NETWORKS.map(network_in_rust).concat())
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
