//! Convolution, as weighted sums of shifted rows.

use std::ops::Range;

use fearless_simd::{Level, f32x8, f32x16, prelude::*};

use super::rows::{CHUNK, Input, Output, Scratch, padded};
use crate::pixels::{Rect, Sample, Size};
use crate::plan::{Tap, Taps, Window};
use crate::{vectorized, with_primitive};

/// Rows that a separable filter makes at once.
const BAND: usize = 4;
/// The bytes of filtered rows that a strip keeps, so that they stay in the second-level cache.
const STRIP_BYTES: usize = 160 << 10;

type Chunk = [f32; CHUNK];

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
fn along_row<'o>(level: Level, row: &[f32], weights: &[f32], out: impl Iterator<Item = &'o mut Chunk>) {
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
    vectorized!(level, simd => for (index, out) in out.enumerate() {
        if has_wide_vectors(simd) {
            store(by_sliding(simd, &row[index * CHUNK..], weights), out);
            continue;
        }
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

#[inline(always)]
fn has_wide_vectors<S: Simd>(_: S) -> bool {
    S::f32s::LEN == 16
}

/// One chunk of `along_row`. A vector as wide as a cache line is dear to load from between two, and cheap to slide.
#[inline(always)]
fn by_sliding<S: Simd>(simd: S, row: &[f32], weights: &[f32]) -> [f32x16<S>; CHUNK / 16] {
    let mut sums = [f32x16::splat(simd, 0.0); CHUNK / 16];
    for (group, weights) in weights.chunks(16).enumerate() {
        let samples = row[16 * group..][..CHUNK + 16].as_chunks().0;
        let mut vectors = [f32x16::splat(simd, 0.0); CHUNK / 16 + 1];
        (0..vectors.len()).for_each(|index| vectors[index] = f32x16::load_array_ref(simd, &samples[index]));
        macro_rules! taps {
            ($($tap:literal)*) => {$(
                let Some(&weight) = weights.get($tap) else { break };
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = vectors[index].slide::<$tap>(vectors[index + 1]).mul_add(weight, *sum);
                }
            )*};
        }
        taps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    sums
}

/// `out[i][x]` is the sum of `weights[j]` times row `slots[i + j]`, and each row is loaded once for all of them.
/// `chunks` holds the first chunk of every row, then the second, so that it is read from start to end.
fn down_columns(level: Level, chunks: &[Chunk], slots: &[usize], weights: &[f32], out: &mut [&mut [f32]; BAND]) {
    let columns = chunks.chunks_exact(slots.len()).zip((0..).step_by(CHUNK));
    vectorized!(level, simd => for (rows, left) in columns {
        for x in (0..CHUNK / 16).map(|group| 16 * group) {
            let load = |slot: usize| f32x16::from_slice(simd, &rows[slot][x..x + 16]);
            let mut sums = [f32x16::splat(simd, 0.0); BAND];
            if weights.len() < BAND {
                for (&weight, slots) in weights.iter().zip(slots.windows(BAND)) {
                    for row in 0..BAND {
                        sums[row] = load(slots[row]).mul_add(weight, sums[row]);
                    }
                }
            } else {
                let (core, tail) = slots[BAND - 1..].split_at(weights.len() + 1 - BAND);
                for first in 0..BAND - 1 {
                    for row in 0..=first {
                        sums[row] = load(slots[first]).mul_add(weights[first - row], sums[row]);
                    }
                }
                for (&slot, weights) in core.iter().zip(weights.windows(BAND)) {
                    let samples = load(slot);
                    for row in 0..BAND {
                        sums[row] = samples.mul_add(weights[BAND - 1 - row], sums[row]);
                    }
                }
                for (past, &slot) in tail[..BAND - 1].iter().enumerate() {
                    for row in past + 1..BAND {
                        sums[row] = load(slot).mul_add(weights[weights.len() + past - row], sums[row]);
                    }
                }
            }
            for row in 0..BAND {
                sums[row].store_slice(&mut out[row][left + x..][..16]);
            }
        }
    });
}

#[inline(always)]
fn add_weighted<S: Simd>(simd: S, sums: &mut [f32x16<S>; CHUNK / 16], samples: &[f32], weight: f32) {
    for (sum, samples) in sums.iter_mut().zip(samples.as_chunks().0) {
        *sum = f32x16::load_array_ref(simd, samples).mul_add(weight, *sum);
    }
}

#[inline(always)]
fn store<S: Simd>(sums: [f32x16<S>; CHUNK / 16], out: &mut Chunk) {
    for (sum, out) in sums.iter().zip(out.as_chunks_mut().0) {
        sum.store_array(out);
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
        Taps::Separable { row, column } => {
            let strips = (4 * output.width * (column.len() + BAND)).div_ceil(STRIP_BYTES);
            for strip in output.area.tiles(Size::new(padded(output.width.div_ceil(strips)), output.height)) {
                separable(input, window, row, column, strip, output);
            }
        }
    }
}

fn separable(input: Input, window: Window, row: &[f32], column: &[f32], strip: Rect, output: &mut Output) {
    let (from, width, held) = (window.reach(strip), strip.size().width, column.len() + BAND - 1);
    let (level, left) = (output.level, (strip.left - output.area.left) as usize);
    let (mut read, mut results) =
        (Scratch::<f32>::new(padded(width) + row.len() + 16, 1), Scratch::<f32>::new(width, BAND));
    let mut recent = Scratch::<f32>::new(padded(width) * held, 1);
    let (recent, mut slots) = (recent.row_mut(0).as_chunks_mut::<CHUNK>().0, Vec::from_iter(0..held));
    let mut results = results.rows_mut();
    let mut results = [(); BAND].map(|()| results.next().expect("a row for each of the band"));
    for plane in 0..input.plane_count() {
        for top in (0..output.height).step_by(BAND) {
            slots.rotate_left(BAND);
            for (y, &slot) in
                (from.top + top as i64..from.bottom).zip(&slots).skip(if top == 0 { 0 } else { held - BAND })
            {
                input.read_floats(plane, [from.left, y], window.border, &mut read.row_mut(0)[..from.size().width]);
                along_row(level, read.row(0), row, recent[slot..].iter_mut().step_by(held));
            }
            down_columns(level, recent, &slots, column, &mut results);
            (top..output.height).zip(&results).for_each(|(y, row)| output.store(plane, [left, y], &row[..width]));
        }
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
