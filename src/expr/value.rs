//! The typed values that filters compute with.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Shr, Sub};
use std::sync::Arc;

use super::term::Term;
use super::{Load, Opcode, Table};
use crate::pixels::Sample;

#[derive(Clone)]
pub struct Float(pub(super) Arc<Term>);

#[derive(Clone)]
pub struct Uint(Arc<Term>);

#[derive(Clone)]
pub struct Mask(Arc<Term>);

fn apply<const N: usize>(opcode: Opcode, operands: [&Arc<Term>; N]) -> Arc<Term> {
    Arc::new(Term::Apply(opcode, operands.map(Arc::clone).into()))
}

/// A plain number is a literal. Anything that a user can change goes through [`Float::argument`].
impl From<f32> for Float {
    fn from(literal: f32) -> Self {
        Self(Arc::new(Term::Literal(literal.to_bits())))
    }
}

impl From<u32> for Uint {
    fn from(literal: u32) -> Self {
        Self(Arc::new(Term::Literal(literal)))
    }
}

macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident $opcode:ident),*) => {
        impl From<&$type> for $type {
            fn from(value: &$type) -> Self {
                value.clone()
            }
        }
        $(
            impl<T: Into<$type>> $trait<T> for &$type {
                type Output = $type;
                fn $method(self, other: T) -> $type {
                    $type(apply(Opcode::$opcode, [&self.0, &other.into().0]))
                }
            }
            impl<T: Into<$type>> $trait<T> for $type {
                type Output = $type;
                fn $method(self, other: T) -> $type {
                    (&self).$method(other)
                }
            }
        )*
    };
}

operators!(Float: Add add Add, Sub sub Sub, Mul mul Mul, Div div Div);
operators!(Uint: Add add AddUint, Mul mul MulUint, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shr shr ShiftRight);
operators!(Mask: BitAnd bitand Both, BitOr bitor Either);

macro_rules! methods {
    ($type:ident: $($method:ident($($operand:ident),*) -> $result:ident = $opcode:ident;)*) => {
        impl $type {
            $(pub fn $method(&self $(, $operand: impl Into<Self>)*) -> $result {
                $result(apply(Opcode::$opcode, [&self.0 $(, &$operand.into().0)*]))
            })*
        }
    };
}

methods! { Float:
    mul_add(factor, addend) -> Float = Fma;
    divide_by_normal(divisor) -> Float = DivByNormal;
    min(other) -> Float = Min;
    max(other) -> Float = Max;
    abs() -> Float = Abs;
    floor() -> Float = Floor;
    round() -> Float = Round;
    sqrt() -> Float = Sqrt;
    lt(other) -> Mask = Less;
    le(other) -> Mask = LessOrEqual;
    equals(other) -> Mask = Equal;
    to_uint() -> Uint = ToUint;
}

methods! { Uint:
    to_float() -> Float = ToFloat;
}

impl Float {
    pub fn argument(value: f64) -> Self {
        Self(Arc::new(Term::Argument((value as f32).to_bits())))
    }

    /// A sample as it is stored: a code, or a float.
    pub fn stored(load: Load) -> Self {
        let bits = Arc::new(Term::Load(load));
        if load.sample == Sample::F32 { Self(bits) } else { Uint(bits).to_float() }
    }

    /// A sample on the 0..1 scale.
    pub fn sample(load: Load) -> Self {
        let stored = Self::stored(load);
        if load.sample == Sample::F32 { stored } else { stored.code_to_unit(load.sample.bits()) }
    }

    /// Divides a code by white. A reciprocal in two parts, the first a power of two, rounds as a division does.
    pub fn code_to_unit(&self, bits: usize) -> Self {
        let codes = f64::from(1 << bits);
        self.mul_add((1.0 / codes) as f32, self * (1.0 / (codes - 1.0) - 1.0 / codes) as f32)
    }

    /// For a number from 0 to 2^23. Adding 2^23 leaves it in the low bits, which is faster than a conversion.
    pub fn round_to_uint(&self) -> Uint {
        Uint((self + 8_388_608.0).0) & 0x7f_ffff
    }

