//! Launches `kernels/enlarge.cu` where spans are short, and `kernels/resample.cu` for any others.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::{SHARED_BYTES, SWEEP};
use crate::cuda::Cuda;
use crate::cuda::arguments::{Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::cuda::memory::Memory;
use crate::plan::{Axis, Kernel, key_of};

const THREADS: usize = 128;
/// The bytes that a thread loads at once.
const CHUNK_BYTES: usize = 16;
/// The input columns that a block of `resample` aims to cover, and the most that it can.
const SPAN: usize = 512;
const MAX_SPAN: usize = 1200;
const MAX_BLOCK_WIDTH: usize = 1024;
/// The rows that a block of `enlarge` makes, where that still fills the device.
const BLOCK_ROWS: usize = 64;
/// As in the kernels.
const ROWS_AT_ONCE: usize = 4;
const COLUMNS: usize = 4;
const FEW_TAPS: [usize; 3] = [2, 4, 6];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct AxisArgument {
    spans: u64,
    weights: u64,
    length: i32,
    most_taps: i32,
    first: i32,
    origin: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pairs {
    spans: u64,
    weights: u64,
    stride: i32,
    origin: i32,
}

impl Cuda {
    pub(super) fn resample(&self, input: Placed, x: &Axis, y: &Axis, to: Destination) -> Result<()> {
        let is_short =
            |axis: &Axis, taps: usize| axis.is_clipped() && axis.max_taps() <= taps && axis.inputs_per_output() < 0.999;
        if let Some(taps) = FEW_TAPS.into_iter().find(|&taps| is_short(x, taps) && is_short(y, taps)) {
            return self.enlarge(input, x, y, taps, to);
        }
        let chunk = CHUNK_BYTES / input.view.sample().bytes();
        // A block starts on a chunk, and ends with one.
        let (area, overlap) = (to.target.rect, x.max_taps() + 2 * chunk - 1);
        if 2 * overlap > MAX_SPAN {
            return self.resample_by_columns(input, x, y, to);
        }
        let span = SPAN.max(4 * overlap).min(MAX_SPAN);
        let block_width = (((span - overlap) as f64 / x.inputs_per_output()) as usize + 1).min(MAX_BLOCK_WIDTH);
        let columns = inputs_between(x, block_width) + overlap;
        let pitch = columns + columns / chunk;

        let (_across_memory, across) = self.axis(x, area.left, input.rect.left)?;
        let (_down_memory, down) = self.pairs(y, area.rows(), input.rect.top)?;
        let (output, borders) = (to.output(input.view.sample()), [x, y].map(|axis| axis.border() as i32));
        self.launch(
            &format!("resample_{}", input.view.sample().bits()),
            c"resample",
            Shape::covering(to.target.extent(), [block_width, SWEEP], [THREADS, 1]).sharing(32 * pitch),
            arguments![input.view, output, across, down, borders, block_width as i32, pitch as i32],
        )
    }

    fn enlarge(&self, input: Placed, x: &Axis, y: &Axis, taps: usize, to: Destination) -> Result<()> {
        let (area, sample, block_width) = (to.target.rect, input.view.sample(), COLUMNS * THREADS);
        let pitch = ((inputs_between(x, block_width) + taps) * sample.bytes()).div_ceil(CHUNK_BYTES) + 1;
        let shared_bytes = |rows: usize| {
            rows * (4 * taps + 4).next_multiple_of(16) + CHUNK_BYTES * pitch * (inputs_between(y, rows) + taps)
        };
        let mut rows = self.rows_to_walk(to.target.extent(), block_width, BLOCK_ROWS).next_multiple_of(SWEEP);
        while rows > SWEEP && shared_bytes(rows) > SHARED_BYTES * 3 / 4 {
            rows -= SWEEP;
        }
        let (_across_memory, across) = self.axis(x, area.left, input.rect.left)?;
        let (_down_memory, down) = self.axis(y, area.top, input.rect.top)?;
        self.launch(
            &format!("enlarge{taps}_{}", sample.bits()),
            c"enlarge",
            Shape::covering(to.target.extent(), [block_width, rows], [THREADS, 1]).sharing(shared_bytes(rows)),
            arguments![input.view, to.output(sample), across, down, rows as i32, pitch as i32],
        )
    }

    fn resample_by_columns(&self, input: Placed, x: &Axis, y: &Axis, to: Destination) -> Result<()> {
        let pass = |down| {
            move |input: Placed, to: Destination| {
                // Columns keep their places, counted from the buffer's edge, which may lie outside the image.
                let width = input.rect.size().width;
                let at_zero = |placed: Placed| Placed { rect: placed.rect.translated(-placed.rect.left, 0), ..placed };
                let across = Axis::resize(Kernel::Nearest, width, width, false);
                self.resample(at_zero(input), &across, down, Destination::plain(at_zero(to.target)))
            }
        };
        self.by_columns(input, to, pass(y), pass(x))
    }

    /// The weights of each two of `rows` side by side. The last row fills out the last block.
    fn pairs(&self, axis: &Axis, rows: Range<i64>, origin: i64) -> Result<(Arc<Memory>, Pairs)> {
        let count = ((rows.end - rows.start) as usize).next_multiple_of(SWEEP) / 2;
        let stride = (axis.max_taps() + inputs_between(axis, 2)).next_multiple_of(ROWS_AT_ONCE);
        let memory = self.library.derived(key_of((axis, &rows)), || {
            let mut words = vec![0; count * (2 + 2 * stride)];
            let (spans, weights) = words.split_at_mut(2 * count);
            for (pair, (span, weights)) in spans.chunks_mut(2).zip(weights.chunks_mut(2 * stride)).enumerate() {
                let two = [0, 1]
                    .map(|row| axis.weights().of((rows.start + 2 * pair as i64 + row).min(rows.end - 1) as usize));
                let (first, ends) = (two[0].0.min(two[1].0), two.map(|(start, taps)| start + taps.len() as i64));
                span.copy_from_slice(&[first as i32, (ends[0].max(ends[1]) - first) as i32]);
                for (row, (start, taps)) in two.into_iter().enumerate() {
                    let places = weights[2 * (start - first) as usize + row..].iter_mut().step_by(2);
                    places.zip(taps).for_each(|(place, tap)| *place = tap.to_bits().cast_signed());
                }
            }
            words
        })?;
        let [spans, weights] = [0, 8 * count as u64].map(|offset| memory.address + offset);
        Ok((memory, Pairs { spans, weights, stride: stride as i32, origin: origin as i32 }))
    }

    fn axis(&self, axis: &Axis, first: i64, origin: i64) -> Result<(Arc<Memory>, AxisArgument)> {
        let (length, most_taps) = (axis.output_length(), axis.max_taps());
        let weight_words = length * most_taps.next_multiple_of(4);
        let memory = self.library.derived(key_of(axis), || {
            let mut words = vec![0; weight_words + 2 * length];
            let (weights, spans) = words.split_at_mut(weight_words);
            for (output, span) in spans.chunks_mut(2).enumerate() {
                let (reach, (start, taps)) = (axis.reach(output as i64..output as i64 + 1), axis.weights().of(output));
                let skipped = (start - reach.start) as usize;
                span.copy_from_slice(&[reach.start as i32, (skipped + taps.len()).div_ceil(4) as i32]);
                for (tap, weight) in (skipped..).zip(taps) {
                    weights[4 * (tap / 4 * length + output) + tap % 4] = weight.to_bits().cast_signed();
                }
            }
            words
        })?;
        let [weights, spans] = [0, 4 * weight_words as u64].map(|offset| memory.address + offset);
        let [length, most_taps, first, origin] = [length as i32, most_taps as i32, first as i32, origin as i32];
        Ok((memory, AxisArgument { spans, weights, length, most_taps, first, origin }))
    }
}

/// The most that the starts of the first and the last of `outputs` neighbours lie apart.
fn inputs_between(axis: &Axis, outputs: usize) -> usize {
    ((outputs - 1) as f64 * axis.inputs_per_output()) as usize + 1
}
