//! Convolution, as weighted sums of shifted rows.

use std::ops::Range;

use fearless_simd::{Level, f32x8, f32x16, prelude::*};

use super::rows::{CHUNK, Input, Output, Scratch, padded};
use crate::pixels::Sample;
use crate::plan::{Taps, Window};
use crate::{vectorized, with_primitive};

/// Rows that a separable filter makes at once.
const BAND: usize = 3;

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

/// `out[x]` is the sum of `weights[i] * row[x + i]`. Taps that lie whole vectors apart share their loads.
fn along_row(level: Level, row: &[f32], weights: &[f32], out: &mut [f32]) {
    const LANES: usize = 8;
    #[inline(always)]
    fn add_taps<S: Simd, const N: usize>(
        simd: S,
        sums: &mut [f32x8<S>; CHUNK / LANES],
        samples: &[f32],
        weights: &[f32],
    ) {
        let vectors = samples[..CHUNK + (N - 1) * LANES].as_chunks().0;
        let weights: [f32; N] = std::array::from_fn(|tap| weights[tap * LANES]);
        for (index, vector) in vectors.iter().enumerate() {
            for (tap, &weight) in weights.iter().enumerate() {
                if let Some(sum) = sums.get_mut(index.wrapping_sub(tap)) {
                    *sum = f32x8::load_array_ref(simd, vector).mul_add(weight, *sum);
                }
            }
        }
    }
    vectorized!(level, simd => for (index, out) in out.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        let mut sums = [f32x8::splat(simd, 0.0); CHUNK / LANES];
        let (mut samples, mut weights) = (&row[index * CHUNK..], weights);
        loop {
            let count = weights.len().min(3 * LANES);
            for tap in 0..count.saturating_sub(2 * LANES) {
                add_taps::<_, 3>(simd, &mut sums, &samples[tap..], &weights[tap..]);
            }
            for tap in count.saturating_sub(2 * LANES)..count.saturating_sub(LANES).min(LANES) {
                add_taps::<_, 2>(simd, &mut sums, &samples[tap..], &weights[tap..]);
            }
            for tap in count.saturating_sub(LANES)..count.min(LANES) {
                add_taps::<_, 1>(simd, &mut sums, &samples[tap..], &weights[tap..]);
            }
            if count == weights.len() {
                break;
            }
            (samples, weights) = (&samples[count..], &weights[count..]);
        }
        for (sum, out) in sums.iter().zip(out.as_chunks_mut().0) {
            sum.store_array(out);
        }
    });
}

/// `out[i][x]` is the sum of `weights[j] * rows[i + j][x]`. Each row is loaded once for all [`BAND`] outputs.
fn down_columns(level: Level, rows: &[&[f32]], weights: &[f32], out: &mut [&mut [f32]]) {
    const LANES: usize = CHUNK / 2;
    if weights.len() < BAND {
        return out.iter_mut().enumerate().for_each(|(first, out)| weighted_sum(level, &rows[first..], weights, out));
    }
    let (head, rest) = rows.split_at(BAND - 1);
    let (core, tail) = rest.split_at(weights.len() + 1 - BAND);
    let ([first, second], [before_last, last]) =
        ([weights[0], weights[1]], [weights[weights.len() - 2], weights[weights.len() - 1]]);
    vectorized!(level, simd => for x in (0..out[0].len()).step_by(LANES) {
        let mut sums = [[f32x16::splat(simd, 0.0); LANES / 16]; BAND];
        let [upper, middle, lower] = &mut sums;
        add_weighted(simd, upper, &head[0][x..][..LANES], first);
        add_weighted(simd, upper, &head[1][x..][..LANES], second);
        add_weighted(simd, middle, &head[1][x..][..LANES], first);
        for (row, weights) in core.iter().zip(weights.windows(BAND)) {
            let samples = &row[x..][..LANES];
            add_weighted(simd, upper, samples, weights[2]);
            add_weighted(simd, middle, samples, weights[1]);
            add_weighted(simd, lower, samples, weights[0]);
        }
        add_weighted(simd, middle, &tail[0][x..][..LANES], last);
        add_weighted(simd, lower, &tail[0][x..][..LANES], before_last);
        add_weighted(simd, lower, &tail[1][x..][..LANES], last);
        for (sums, out) in sums.into_iter().zip(&mut *out) {
            store(sums, &mut out[x..][..LANES]);
        }
    });
}

#[inline(always)]
fn add_weighted<S: Simd, const N: usize>(simd: S, sums: &mut [f32x16<S>; N], samples: &[f32], weight: f32) {
    for (sum, samples) in sums.iter_mut().zip(samples.as_chunks().0) {
        *sum = f32x16::load_array_ref(simd, samples).mul_add(weight, *sum);
    }
}

#[inline(always)]
fn store<S: Simd, const N: usize>(sums: [f32x16<S>; N], out: &mut [f32]) {
    for (sum, out) in sums.iter().zip(out.as_chunks_mut().0) {
        sum.store_array(out);
    }
}

pub fn run(input: Input, window: Window, taps: &Taps, output: &mut Output) {
    let (from, across, held) = (window.reach(output.area), window.size.width, window.size.height + BAND - 1);
    let (level, length) = (output.level, padded(output.width) + across);
    // The latest rows: as they were read for a full kernel, and already filtered for a separable one.
    let mut recent = Scratch::<f32>::new(if matches!(taps, Taps::Full(_)) { length } else { output.width }, held);
    let (mut read, mut results) = (Scratch::<f32>::new(length, 1), Scratch::<f32>::new(output.width, BAND));
    for plane in 0..input.plane_count() {
        for top in (0..output.height).step_by(BAND) {
            for index in if top == 0 { 0 } else { top + held - BAND }..(top + held).min(from.size().height) {
                let at = [from.left, from.top + index as i64];
                let read_into =
                    |row: &mut [f32]| input.read_floats(plane, at, window.border, &mut row[..from.size().width]);
                match taps {
                    Taps::Full(_) => read_into(recent.row_mut(index % held)),
                    Taps::Separable { row, .. } => {
                        read_into(read.row_mut(0));
                        along_row(level, read.row(0), row, recent.row_mut(index % held));
                    }
                }
            }
            let rows: Vec<&[f32]> = (top..top + held).map(|row| recent.row(row % held)).collect();
            let mut out: Vec<&mut [f32]> = results.rows_mut().collect();
            match taps {
                Taps::Separable { column, .. } => down_columns(level, &rows, column, &mut out),
                Taps::Full(weights) => {
                    let shifted: Vec<&[f32]> = rows.iter().flat_map(|row| (0..across).map(|x| &row[x..])).collect();
                    out.iter_mut()
                        .enumerate()
                        .for_each(|(row, out)| weighted_sum(level, &shifted[row * across..], weights, out));
                }
            }
            (top..output.height).zip(out).for_each(|(y, row)| output.store(plane, [0, y], row));
        }
    }
}
