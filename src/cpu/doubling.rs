//! Short windows along a row, in registers: spans of 1, 2, 4... samples are joined as the length's binary digits say.

use fearless_simd::{Level, prelude::*};

use crate::pixels::{Primitive, Sample};
use crate::vectorized;

/// Vectors that go through each decision together.
const VECTORS: usize = 4;
const DIGITS: usize = 5;
const MOST_LANES: usize = 64;

/// A sample that fills the processor's vectors.
pub trait Lane: Primitive + SimdElement {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;

    fn plus(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

macro_rules! lanes {
    ($($type:ty: $vector:ident $plus:path),*) => {$(
        impl Lane for $type {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

lanes!(u8: u8s u8::wrapping_add, u16: u16s u16::wrapping_add, f32: f32s std::ops::Add::add);

/// A `Reduce` that is known when compiling.
pub trait Join {
    fn samples<T: Lane>(a: T, b: T) -> T;
    fn vectors<S: Simd, T: Lane>(a: T::Vector<S>, b: T::Vector<S>) -> T::Vector<S>;
}

pub struct Sum;

impl Join for Sum {
    #[inline(always)]
    fn samples<T: Lane>(a: T, b: T) -> T {
        a.plus(b)
    }

    #[inline(always)]
    fn vectors<S: Simd, T: Lane>(a: T::Vector<S>, b: T::Vector<S>) -> T::Vector<S> {
        a + b
    }
}

pub struct Extreme<const LEAST: bool>;

impl<const LEAST: bool> Join for Extreme<LEAST> {
    #[inline(always)]
    fn samples<T: Lane>(a: T, b: T) -> T {
        if LEAST { a.lesser(b) } else { a.greater(b) }
    }

    #[inline(always)]
    fn vectors<S: Simd, T: Lane>(a: T::Vector<S>, b: T::Vector<S>) -> T::Vector<S> {
        let extreme = if LEAST { a.min(b) } else { a.max(b) };
        if T::SAMPLE == Sample::F32 { a.simd_eq(a).select(b.simd_eq(b).select(extreme, a), b) } else { extreme }
    }
}

/// The samples in a piece of a row, and in the longest span that [`double`] makes.
pub fn piece_and_unit<T: Lane>(level: Level) -> [usize; 2] {
    #[inline(always)]
    fn lanes<S: Simd, T: Lane>(_: S) -> usize {
        T::Vector::<S>::LEN
    }
    let lanes = vectorized!(level, simd => lanes::<_, T>(simd));
    [VECTORS * lanes, (2 * lanes).min(1 << DIGITS)]
}

/// Fills `rest`, as far as it goes, with the windows of `across % unit` samples, unless that is 0. If `across` is
/// `unit` or more, `units` gets the spans of that length. `row` is a whole number of pieces.
pub fn double<T: Lane, J: Join>(level: Level, row: &[T], across: usize, units: &mut [T], rest: &mut [T]) {
    vectorized!(level, simd => sweep::<_, T, J>(simd, row, across, units, rest));
}

#[inline(always)]
fn sweep<S: Simd, T: Lane, J: Join>(simd: S, row: &[T], across: usize, units: &mut [T], rest: &mut [T]) {
    let (lanes, zero) = (T::Vector::<S>::LEN, T::Vector::<S>::splat(simd, T::default()));
    // From right to left, so that each step finds the next vector where the last piece left it.
    let [mut next_spans, mut next_rests] = [[zero; DIGITS]; 2];
    for (index, piece) in row.chunks_exact(VECTORS * lanes).enumerate().rev() {
        let [mut spans, mut rests] = [[zero; VECTORS]; 2];
        for (span, samples) in spans.iter_mut().zip(piece.chunks_exact(lanes)) {
            *span = T::Vector::<S>::from_slice(simd, samples);
        }
        macro_rules! digits {
            ($($digit:literal)*) => {$(
                if 1 << $digit <= lanes {
                    if across.trailing_zeros() == $digit {
                        rests = spans;
                    } else if across >> $digit & 1 == 1 {
                        rests = joined::<S, T, J, { 1 << $digit }>(spans, rests, &mut next_rests[$digit]);
                    }
                    if across >> $digit > 1 {
                        spans = joined::<S, T, J, { 1 << $digit }>(spans, spans, &mut next_spans[$digit]);
                    }
                }
            )*};
        }
        digits!(0 1 2 3 4);
        if across >= (2 * lanes).min(1 << DIGITS) {
            for (span, samples) in
                spans.iter().zip(units[index * VECTORS * lanes..][..VECTORS * lanes].chunks_exact_mut(lanes))
            {
                span.store_slice(samples);
            }
        }
        let out = rest.get_mut(index * VECTORS * lanes..).unwrap_or_default();
        if let Some(out) = out.get_mut(..VECTORS * lanes) {
            for (rest, out) in rests.iter().zip(out.chunks_exact_mut(lanes)) {
                rest.store_slice(out);
            }
        } else if !out.is_empty() {
            let mut whole = [T::default(); VECTORS * MOST_LANES];
            for (rest, out) in rests.iter().zip(whole.chunks_exact_mut(lanes)) {
                rest.store_slice(out);
            }
            out.copy_from_slice(&whole[..out.len()]);
        }
    }
}

/// Joins `near` with what lies `SHIFT` samples on in `far`, which `next` continues.
#[inline(always)]
fn joined<S: Simd, T: Lane, J: Join, const SHIFT: usize>(
    near: [T::Vector<S>; VECTORS],
    far: [T::Vector<S>; VECTORS],
    next: &mut T::Vector<S>,
) -> [T::Vector<S>; VECTORS] {
    let ([a, b, c, d], e) = (far, std::mem::replace(next, far[0]));
    [
        J::vectors::<S, T>(near[0], a.slide::<SHIFT>(b)),
        J::vectors::<S, T>(near[1], b.slide::<SHIFT>(c)),
        J::vectors::<S, T>(near[2], c.slide::<SHIFT>(d)),
        J::vectors::<S, T>(near[3], d.slide::<SHIFT>(e)),
    ]
}
