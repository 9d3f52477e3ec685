//! Short windows along a row, in registers: spans of 1, 2, 4... samples are joined as the length's binary digits say.

use fearless_simd::{Level, prelude::*};

use super::finish::RowWriter;
use super::rows::store_vectors;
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
    const IS_SUM: bool = false;
    fn samples<T: Lane>(a: T, b: T) -> T;
    fn vectors<S: Simd, T: Lane>(a: T::Vector<S>, b: T::Vector<S>) -> T::Vector<S>;
}

pub struct Sum;

impl Join for Sum {
    const IS_SUM: bool = true;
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
    #[inline(always)]
    fn stored<S: Simd, T: Lane, J: Join>(simd: S, row: &[T], across: usize, units: &mut [T], rest: &mut [T]) {
        sweep::<S, T, J>(
            simd,
            row,
            across,
            units,
            #[inline(always)]
            |x, piece| {
                let out = rest.get_mut(x..).unwrap_or_default();
                if let Some(out) = out.get_mut(..VECTORS * T::Vector::<S>::LEN) {
                    store_vectors(piece, out);
                } else if !out.is_empty() {
                    out.copy_from_slice(&samples::<S, T>(piece)[..out.len()]);
                }
            },
        );
    }
    vectorized!(level, simd => stored::<_, T, J>(simd, row, across, units, rest));
}

/// [`double`] for sums of floats in an odd width below the unit, which each have a loop without branches on digits.
pub fn sum_floats(level: Level, row: &[f32], across: usize, out: &mut RowWriter) {
    #[inline(always)]
    fn finished<S: Simd>(simd: S, row: &[f32], across: usize, mut out: RowWriter) {
        sweep::<S, f32, Sum>(
            simd,
            row,
            across,
            &mut [],
            #[inline(always)]
            |x, piece| {
                out.write_inline(simd, x, &samples::<S, f32>(piece)[..VECTORS * S::f32s::LEN]);
            },
        );
    }
    macro_rules! by_width {
        ($($width:literal)*) => {
            match across {
                $($width => vectorized!(level, simd => finished(simd, row, $width, out.reborrow())),)*
                _ => unreachable!("{across} is even, or no less than the unit"),
            }
        };
    }
    by_width!(1 3 5 7 9 11 13 15 17 19 21 23 25 27 29 31);
}

/// Hands `take` each piece of the windows of `across % unit` samples, with its column.
#[inline(always)]
fn sweep<S: Simd, T: Lane, J: Join>(
    simd: S,
    row: &[T],
    across: usize,
    units: &mut [T],
    mut take: impl FnMut(usize, Piece<S, T>),
) {
    let (lanes, zero) = (T::Vector::<S>::LEN, T::Vector::<S>::splat(simd, T::default()));
    // From right to left, so that each step finds the next vector where the last piece left it.
    let [mut next_spans, mut next_rests] = [[zero; DIGITS]; 2];
    for (index, piece) in row.chunks_exact(VECTORS * lanes).enumerate().rev() {
        let (mut spans, mut rests) = (loaded::<S, T>(simd, piece), [zero; VECTORS]);
        macro_rules! digits {
            ($($digit:literal)*) => {$(
                if 1 << $digit <= lanes {
                    if across.trailing_zeros() == $digit {
                        rests = spans;
                    } else if across >> $digit & 1 == 1 {
                        rests = joined::<S, T, J>(spans, slid::<S, T, { 1 << $digit }>(rests, &mut next_rests[$digit]));
                    }
                    if across >> $digit > 1 {
                        spans = joined::<S, T, J>(spans, slid::<S, T, { 1 << $digit }>(spans, &mut next_spans[$digit]));
                    }
                }
            )*};
        }
        digits!(0 1 2 3 4);
        if across >= (2 * lanes).min(1 << DIGITS) {
            store_vectors(spans, &mut units[index * VECTORS * lanes..][..VECTORS * lanes]);
        }
        take(index * VECTORS * lanes, rests);
    }
}

type Piece<S, T> = [<T as Lane>::Vector<S>; VECTORS];

#[inline(always)]
fn loaded<S: Simd, T: Lane>(simd: S, samples: &[T]) -> Piece<S, T> {
    let mut piece = [T::Vector::<S>::splat(simd, T::default()); VECTORS];
    for (vector, samples) in piece.iter_mut().zip(samples.chunks_exact(T::Vector::<S>::LEN)) {
        *vector = T::Vector::<S>::from_slice(simd, samples);
    }
    piece
}

/// With room for the longest piece.
#[inline(always)]
fn samples<S: Simd, T: Lane>(piece: Piece<S, T>) -> [T; VECTORS * MOST_LANES] {
    let mut samples = [T::default(); VECTORS * MOST_LANES];
    store_vectors(piece, &mut samples);
    samples
}

/// What lies `SHIFT` samples on in a piece, which `next` continues.
#[inline(always)]
fn slid<S: Simd, T: Lane, const SHIFT: usize>([a, b, c, d]: Piece<S, T>, next: &mut T::Vector<S>) -> Piece<S, T> {
    let e = std::mem::replace(next, a);
    [a.slide::<SHIFT>(b), b.slide::<SHIFT>(c), c.slide::<SHIFT>(d), d.slide::<SHIFT>(e)]
}

#[inline(always)]
fn joined<S: Simd, T: Lane, J: Join>(mut near: Piece<S, T>, far: Piece<S, T>) -> Piece<S, T> {
    for (near, far) in near.iter_mut().zip(far) {
        *near = J::vectors::<S, T>(*near, far);
    }
    near
}
