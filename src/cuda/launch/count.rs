//! Launches the histogram of `kernels/frame.cu`.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{Placed, arguments};
use crate::cuda::driver::Shape;
use crate::plan::Bins;

/// A block's counters take this much shared memory, unless one table is larger.
const COUNTERS: usize = 8192;
const THREADS: usize = 1024;

impl Cuda {
    pub(in crate::cuda) fn count_bins(&self, strip: Placed, height: usize, bins: Bins) -> Result<Vec<u32>> {
        let (cells, length) = (bins.grid.area(), strip.planes * bins.count());
        let totals = self.pool.allocate(4 * length)?;
        self.pool.driver.zero(totals.address, 4 * length)?;
        let table_bits = (COUNTERS / bins.levels).clamp(1, 32).ilog2();
        let bands = (2 * self.pool.driver.multiprocessors / (cells * strip.planes))
            .min(strip.rect.size().area() / (16 * THREADS * cells))
            .max(1);
        let shape = Shape::covering([cells, bands, strip.planes], [1, 1], [THREADS, 1])
            .sharing((4 * bins.levels) << table_bits);
        let grid =
            [bins.grid.width, bins.grid.height, bins.levels, table_bits as usize, strip.rect.top as usize, height]
                .map(|number| number as i32);
        self.launch(
            "frame",
            c"histogram",
            shape,
            arguments![strip.view, grid, bins.scale(strip.view.sample()), totals.address],
        )?;
        totals.to_vec(length)
    }
}
