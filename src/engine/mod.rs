//! Runs chains on a device. The editor and the command line share it.
#![allow(unused_variables)]

mod messages;
mod progress;
mod view;

use std::sync::Arc;

use anyhow::Result;

pub use messages::{Event, Frame, Histogram, Pixels, Request, Route};
pub use progress::{Cancelled, Progress};
pub use view::{Placement, View, Zoom};

use crate::chain::Chain;
use crate::filters::Files;
use crate::pixels::{Affine, ColorSpace, Image, Sample};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// CUDA if it works, otherwise the CPU
    #[default]
    Auto,
    /// Fail if CUDA cannot run
    Cuda,
    Cpu,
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

#[derive(Clone, Debug, PartialEq)]
pub struct StepError {
    /// The step's index in the chain.
    pub step: usize,
    pub message: String,
}

/// How a result is to be stored.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// `None` keeps the source's. Integers are refused for counts that were not rescaled.
    pub sample: Option<Sample>,
    /// `None` keeps the source's.
    pub space: Option<ColorSpace>,
    /// Flatten transparency onto this sRGB colour, and drop alpha.
    pub background: Option<[u8; 3]>,
}

pub struct Rendered {
    pub image: Image,
    /// From the source's pixel coordinates to the result's.
    pub from_source: Affine,
}

/// Safe to share between threads.
pub struct Engine;

impl Engine {
    pub fn new(choice: DeviceChoice, files: Arc<dyn Files>) -> Result<Self> {
        todo!()
    }

    pub fn device(&self) -> Device {
        todo!()
    }

    /// Runs the whole chain at full resolution.
    pub fn render(&self, image: &Image, chain: &Chain, output: &Output, progress: &Progress) -> Result<Rendered> {
        todo!()
    }
}

/// The thread that makes previews.
pub struct Worker;

impl Worker {
    /// Returns at once; the device starts on the thread. `wake` is called after each event.
    pub fn spawn(choice: DeviceChoice, files: Arc<dyn Files>, wake: impl Fn() + Send + 'static) -> Self {
        todo!()
    }

    /// Overtakes any request that is waiting or running.
    pub fn send(&self, request: Request) {
        todo!()
    }

    pub fn events(&self) -> &crossbeam_channel::Receiver<Event> {
        todo!()
    }
}
