//! Convolution, as weighted sums of shifted rows.

use std::ops::Range;

use fearless_simd::{Level, f32x16, prelude::*};

use super::rows::{CHUNK, Input, Output, Scratch, padded};
use crate::pixels::Sample;
use crate::plan::{Taps, Window};
use crate::{vectorized, with_primitive};

/// `out[x]` is the sum of `weights[i] * rows[i][x]`. All are padded.
pub fn weighted_sum(level: Level, rows: &[&[f32]], weights: &[f32], out: &mut [f32]) {
    vectorized!(level, simd => for (index, out) in out.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        let mut sums = [f32x16::splat(simd, 0.0); CHUNK / 16];
        for (row, &weight) in rows.iter().zip(weights) {
            add_weighted(simd, &mut sums, &row[index * CHUNK..][..CHUNK], weight);
        }
        store(sums, out);
    });
}

/// The same over a buffer's own padded rows, for at least the columns `wanted`.
pub fn weighted_sum_of_stored(
    level: Level,
    sample: Sample,
    rows: &[&[u8]],
    weights: &[f32],
    wanted: Range<usize>,
    out: &mut [f32],
) {
    let chunks = out
        .as_chunks_mut::<CHUNK>()
        .0
        .iter_mut()
        .enumerate()
        .take(wanted.end.div_ceil(CHUNK))
        .skip(wanted.start / CHUNK);
    with_primitive!(sample, T => vectorized!(level, simd => for (index, out) in chunks {
        let mut sums = [f32x16::splat(simd, 0.0); CHUNK / 16];
        for (row, &weight) in rows.iter().zip(weights) {
            let stored: &[T] = bytemuck::cast_slice(&row[index * CHUNK * size_of::<T>()..][..CHUNK * size_of::<T>()]);
            let mut samples = [0.0; CHUNK];
            for (sample, &stored) in samples.iter_mut().zip(stored) {
                *sample = Into::<f32>::into(stored);
            }
            add_weighted(simd, &mut sums, &samples, weight);
        }
        store(sums, out);
    }));
}

/// `out[x]` is the sum of `weights[i] * row[x + i]`.
fn along_row(level: Level, row: &[f32], weights: &[f32], out: &mut [f32]) {
    vectorized!(level, simd => for (index, out) in out.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        let mut sums = [f32x16::splat(simd, 0.0); CHUNK / 16];
        for (samples, &weight) in row[index * CHUNK..].windows(CHUNK).zip(weights) {
            add_weighted(simd, &mut sums, samples, weight);
        }
        store(sums, out);
    });
}

#[inline(always)]
fn add_weighted<S: Simd>(simd: S, sums: &mut [f32x16<S>; CHUNK / 16], samples: &[f32], weight: f32) {
    for (sum, samples) in sums.iter_mut().zip(samples.as_chunks().0) {
        *sum = f32x16::load_array_ref(simd, samples).mul_add(weight, *sum);
    }
}

#[inline(always)]
fn store<S: Simd>(sums: [f32x16<S>; CHUNK / 16], out: &mut [f32; CHUNK]) {
    for (sum, out) in sums.iter().zip(out.as_chunks_mut().0) {
        sum.store_array(out);
    }
}

pub fn run(input: Input, window: Window, taps: &Taps, output: &mut Output) {
    let (from, across, down) = (window.reach(output.area), window.size.width, window.size.height);
    let (level, length) = (output.level, padded(output.width) + across);
    // The last `down` rows: as they were read for a full kernel, and already filtered for a separable one.
    let mut recent = Scratch::<f32>::new(if matches!(taps, Taps::Full(_)) { length } else { output.width }, down);
    let (mut read, mut result) = (Scratch::<f32>::new(length, 1), Scratch::<f32>::new(output.width, 1));
    for plane in 0..input.plane_count() {
        for (index, y) in from.rows().enumerate() {
            let read_into = |row: &mut [f32]| {
                input.read_floats(plane, [from.left, y], window.border, &mut row[..from.size().width])
            };
            match taps {
                Taps::Full(_) => read_into(recent.row_mut(index % down)),
                Taps::Separable { row, .. } => {
                    read_into(read.row_mut(0));
                    along_row(level, read.row(0), row, recent.row_mut(index % down));
                }
            }
            let Some(first) = (index + 1).checked_sub(down) else { continue };
            let rows = (first..=index).map(|row| recent.row(row % down));
            let (rows, weights): (Vec<&[f32]>, _) = match taps {
                Taps::Full(weights) => (rows.flat_map(|row| (0..across).map(|x| &row[x..])).collect(), weights),
                Taps::Separable { column, .. } => (rows.collect(), column),
            };
            weighted_sum(level, &rows, weights, result.row_mut(0));
            output.store(plane, [0, first], result.row(0));
        }
    }
}
