//! `halation doctor`

use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::chain::{Chain, Step};
use crate::cuda::Cuda;
use crate::engine::{DeviceChoice, Output, Progress};
use crate::pixels::{Image, Layout, Planes, Sample, Size};
use crate::ui::NoWindow;

const DRIVER_ADVICE: &str = "Everything works on the CPU. For CUDA, use an NVIDIA GPU of compute capability 6.0 or later \
with driver 525 or later (Debian: nvidia-driver; Ubuntu: ubuntu-drivers install). The CUDA toolkit is not needed.";
const INTEROP_ADVICE: &str = "Filters still run on CUDA, and frames pass through host memory. To put the window on the \
NVIDIA GPU, start with __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia.";

/// Fails only if `--device cuda` was given and CUDA cannot run.
pub fn run(choice: DeviceChoice) -> Result<ExitCode> {
    let line = |name: &str, text: &str| super::print(format!("{name:8} {text}"));
    let cpu = super::engine(DeviceChoice::Cpu)?.device().name;
    line("CPU", &cpu)?;
    let cuda = Cuda::new().and_then(|cuda| {
        let facts = cuda.facts()?;
        let memory = format!("{} of {} MB free", facts.free_bytes >> 20, facts.total_bytes >> 20);
        line("Driver", &format!("NVIDIA, for CUDA up to {}", facts.cuda_version))?;
        line("GPU", &format!("{}, compute capability {}, {memory}", facts.name, facts.capability))?;
        trial_run()
    });
    match &cuda {
        Ok(()) => {
            line("CUDA", "works: a trial chain gives the CPU's pixels")?;
            match crate::ui::try_interop() {
                Ok(()) => line("Interop", "works: frames reach the window without leaving the GPU")?,
                Err(error) if error.is::<NoWindow>() => {
                    line("Interop", &format!("not tried: {error}. Only the editor uses it."))?
                }
                Err(error) => line("Interop", &format!("unavailable: {error:#}\n{:8} {INTEROP_ADVICE}", ""))?,
            }
        }
        Err(error) => {
            line("CUDA", &format!("unavailable: {error:#}\n{:8} {DRIVER_ADVICE}", ""))?;
            line("Interop", "not needed: on the CPU, frames pass through host memory")?;
        }
    }
    line("Device", if cuda.is_ok() && choice != DeviceChoice::Cpu { "CUDA" } else { "CPU" })?;
    Ok(if cuda.is_err() && choice == DeviceChoice::Cuda { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn trial_run() -> Result<()> {
    let layout = Layout { size: Size::new(97, 61), planes: 3, sample: Sample::U8 };
    let image =
        Image::new(Planes::from_fn(layout, |plane, x, y| ((x * x + 7 * y + 31 * plane) % 256) as f32 / 255.0)?, None);
    let chain = Chain { steps: ["median", "invert"].into_iter().map(Step::parse).collect::<Result<_>>()? };
    let render = |choice| {
        anyhow::Ok(
            super::engine(choice)?
                .render(&image, &chain, &Output::default(), &Progress::default())?
                .image
                .to_interleaved::<u8>(),
        )
    };
    ensure!(
        render(DeviceChoice::Cuda)? == render(DeviceChoice::Cpu)?,
        "a trial chain gives other pixels than on the CPU"
    );
    Ok(())
}
