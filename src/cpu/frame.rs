//! What the window shows: screen pixels and the histogram.

use fearless_simd::Level;
use rayon::prelude::*;

use crate::pixels::{Planes, Primitive, Rect, Size};
use crate::{vectorized, with_primitive};

/// Writes premultiplied RGBA at `at` in the viewport's `pixels`.
pub fn place(level: Level, color: &Planes, alpha: Option<&Planes>, at: Rect, viewport: Size, pixels: &mut [u8]) {
    let (size, planes) = (at.size(), color.layout().planes);
    let opaque = vec![u8::MAX; size.width];
    let rows = pixels.par_chunks_mut(4 * viewport.width).skip(at.top as usize).take(size.height);
    rows.enumerate().for_each(|(y, row)| {
        let [red, green, blue] = [0, 1, 2].map(|plane| color.row::<u8>(plane % planes, y));
        let alpha = alpha.map_or(&opaque[..], |alpha| alpha.row(0, y));
        let pixels = &mut row.as_chunks_mut::<4>().0[at.left as usize..];
        vectorized!(level, _ => for ((((pixel, &r), &g), &b), &a) in pixels.iter_mut().zip(red).zip(green).zip(blue).zip(alpha) {
            *pixel = [r, g, b, a];
        });
    });
}

pub fn histogram(planes: &Planes) -> Vec<[u64; 256]> {
    const ROWS: usize = 64;
    // Neighbours are often equal, so they count into separate tables, which do not wait for each other.
    const TABLES: usize = 8;
    let layout = planes.layout();
    let band = |plane: usize, top: usize| {
        let mut tables = [[0_u32; 256]; TABLES];
        let mut codes = vec![0; layout.size.width];
        for y in top..layout.size.height.min(top + ROWS) {
            with_primitive!(layout.sample, T => for (code, &sample) in codes.iter_mut().zip(planes.row::<T>(plane, y)) {
                *code = u8::from_raw(Into::<f32>::into(sample) * (255.0 / T::SAMPLE.white()));
            });
            let (groups, rest) = codes.as_chunks::<TABLES>();
            groups.iter().for_each(|group| (0..TABLES).for_each(|table| tables[table][usize::from(group[table])] += 1));
            rest.iter().for_each(|&code| tables[0][usize::from(code)] += 1);
        }
        std::array::from_fn(|code| tables.iter().map(|table| u64::from(table[code])).sum())
    };
    let count = |plane| {
        let bands = (0..layout.size.height).into_par_iter().step_by(ROWS).map(|top| band(plane, top));
        bands.reduce(|| [0; 256], |a: [u64; 256], b| std::array::from_fn(|code| a[code] + b[code]))
    };
    (0..layout.planes).map(count).collect()
}
