//! Launches `kernels/copy.cu`.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::{Rect, Size};
use crate::plan::{Border, Window};

impl Cuda {
    pub(super) fn shifted(
        &self,
        input: Placed,
        offset: [i64; 2],
        border: Border,
        fill: Option<f32>,
        target: Placed,
    ) -> Result<()> {
        let window = arguments::Window::between(input, target.rect, Window { size: Size::new(1, 1), offset, border });
        let sample = input.view.sample();
        let shape = Shape::covering(target.extent(), [32 * 16 / sample.bytes(), 8], [32, 8]);
        self.launch(
            "copy",
            c"shifted",
            shape,
            arguments![
                input.view,
                target.view,
                window,
                i32::from(fill.is_some()),
                fill.unwrap_or(0.0) * sample.white()
            ],
        )
    }

    /// `from` is the part of the input that the target shows.
    pub(super) fn flipped(&self, input: Placed, from: Rect, [across, down]: [bool; 2], target: Placed) -> Result<()> {
        let from = from.translated(-input.rect.left, -input.rect.top);
        let [(left, step_x), (top, step_y)] = [(from.columns(), across), (from.rows(), down)]
            .map(|(span, is_reversed)| if is_reversed { (span.end as i32 - 1, -1) } else { (span.start as i32, 1) });
        let shape = Shape::covering(target.extent(), [256, 16], [64, 4]);
        self.launch("copy", c"flipped", shape, arguments![input.view, target.view, left, top, step_x, step_y])
    }

    pub(super) fn transposed(&self, input: Placed, to: Destination) -> Result<()> {
        let from = to.target.rect.transposed();
        let [left, top] = [from.left - input.rect.left, from.top - input.rect.top].map(|offset| offset as i32);
        let shape = Shape::covering(to.target.extent(), [64, 64], [64, 4]);
        self.launch("copy", c"transposed", shape, arguments![input.view, to.output(input.view.sample()), left, top])
    }
}
