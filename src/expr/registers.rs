//! Where the CPU keeps one value for each pixel of a block.

use std::cell::Cell;

use fearless_simd::{f32x4, f32x16, prelude::*};

/// Pixels in a block: enough to hide the dispatch, and few enough for the registers to stay in L1.
pub const BLOCK: usize = LANES * GROUPS;
pub const LANES: usize = 16;
pub const GROUPS: usize = 16;
/// A short block is computed in runs of this many groups.
pub const RUN: usize = 4;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Group(pub [u32; LANES]);

/// One spare group keeps registers off each other's cache sets.
pub type Register = [Group; GROUPS + 1];
/// A step reads some registers while it writes another.
pub type Shared = [Cell<Group>; GROUPS + 1];

#[inline(always)]
pub fn lanes<T: bytemuck::Pod>(register: &mut Register) -> &mut [T] {
    bytemuck::cast_slice_mut(&mut register[..GROUPS])
}

/// The rows of four pixels from `first` on.
#[inline(always)]
pub fn four<'t, S: Simd>(simd: S, row: impl Fn(usize) -> &'t [f32; 4], first: usize) -> f32x16<S> {
    let low = f32x4::load_array_ref(simd, row(first)).combine(f32x4::load_array_ref(simd, row(first + 1)));
    low.combine(f32x4::load_array_ref(simd, row(first + 2)).combine(f32x4::load_array_ref(simd, row(first + 3))))
}

/// Turns sixteen rows of four into four columns.
#[inline(always)]
pub fn by_column<S: Simd>([a, b, c, d]: [f32x16<S>; 4]) -> [f32x16<S>; 4] {
    let (left, right) = (a.deinterleave(b), c.deinterleave(d));
    let (even, odd) = (left.0.deinterleave(right.0), left.1.deinterleave(right.1));
    [even.0, odd.0, even.1, odd.1]
}
