//! Chooses the tiles in which a node is computed.

use super::pull::Pull;
use crate::pixels::{Layout, Rect, Sample, Size};
use crate::plan::{Backend, Op};

/// A tile changes shape for as long as that saves this share of the work, which goes to its halo.
const WORTHWHILE_SAVING: f64 = 0.05;
/// Beyond this many bytes, it must save more.
const MODEST_BYTES: usize = 32 << 20;
const SAVING_WORTH_MEMORY: f64 = 0.15;
/// Behind a reduction, a cache-sized tile reads a vast area. Beyond this many bytes it shrinks while that costs little.
const LAVISH_BYTES: usize = 96 << 20;
const LEAST_HEIGHT: usize = 8;
/// Rows of bytes that are this short are prefetched whole, while the windows above them are worked on.
const BYTE_ROW: usize = 2048;
/// Streamed rows of this length stay in the cache, and a tall tile has little halo.
const STREAMED_ROW_BYTES: usize = 6144;
const STREAMED_HEIGHT: usize = 2048;
const LEAST_STREAMED_HEIGHT: usize = 128;

/// Tiles that cover `area`, each of which can be computed within `bytes`. `streamed` is [`Pull::streamed`], if they will be.
pub fn tiles<B: Backend>(pull: &Pull<B>, area: Rect, bytes: usize, streamed: Option<Sample>) -> Vec<Rect> {
    let whole = area.size();
    let cost = |tile: Size| {
        let [left, top] = [whole.width - tile.width, whole.height - tile.height].map(|spare| spare as i64 / 2);
        let (pixels, bytes) = pull.cost(tile.rect().translated(area.left + left, area.top + top));
        (pixels as f64 / tile.area() as f64, bytes)
    };
    let clipped = |width: usize, height: usize| Size::new(width.min(whole.width), height.min(whole.height));
    let count = |tile: Size| whole.width.div_ceil(tile.width) * whole.height.div_ceil(tile.height);
    let workers = if B::TILE.is_some() { rayon::current_num_threads() } else { 1 };

    let reads_windows =
        matches!(pull.root().op(), Op::Convolve { .. } | Op::Slide { .. } | Op::Rank { .. } | Op::Resample { .. });
    let mut tile = B::TILE.map_or(whole, |tile| clipped(tile.width, tile.height));
    if let Some(sample) = streamed {
        tile = clipped(STREAMED_ROW_BYTES / sample.bytes(), STREAMED_HEIGHT);
        while count(tile) < 4 * workers && tile.height >= 2 * LEAST_STREAMED_HEIGHT {
            tile.height = tile.height.div_ceil(2);
        }
    } else if B::TILE.is_some() && pull.root().sample() == Sample::U8 && reads_windows {
        tile.width = tile.width.min(BYTE_ROW);
    }
    loop {
        let narrower = tile.width.div_ceil(2).next_multiple_of(Layout::ROW_ALIGNMENT);
        let others = [(2 * tile.width, tile.height), (tile.width, 2 * tile.height), (narrower, 2 * tile.height)];
        let work = cost(tile).0;
        let better = others.into_iter().map(|(width, height)| clipped(width, height)).filter_map(|other| {
            let (other_work, bytes) = cost(other);
            let saving = if bytes <= MODEST_BYTES { WORTHWHILE_SAVING } else { SAVING_WORTH_MEMORY };
            (count(other) >= 2 * workers && other_work < (1.0 - saving) * work).then_some((other_work, other))
        });
        let Some((_, best)) = better.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        tile = best;
    }
    loop {
        let (work, needed) = cost(tile);
        let fits = needed * workers <= bytes;
        if fits && (B::TILE.is_none() || needed <= LAVISH_BYTES) {
            break;
        }
        let narrower = tile.width.div_ceil(2).next_multiple_of(Layout::ROW_ALIGNMENT);
        let halves = [clipped(narrower, tile.height), clipped(tile.width, tile.height.div_ceil(2).max(LEAST_HEIGHT))];
        let smaller = halves
            .into_iter()
            .filter(|half| half.area() < tile.area())
            .min_by(|&a, &b| cost(a).0.total_cmp(&cost(b).0));
        let Some(smaller) = smaller.filter(|&half| !fits || cost(half).0 < (1.0 + WORTHWHILE_SAVING) * work) else {
            break;
        };
        tile = smaller;
    }
    let even = |length: usize, most: usize| length.div_ceil(length.div_ceil(most));
    area.tiles(Size::new(
        even(whole.width, tile.width).next_multiple_of(Layout::ROW_ALIGNMENT),
        even(whole.height, tile.height),
    ))
}
