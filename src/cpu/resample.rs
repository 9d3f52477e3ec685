//! Resampling: down the columns, then along rows that are turned so that a vector holds one column of a band.

use std::ops::Range;

use fearless_simd::{Level, prelude::*};

use super::convolve::{weighted_sum, weighted_sum_of_stored};
use super::rows::{Input, Output, Scratch, extend};
use crate::plan::{Axis, Weights};
use crate::vectorized;

/// The most rows in a band, which is as tall as a vector is wide.
const MOST_ROWS: usize = 16;

pub fn run(input: Input, x: &Axis, y: &Axis, output: &mut Output) {
    let (area, level) = (output.area, output.level);
    let (columns, across, down) = (x.reach(area.columns()), x.weights(), y.weights());
    let border = x.border();
    debug_assert_eq!(border, y.border());
    let length = (columns.end - columns.start) as usize;
    let mut band = Band::new(length, level);
    let height = band.height;
    // Enlarging filters along the few input rows first; shrinking, down to the few output rows first.
    if y.inputs_per_output() < 1.0 {
        let rows = y.reach(area.rows());
        let count = (rows.end - rows.start) as usize;
        let (mut wide, mut result) =
            (Scratch::<f32>::new(output.width, count.next_multiple_of(height)), Scratch::<f32>::new(output.width, 1));
        for plane in 0..input.plane_count() {
            let mut targets: Vec<&mut [f32]> = wide.rows_mut().collect();
            for (top, targets) in rows.clone().step_by(height).zip(targets.chunks_mut(height)) {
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

    let mut result = Scratch::<f32>::new(output.width, height);
    let mut short = Scratch::<f32>::new(input.rect.size().width, 1);
    let held = border.held(columns.start - input.rect.left..columns.end - input.rect.left, input.rect.size().width);
    for plane in 0..input.plane_count() {
        for top in (0..output.height).step_by(height) {
            let count = height.min(output.height - top);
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

/// Rows that are resampled along their length together.
struct Band {
    rows: Scratch<f32>,
    columns: Scratch<f32>,
    length: usize,
    height: usize,
    level: Level,
}

impl Band {
    fn new(length: usize, level: Level) -> Self {
        #[inline(always)]
        fn lanes<S: Simd>(_: S) -> usize {
            S::f32s::LEN
        }
        let height = vectorized!(level, simd => lanes(simd));
        let length = length.next_multiple_of(height);
        Self { rows: Scratch::new(length, height), columns: Scratch::new(length * height, 1), length, height, level }
    }

    /// The rows begin at input column `first`.
    fn resample(&mut self, weights: &Weights, outputs: Range<usize>, first: i64, out: &mut [&mut [f32]]) {
        let rows = Vec::from_iter((0..self.height).map(|row| &self.rows.row(row)[..self.length]));
        let columns = &mut self.columns.row_mut(0)[..self.length * self.height];
        vectorized!(self.level, simd => {
            turn(simd, &rows, columns);
            weigh(simd, columns, weights, outputs, first, out);
        });
    }
}

#[inline(always)]
fn turn<S: Simd>(simd: S, rows: &[&[f32]], columns: &mut [f32]) {
    let lanes = S::f32s::LEN;
    for (x, columns) in columns.chunks_exact_mut(lanes * lanes).enumerate() {
        let mut block = [S::f32s::splat(simd, 0.0); MOST_ROWS];
        for row in 0..lanes {
            block[row] = S::f32s::from_slice(simd, &rows[row][x * lanes..][..lanes]);
        }
        for (vector, column) in transposed::<S>(block).iter().zip(columns.chunks_exact_mut(lanes)) {
            vector.store_slice(column);
        }
    }
}

#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    columns: &[f32],
    weights: &Weights,
    outputs: Range<usize>,
    first: i64,
    out: &mut [&mut [f32]],
) {
    let lanes = S::f32s::LEN;
    for (x, group) in outputs.clone().step_by(lanes).enumerate() {
        let mut block = [S::f32s::splat(simd, 0.0); MOST_ROWS];
        for (sum, output) in block[..lanes].iter_mut().zip(group..outputs.end) {
            let (start, weights) = weights.of(output);
            let mut total = *sum;
            for (column, &weight) in columns[(start - first) as usize * lanes..].chunks_exact(lanes).zip(weights) {
                total = S::f32s::from_slice(simd, column).mul_add(weight, total);
            }
            *sum = total;
        }
        for (vector, row) in transposed::<S>(block).iter().zip(&mut out[..lanes]) {
            vector.store_slice(&mut row[x * lanes..][..lanes]);
        }
    }
}

#[inline(always)]
fn transposed<S: Simd>(mut block: [S::f32s; MOST_ROWS]) -> [S::f32s; MOST_ROWS] {
    let half = S::f32s::LEN / 2;
    macro_rules! rounds {
        ($($least:literal)*) => {$(
            if half >= $least {
                let before = block;
                for row in 0..half {
                    (block[2 * row], block[2 * row + 1]) = before[row].interleave(before[row + half]);
                }
            }
        )*};
    }
    rounds!(1 2 4 8);
    block
}
