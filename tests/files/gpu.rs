//! GPUs that fail or run short of memory, through `halation apply` and a stand-in driver.

use std::process::Command;

use anyhow::Result;
use halation::pixels::{Sample, Size};
use halation::store::{Folders, GpuMemory, Preferences};

use crate::stand_ins::{Driver, Report};
use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        the_cpu_takes_over_from_any_call[Linux],
        asking_for_cuda_never_falls_back[Linux],
        an_old_driver_is_named[Linux],
        the_cpu_takes_over_from_a_panic[Linux],
        a_batch_goes_on_and_says_so[Linux],
        the_cap_holds_for_all_that_is_allocated[Linux],
        the_stored_cap_holds_unless_another_is_given[Linux],
        tiles_shrink_before_the_cpu_takes_over[Linux],
        a_drag_allocates_compiles_and_copies_no_more[Linux],
        sizes_of_memory_are_read_as_typed,
    ]
}

/// Tables, a survey, a halo and a change of size.
const STEPS: &str = "-f median -f curves:rgb=0;0;0.3;0.2;1;1 -f clahe -f unsharp -f resize:scale=0.7";
const TOOK_OVER: &str = "the CPU took over";

struct Bench {
    folder: Folder,
    driver: Driver,
    steps: String,
}

impl Bench {
    /// With `in.tif`, and what the CPU makes of it.
    fn new(size: Size, steps: &str, options: &[&str]) -> Self {
        let folder = Folder::new();
        folder.save("in.tif", &smooth(size, 3, Sample::U8));
        let bench = Self { folder, driver: Driver::new(options), steps: steps.to_owned() };
        exits(&mut bench.apply("in.tif -o cpu.tif --device cpu"), 0);
        bench
    }

    fn small(options: &[&str]) -> Self {
        Self::new(Size::new(90, 70), STEPS, options)
    }

    fn halation(&self, line: &str) -> Command {
        let mut command = self.folder.program(binary());
        self.driver.load_into(&mut command).args(line.split(' ').map(|word| word.replace(';', " ")));
        command
    }

    fn apply(&self, line: &str) -> Command {
        self.halation(&format!("apply {line} --overwrite {}", self.steps))
    }

    #[track_caller]
    fn assert_is_right(&self, name: &str) {
        let [own, expected] = [name, "cpu.tif"].map(|name| values(&self.folder.open(name)));
        assert!(largest_difference(&own, &expected) < 1.01 / 255.0, "{name}");
    }

    /// Runs a command that must finish on the GPU.
    #[track_caller]
    fn on_gpu(&self, command: &mut Command, output: &str) -> Report {
        let (said, report) = (exits(command, 0).stderr, self.driver.report());
        assert!(!said.contains(TOOK_OVER) && report.launches > 0 && report.held == 0, "{said} {report:?}");
        if Driver::is_real() {
            self.assert_is_right(output);
        }
        report
    }
}

fn the_cpu_takes_over_from_any_call() -> Result<()> {
    let bench = Bench::small(&[]);
    let whole = bench.on_gpu(&mut bench.apply("in.tif -o out.tif"), "out.tif");
    assert!(whole.last_download > 50, "{whole:?}");
    // A real driver takes half a second to start.
    for call in (1..=whole.calls).step_by(if Driver::is_real() { 7 } else { 1 }) {
        std::fs::remove_file(bench.folder.path("out.tif"))?;
        let said = exits(bench.apply("in.tif -o out.tif").env("DRIVER_FAIL_FROM", call.to_string()), 0).stderr;

        // Later calls only tidy up.
        if call <= whole.last_download || Driver::is_real() {
            bench.assert_is_right("out.tif");
        }
        if call <= whole.last_download {
            assert_says(&said, &[TOOK_OVER, "CUDA_ERROR_UNKNOWN"]);
        }
    }

    Ok(())
}

fn asking_for_cuda_never_falls_back() -> Result<()> {
    let bench = Bench::small(&[]);
    for call in ["cuInit", "cuLinkAddData_v2", "cuModuleLoadData", "cuLaunchKernel"] {
        let said = exits(bench.apply("in.tif -o out.tif --device cuda").env("DRIVER_FAIL_CALL", call), 1);
        assert_says(&said.stderr, &[call]);
        assert!(!bench.folder.path("out.tif").exists());
    }
    Ok(())
}

fn an_old_driver_is_named() -> Result<()> {
    let bench = Bench::small(&[]);
    let old = |mut command: Command, code| exits(command.env("DRIVER_VERSION", "11080"), code);
    assert_says(&old(bench.apply("in.tif -o out.tif"), 0).stderr, &["11.8", "525", "CPU"]);
    bench.assert_is_right("out.tif");
    assert_says(&old(bench.apply("in.tif -o out.tif --device cuda"), 1).stderr, &["11.8", "525"]);
    assert_says(&old(bench.halation("doctor"), 0).stdout, &["11.8", "525", "Device   CPU"]);
    Ok(())
}

