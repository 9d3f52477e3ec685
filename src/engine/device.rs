//! Chooses the device, and hands over to the CPU if CUDA fails.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, Weak};

use anyhow::{Context, Result};
use fearless_simd::Level;

use super::executor::{Executor, IntoPixels, Runner};
use super::{Pixels, Route};
use crate::cpu::Cpu;
use crate::cuda::{Absent, Cuda, DeviceFrame, OutOfMemory};
use crate::io::{Panic, without_panic};
use crate::plan::DeviceError;

/// Work that does not fit the GPU in tiles for this budget goes to the CPU.
const LEAST_BUDGET: usize = 1 << 20;

/// All of the process's executors on the GPU, which give way together when its memory runs out.
struct Tenants {
    executors: Vec<Weak<dyn Executor>>,
    shortages: u64,
}

fn tenants() -> MutexGuard<'static, Tenants> {
    static TENANTS: Mutex<Tenants> = Mutex::new(Tenants { executors: Vec::new(), shortages: 0 });
    TENANTS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// CUDA if it works, otherwise the CPU
    #[default]
    Auto,
    /// Fail if CUDA cannot run
    Cuda,
    Cpu,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct EngineOptions {
    pub device: DeviceChoice,
    /// Caps the bytes of results and work in progress. Less memory means smaller tiles, never other pixels.
    pub memory_limit: Option<usize>,
    /// The CPU's instruction set, if not the best that it has.
    pub simd: Option<Level>,
    /// A preview that takes longer is preceded by a draft; 30 ms if unset.
    pub live_ms: Option<f32>,
}

impl From<DeviceChoice> for EngineOptions {
    fn from(device: DeviceChoice) -> Self {
        Self { device, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub is_cuda: bool,
    /// Such as `NVIDIA H100` or `2 threads, AVX2`.
    pub name: String,
    /// Why CUDA is not in use.
    pub reason: Option<String>,
    /// CUDA failed, at the start or later, on a machine that has it.
    pub took_over: bool,
}

pub struct Devices {
    options: EngineOptions,
    current: RwLock<(Device, Arc<dyn Executor>)>,
}

impl Devices {
    pub fn new(options: EngineOptions) -> Result<Self> {
        // A driver that lacks a function shows as a panic.
        let cuda = || without_panic(|| cuda(options));
        let current = match options.device {
            DeviceChoice::Cuda => cuda().context("CUDA cannot run")?,
            DeviceChoice::Auto => {
                cuda().unwrap_or_else(|error| cpu(options, format!("{error:#}"), !error.is::<Absent>()))
            }
            DeviceChoice::Cpu => cpu(options, "the CPU was asked for".into(), false),
        };
        Ok(Self { options, current: RwLock::new(current) })
    }

    pub fn current(&self) -> (Device, Arc<dyn Executor>) {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Runs `work`, and runs it again on the CPU if it fails or panics on CUDA and any device will do.
    pub fn run<T>(&self, mut work: impl FnMut(&dyn Executor) -> Result<T>) -> Result<T> {
        let (device, executor) = self.current();
        let may_fall_back = device.is_cuda && self.options.device == DeviceChoice::Auto;
        match within_memory(executor, &mut work) {
            Err(error) if may_fall_back && (error.is::<DeviceError>() || error.is::<Panic>()) => {
                let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
                // Of several threads that fail, the first has the cause.
                if current.0.is_cuda {
                    *current = cpu(self.options, format!("{error:#}"), true);
                }
                drop(current);
                self.run(work)
            }
            outcome => outcome,
        }
    }
}

/// Tries again, with nothing kept and in smaller tiles, for as long as GPU memory runs out.
fn within_memory<T>(executor: Arc<dyn Executor>, work: &mut impl FnMut(&dyn Executor) -> Result<T>) -> Result<T> {
    loop {
        let (shortages, budget) = (tenants().shortages, executor.budget());
        match without_panic(|| work(&*executor)) {
            Err(error) if error.is::<OutOfMemory>() && budget > LEAST_BUDGET => {
                let mut tenants = tenants();
                // Another thread may have met the same shortage.
                if tenants.shortages == shortages {
                    tenants.shortages += 1;
                    tenants.executors.iter().filter_map(Weak::upgrade).for_each(|executor| executor.give_way());
                }
            }
            outcome => return outcome,
        }
    }
}

fn cuda(options: EngineOptions) -> Result<(Device, Arc<dyn Executor>)> {
    let cuda = Cuda::new()?;
    let device = Device { is_cuda: true, name: cuda.name(), reason: None, took_over: false };
    let executor: Arc<dyn Executor> = Arc::new(Runner::new(cuda, options.memory_limit));
    let executors = &mut tenants().executors;
    executors.retain(|other| other.strong_count() > 0);
    executors.push(Arc::downgrade(&executor));
    Ok((device, executor))
}

fn cpu(options: EngineOptions, reason: String, took_over: bool) -> (Device, Arc<dyn Executor>) {
    let cpu = Cpu::new(options.simd.unwrap_or_else(Level::new));
    (
        Device { is_cuda: false, name: cpu.name(), reason: Some(reason), took_over },
        Arc::new(Runner::new(cpu, options.memory_limit)),
    )
}

impl IntoPixels for Vec<u8> {
    fn into_pixels(self, _: Route) -> Result<Pixels> {
        Ok(Pixels::Host(self))
    }
}

impl IntoPixels for DeviceFrame {
    fn into_pixels(self, route: Route) -> Result<Pixels> {
        Ok(if route == Route::Interop { Pixels::Device(self) } else { Pixels::Host(self.to_host()?) })
    }
}
