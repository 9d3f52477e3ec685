//! Launches `kernels/similar.cu`.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::plan::Similar;

/// `PITCH` and `ROWS` in the kernel.
const PITCH: usize = 64;
const ROWS: usize = 8;
const SHARED_BYTES: usize = 48 << 10;

impl Cuda {
    pub(super) fn similar(&self, input: Placed, similar: &Similar, to: Destination) -> Result<()> {
        let (window, neighbours, sample) = (similar.window(), similar.neighbours(), input.view.sample());
        let listed = self.library.weights(bytemuck::cast_slice(&neighbours))?;
        let (line_bytes, halo) = (4 * PITCH * input.planes, window.size.height - 1);
        let warps = ((SHARED_BYTES / line_bytes - halo) / ROWS).min(4);
        let [width, height, colors] = to.target.extent();
        let shape = Shape::covering([width, height, 1], [32 - 2 * similar.patch, warps * ROWS], [32, warps]);
        self.launch(
            &format!("similar{}", similar.patch),
            c"similar",
            shape.sharing(line_bytes * (warps * ROWS + halo)),
            arguments![
                input.view,
                to.output(sample),
                arguments::Window::between(input, to.target.rect, window),
                input.planes as i32,
                listed.address,
                neighbours.len() as i32,
                similar.falloff(colors, sample)
            ],
        )
    }
}
