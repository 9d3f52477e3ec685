//! Convolution, as weighted sums of shifted rows.

use std::ops::Range;

use fearless_simd::{Level, f32x16, prelude::*};

use super::rows::{CHUNK, Input, Output, Scratch, padded, store_vectors};
use crate::pixels::{Sample, Size};
use crate::plan::{Tap, Taps, Window};
use crate::{vectorized, with_primitive};

/// `out[x]` is the sum of `weights[i] * rows[i][x]`. All are padded.
pub fn weighted_sum(level: Level, rows: &[&[f32]], weights: &[f32], out: &mut [f32]) {
    vectorized!(level, simd => for (index, out) in out.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        let mut sums = [f32x16::splat(simd, 0.0); CHUNK / 16];
        for (row, &weight) in rows.iter().zip(weights) {
            add_weighted(simd, &mut sums, &row[index * CHUNK..][..CHUNK], weight);
        }
        store_vectors(sums, out);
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
        store_vectors(sums, out);
    }));
}

#[inline(always)]
fn add_weighted<S: Simd>(simd: S, sums: &mut [f32x16<S>; CHUNK / 16], samples: &[f32], weight: f32) {
    for (sum, samples) in sums.iter_mut().zip(samples.as_chunks().0) {
        *sum = f32x16::load_array_ref(simd, samples).mul_add(weight, *sum);
    }
}

pub fn run(input: Input, window: Window, taps: &Taps, output: &mut Output) {
    match taps {
        Taps::Full(weights) => {
            let width = window.size.width as u32;
            let taps = weights.iter().zip(0..).map(|(&weight, i)| Tap { x: i % width, y: i / width, weight });
            listed(input, window, &Vec::from_iter(taps), output);
        }
        Taps::Sparse(taps) => listed(input, window, taps, output),
        Taps::Separable { row, column } => super::separable::run(input, window, row, column, output),
    }
}

fn listed(input: Input, window: Window, taps: &[Tap], output: &mut Output) {
    let weights: Vec<f32> = taps.iter().map(|tap| tap.weight).collect();
    let (from, Size { width: across, height: down }) = (window.reach(output.area), window.size);
    let (mut recent, mut result) =
        (Scratch::<f32>::new(padded(output.width) + across, down), Scratch::<f32>::new(output.width, 1));
    for plane in 0..input.plane_count() {
        for (index, y) in from.rows().enumerate() {
            input.read_floats(
                plane,
                [from.left, y],
                window.border,
                &mut recent.row_mut(index % down)[..from.size().width],
            );
            let Some(first) = (index + 1).checked_sub(down) else { continue };
            let shifted: Vec<&[f32]> =
                taps.iter().map(|tap| &recent.row((first + tap.y as usize) % down)[tap.x as usize..]).collect();
            weighted_sum(output.level, &shifted, &weights, result.row_mut(0));
            output.store(plane, [0, first], result.row(0));
        }
    }
}