    /// NaN becomes `low`.
    pub fn clamp(&self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    pub fn complement(&self) -> Self {
        Self::from(1.0) - self
    }

    pub fn lerp(&self, other: impl Into<Self>, amount: impl Into<Self>) -> Self {
        (other.into() - self).mul_add(amount, self)
    }

    /// Zero, negative numbers and NaN count as a tiny positive one.
    pub fn log2(&self) -> Self {
        Self(apply(Opcode::Log2, [&self.clamp(f32::MIN_POSITIVE, f32::MAX).0]))
    }

    /// Of a base as [`Self::log2`] takes it.
    pub fn pow(&self, exponent: impl Into<Self>) -> Self {
        (self.log2() * exponent).exp2()
    }

    /// Stops at the least and the greatest power of two.
    pub fn exp2(&self) -> Self {
        Self(apply(Opcode::Exp2, [&self.clamp(-126.0, 127.0).0]))
    }

    /// The power of the magnitude, with the sign kept. Zero and NaN pass through.
    pub fn signed_pow(&self, exponent: impl Into<Self>) -> Self {
        let power = self.abs().pow(exponent);
        self.lt(0.0).select(&power * -1.0, Self::from(0.0).lt(self).select(&power, self))
    }

    /// What lies above the floor.
    pub fn fraction(&self) -> Self {
        self - self.floor()
    }

    /// 0 at `from` and 1 at `to`, along a cubic that is flat at both and beyond.
    pub fn smoothstep(&self, from: f32, to: f32) -> Self {
        let way = ((self - from) * (1.0 / (to - from))).clamp(0.0, 1.0);
        &way * &way * way.mul_add(-2.0, 3.0)
    }

    pub fn weighted_sum(values: &[Self], [first, second, third]: [Self; 3]) -> Self {
        values[0].mul_add(first, values[1].mul_add(second, &values[2] * third))
    }

    /// `self / divisor`, and 0 where the divisor is 0.
    pub fn divide_or_zero(&self, divisor: &Self) -> Self {
        divisor.equals(0.0).select(0.0, self / divisor)
    }

    /// Splits a position on a grid of `points` into a cell and the way across it, stopping at the ends.
    pub fn grid_cell(&self, points: usize) -> (Self, Self) {
        self.within_grid(points).cell_within(points)
    }

    pub fn within_grid(&self, points: usize) -> Self {
        self.clamp(0.0, Self::argument((points - 1) as f64))
    }

    /// [`Self::grid_cell`] of a position that lies within the grid.
    pub fn cell_within(&self, points: usize) -> (Self, Self) {
        let cell = self.floor().min(Self::argument((points - 2) as f64));
        (cell.clone(), self - cell)
    }

    /// The index of the last of the rising `starts` that is not above `self`, or 0.
    pub fn interval(&self, starts: &[f32]) -> Self {
        // Short lists all search alike, so that adding a point compiles nothing.
        let levels = starts.len().next_power_of_two().ilog2().max(3);
        let table = Table::new([starts, &[f32::NAN]].concat());
        (0..levels).rev().fold(Self::from(0.0), |index, level| {
            let next = &index + (1 << level) as f32;
            let [start] = table.fetch(&next.to_uint());
            start.le(self).select(next, index)
        })
    }
}

impl Uint {
    /// The pixel's column and row in the whole image, whatever the tile.
    pub fn position() -> [Self; 2] {
        [0, 1].map(|axis| Self(Arc::new(Term::Position(axis))))
    }

    pub fn argument(value: usize) -> Self {
        Self(Arc::new(Term::Argument(value as u32)))
    }
}

impl Mask {
    pub fn select(&self, if_true: impl Into<Float>, if_false: impl Into<Float>) -> Float {
        Float(apply(Opcode::Select, [&self.0, &if_true.into().0, &if_false.into().0]))
    }
}

impl Table {
    /// The first `N` numbers of a row. A row past the end is the last one.
    pub fn fetch<const N: usize>(&self, row: &Uint) -> [Float; N] {
        assert!(N <= self.width());
        std::array::from_fn(|column| Float(Arc::new(Term::Fetch { table: self.clone(), row: row.0.clone(), column })))
    }

    /// Interpolates one column linearly, at a position counted in rows.
    pub fn interpolate(&self, column: usize, position: &Float) -> Float {
        let (cell, fraction) = position.grid_cell(self.rows());
        let row = cell.to_uint();
        let [low, high] =
            [row.clone(), row + 1].map(|row| Float(Arc::new(Term::Fetch { table: self.clone(), row: row.0, column })));
        low.lerp(high, fraction)
    }
}
