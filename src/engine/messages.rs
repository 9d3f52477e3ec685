//! What the window and the worker say to each other.

use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Aids, Device, Inspection, Layer, Placement, Readings, Rescaling, ScopeCounts, StepError, Tone, View, Zoom,
};
use crate::chain::Chain;
use crate::cuda::DeviceFrame;
use crate::pixels::{ColorSpace, Image, Rect, Size, Transform};
use crate::plan::Picture;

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
    pub inspection: Inspection,
    /// A control is being dragged, so more requests are about to follow.
    pub dragging: bool,
    pub route: Route,
}

impl Request {
    /// The image as it is, fitted into `viewport` on an sRGB screen.
    pub fn new(image: &Image, viewport: Size) -> Self {
        Self {
            generation: 0,
            image: image.clone(),
            chain: Chain::default(),
            view: View { viewport, zoom: Zoom::Fit { margin: 0 }, monitor: ColorSpace::srgb() },
            with_before: false,
            reference: Reference::default(),
            aids: Aids::default(),
            inspection: Inspection::default(),
            dragging: false,
            route: Route::HostCopy,
        }
    }

    /// Its own, and the reference's.
    pub(super) fn chains(&self) -> impl Iterator<Item = &Chain> {
        let other = if let Reference::Chain(other) = &self.reference { Some(other) } else { None };
        std::iter::once(&self.chain).chain(other)
    }

    pub(super) fn shows_reference(&self) -> bool {
        self.with_before || matches!(self.inspection.layer, Layer::Difference { .. })
    }
}

/// What "before" shows, and what the result is measured against.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reference {
    /// The image without its edits.
    #[default]
    Original,
    /// The look of another chain, with the geometry of the request's.
    Chain(Chain),
    /// An image of the result's size.
    File(PathBuf),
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
    /// Sent after an exact frame while any question stands, and again until they are complete.
    Readings(Box<Readings>),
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
    /// How the result is shown and counted.
    pub tone: Tone,
    /// How `after` is shown. It is another where that is not the result.
    pub layer_tone: Tone,
    /// The source holds measurements, which are stretched for the screen and never rounded.
    pub is_data: bool,
    /// What that data still needs before filters can take 1 as white.
    pub rescaling: Option<Rescaling>,
    /// The result is in counts, and not on the 0..1 scale.
    pub holds_counts: bool,
    /// The result's colour channels.
    pub channels: usize,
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

impl Extent {
    pub(super) fn of(picture: &Picture) -> Self {
        Self { size: picture.size(), from_source: picture.from_source }
    }

    /// The whole pixels of the box between two points of the source. It is empty if the box lies outside.
    pub fn area(self, corners: [[f64; 2]; 2]) -> Rect {
        let [from, to] = corners.map(|corner| self.from_source.apply(corner));
        let span = |axis: usize| {
            let [start, end] = [f64::min, f64::max].map(|pick| pick(from[axis], to[axis]).round() as i64);
            start..end.max(start.saturating_add(1))
        };
        Rect::new(span(0), span(1)).intersection(self.size.rect())
    }
}

/// Viewport-sized RGBA8 rows, top first, with premultiplied alpha, and transparent around the image.
pub enum Pixels {
    Host(Vec<u8>),
    Device(DeviceFrame),
}

/// Counts of the result's colour samples over the frame's display range; the end bins take what lies beyond.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// One for grey, three for RGB.
    pub channels: Vec<[u64; 256]>,
}
