//! Launches `kernels/median.cu` and `kernels/rank.cu`.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Placed, View, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::Sample;
use crate::plan::Window;

const NETWORK_SIDES: [usize; 4] = [3, 5, 7, 9];
/// The first compute capability with a paired minimum.
const PAIRED_CAPABILITY: u32 = 80;
/// `CHUNK` and `SORTERS` in the kernel.
const CHUNK: usize = 4096;
const SORTERS: usize = 1024;
/// Samples that are sorted at once, at 13 bytes each.
const BATCH: usize = 32 << 20;

impl Cuda {
    pub(super) fn rank(&self, input: Placed, window: Window, rank: usize, target: Placed) -> Result<()> {
        let (side, placed) = (window.size.width, arguments::Window::between(input, target.rect, window));
        let is_aligned = (window.reach(target.rect).left - input.rect.left + side as i64 / 2) % 4 == 0;
        if NETWORK_SIDES.contains(&side) && rank == side * side / 2 && is_aligned {
            let is_paired = input.view.sample() == Sample::U8 && self.pool.driver.capability >= PAIRED_CAPABILITY;
            let shape = Shape::covering(target.extent(), [128, if is_paired { 16 } else { 8 }], [32, 4]);
            let module = format!("median{side}{}", if is_paired { "_paired" } else { "" });
            return self.launch(&module, c"median", shape, arguments![input.view, target.view, placed]);
        }
        // A warp first counts a whole window, so it makes enough rows to repay that.
        let rows = 128;
        if input.view.sample() == Sample::U8 {
            let shape = Shape::covering(target.extent(), [32, rows], [32, 1]);
            return self.launch(
                "rank",
                c"rank_bytes",
                shape,
                arguments![input.view, target.view, placed, rank as i32, rows as i32],
            );
        }

        let [width, height, planes] = target.extent();
        let [block_width, block_height] = [width, height]
            .map(|length| (3 * side / 2).clamp(128, 1024).min(length + side - 1).max(64).next_power_of_two());
        let (area, own) = (block_width * block_height, [block_width, block_height].map(|length| length - side + 1));
        let [across, down] = [width.div_ceil(own[0]), height.div_ceil(own[1])];
        let (total, batch) = (across * down * planes, BATCH / area);
        let scratch = |bytes: usize| self.pool.allocate(bytes * area * batch.min(total));
        let (entries, places, buckets) = (scratch(8)?, scratch(4)?, scratch(1)?);
        let [columns, lines] = [block_width, block_height].map(|length| length as i32);
        let bucket_planes = View {
            address: buckets.address,
            plane_bytes: area as u64,
            row_bytes: columns,
            width: columns,
            height: lines,
            sample: 0,
        };
        for first in (0..total).step_by(batch) {
            let count = batch.min(total - first);
            let blocks = [block_width.ilog2() as usize, block_height.ilog2() as usize, across, down, first]
                .map(|number| number as i32);
            for run in (CHUNK.ilog2()..=area.ilog2()).map(|bits| 1_i32 << bits) {
                for stride in (CHUNK.ilog2()..run.ilog2()).rev().map(|bits| 1_i32 << bits) {
                    let shape = Shape::covering([count * area / 2, 1, 1], [256, 1], [256, 1]);
                    self.launch("rank", c"merge_step", shape, arguments![entries.address, area as i32, run, stride])?;
                }
                let shape = Shape::covering([count * area, 1, 1], [CHUNK, 1], [SORTERS, 1]);
                self.launch(
                    "rank",
                    c"sort_chunks",
                    shape,
                    arguments![input.view, placed, blocks, entries.address, places.address, buckets.address, run],
                )?;
            }
            let shape = Shape::covering([own[0], own[1], count], [32, rows], [32, 1]);
            self.launch(
                "rank",
                c"rank_sorted",
                shape,
                arguments![
                    input.view,
                    target.view,
                    placed,
                    blocks,
                    bucket_planes,
                    places.address,
                    rank as i32,
                    rows as i32
                ],
            )?;
        }
        Ok(())
    }
}