fn the_cpu_takes_over_from_a_panic() -> Result<()> {
    let bench = Bench::small(&["-DWITHOUT_LAUNCH"]);
    assert_says(&exits(&mut bench.apply("in.tif -o out.tif"), 0).stderr, &[TOOK_OVER, "internal error"]);
    bench.assert_is_right("out.tif");
    Ok(())
}

fn a_batch_goes_on_and_says_so() -> Result<()> {
    let bench = Bench::small(&[]);
    let source = std::fs::read(bench.folder.path("in.tif"))?;
    (0..60).for_each(|number| drop(bench.folder.write(format!("in/{number}.tif"), &source)));
    let whole = bench.on_gpu(&mut bench.apply("in -o whole"), "whole/0.tif");
    let said = exits(bench.apply("in -o out").env("DRIVER_FAIL_FROM", (whole.calls / 2).to_string()), 0).stderr;
    assert_says(said.lines().last().unwrap(), &["60 written", TOOK_OVER]);
    assert!(bench.driver.report().launches > whole.launches / 4);
    // Only a real driver gives the files before the failure their pixels.
    (if Driver::is_real() { 0 } else { 58 }..60).for_each(|number| bench.assert_is_right(&format!("out/{number}.tif")));
    Ok(())
}

/// Its 18 MB are more than the cap, and it has each kind of scratch buffer, a turn and a wrap.
fn large() -> Bench {
    let steps = "-f exposure:ev=0.2 -f box:radius=200 -f median:radius=5 -f rotate -f gaussian:border=wrap -f straighten:angle=3";
    Bench::new(Size::new(3000, 2000), steps, &[])
}

fn a_drag_allocates_compiles_and_copies_no_more() -> Result<()> {
    let (size, frames) = (Size::new(3000, 2000), 300);
    let bench = Bench::new(size, "-f median -f exposure -f curves -f emphasize -f unsharp", &[]);
    exits(&mut bench.halation(&format!("bench in.tif --device cuda {} --drag 2:ev", bench.steps)), 0);
    let report = bench.driver.report();
    assert!(report.last_allocation < 3 * report.launches / frames, "{report:?}");
    assert!(report.programs < 10, "{report:?}");
    // The source goes up once, and each frame moves a few tables and a histogram.
    assert!(report.copied < 2 * 3 * size.area(), "{report:?}");
    Ok(())
}

fn the_cap_holds_for_all_that_is_allocated() -> Result<()> {
    let bench = large();
    assert!(bench.on_gpu(&mut bench.apply("in.tif -o out.tif"), "out.tif").peak > 200 << 20);
    for (cap, megabytes) in [("16", 16), ("100MB", 100)] {
        let report = bench.on_gpu(&mut bench.apply(&format!("in.tif -o out.tif --gpu-memory {cap}")), "out.tif");
        assert!(report.peak <= megabytes << 20, "{report:?}");
    }
    let source = std::fs::read(bench.folder.path("in.tif"))?;
    (0..4).for_each(|number| drop(bench.folder.write(format!("in/{number}.tif"), &source)));
    assert!(bench.on_gpu(&mut bench.apply("in -o out --gpu-memory 64"), "out/3.tif").peak <= 64 << 20);
    Ok(())
}

fn the_stored_cap_holds_unless_another_is_given() -> Result<()> {
    let (bench, mut preferences) = (Bench::new(Size::new(3000, 2000), "-f gaussian", &[]), Preferences::default());
    preferences.gpu_memory = Some("16".parse()?);
    preferences.save(&Folders::under(&bench.folder.path(".home")))?;
    assert!(bench.on_gpu(&mut bench.apply("in.tif -o out.tif"), "out.tif").peak <= 16 << 20);
    assert!(bench.on_gpu(&mut bench.apply("in.tif -o out.tif --gpu-memory 1GB"), "out.tif").peak > 32 << 20);
    Ok(())
}

fn tiles_shrink_before_the_cpu_takes_over() -> Result<()> {
    let bench = large();
    let small_card = bench.on_gpu(bench.apply("in.tif -o out.tif").env("DRIVER_FREE_MB", "100"), "out.tif");
    assert!(small_card.peak <= 100 << 20, "{small_card:?}");
    let crowded = bench.on_gpu(bench.apply("in.tif -o out.tif").env("DRIVER_LIMIT_MB", "40"), "out.tif");
    assert!(crowded.refusals > 0, "{crowded:?}");
    let said = exits(bench.apply("in.tif -o out.tif").env("DRIVER_LIMIT_MB", "0"), 0).stderr;
    assert_says(&said, &[TOOK_OVER, "out of GPU memory"]);
    bench.assert_is_right("out.tif");
    Ok(())
}

fn sizes_of_memory_are_read_as_typed() -> Result<()> {
    for text in ["2048", "2GB", "2g", " 2 GiB", "2048MB", "2.0G"] {
        assert_eq!(text.parse::<GpuMemory>()?.bytes(), 2 << 30, "{text}");
    }
    for text in ["2", "", "-1GB", "lots", "nan", "2TB", "2147483648"] {
        assert_says(&failure(text.parse::<GpuMemory>()), &["2GB"]);
    }
    Ok(())
}
