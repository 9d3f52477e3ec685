//! Launches `kernels/median.cu`, `kernels/rank.cu` and `kernels/sort.cu`.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Placed, View, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::{Sample, Size};
use crate::plan::Window;

const NETWORK_SIDES: [usize; 4] = [3, 5, 7, 9];
/// The first compute capability with a paired minimum.
const PAIRED_CAPABILITY: u32 = 80;
/// `CHUNK` in `kernels/sort.cu`.
const CHUNK: usize = 4096;
/// Samples that are sorted at once, and the bytes that each takes.
const BATCH: usize = 32 << 20;
const SORTING_BYTES: usize = 17;
/// From this length, a warp scans a bucket faster than its lanes do alone.
const LONG_BUCKET: usize = 2048;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pass {
    from: u64,
    to: u64,
    buckets: u64,
    counts: u64,
    byte: i32,
    last_byte: i32,
}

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
        let (_buffer, padded) = self.scratch(window.reach(target.rect), input.planes, input.view.sample())?;
        self.shifted(input, [0, 0], window.border, None, padded)?;
        if input.view.sample() != Sample::U8 {
            return self.rank_by_sorting(padded.view, side, rank, target);
        }
        let rows = self.rows_to_walk(target.extent(), 32, rows_to_repay(side));
        let shape = Shape::covering(target.extent(), [32, rows], [32, 1]);
        self.launch(
            "rank",
            c"rank_bytes",
            shape,
            arguments![padded.view, target.view, side as i32, rank as i32, rows as i32],
        )
    }

    fn rank_by_sorting(&self, padded: View, side: usize, rank: usize, target: Placed) -> Result<()> {
        let [width, height, planes] = target.extent();
        let block = block_for(target.rect.size(), side);
        let (area, own) = (block.area(), [block.width, block.height].map(|length| length - side + 1));
        let [across, down] = [width.div_ceil(own[0]), height.div_ceil(own[1])];
        let total = across * down * planes;
        let batch = (BATCH.min(self.pool.budget() / 8 / SORTING_BYTES) / area).clamp(1, total);
        let batch = total.div_ceil(total.div_ceil(batch));
        let scratch = |bytes: usize| self.pool.allocate(bytes * batch);
        let (first_entries, second_entries) = (scratch(8 * area)?, scratch(8 * area)?);
        let (buckets, counts) = (scratch(area)?, scratch(4 * 256 * area / CHUNK)?);
        let [columns, lines] = [block.width, block.height].map(|length| length as i32);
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
            let blocks = [block.width.ilog2() as usize, block.height.ilog2() as usize, across, down, first, side]
                .map(|number| number as i32);
            let [mut from, mut to] = [first_entries.address, second_entries.address];
            let last_byte = padded.sample().bytes() as i32 - 1;
            for byte in 0..=last_byte {
                let pass = Pass { from, to, buckets: buckets.address, counts: counts.address, byte, last_byte };
                let each = |length: usize| Shape::covering([count * area, 1, 1], [length, 1], [256, 1]);
                self.launch("sort", c"count_digits", each(CHUNK), arguments![padded, blocks, pass])?;
                self.launch("sort", c"place_digits", each(area), arguments![blocks, pass])?;
                self.launch("sort", c"scatter", each(CHUNK), arguments![padded, blocks, pass])?;
                (from, to) = (to, from);
            }
            let (places, finds, extent) = (from, to, [own[0], own[1], count]);
            let rows = self.rows_to_walk(extent, 32, rows_to_repay(side));
            let shape = Shape::covering(extent, [32, rows], [32, 1]);
            self.launch(
                "rank",
                c"rank_buckets",
                shape,
                arguments![bucket_planes, target.view, blocks, finds, rank as i32, rows as i32],
            )?;
            let shape = Shape::covering(extent, [8, 32], [8, 32]);
            let pick = if area / 256 >= LONG_BUCKET { c"pick_together" } else { c"pick_alone" };
            self.launch("rank", pick, shape, arguments![padded, target.view, blocks, finds, places])?;
        }
        Ok(())
    }
}

/// A warp first counts a whole window, so it makes enough rows to repay that.
fn rows_to_repay(side: usize) -> usize {
    (2 * side).max(128)
}

/// Larger blocks overlap less, but have longer buckets to scan.
fn block_for(size: Size, side: usize) -> Size {
    let cost = |block: &Size| {
        let count = size.width.div_ceil(block.width - side + 1) * size.height.div_ceil(block.height - side + 1);
        count * block.area() + size.area() * block.area() / 100_000
    };
    let lengths = || (6..=10).map(|bits| 1 << bits).filter(|&length| length >= side + 32);
    let blocks = lengths().flat_map(|width| lengths().map(move |height| Size::new(width, height)));
    blocks.min_by_key(cost).expect("the largest block holds any window")
}
