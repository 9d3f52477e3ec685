//! Launches `kernels/moments.cu`.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{Placed, arguments};
use crate::cuda::driver::Shape;
use crate::plan::MOMENT_SIDE;

const THREADS: usize = 128;
/// As in the kernel.
const COLUMNS: usize = 4;

impl Cuda {
    pub(super) fn moments(&self, input: Placed, taps: [f32; MOMENT_SIDE], target: Placed) -> Result<()> {
        let area = target.rect.translated(-input.rect.left, -input.rect.top);
        assert!(area.left % COLUMNS as i64 == 0);
        let extent = [area.size().width, area.size().height, input.planes];
        let rows = self.rows_to_walk(extent, THREADS * COLUMNS, 128);
        self.launch(
            "moments",
            c"moments",
            Shape::covering(extent, [THREADS * COLUMNS, rows], [THREADS, 1]),
            arguments![input.view, target.view, taps, area.left as i32, area.top as i32, rows as i32],
        )
    }
}
