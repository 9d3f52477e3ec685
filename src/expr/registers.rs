//! Where the CPU keeps one value for each pixel of a block.

use std::cell::Cell;

use fearless_simd::{f32x4, f32x16, prelude::*, u32x16};

use crate::pixels::{places, transposed_fours};

/// Pixels in a block: enough to hide the dispatch, and few enough for most programs to stay in L1.
pub const BLOCK: usize = LANES * GROUPS;
pub const LANES: usize = 16;
pub const GROUPS: usize = 64;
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

/// The rows of every fourth pixel from `first` on.
#[inline(always)]
pub fn four<'t, S: Simd>(simd: S, row: impl Fn(usize) -> &'t [f32; 4], first: usize) -> f32x16<S> {
    let low = f32x4::load_array_ref(simd, row(first)).combine(f32x4::load_array_ref(simd, row(first + 4)));
    low.combine(f32x4::load_array_ref(simd, row(first + 8)).combine(f32x4::load_array_ref(simd, row(first + 12))))
}

/// Every fourth pixel's value from `first` on, beside each element of its row in [`four`].
#[inline(always)]
pub fn beside_rows<S: Simd>(simd: S, values: f32x16<S>, first: usize) -> f32x16<S> {
    if S::f32s::LEN > 4 {
        return values.swizzle_dyn_within_blocks((places(simd) & 3) + 4 * first as u8);
    }
    // SSE2 has no shuffle of bytes, but here a row fills a register.
    let values = values.to_array();
    let low = f32x4::splat(simd, values[first]).combine(f32x4::splat(simd, values[first + 4]));
    low.combine(f32x4::splat(simd, values[first + 8]).combine(f32x4::splat(simd, values[first + 12])))
}

/// Turns the rows that [`four`] gives from pixels 0 to 3 into four columns.
#[inline(always)]
pub fn by_column<S: Simd>(simd: S, [a, b, c, d]: [f32x16<S>; 4]) -> [u32x16<S>; 4] {
    let [a, b, c, d] = transposed_fours::<S, 4>(simd, [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]);
    [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]
}
