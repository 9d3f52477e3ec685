//! Launches `kernels/separable.cu`, and `kernels/recurse.cu`.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::{SWEEP, SWEEP_SPARE, spaced};
use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Destination, Placed, View, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::{Rect, Sample, Size};
use crate::plan::{Border, Recursion, Reduce, Window};

/// A larger window leaves a block too few columns of its own, or too little shared memory.
const MAX_FUSED_TAPS: usize = 513;
/// Past this width, blocks overlap so much that four passes are faster.
const MAX_FUSED_SLIDE: usize = 849;
/// From this height, combining rows in eights beforehand repays its passes.
const GROUPED_HEIGHT: usize = 64;

/// A convolution has weights along a row and a column. A tall slide has the middles of its windows.
#[derive(Default)]
struct Sweeping {
    weights: [u64; 2],
    middles: Option<Placed>,
}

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
        let sweeping = Sweeping { weights: [row.address, column.address], middles: None };
        self.separable("separable_weighted", input, window, sweeping, to)
    }

    pub(super) fn slide(&self, input: Placed, window: Window, reduce: Reduce, to: Destination) -> Result<()> {
        if window.size.width > MAX_FUSED_SLIDE {
            let pass = |window: Window| move |input: Placed, to: Destination| self.slide(input, window, reduce, to);
            let [across, down] = axes(window);
            return self.by_columns(input, to, pass(down), pass(across));
        }
        let module = ["separable_sum", "separable_min", "separable_max"][reduce as usize];
        if window.size.height < GROUPED_HEIGHT {
            return self.separable(module, input, window, Sweeping::default(), to);
        }
        let reach = window.reach(to.target.rect).translated(-input.rect.left, 0);
        let columns = (reach.left & !3).max(0)..reach.right.min(input.view.width.into());
        // A block's threads may make 16 rows, past the target's last.
        let (count, eights) = (to.target.rect.size().height / SWEEP + 2, window.size.height / SWEEP);
        let scratch = |rows: usize| self.scratch(Rect::new(columns.clone(), 0..rows as i64), input.planes, Sample::F32);
        let ((_groups_buffer, groups), (_middles_buffer, middles)) = (scratch(count + eights)?, scratch(count)?);
        let placed = arguments::Window::between(input, to.target.rect, window);
        let shape = Shape::covering(groups.extent(), [4 * 128, 1], [128, 1]);
        self.launch(module, c"group_rows", shape, arguments![input.view, groups.view, placed, columns.start as i32])?;
        let inner = Window { size: Size::new(1, eights - 1), offset: [0, 1], border: Border::Replicate };
        self.slide(groups, inner, reduce, Destination::plain(middles))?;
        self.separable(module, input, window, Sweeping { middles: Some(middles), ..Sweeping::default() }, to)
    }

    fn separable(
        &self,
        module: &str,
        input: Placed,
        window: Window,
        sweeping: Sweeping,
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
        let (middles, middles_left) =
            sweeping.middles.map_or((View::zeroed(), 0), |middles| (middles.view, middles.rect.left as i32));
        self.launch(
            module,
            c"separable",
            shape,
            arguments![
                input.view,
                output,
                window,
                sweeping.weights[0],
                sweeping.weights[1],
                middles,
                middles_left,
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
            "recurse",
            c"summarise",
            shape(blocks),
            arguments![input.view, summaries.address, window, coefficients],
        )?;
        let (output, skipped) = (to.output(input.view.sample()), (area.top - own.start * block as i64) as i32);
        self.launch(
            "recurse",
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
