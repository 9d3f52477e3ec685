//! The editor's window: driven through egui_kittest, and for real on an X display (see `real_window`).

mod canvas;
mod chain_panel;
mod controls;
mod editor;
mod export;
mod files;
mod growth;
mod inspector;
mod library;
mod masks;
mod monkey;
mod photographer;
mod real_gpu;
mod real_inspector;
mod real_moves;
mod real_pair;
mod real_photographer;
mod real_tools;
mod real_window;
mod shell;
mod sidecars;
mod specimen;
#[path = "../stand_ins/mod.rs"]
mod stand_ins;
mod tools;
mod x11;

use libtest_mimic::{Arguments, Trial};

/// Lists a module's tests, each a function that panics to fail.
macro_rules! trials {
    ($($test:ident),+ $(,)?) => {
        pub fn trials() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().trim_start_matches("window::");
            vec![$(libtest_mimic::Trial::test(format!("{module}::{}", stringify!($test)), || {
                $test();
                Ok(())
            })),+]
        }
    };
}
use trials;

fn main() {
    let headless = [
        canvas::trials,
        chain_panel::trials,
        controls::trials,
        export::trials,
        files::trials,
        inspector::trials,
        library::trials,
        masks::trials,
        monkey::trials,
        photographer::trials,
        sidecars::trials,
        shell::trials,
        tools::trials,
    ];
    let lacking = x11::lacking();
    let real = [
        real_window::trials(),
        real_tools::trials(),
        real_photographer::trials(),
        real_inspector::trials(),
        real_gpu::trials(),
        growth::trials(),
    ]
    .into_iter()
    .flatten()
    .map(|trial| match &lacking {
        Some(program) => trial.with_ignored_flag(true).with_kind(format!("needs {program}")),
        None => trial,
    });
    let all: Vec<Trial> = headless.into_iter().flat_map(|trials| trials()).chain(real).collect();
    libtest_mimic::run(&Arguments::from_args(), all).exit();
}
