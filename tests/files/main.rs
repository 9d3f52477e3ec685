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
mod measuring;
mod metadata;
mod support;

fn main() {
    let trials = [
        batch::trials(),
        chains::trials(),
        cli::trials(),
        corpus::trials(),
        cube::trials(),
        decode::trials(),
        encode::trials(),
        faults::trials(),
        measuring::trials(),
        metadata::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}
