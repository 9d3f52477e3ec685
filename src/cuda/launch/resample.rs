//! Launches `kernels/resample.cu`.

use std::ffi::CStr;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::{SWEEP, spaced};
use crate::cuda::Cuda;
use crate::cuda::arguments::{Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::cuda::memory::Memory;
use crate::plan::{Axis, Kernel, key_of};

/// The input columns that a block aims to cover, and the most that it can.
const SPAN: usize = 512;
const MAX_SPAN: usize = 1280;
const MAX_BLOCK_WIDTH: usize = 1024;
/// Kernels for short spans, each with its most taps and a thread's columns.
const FEW_TAPS: [(&CStr, usize, usize); 3] = [(c"resample2", 2, 8), (c"resample4", 4, 8), (c"resample6", 6, 4)];
const THREADS_TO_FILL: usize = 400_000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct AxisArgument {
    taps: u64,
    weights: u64,
    length: i32,
    first: i32,
    origin: i32,
    border: i32,
}

impl Cuda {
    pub(super) fn resample(&self, input: Placed, x: &Axis, y: &Axis, to: Destination) -> Result<()> {
        let (area, overlap) = (to.target.rect, x.max_taps() + 7);
        if 2 * overlap > MAX_SPAN {
            let pass = |down| {
                move |input: Placed, to: Destination| {
                    // Columns keep their places, counted from the buffer's edge, which may lie outside the image.
                    let width = input.rect.size().width;
                    let at_zero =
                        |placed: Placed| Placed { rect: placed.rect.translated(-placed.rect.left, 0), ..placed };
                    self.resample(
                        at_zero(input),
                        &Axis::resize(Kernel::Nearest, width, width, false),
                        down,
                        Destination::plain(at_zero(to.target)),
                    )
                }
            };
            return self.by_columns(input, to, pass(y), pass(x));
        }
        let (_across_memory, across) = self.axis(x, area.left, input.rect.left)?;
        let (_down_memory, down) = self.axis(y, area.top, input.rect.top)?;
        let output = to.output(input.view.sample());
        let is_short =
            |axis: &Axis, taps: usize| axis.is_clipped() && axis.max_taps() <= taps && axis.inputs_per_output() <= 2.0;
        if let Some((kernel, taps, columns)) =
            FEW_TAPS.into_iter().find(|&(_, taps, _)| is_short(x, taps) && is_short(y, taps))
        {
            // Enough rows to repay filling the registers, and enough blocks to fill the device.
            let rows = (to.target.extent().iter().product::<usize>() / (columns * THREADS_TO_FILL)).clamp(8, 64);
            let shape =
                Shape::covering(to.target.extent(), [64 * columns, rows], [64, 1]).sharing(4 * (taps + 1) * rows);
            return self.launch("resample", kernel, shape, arguments![input.view, output, across, down, rows as i32]);
        }

        let span = SPAN.max(4 * overlap).min(MAX_SPAN);
        let fitting = (((span - overlap) as f64 / x.inputs_per_output()) as usize + 1).min(MAX_BLOCK_WIDTH);
        let block_width = if fitting >= 32 { fitting / 32 * 32 } else { fitting };
        let pitch =
            spaced((((block_width - 1) as f64 * x.inputs_per_output()).ceil() as usize + overlap).next_multiple_of(4));

        let shape = Shape::covering(to.target.extent(), [block_width, SWEEP], [256, 1]).sharing(32 * pitch);
        self.launch(
            "resample",
            c"resample",
            shape,
            arguments![input.view, output, across, down, block_width as i32, pitch as i32],
        )
    }

    fn axis(&self, axis: &Axis, first: i64, origin: i64) -> Result<(Arc<Memory>, AxisArgument)> {
        let length = axis.output_length();
        let memory = self.library.derived(key_of(axis), || {
            let weights = axis.weights();
            let taps = (0..length).flat_map(|output| {
                let reach = axis.reach(output as i64..output as i64 + 1);
                [weights.starts[output], weights.counts[output] as i32, reach.start as i32, reach.end as i32]
            });
            let by_tap = (0..weights.stride).flat_map(|tap| weights.values[tap..].iter().step_by(weights.stride));
            taps.chain(by_tap.map(|weight| weight.to_bits().cast_signed())).collect()
        })?;
        let [taps, weights] = [0, 16 * length as u64].map(|offset| memory.address + offset);
        Ok((
            memory,
            AxisArgument {
                taps,
                weights,
                length: length as i32,
                first: first as i32,
                origin: origin as i32,
                border: axis.border() as i32,
            },
        ))
    }
}
