//! Files in and out, batches, and the command line. A test that lacks what it needs is reported as ignored.

/// The listed functions as tests, each with what it needs.
macro_rules! trials {
    ($($test:ident $([$($need:ident),+])?),+ $(,)?) => {
        vec![$($crate::support::trial(
            format!("{}::{}", module_path!().trim_start_matches("files::"), stringify!($test)),
            &[$($($crate::support::Need::$need),+)?],
            $test,
        )),+]
    };
}

mod batch;
mod chains;
mod cli;
mod corpus;
mod cube;
mod decode;
mod encode;
mod faults;
mod gpu;
mod interruptions;
mod limits;
mod measuring;
mod metadata;
mod mutations;
#[path = "../stand_ins/mod.rs"]
mod stand_ins;
mod support;

fn main() {
    if let Some(image) = std::env::var_os(interruptions::AUTOSAVE) {
        return interruptions::autosave(image.as_ref());
    }
    let trials = [
        batch::trials(),
        chains::trials(),
        cli::trials(),
        corpus::trials(),
        cube::trials(),
        decode::trials(),
        encode::trials(),
        faults::trials(),
        gpu::trials(),
        interruptions::trials(),
        limits::trials(),
        measuring::trials(),
        metadata::trials(),
        mutations::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}
