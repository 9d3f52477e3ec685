//! Histograms.

use fearless_simd::Level;
use rayon::prelude::*;

use crate::pixels::{Planes, Primitive};
use crate::plan::Bins;
use crate::{vectorized, with_primitive};

/// Neighbours are often equal, so they count into separate tables, which do not wait for each other.
const TABLES: usize = 4;

/// `strip` holds the rows from `top` on of an image that is `height` rows tall.
pub fn run(level: Level, strip: &Planes, top: usize, height: usize, bins: Bins) -> Vec<u32> {
    let (layout, Bins { grid, levels }) = (strip.layout(), bins);
    let (width, line) = (layout.size.width, grid.width * levels);
    let tables = if width >= 64 * grid.width { TABLES } else { 1 };
    let starts: Vec<u32> = (0..width).map(|x| (x % tables * line + x * grid.width / width * levels) as u32).collect();
    let (scale, last) = (bins.scale(layout.sample), (levels - 1) as u16);

    let count = |plane: usize, rows: &[usize]| {
        let (mut counts, mut places) = (vec![0_u32; tables * line], vec![0; width]);
        for y in rows {
            with_primitive!(layout.sample, T => vectorized!(level, _ => {
                for ((place, &sample), start) in places.iter_mut().zip(strip.row::<T>(plane, y - top)).zip(&starts) {
                    *place = start + u32::from(u16::from_raw(Into::<f32>::into(sample) * scale).min(last));
                }
            }));
            places.iter().for_each(|&place| counts[place as usize] += 1);
        }
        counts
    };
    let mut totals = vec![0; layout.planes * bins.count()];
    totals.par_chunks_mut(line).enumerate().for_each(|(index, totals)| {
        let rows = Bins::span(index % grid.height, grid.height, height);
        let rows = Vec::from_iter(rows.start.max(top)..rows.end.min(top + layout.size.height));
        let bands = rows.par_chunks(rows.len().div_ceil(rayon::current_num_threads()).max(32));
        for band in bands.map(|rows| count(index / grid.height, rows)).collect::<Vec<_>>() {
            band.chunks(line).for_each(|table| totals.iter_mut().zip(table).for_each(|(total, count)| *total += count));
        }
    });
    totals
}
