//! The three ways in which a sample is stored.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Sample {
    U8,
    U16,
    F32,
}

impl Sample {
    pub const ALL: [Self; 3] = [Self::U8, Self::U16, Self::F32];

    pub const fn bytes(self) -> usize {
        1 << self as usize
    }

    pub const fn bits(self) -> usize {
        8 * self.bytes()
    }

    /// The stored number that stands for 1.0.
    pub const fn white(self) -> f32 {
        match self {
            Self::U8 => 255.0,
            Self::U16 => 65535.0,
            Self::F32 => 1.0,
        }
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::U8 => "8-bit",
            Self::U16 => "16-bit",
            Self::F32 => "float",
        })
    }
}

/// A Rust type that stores samples.
pub trait Primitive: bytemuck::Pod + Default + PartialOrd + Into<f32> + Send + Sync {
    const SAMPLE: Sample;

    /// Stores a number on this type's own scale. Integers round to nearest and saturate, and NaN becomes 0.
    fn from_raw(raw: f32) -> Self;

    #[inline(always)]
    fn from_unit(value: f32) -> Self {
        Self::from_raw(value * Self::SAMPLE.white())
    }

    #[inline(always)]
    fn to_unit(self) -> f32 {
        self.into() / Self::SAMPLE.white()
    }
}

/// Rounds by adding 2^23, which leaves the integer in the low bits. Unlike `as`, this vectorises.
#[inline(always)]
fn round_saturating(raw: f32, white: f32) -> u32 {
    let positive = if raw > 0.0 { raw } else { 0.0 };
    let clamped = if positive < white { positive } else { white };
    (clamped + 8_388_608.0).to_bits()
}

impl Primitive for u8 {
    const SAMPLE: Sample = Sample::U8;

    #[inline(always)]
    fn from_raw(raw: f32) -> Self {
        round_saturating(raw, 255.0) as u8
    }
}

impl Primitive for u16 {
    const SAMPLE: Sample = Sample::U16;

    #[inline(always)]
    fn from_raw(raw: f32) -> Self {
        round_saturating(raw, 65535.0) as u16
    }
}

impl Primitive for f32 {
    const SAMPLE: Sample = Sample::F32;

    #[inline(always)]
    fn from_raw(raw: f32) -> Self {
        raw
    }
}

/// Runs `$body` with `$T` naming the Rust type of `$sample`.
#[macro_export]
macro_rules! with_primitive {
    ($sample:expr, $T:ident => $body:expr) => {
        match $sample {
            $crate::pixels::Sample::U8 => {
                type $T = u8;
                $body
            }
            $crate::pixels::Sample::U16 => {
                type $T = u16;
                $body
            }
            $crate::pixels::Sample::F32 => {
                type $T = f32;
                $body
            }
        }
    };
}
