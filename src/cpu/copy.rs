//! Primitives that only move samples.

use super::rows::{Input, Output};
use crate::pixels::{Primitive, Rect};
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
    const STRIP: usize = 16;
    let (area, height) = (output.area, output.height);
    with_primitive!(input.sample(), T => {
        for plane in 0..input.plane_count() {
            for x in (0..output.width).step_by(STRIP) {
                let count = STRIP.min(output.width - x);
                let rows: [&[T]; STRIP] = std::array::from_fn(|row| {
                    let bytes = input.bytes_from(plane, [area.top, area.left + (x + row.min(count - 1)) as i64]);
                    &bytemuck::cast_slice(bytes)[..height]
                });
                for y in 0..height {
                    let (column, out) = (rows.map(|row| row[y]), &mut output.row::<T>(plane, y)[x..]);
                    match out.first_chunk_mut() {
                        Some(whole) => *whole = column,
                        None => out.copy_from_slice(&column[..count]),
                    }
                }
            }
        }
    });
}
