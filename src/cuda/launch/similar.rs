//! Launches `kernels/similar.cu`.

use anyhow::Result;

use super::SHARED_BYTES;
use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::plan::{Similar, Tap};

/// `PITCH` and `ROWS` in the kernel.
const PITCH: usize = 68;
const ROWS: usize = 8;

impl Cuda {
    pub(super) fn similar(&self, input: Placed, similar: &Similar, to: Destination) -> Result<()> {
        let (window, (neighbours, paired), sample) =
            (similar.window(), in_pairs(similar.neighbours()), input.view.sample());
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
                paired as i32,
                neighbours.len() as i32,
                similar.falloff(colors, sample)
            ],
        )
    }
}

/// Puts first those that have a partner just below them, each before it. Also gives how many are paired.
fn in_pairs(mut neighbours: Vec<Tap>) -> (Vec<Tap>, usize) {
    neighbours.sort_by_key(|tap| (tap.x, tap.y));
    let runs = neighbours.chunk_by(|above, below| (above.x, above.y + 1) == (below.x, below.y));
    let (pairs, singles): (Vec<_>, Vec<_>) = runs.flat_map(|run| run.chunks(2)).partition(|taps| taps.len() == 2);
    ([pairs.concat(), singles.concat()].concat(), 2 * pairs.len())
}
