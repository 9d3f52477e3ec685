//! Reduced copies of results that are too large to keep or to resample for each frame. A view that is no finer than
//! the copy is drawn from it, and a closer one recomputes only the part that it shows.

use anyhow::Result;

use super::executor::{Executor, Watch};
use super::lowering::Plan;
use crate::pixels::{Sample, Size};
use crate::plan::{Axis, Kernel, Key, Node, Picture};
use crate::recent::Recent;

/// Up to this many pixels, a result that can be kept is resampled directly.
const DIRECT_PIXELS: usize = 128_000_000;
const COPY_PIXELS: usize = 16_000_000;
/// For the result, the reference, and two layers over them.
const MOST_COPIES: usize = 4;

#[derive(Default)]
pub struct Overviews {
    /// The result of the last exact frame.
    result: Option<Key>,
    copies: Recent<Key, Vec<Node>, MOST_COPIES>,
}

/// Whether a picture is too large to keep beside its source.
pub fn is_oversized(executor: &dyn Executor, picture: &Picture) -> bool {
    bytes(&picture.nodes()) > executor.budget() / 4
}

fn bytes(nodes: &[Node]) -> usize {
    nodes.iter().map(|node| node.layout().bytes()).sum()
}

/// The size of the copy of `nodes` that serves a view at `scale`.
fn size_for(executor: &dyn Executor, nodes: &[Node], scale: f64) -> Option<Size> {
    let (size, bytes, budget) = (nodes[0].size(), bytes(nodes) as f64, executor.budget() as f64);
    let shrinking = (size.area() as f64 / COPY_PIXELS as f64).max(6.0 * MOST_COPIES as f64 * bytes / budget);
    let reduction = shrinking.sqrt().ceil();
    let is_needed = size.area() > DIRECT_PIXELS || bytes > budget / 4.0;
    let [width, height] = [size.width, size.height].map(|side| side.div_ceil(reduction as usize));
    (is_needed && scale * reduction <= 1.0).then_some(Size::new(width, height))
}

fn reduced(picture: &Picture, size: Size) -> Picture {
    picture.resized(size, Kernel::Area, true, false).stored_as(picture.color.sample())
}

impl Overviews {
    /// Whether the last exact frame had this result, so that only the view has changed since.
    pub fn has_seen(&self, plan: &Plan) -> bool {
        self.result == Some(plan.result.color.key())
    }

    /// An exact frame has been made.
    pub fn note(&mut self, plan: &Plan) {
        self.result = Some(plan.result.color.key());
    }

    /// Forgets the copies of another result, and gives those that are to stay.
    pub fn roots(&mut self, plan: &Plan) -> Vec<Node> {
        if !self.has_seen(plan) {
            *self = Self::default();
        }
        self.copies.values().flatten().cloned().collect()
    }

    pub fn is_ready(executor: &dyn Executor, picture: &Picture, scale: f64) -> bool {
        size_for(executor, &picture.nodes(), scale).is_some_and(|size| executor.is_kept(&reduced(picture, size).color))
    }

    /// What to draw `picture` from at `scale`.
    pub fn of_picture(
        &mut self,
        executor: &dyn Executor,
        picture: &Picture,
        scale: f64,
        watch: Watch,
    ) -> Result<Picture> {
        let Some(size) = size_for(executor, &picture.nodes(), scale) else { return Ok(picture.clone()) };
        let copy = reduced(picture, size);
        self.keep(executor, copy.nodes(), watch).map(|()| copy)
    }

    /// Sixteen bits still tell one marked pixel from none.
    pub fn of_marks(&mut self, executor: &dyn Executor, marks: &Node, scale: f64, watch: Watch) -> Result<Node> {
        let Some(size) = size_for(executor, &[marks.stored_as(Sample::U16)], scale) else { return Ok(marks.clone()) };
        let axis = |from, to| Axis::resize(Kernel::Area, from, to, true);
        let copy = marks.resampled(axis(marks.size().width, size.width), axis(marks.size().height, size.height));
        let copy = copy.stored_as(Sample::U16);
        self.keep(executor, vec![copy.clone()], watch).map(|()| copy)
    }

    fn keep(&mut self, executor: &dyn Executor, nodes: Vec<Node>, watch: Watch) -> Result<()> {
        executor.keep_regardless(&nodes, watch)?;
        self.copies.insert(nodes[0].key(), nodes);
        Ok(())
    }
}
