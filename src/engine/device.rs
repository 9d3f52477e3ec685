//! Chooses the device, and hands over to the CPU if CUDA fails.

use std::sync::{Arc, PoisonError, RwLock};

use anyhow::{Context, Result};
use fearless_simd::Level;

use super::executor::{Executor, IntoPixels, Runner};
use super::{Pixels, Route};
use crate::cpu::Cpu;
use crate::cuda::{Cuda, DeviceFrame};
use crate::plan::DeviceError;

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
    /// CUDA was in use, and the CPU took over.
    pub took_over: bool,
}

pub struct Devices {
    options: EngineOptions,
    current: RwLock<(Device, Arc<dyn Executor>)>,
}

impl Devices {
    pub fn new(options: EngineOptions) -> Result<Self> {
        let cuda = || {
            let cuda = Cuda::new()?;
            let device = Device { is_cuda: true, name: cuda.name(), reason: None, took_over: false };
            anyhow::Ok((device, Arc::new(Runner::new(cuda, options.memory_limit)) as Arc<dyn Executor>))
        };
        let current = match options.device {
            DeviceChoice::Cuda => cuda().context("CUDA cannot run")?,
            DeviceChoice::Auto => cuda().unwrap_or_else(|error| cpu(options, format!("{error:#}"), false)),
            DeviceChoice::Cpu => cpu(options, "the CPU was asked for".into(), false),
        };
        Ok(Self { options, current: RwLock::new(current) })
    }

    pub fn current(&self) -> (Device, Arc<dyn Executor>) {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Runs `work`, and runs it again on the CPU if CUDA fails and any device will do.
    pub fn run<T>(&self, mut work: impl FnMut(&dyn Executor) -> Result<T>) -> Result<T> {
        match work(&*self.current().1) {
            Err(error) if error.is::<DeviceError>() && self.options.device == DeviceChoice::Auto => {
                *self.current.write().unwrap_or_else(PoisonError::into_inner) =
                    cpu(self.options, format!("{error:#}"), true);
                work(&*self.current().1)
            }
            outcome => outcome,
        }
    }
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
