//! What a device must do to run plans.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::{Bins, Node, Op, Reduce};
use crate::expr::Program;
use crate::pixels::{Layout, Planes, Rect, Size};

/// A buffer that holds `rect` of a node. A primitive applies its border rule at the buffer's edges.
#[derive(Clone)]
pub struct Region<Buffer> {
    pub buffer: Buffer,
    pub rect: Rect,
}

/// Computes one tile into its target.
pub type Job<'j, B> = dyn for<'t> Fn(Rect, <B as Backend>::Target<'t>) -> Result<()> + Sync + 'j;

/// One of a list of nodes, each of which is computed from earlier ones.
pub enum Stage<'a, Buffer> {
    Ready(Region<Buffer>),
    /// `inputs` are places in the list.
    Wanted {
        node: &'a Node,
        rect: Rect,
        inputs: Vec<usize>,
    },
}

/// A map whose outputs are reduced over the image instead of stored.
#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub program: &'a Program,
    /// One for each output.
    pub reduces: &'a [Reduce],
}

/// The device itself failed, so another may succeed.
#[derive(Debug)]
pub struct DeviceError(pub String);

impl std::fmt::Display for DeviceError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DeviceError {}

pub trait Backend: Send + Sync + 'static {
    type Buffer: Clone + Send + Sync;
    /// A part of a buffer that one primitive may write.
    type Target<'t>;
    /// A point in the device's work, for timing.
    type Mark: Send;
    /// Interleaved RGBA8 for the screen.
    type Frame;

    /// Regions start and end at multiples of this many columns, or at the image's edge.
    const ALIGNMENT: i64;
    /// The tile that suits the device's caches, or `None` for as much as fits in memory.
    const TILE: Option<Size>;

    /// The bytes that cached results and work in progress may take together.
    fn memory_budget(&self) -> usize;

    /// Compiles ahead what a later request may need, for as long as `proceed` says so.
    fn warm_up(&self, _proceed: &(dyn Fn() -> bool + Sync)) {}

    /// The time that work has so far spent waiting for a compiler.
    fn compile_time(&self) -> Duration {
        Duration::ZERO
    }

    /// Makes at least `rect` of a source available.
    fn upload(&self, planes: &Arc<Planes>, rect: Rect) -> Result<Region<Self::Buffer>>;

    /// Brings an image to the host, in strips of rows that `compute` makes one after another.
    fn download(
        &self,
        layout: Layout,
        strips: &[Rect],
        compute: &dyn Fn(Rect) -> Result<Self::Buffer>,
    ) -> Result<Arc<Planes>>;

    /// A new buffer for `area`, filled by running `job` on each of `tiles`, a grid that covers it row by row.
    fn fill(&self, layout: Layout, area: Rect, tiles: &[Rect], job: &Job<Self>) -> Result<Self::Buffer>;

    fn run(&self, op: &Op, inputs: &[Region<Self::Buffer>], area: Rect, target: Self::Target<'_>) -> Result<()>;

    /// Whether [`Self::stream`] takes this primitive.
    fn streams(_op: &Op) -> bool {
        false
    }

    /// Computes the last stage from top to bottom, and holds only the rows of the others that are still to be read.
    fn stream(&self, _stages: &[Stage<Self::Buffer>], _target: Self::Target<'_>) -> Result<()> {
        unreachable!("no primitive streams")
    }

    /// Gives the same bits on every run.
    fn reduce(&self, reduction: Reduction, inputs: &[Region<Self::Buffer>], area: Rect) -> Result<Vec<f64>>;

    /// The counts of a strip of whole rows of an image that is `height` rows tall.
    fn count(&self, strip: &Region<Self::Buffer>, height: usize, bins: Bins) -> Result<Vec<u32>>;

    /// Places 8-bit colour and alpha at `at` in a transparent viewport.
    fn frame(
        &self,
        picture: Option<(&Self::Buffer, Option<&Self::Buffer>)>,
        at: Rect,
        viewport: Size,
    ) -> Result<Self::Frame>;

    fn mark(&self) -> Result<Self::Mark>;

    /// Waits for the work up to `end`.
    fn milliseconds(&self, start: &Self::Mark, end: &Self::Mark) -> Result<f32>;
}
