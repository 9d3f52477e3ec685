//! The pixels that the window shows.

use fearless_simd::Level;
use rayon::prelude::*;

use crate::pixels::{Planes, Rect, Size};
use crate::vectorized;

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
