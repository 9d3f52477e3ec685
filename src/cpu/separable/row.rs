//! Weighted sums along a row.

use fearless_simd::{Level, f32x8, f32x16, prelude::*};

use super::MARGIN;
use crate::cpu::finish::RowWriter;
use crate::cpu::rows::{CHUNK, store_vectors};
use crate::vectorized;

/// `out[x]` is the sum of `weights[i] * row[MARGIN + x + i]`.
pub fn along_row(level: Level, row: &[f32], weights: &[f32], is_symmetric: bool, chunks: usize, out: &mut RowWriter) {
    vectorized!(level, simd => match (has_wide_vectors(simd), is_symmetric) {
        (true, true) => along_row_in_pairs(simd, row, weights, chunks, out.reborrow()),
        (true, false) => for index in 0..chunks {
            write(simd, by_sliding(simd, &row[MARGIN + index * CHUNK..], weights), index, out);
        },
        (false, _) => along_row_by_loading(simd, &row[MARGIN..], weights, chunks, out.reborrow()),
    });
}

#[inline(always)]
fn write<S: Simd, V: SimdBase<S, Element = f32>, const N: usize>(
    simd: S,
    sums: [V; N],
    index: usize,
    out: &mut RowWriter,
) {
    let mut chunk = [0.0; CHUNK];
    store_vectors(sums, &mut chunk);
    out.write_inline(simd, index * CHUNK, &chunk);
}

#[inline(always)]
fn has_wide_vectors<S: Simd>(_: S) -> bool {
    S::f32s::LEN == 16
}

/// `along_row` for symmetric weights and wide vectors. Most taps are slid into place and some are loaded, which keeps
/// all of the processor's units at work.
#[inline(always)]
fn along_row_in_pairs<S: Simd>(simd: S, row: &[f32], weights: &[f32], chunks: usize, mut out: RowWriter) {
    let (last, radius) = (weights.len() - 1, weights.len() / 2);
    let (centre, weights) = (weights[radius], &weights[..radius]);
    for index in 0..chunks {
        let row = &row[index * CHUNK..][..MARGIN + CHUNK + last + 16];
        let mut sums = [f32x16::splat(simd, 0.0); CHUNK / 16];
        for (sum, samples) in sums.iter_mut().zip(row[MARGIN + radius..][..CHUNK].as_chunks().0) {
            *sum = f32x16::load_array_ref(simd, samples) * centre;
        }
        for (group, weights) in weights.chunks(16).enumerate() {
            let (near, far) = (&row[MARGIN + 16 * group..][..CHUNK + 16], &row[last - 16 * group..][..MARGIN + CHUNK]);
            let (near, far_vectors) = (five_vectors(simd, near), five_vectors(simd, far));
            macro_rules! taps {
                ($($tap:literal)*) => {$(
                    let Some(&weight) = weights.get($tap) else { break };
                    for (index, sum) in sums.iter_mut().enumerate() {
                        let far = match $tap % 3 {
                            1 => f32x16::from_slice(simd, &far[MARGIN - $tap + 16 * index..][..16]),
                            _ => far_vectors[index].slide::<{ MARGIN - $tap }>(far_vectors[index + 1]),
                        };
                        *sum = (near[index].slide::<$tap>(near[index + 1]) + far).mul_add(weight, *sum);
                    }
                )*};
            }
            taps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        }
        write(simd, sums, index, &mut out);
    }
}

/// `along_row` for narrow vectors. Taps that lie whole vectors apart share their loads.
#[inline(always)]
fn along_row_by_loading<S: Simd>(simd: S, row: &[f32], weights: &[f32], chunks: usize, mut out: RowWriter) {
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
    for index in 0..chunks {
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
        write(simd, sums, index, &mut out);
    }
}

/// One chunk of `along_row`. A vector as wide as a cache line is dear to load from between two, and cheap to slide.
#[inline(always)]
fn by_sliding<S: Simd>(simd: S, row: &[f32], weights: &[f32]) -> [f32x16<S>; CHUNK / 16] {
    let mut sums = [f32x16::splat(simd, 0.0); CHUNK / 16];
    for (group, weights) in weights.chunks(16).enumerate() {
        let vectors = five_vectors(simd, &row[16 * group..]);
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

/// A chunk, and the vector after it.
#[inline(always)]
fn five_vectors<S: Simd>(simd: S, row: &[f32]) -> [f32x16<S>; 5] {
    let mut vectors = [f32x16::splat(simd, 0.0); 5];
    for (vector, samples) in vectors.iter_mut().zip(row[..CHUNK + 16].as_chunks().0) {
        *vector = f32x16::load_array_ref(simd, samples);
    }
    vectors
}
