//! From planes to quantised coefficients. Each lane of a vector is one unit: the blocks that cover the same pixels.

use std::f32::consts::{FRAC_1_SQRT_2, PI, SQRT_2};

use fearless_simd::prelude::*;
use libjpeg_turbo_rs::common::tables::ZIGZAG_ORDER;

pub const MOST_LANES: usize = 16;
const LUMA_WEIGHTS: [f32; 3] = [0.299, 0.587, 0.114];
/// What divides `blue - luma` and `red - luma`, so that they span as much as luma.
pub const CHROMA_SPANS: [f32; 2] = [2.0 * (1.0 - LUMA_WEIGHTS[2]), 2.0 * (1.0 - LUMA_WEIGHTS[0])];

/// The same block of several units, row by row.
pub type Samples<S> = [<S as Simd>::f32s; 64];

/// Puts row `y` of the units into their blocks of luma, which are `ACROSS` wide and `down` tall, and adds it to their
/// chroma. The last pixel repeats where the rows end early.
#[inline(always)]
pub fn add_row<S: Simd, const ACROSS: usize>(
    simd: S,
    [red, green, blue]: [&[u8]; 3],
    (y, down): (usize, usize),
    luma: &mut [Samples<S>],
    chroma: &mut [Samples<S>; 2],
) {
    let [red, green, blue] =
        [words::<S, ACROSS>(simd, red), words::<S, ACROSS>(simd, green), words::<S, ACROSS>(simd, blue)];
    let (luma, [by_red, by_green, by_blue]) = (&mut luma[y / 8 * ACROSS..][..ACROSS], LUMA_WEIGHTS);
    let [to_blue, to_red] = chroma.each_mut().map(|block| &mut block[y / down * 8..][..8]);
    for word in 0..2 * ACROSS {
        let words = [red[word], green[word], blue[word]];
        for byte in 0..4 {
            let mut pixel = [S::f32s::splat(simd, 0.0); 3];
            for channel in 0..3 {
                pixel[channel] = ((words[channel] >> (8 * byte as u32)) & 255).cast_signed().to_float();
            }
            let (x, brightness) =
                (4 * word + byte, pixel[0].mul_add(by_red, pixel[1].mul_add(by_green, pixel[2] * by_blue)));
            luma[x / 8][y % 8 * 8 + x % 8] = brightness - 128.0;
            to_blue[x / ACROSS] += pixel[2] - brightness;
            to_red[x / ACROSS] += pixel[0] - brightness;
        }
    }
}

/// Each unit's first four samples, its next four, and so on.
#[inline(always)]
fn words<S: Simd, const ACROSS: usize>(simd: S, row: &[u8]) -> [S::u32s; 4] {
    let mut padded;
    let mut row = row;
    if row.len() < 2 * ACROSS * S::u8s::LEN {
        padded = [row[row.len() - 1]; 16 * MOST_LANES];
        padded[..row.len()].copy_from_slice(row);
        row = &padded;
    }
    let mut words = [S::u32s::splat(simd, 0); 4];
    for index in 0..2 * ACROSS {
        let bytes = S::u8s::from_slice(simd, &row[index * S::u8s::LEN..][..S::u8s::LEN]);
        words[index] = bytes.bitcast();
    }
    let (left, right) = (words[0].deinterleave(words[1]), words[2].deinterleave(words[3]));
    let (even, odd) = (left.0.deinterleave(right.0), left.1.deinterleave(right.1));
    if ACROSS == 1 { [left.0, left.1, right.0, right.1] } else { [even.0, odd.0, even.1, odd.1] }
}

/// In zigzag order, what turns the results of `transform` into steps of `table`, for samples that are `gain` too large.
pub fn factors(table: &[u16; 64], gain: f32) -> [f32; 64] {
    let scale = |frequency: usize| if frequency == 0 { 1.0 } else { SQRT_2 * (frequency as f32 * PI / 16.0).cos() };
    ZIGZAG_ORDER.map(|index| 1.0 / (8.0 * gain * f32::from(table[index]) * scale(index / 8) * scale(index % 8)))
}

/// The cosine transform of Arai, Agui and Nakajima, which leaves each frequency's scale to the quantiser.
#[inline(always)]
fn transform<S: Simd, const STRIDE: usize>(line: &mut [S::f32s]) {
    const COS: f32 = 0.923_879_5;
    const SIN: f32 = 0.382_683_43;
    let at = |index: usize| line[index * STRIDE];
    let (s0, s1, s2, s3) = (at(0) + at(7), at(1) + at(6), at(2) + at(5), at(3) + at(4));
    let (d0, d1, d2, d3) = (at(0) - at(7), at(1) - at(6), at(2) - at(5), at(3) - at(4));

    let (outer, inner, fall) = (s0 + s3, s1 + s2, s0 - s3);
    let turn = s1 - s2 + fall;
    (line[0], line[4 * STRIDE]) = (outer + inner, outer - inner);
    (line[2 * STRIDE], line[6 * STRIDE]) = (turn.mul_add(FRAC_1_SQRT_2, fall), turn.mul_add(-FRAC_1_SQRT_2, fall));

    let (far, middle, near) = (d3 + d2, d2 + d1, d1 + d0);
    let (fast, slow) = (far.mul_add(COS, near * -SIN), near.mul_add(COS, far * SIN));
    let (more, less) = (middle.mul_add(FRAC_1_SQRT_2, d0), middle.mul_add(-FRAC_1_SQRT_2, d0));
    (line[STRIDE], line[7 * STRIDE]) = (more + slow, more - slow);
    (line[5 * STRIDE], line[3 * STRIDE]) = (less + fast, less - fast);
}

/// The same block of several units, ready for Huffman coding.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(64))]
pub struct Coefficients {
    /// In zigzag order, the bits that JPEG stores of each, above five bits with their number. The first is a plain number.
    pub values: [[i32; MOST_LANES]; 64],
    /// A bit for each value that is not 0, in two halves.
    pub present: [[i32; MOST_LANES]; 2],
}

impl Coefficients {
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, samples: &mut Samples<S>, factors: &[f32; 64]) {
        for row in 0..8 {
            transform::<S, 1>(&mut samples[8 * row..]);
        }
        for column in 0..8 {
            transform::<S, 8>(&mut samples[column..]);
        }
        let (lanes, one) = (S::i32s::LEN, S::i32s::splat(simd, 1));
        for half in 0..2 {
            let (mut present, mut bit) = (S::i32s::splat(simd, 0), one);
            for place in 32 * half..32 * half + 32 {
                let rounded = (samples[ZIGZAG_ORDER[place] % 64] * factors[place]).round_ties_even();
                let (value, length) =
                    (rounded.to_int::<S::i32s>(), (rounded.abs().to_bits().cast_signed() >> 23) - 126);
                let bits = (value + (value >> 31)) & ((one << (length & 15)) - 1);
                (bits << 5 | length).store_slice(&mut self.values[place][..lanes]);
                (present, bit) = (value.simd_eq(0).select(present, present | bit), bit + bit);
            }
            present.store_slice(&mut self.present[half][..lanes]);
        }
        (samples[0] * factors[0]).round_ties_even().to_int::<S::i32s>().store_slice(&mut self.values[0][..lanes]);
    }
}
