//! For each primitive, the choice of kernel and the shape of its launch.

mod copy;
mod correlate;
mod count;
mod map;
mod moments;
mod rank;
mod resample;
mod separable;
mod similar;
mod small;
mod warp;

use std::ffi::CStr;

use anyhow::Result;

use self::small::Small;
use super::Cuda;
use super::arguments::{Destination, Placed};
use super::driver::Shape;
use super::memory::Buffer;
use crate::pixels::{Layout, Rect, Sample, Size};
use crate::plan::{Finish, Op, Taps};

/// The shared memory that a block may have on any GPU.
const SHARED_BYTES: usize = 48 << 10;
/// The rows of `kernels/sweep.cuh` that a thread makes.
const SWEEP: usize = 8;
/// The samples that a sweep may load past its last window.
const SWEEP_SPARE: usize = 3;
/// A grid has at most 65535 blocks down, and no kernel's block makes less than a row.
const MAX_ROWS: usize = 60_000;

/// The shared-memory vectors that hold this many columns: `spaced` in `kernels/common.cuh`.
fn spaced(columns: usize) -> usize {
    columns + columns / 8 + 1
}

impl Cuda {
    pub(super) fn run_op(&self, op: &Op, inputs: &[Placed], target: Placed) -> Result<()> {
        for band in target.rect.tiles(Size::new(target.rect.size().width, MAX_ROWS)) {
            let finish = op.finish().unwrap_or(Finish::NONE);
            let to = Destination { target: target.part(band), finish, base: inputs.get(1).copied() };
            if let Some(small) = Small::new(op, inputs, to.target) {
                self.small(inputs[0], small, to)?;
                continue;
            }
            match op {
                Op::Source(_) => unreachable!("sources are uploaded"),
                Op::Map(formula) => self.map(&formula.program, inputs, to.target),
                Op::Copy { offset, border, fill } => self.shifted(inputs[0], *offset, *border, *fill, to.target),
                Op::Transpose => self.transposed(inputs[0], to),
                Op::Flip(lengths) => {
                    self.flipped(inputs[0], op.reach(band).0, lengths.map(|length| length.is_some()), to.target)
                }
                Op::Warp(transform) => self.warp(inputs[0], *transform, to),
                Op::Similar(similar) => self.similar(inputs[0], similar, to),
                Op::Convolve { window, taps: Taps::Sparse(taps), .. } => {
                    self.convolve_sparsely(inputs[0], *window, taps, to)
                }
                Op::Convolve { window, taps: Taps::Separable { row, column }, .. } => {
                    self.convolve_separably(inputs[0], *window, row, column, to)
                }
                Op::Convolve { window, taps: Taps::Full(taps), .. } => self.convolve(inputs[0], *window, taps, to),
                Op::Moments(taps) => self.moments(inputs[0], *taps, to.target),
                Op::Slide { window, reduce, .. } => self.slide(inputs[0], *window, *reduce, to),
                Op::Rank { window, rank } => self.rank(inputs[0], *window, *rank, to.target),
                Op::Resample { x, y, .. } => self.resample(inputs[0], x, y, to),
                Op::Recurse { recursion, border } => self.recurse(inputs[0], *recursion, *border, to),
                Op::Correlate(template) => self.correlate(inputs[0], template, to.target),
            }?;
        }
        Ok(())
    }

    pub(super) fn launch(&self, module: &str, kernel: &CStr, shape: Shape, arguments: &[&[u8]]) -> Result<()> {
        self.pool.driver.launch(self.library.embedded(module)?, kernel, shape, arguments)
    }

    /// The rows for each block of a kernel that walks down `columns`: `most`, or fewer if that fills the device.
    fn rows_to_walk(&self, [width, height, planes]: [usize; 3], columns: usize, most: usize) -> usize {
        let filling = width.div_ceil(columns) * height * planes / (24 * self.pool.driver.multiprocessors);
        height.div_ceil(height.div_ceil(filling.clamp(most / 4, most)))
    }

    /// Planes for a rectangle. The buffer must outlive the launches that use them.
    fn scratch(&self, rect: Rect, planes: usize, sample: Sample) -> Result<(Buffer, Placed)> {
        let buffer = self.pool.buffer(Layout { size: rect.size(), planes, sample })?;
        let placed = Placed { view: buffer.view(), rect, planes };
        Ok((buffer, placed))
    }

    /// A separable filter too wide for shared memory: `down` filters columns, and `across` filters what were rows.
    fn by_columns(
        &self,
        input: Placed,
        to: Destination,
        down: impl Fn(Placed, Destination) -> Result<()>,
        across: impl Fn(Placed, Destination) -> Result<()>,
    ) -> Result<()> {
        let filter = |input: Placed, rect: Rect, pass: &dyn Fn(Placed, Destination) -> Result<()>| {
            let (buffer, output) = self.scratch(rect, input.planes, Sample::F32)?;
            rect.tiles(Size::new(rect.size().width, MAX_ROWS))
                .into_iter()
                .try_for_each(|band| pass(input, Destination::plain(output.part(band))))?;
            anyhow::Ok((buffer, output))
        };
        let area = to.target.rect;
        let mut stage = filter(input, Rect::new(input.rect.columns(), area.rows()), &down)?;
        stage = filter(stage.1, stage.1.rect.transposed(), &|input, to| self.transposed(input, to))?;
        stage = filter(stage.1, area.transposed(), &across)?;
        self.transposed(stage.1, to)
    }
}
