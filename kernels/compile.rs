//! Compiles `kernels/*.cu` to the PTX in `kernels/ptx`, or with `--check` fails if that is stale.
//! `scripts/kernels` runs it with the pinned compiler.

#[path = "../src/plan/network.rs"]
mod network;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use cudarc::nvrtc::{CompileError, CompileOptions, compile_ptx_with_opts};
use rayon::prelude::*;

const HEADING: &str = "// Generated from kernels/*.cu by scripts/kernels. Do not edit.\n";

struct Module {
    name: String,
    source: &'static str,
    defines: Vec<String>,
    architecture: &'static str,
    median_side: Option<usize>,
}

fn modules() -> Vec<Module> {
    let plain = |source: &'static str| Module {
        name: source.into(),
        source,
        defines: Vec::new(),
        architecture: "compute_60",
        median_side: None,
    };
    let mut modules =
        Vec::from(["copy", "correlate", "frame", "moments", "rank", "recurse", "sort", "warp"].map(plain));
    modules.push(Module { architecture: "compute_61", ..plain("correlate_bytes") });
    for variant in ["weighted", "sum", "max", "min"] {
        modules.push(Module {
            name: format!("separable_{variant}"),
            defines: vec![variant.to_uppercase()],
            ..plain("separable")
        });
    }
    for (variant, side) in
        ["weighted", "full", "max", "min"].into_iter().flat_map(|variant| [3, 5, 7].map(|side| (variant, side)))
    {
        let defines = vec![variant.to_uppercase(), format!("SIDE={side}")];
        modules.push(Module { name: format!("small_{variant}{side}"), defines, ..plain("small") });
    }
    for (bits, sample) in [(8, "u8"), (16, "u16"), (32, "float")] {
        let sample = format!("SAMPLE={sample}");
        modules.push(Module { name: format!("resample_{bits}"), defines: vec![sample.clone()], ..plain("resample") });
        for taps in [2, 4, 6] {
            let defines = vec![sample.clone(), format!("TAPS={taps}")];
            modules.push(Module { name: format!("enlarge{taps}_{bits}"), defines, ..plain("enlarge") });
        }
    }
    for patch in 0..=3 {
        modules.push(Module {
            name: format!("similar{patch}"),
            defines: vec![format!("PATCH_RADIUS={patch}")],
            ..plain("similar")
        });
    }
    for side in [3, 5, 7, 9] {
        let median = || Module {
            name: format!("median{side}"),
            defines: vec![format!("SIDE={side}")],
            median_side: Some(side),
            ..plain("median")
        };
        let defines = [median().defines, vec!["PAIRED".into()]].concat();
        modules.extend([
            median(),
            Module { name: format!("median{side}_paired"), defines, architecture: "compute_80", ..median() },
        ]);
    }
    modules
}

fn compile(module: &Module, kernels: &Path) -> Result<String> {
    let mut source = std::fs::read_to_string(kernels.join(module.source).with_extension("cu"))?;
    if let Some(side) = module.median_side {
        let tile = network::Network::median(side, [if side == 3 { 2 } else { 4 }, 2]);
        let print = |left: usize| {
            let input = |x, y| format!("keys[{y}][{}]", left + x + 4 - side / 2);
            format!(
                "{{\n{}}}\n",
                tile.print("const u32", input, |x, y, value| format!("medians[{y}][{}] = {value}", left + x))
            )
        };
        source = source.replace("#include \"network.cuh\"", &if side == 3 { print(0) + &print(2) } else { print(0) });
    }
    let options = CompileOptions {
        arch: Some(module.architecture),
        include_paths: vec![kernels.display().to_string()],
        options: module
            .defines
            .iter()
            .map(|define| format!("-D{define}"))
            .chain(["--std=c++17".into(), "--device-as-default-execution-space".into()])
            .collect(),
        name: Some(format!("{}.cu", module.source)),
        ..CompileOptions::default()
    };
    let ptx = compile_ptx_with_opts(source, options).map_err(|error| match error {
        CompileError::CompileError { log, .. } => anyhow!("{}", log.to_string_lossy()),
        other => other.into(),
    });
    let lines = ptx.with_context(|| module.name.clone())?.to_src();
    // Comments number the calls in the order that threads happen to compile them.
    let code = lines.lines().filter_map(|line| line.split("//").next()).map(str::trim).filter(|line| !line.is_empty());
    Ok(code.fold(HEADING.to_owned(), |text, line| text + &line.replace(" \t", " ").replace(", ", ",") + "\n"))
}

fn main() -> Result<()> {
    let kernels = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let folder = kernels.join("ptx");
    let fresh: BTreeMap<_, _> = modules()
        .par_iter()
        .map(|module| Ok((folder.join(&module.name).with_extension("ptx"), compile(module, &kernels)?)))
        .collect::<Result<_>>()?;
    let committed: BTreeMap<_, _> = std::fs::read_dir(&folder)?
        .map(|entry| entry.and_then(|entry| Ok((entry.path(), std::fs::read_to_string(entry.path())?))))
        .collect::<Result<_, _>>()?;
    if std::env::args().any(|argument| argument == "--check") {
        ensure!(fresh == committed, "kernels/ptx is stale: run scripts/kernels");
        return Ok(());
    }
    committed.keys().filter(|path| !fresh.contains_key(*path)).try_for_each(std::fs::remove_file)?;
    fresh
        .iter()
        .filter(|(path, ptx)| committed.get(*path) != Some(ptx))
        .try_for_each(|(path, ptx)| std::fs::write(path, ptx))?;
    Ok(())
}
