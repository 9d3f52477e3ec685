//! Resampling: down the columns, then along rows that are turned so that a vector holds one column of eight.

use fearless_simd::{Level, f32x8, prelude::*};

use super::convolve::{weighted_sum, weighted_sum_of_stored};
use super::rows::{Input, Output, Scratch, extend};
use crate::plan::{Axis, Weights};
use crate::vectorized;

const BAND: usize = 8;

pub fn run(input: Input, x: &Axis, y: &Axis, output: &mut Output) {
    let (area, level) = (output.area, output.level);
    let (columns, across, down) = (x.reach(area.columns()), x.weights(), y.weights());
    let border = x.border();
    debug_assert_eq!(border, y.border());
    let length = (columns.end - columns.start) as usize;
    // Enlarging filters along the few input rows first; shrinking, down to the few output rows first.
    if y.inputs_per_output() < 1.0 {
        let rows = y.reach(area.rows());
        let count = (rows.end - rows.start) as usize;
        let mut band = Band::new(length, level);
        let (mut wide, mut result) =
            (Scratch::<f32>::new(output.width, count.next_multiple_of(BAND)), Scratch::<f32>::new(output.width, 1));
        for plane in 0..input.plane_count() {
            let mut targets: Vec<&mut [f32]> = wide.rows_mut().collect();
            for (top, targets) in rows.clone().step_by(BAND).zip(targets.chunks_mut(BAND)) {
                for (row, at) in band.rows.rows_mut().zip(top..rows.end) {
                    input.read_floats(plane, [columns.start, at], border, &mut row[..length]);
                }
                band.resample(across, area.left as usize..area.right as usize, columns.start, targets);
            }
            for (index, at) in area.rows().enumerate() {
                let (start, weights) = down.of(at as usize);
                let taps: Vec<&[f32]> =
                    (0..weights.len()).map(|tap| wide.row((start - rows.start) as usize + tap)).collect();
                weighted_sum(level, &taps, weights, result.row_mut(0));
                output.store(plane, [0, index], result.row(0));
            }
        }
        return;
    }

    let (mut band, mut result) = (Band::new(length, level), Scratch::<f32>::new(output.width, BAND));
    let mut short = Scratch::<f32>::new(input.rect.size().width, 1);
    let held = border.held(columns.start - input.rect.left..columns.end - input.rect.left, input.rect.size().width);
    for plane in 0..input.plane_count() {
        for top in (0..output.height).step_by(BAND) {
            let count = BAND.min(output.height - top);
            for (index, row) in band.rows.rows_mut().take(count).enumerate() {
                let (start, weights) = down.of(area.top as usize + top + index);
                let rows: Vec<&[u8]> =
                    (start..).take(weights.len()).map(|at| input.padded_row(plane, at, border)).collect();
                weighted_sum_of_stored(level, input.sample(), &rows, weights, held.clone(), short.row_mut(0));
                let summed = &short.row(0)[..input.rect.size().width];
                extend(summed, columns.start - input.rect.left, border, &mut row[..length], |v| v);
            }
            band.resample(
                across,
                area.left as usize..area.right as usize,
                columns.start,
                &mut result.rows_mut().collect::<Vec<_>>(),
            );
            (0..count).for_each(|index| output.store(plane, [0, top + index], result.row(index)));
        }
    }
}

/// Eight rows that are resampled along their length together.
struct Band {
    rows: Scratch<f32>,
    columns: Scratch<f32>,
    length: usize,
    level: Level,
}

impl Band {
    fn new(length: usize, level: Level) -> Self {
        let length = length.next_multiple_of(BAND);
        Self { rows: Scratch::new(length, BAND), columns: Scratch::new(length * BAND, 1), length, level }
    }

    /// The rows begin at input column `first`.
    fn resample(&mut self, weights: &Weights, outputs: std::ops::Range<usize>, first: i64, out: &mut [&mut [f32]]) {
        let rows: [&[f32]; BAND] = std::array::from_fn(|row| &self.rows.row(row)[..self.length]);
        let columns = self.columns.row_mut(0).as_chunks_mut::<BAND>().0;
        vectorized!(self.level, simd => {
            for (x, columns) in columns[..self.length].as_chunks_mut::<BAND>().0.iter_mut().enumerate() {
                let mut block = [f32x8::splat(simd, 0.0); BAND];
                for (vector, row) in block.iter_mut().zip(rows) {
                    *vector = f32x8::from_slice(simd, &row[x * BAND..][..BAND]);
                }
                for (vector, column) in transposed(block).iter().zip(columns) {
                    vector.store_array(column);
                }
            }
            for (x, group) in outputs.clone().step_by(BAND).enumerate() {
                let mut block = [f32x8::splat(simd, 0.0); BAND];
                for (sum, output) in block.iter_mut().zip(group..outputs.end) {
                    let (start, weights) = weights.of(output);
                    for (column, &weight) in columns[(start - first) as usize..].iter().zip(weights) {
                        *sum = f32x8::load_array_ref(simd, column).mul_add(weight, *sum);
                    }
                }
                for (vector, row) in transposed(block).iter().zip(&mut *out) {
                    vector.store_slice(&mut row[x * BAND..][..BAND]);
                }
            }
        });
    }
}

#[inline(always)]
fn transposed<S: Simd>(mut block: [f32x8<S>; BAND]) -> [f32x8<S>; BAND] {
    for _ in 0..3 {
        let before = block;
        for row in 0..BAND / 2 {
            (block[2 * row], block[2 * row + 1]) = before[row].interleave(before[row + BAND / 2]);
        }
    }
    block
}
