//! What the window and the worker say to each other.

use std::sync::Arc;

use super::{Aids, Device, Placement, ScopeCounts, StepError, View};
use crate::chain::Chain;
use crate::cuda::DeviceFrame;
use crate::pixels::{Image, Size, Transform};

#[derive(Clone)]
pub struct Request {
    /// Rises with each request, and comes back in its frames.
    pub generation: u64,
    pub image: Image,
    pub chain: Chain,
    pub view: View,
    /// Also draw the reference.
    pub with_before: bool,
    pub reference: Reference,
    pub aids: Aids,
    /// A control is being dragged, so more requests are about to follow.
    pub dragging: bool,
    pub route: Route,
}

/// What "before" shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reference {
    /// The image without its edits.
    #[default]
    Original,
    /// The look of another chain, with the geometry of the request's.
    Chain(Chain),
}

/// How frames reach the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Frames made by CUDA stay on the device. Those made by the CPU still come through the host.
    Interop,
    HostCopy,
}

pub enum Event {
    /// Sent once the device is ready, and again if the CPU has to take over.
    Device(Device),
    /// One request gives an exact frame, perhaps after a draft, unless a newer request overtakes it.
    Frame(Box<Frame>),
    /// The request gave no frame.
    Failed { generation: u64, message: String },
}

pub struct Frame {
    pub generation: u64,
    pub viewport: Size,
    /// The size of the chain's result at full resolution.
    pub size: Size,
    pub placement: Placement,
    pub after: Pixels,
    pub before: Option<Pixels>,
    /// Why "before" is not all that was asked for.
    pub before_failure: Option<String>,
    /// At full resolution: those of each step's input, then that of the result.
    pub extents: Vec<Extent>,
    pub scope: Option<Arc<ScopeCounts>>,
    /// The sRGB colour at the request's probe. A draft has none.
    pub probed: Option<[f64; 3]>,
    /// Made from a reduced image, or lacking the whole image's histogram. An exact frame follows.
    pub is_draft: bool,
    pub histogram: Option<Arc<Histogram>>,
    /// For each step that has a curve, the histogram of its input, from a reduced copy.
    pub input_histograms: Vec<Option<Arc<Histogram>>>,
    /// From taking the request to the finished frame.
    pub render_ms: f32,
    /// The latest time of each step. A step that is off, or fused into a later one, has none.
    pub step_ms: Vec<Option<f32>>,
    /// A step could not run, and the frame shows the chain up to it.
    pub failure: Option<StepError>,
}

/// An image's size, and where the source's pixels lie in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub size: Size,
    pub from_source: Transform,
}

/// Viewport-sized RGBA8 rows, top first, with premultiplied alpha, and transparent around the image.
pub enum Pixels {
    Host(Vec<u8>),
    Device(DeviceFrame),
}

/// Counts of the result's colour samples over 0..1; the end bins take what lies beyond.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// One for grey, three for RGB.
    pub channels: Vec<[u64; 256]>,
}
