//! Primitives that only move samples.

use fearless_simd::{f32x4, prelude::*, u8x16, u16x8};

use super::rows::{Input, Output};
use crate::pixels::{Primitive, Rect, Sample};
use crate::plan::Border;
use crate::{vectorized, with_primitive};

pub fn shifted(input: Input, offset: [i64; 2], border: Border, fill: Option<f32>, output: &mut Output) {
    let from = output.area.translated(offset[0], offset[1]);
    let [first, end] =
        [input.rect.left, input.rect.right].map(|x| (x - from.left).clamp(0, output.width as i64) as usize);
    with_primitive!(input.sample(), T => {
        for plane in 0..input.plane_count() {
            for (index, y) in from.rows().enumerate() {
                let row = output.row::<T>(plane, index);
                input.read(plane, [from.left, y], border, row, |sample: T| sample);
                match fill.map(T::from_unit) {
                    Some(fill) if !input.rect.rows().contains(&y) => row.fill(fill),
                    Some(fill) => [0..first, end..row.len()].into_iter().for_each(|outside| row[outside].fill(fill)),
                    None => {}
                }
            }
        }
    });
}

/// `from` is the part of the input that the output shows.
pub fn flipped(input: Input, from: Rect, [across, down]: [bool; 2], output: &mut Output) {
    with_primitive!(input.sample(), T => {
        for plane in 0..input.plane_count() {
            for y in 0..output.height {
                let source = if down { from.bottom - 1 - y as i64 } else { from.top + y as i64 };
                let row = output.row::<T>(plane, y);
                input.read(plane, [from.left, source], Border::Replicate, row, |sample: T| sample);
                if across {
                    vectorized!(input.level, _ => row.reverse());
                }
            }
        }
    });
}

pub fn transposed(input: Input, output: &mut Output) {
    vectorized!(input.level, simd => match input.sample() {
        Sample::U8 => transpose_squares::<_, u8x16<_>, 16>(simd, input, output),
        Sample::U16 => transpose_squares::<_, u16x8<_>, 8>(simd, input, output),
        Sample::F32 => transpose_squares::<_, f32x4<_>, 4>(simd, input, output),
    });
}

/// A square is `N` vectors of `N` samples.
#[inline(always)]
fn transpose_squares<S: Simd, V: SimdBase<S, Element: Primitive>, const N: usize>(
    simd: S,
    input: Input,
    output: &mut Output,
) {
    const ROWS_AHEAD: usize = 32;
    let (area, width, height) = (output.area, output.width, output.height);
    for plane in 0..input.plane_count() {
        let mut out = output.rows::<V::Element>(plane, 0..height, 0..width);
        for x in (0..width).step_by(N) {
            let at = |x: usize| [area.top, area.left + x.min(width - 1) as i64];
            let mut rows: [&[V::Element]; N] = [&[]; N];
            for (index, row) in rows.iter_mut().enumerate() {
                *row = bytemuck::cast_slice(input.bytes_from(plane, at(x + index)));
                input.prefetch(plane, at(x + index + ROWS_AHEAD), height);
            }
            for (out, y) in out.chunks_mut(N).zip((0..).step_by(N)) {
                if out.len() < N || x + N > width {
                    for (out, y) in out.iter_mut().zip(y..) {
                        out[x..].iter_mut().zip(rows).for_each(|(out, row)| *out = row[y]);
                    }
                    continue;
                }
                let mut square = [V::splat(simd, Default::default()); N];
                for index in 0..N {
                    square[index] = V::from_slice(simd, &rows[index][y..y + N]);
                }
                for _ in 0..N.ilog2() {
                    let before = square;
                    for index in 0..N / 2 {
                        (square[2 * index], square[2 * index + 1]) = before[index].interleave(before[index + N / 2]);
                    }
                }
                for index in 0..N {
                    square[index].store_slice(&mut out[index][x..x + N]);
                }
            }
        }
    }
}
