//! Powers and logarithms of whole vectors.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

#[inline(always)]
fn polynomial<S: Simd>(simd: S, x: f32x16<S>, coefficients: &[f32]) -> f32x16<S> {
    let mut sum = f32x16::splat(simd, coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// A power of two times a minimax polynomial of the rest, which is within 1e-7.
#[inline(always)]
pub fn exp2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let whole = x.round_ties_even();
    let power: f32x16<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23_u32).bitcast();
    #[expect(clippy::approx_constant, reason = "fitted with the others")]
    let series = &[1.0, 0.693147, 0.24022242, 0.055507336, 0.009671514, 0.0013264728];
    power * polynomial(simd, x - whole, series)
}

/// The exponent, plus the series of atanh for a mantissa around 1.
#[inline(always)]
pub fn log2<S: Simd>(simd: S, bits: u32x16<S>) -> f32x16<S> {
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23_u32;
    let mantissa: f32x16<S> = (bits.cast_signed() - (exponent << 23_u32)).bitcast();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = ratio * polynomial(simd, ratio * ratio, &[1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0]);
    series.mul_add(2.0 * std::f32::consts::LOG2_E, exponent.to_float::<f32x16<S>>())
}
