//! Filters, measures and previews, on each back end. Without a GPU, the CUDA tests are reported as ignored.

/// The listed functions, which take the device, as one test for each back end.
macro_rules! on_each_device {
    ($($test:ident),+ $(,)?) => {
        [$($crate::support::trials(module_path!(), stringify!($test), $test)),+].into_iter().flatten().collect()
    };
}

mod aids;
mod blending;
mod definitions;
mod faults;
mod inspecting;
mod known_values;
mod measures;
mod preview;
mod printed_ptx;
mod reference;
mod registry;
mod streaming;
mod support;

fn main() {
    let trials = [
        aids::trials(),
        blending::trials(),
        definitions::trials(),
        faults::trials(),
        inspecting::trials(),
        known_values::trials(),
        measures::trials(),
        preview::trials(),
        printed_ptx::trials(),
        registry::trials(),
        streaming::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}
