//! Launches `kernels/separable.cu`, and `kernels/columns.cu` for what is too long for it.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::{SWEEP, SWEEP_SPARE, spaced};
use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::Size;
use crate::plan::{Border, Recursion, Reduce, Window};

/// A larger window leaves a block too few columns of its own, or too little shared memory.
const MAX_FUSED_TAPS: usize = 513;
/// From here, four passes whose time is constant beat one whose time grows by an eighth of a load for each tap.
const MAX_FUSED_SLIDE: usize = 361;

impl Cuda {
    pub(super) fn convolve_separably(
        &self,
        input: Placed,
        window: Window,
        row: &[f32],
        column: &[f32],
        to: Destination,
    ) -> Result<()> {
        if row.len() > 1 && row.len().max(column.len()) > MAX_FUSED_TAPS {
            let [across, down] = axes(window);
            return self.by_columns(
                input,
                to,
                |input, to| self.convolve_separably(input, down, &[1.0], column, to),
                |input, to| self.convolve_separably(input, across, &[1.0], row, to),
            );
        }
        let (row, column) = (self.library.weights(row)?, self.library.weights(column)?);
        self.separable("separable_weighted", input, window, [row.address, column.address], 1.0, to)
    }

    pub(super) fn slide(&self, input: Placed, window: Window, reduce: Reduce, to: Destination) -> Result<()> {
        let sign = if reduce == Reduce::Min { -1.0 } else { 1.0 };
        if window.size.width.max(window.size.height) <= MAX_FUSED_SLIDE {
            let module = if reduce == Reduce::Sum { "separable_sum" } else { "separable_max" };
            return self.separable(module, input, window, [0, 0], sign, to.scaled(sign.into()));
        }
        let pass = |window: Window| {
            move |input: Placed, to: Destination| {
                let shape = Shape::covering(to.target.extent(), [128, window.size.height], [128, 1]);
                let (output, window) = (
                    to.scaled(sign.into()).output(input.view.sample()),
                    arguments::Window::between(input, to.target.rect, window),
                );
                self.launch(
                    "columns",
                    c"slide",
                    shape,
                    arguments![input.view, output, window, if reduce == Reduce::Sum { 0.0 } else { sign }],
                )
            }
        };
        let [across, down] = axes(window);
        self.by_columns(input, to, pass(down), pass(across))
    }

    fn separable(
        &self,
        module: &str,
        input: Placed,
        window: Window,
        weights: [u64; 2],
        sign: f32,
        to: Destination,
    ) -> Result<()> {
        // A thread loads four columns, from a multiple of four.
        let overlap =
            window.size.width - 1 + (window.reach(to.target.rect).left - input.rect.left).rem_euclid(4) as usize;
        let own_columns = |threads: usize| (4 * threads).saturating_sub(overlap) / SWEEP * SWEEP;
        let busy_threads = |threads: &usize| {
            to.target.rect.size().width.div_ceil(own_columns(*threads).max(1))
                * threads
                * if *threads == 256 { 9 } else { 8 }
        };
        let threads = [128, 64, 256]
            .into_iter()
            .filter(|&threads| own_columns(threads) > 0 && (threads < 256 || overlap > 64))
            .min_by_key(busy_threads)
            .expect("the window fits the widest block");
        let (rows, pitch) = ((128 / threads).max(1), spaced(4 * threads + SWEEP_SPARE));
        let shared_bytes = 32 * rows * pitch + 4 * (SWEEP * rows + window.size.height + SWEEP_SPARE);
        let shape = Shape::covering(to.target.extent(), [own_columns(threads), SWEEP * rows], [threads, rows])
            .sharing(shared_bytes);
        let (output, window) =
            (to.output(input.view.sample()), arguments::Window::between(input, to.target.rect, window));
        self.launch(
            module,
            c"separable",
            shape,
            arguments![
                input.view,
                output,
                window,
                weights[0],
                weights[1],
                sign,
                own_columns(threads) as i32,
                pitch as i32
            ],
        )
    }

    pub(super) fn recurse(&self, input: Placed, recursion: Recursion, border: Border, to: Destination) -> Result<()> {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        struct Coefficients([f32; 5], [i32; 2]);
        let Recursion { pole, constant, slope, block, neighbours, .. } = recursion;
        let coefficients = Coefficients(
            [pole, constant, slope, recursion.own_weight(), recursion.block_decay()],
            [block as i32, neighbours as i32],
        );

        let (area, [width, _, planes]) = (to.target.rect, to.target.extent());
        let (own, reach) = (recursion.blocks(area.rows()), recursion.reach(area.rows()));
        let blocks = (reach.end - reach.start) as usize / block;
        let window = arguments::Window::between(
            input,
            area,
            Window { size: Size::new(width, blocks), offset: [0, reach.start - area.top], border },
        );
        let summaries = self.pool.allocate(16 * width * blocks * planes)?;
        let shape = |blocks: usize| Shape::covering([width, blocks, planes], [128, 1], [128, 1]);
        self.launch(
            "columns",
            c"summarise",
            shape(blocks),
            arguments![input.view, summaries.address, window, coefficients],
        )?;
        let (output, skipped) = (to.output(input.view.sample()), (area.top - own.start * block as i64) as i32);
        self.launch(
            "columns",
            c"recurse",
            shape(blocks - 2 * neighbours),
            arguments![input.view, output, summaries.address, window, coefficients, skipped],
        )
    }
}

/// A window's extent along x and along y, each as a window down a column.
fn axes(window: Window) -> [Window; 2] {
    [(window.size.width, window.offset[0]), (window.size.height, window.offset[1])].map(|(length, offset)| Window {
        size: Size::new(1, length),
        offset: [0, offset],
        ..window
    })
}
