//! Order statistics: networks for small medians, histograms for the rest.

mod histogram;
mod network;
mod sorted;

use super::rows::{Input, Output};
use crate::pixels::{Primitive, Sample};
use crate::plan::Window;
use crate::with_primitive;

/// A sample as an unsigned integer of the same width and order.
trait Ordered: Primitive {
    type Key: bytemuck::Pod + Into<u32>;

    fn key(self) -> Self::Key;
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! its_own_key {
    ($($type:ty),*) => {$(
        impl Ordered for $type {
            type Key = Self;

            #[inline(always)]
            fn key(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_key(key: Self) -> Self {
                key
            }
        }
    )*};
}

its_own_key!(u8, u16);

impl Ordered for f32 {
    type Key = u32;

    #[inline(always)]
    fn key(self) -> u32 {
        let bits = self.to_bits();
        if self.is_nan() { u32::MAX } else { bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31) }
    }

    #[inline(always)]
    fn from_key(key: u32) -> Self {
        Self::from_bits(key ^ ((!key.cast_signed() >> 31).cast_unsigned() | 1 << 31))
    }
}

pub fn has_network(window: Window, rank: usize) -> bool {
    rank == window.size.area() / 2 && matches!(window.size.width, 3 | 5 | 7)
}

pub fn run(input: Input, window: Window, rank: usize, output: &mut Output) {
    if has_network(window, rank) {
        return network::run(input, window, output);
    }
    match input.sample() {
        Sample::U8 => histogram::run(input, window, rank, output),
        sample => with_primitive!(sample, T => sorted::run::<T>(input, window, rank, output)),
    }
}
