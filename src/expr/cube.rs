//! Interpolation in a colour cube as one step, which the CPU takes in place of the formula's sixty.

use std::sync::Arc;

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use super::registers::{GROUPS, Group, LANES, RUN, Shared, beside_rows, by_column, four};
use super::term::Term;
use super::{Float, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Tetrahedral,
    Trilinear,
}

/// `size` points a side, with red varying fastest.
#[derive(Clone)]
pub struct Cube {
    pub entries: Table,
    pub size: usize,
    pub interpolation: Interpolation,
}

/// Labels a program's value as one channel of a cube at three other values.
#[derive(Clone)]
pub(super) struct Lookup {
    pub cube: Cube,
    pub positions: [usize; 3],
    pub channel: usize,
    pub result: usize,
}

impl Lookup {
    pub fn shares_pixel_with(&self, other: &Self) -> bool {
        let identity = |Self { cube, positions, .. }: &Self| (cube.entries.key(), cube.interpolation, *positions);
        identity(self) == identity(other)
    }
}

impl Cube {
    /// Labels `formula` as the interpolation at `positions`, which it has clamped to the cube.
    pub fn label(&self, positions: &[Float; 3], formula: [Float; 3]) -> [Float; 3] {
        std::array::from_fn(|channel| {
            let (positions, formula) = (positions.clone().map(|position| position.0), formula[channel].0.clone());
            Float(Arc::new(Term::Interpolated { formula, cube: self.clone(), positions, channel }))
        })
    }

    /// Positions run from 0 to `size - 1`.
    #[inline(always)]
    pub(super) fn interpolate<S: Simd>(&self, simd: S, positions: [&Shared; 3], out: [&Shared; 3], groups: usize) {
        let entries = self.entries.values().as_chunks().0;
        match self.interpolation {
            Interpolation::Tetrahedral => blend::<S, Tetrahedron, 4>(simd, entries, self.size, positions, out, groups),
            Interpolation::Trilinear => blend::<S, Whole, 8>(simd, entries, self.size, positions, out, groups),
        }
    }
}

/// The `N` corners of a cell that count, from the first to the farthest: how far each lies from the first, and its weight.
trait Corners<const N: usize> {
    fn of<S: Simd>(simd: S, fractions: [f32x16<S>; 3], strides: [u32x16<S>; 3]) -> [(u32x16<S>, f32x16<S>); N];
}

struct Tetrahedron;

impl Corners<4> for Tetrahedron {
    #[inline(always)]
    fn of<S: Simd>(simd: S, [r, g, b]: [f32x16<S>; 3], along: [u32x16<S>; 3]) -> [(u32x16<S>, f32x16<S>); 4] {
        let (lower, upper, r_leads) = (r.min(g), r.max(g), g.simd_le(r));
        let (least, middle, most) = (lower.min(b), b.max(lower).min(upper), upper.max(b));
        let longest = b.simd_le(upper).select(r_leads.select(along[0], along[1]), along[2]);
        let shortest = b.simd_le(lower).select(along[2], r_leads.select(along[1], along[0]));
        let last = along[0] + along[1] + along[2];
        [
            (u32x16::splat(simd, 0), f32x16::splat(simd, 1.0) - most),
            (longest, most - middle),
            (last - shortest, middle - least),
            (last, least),
        ]
    }
}

struct Whole;

impl Corners<8> for Whole {
    #[inline(always)]
    fn of<S: Simd>(simd: S, fractions: [f32x16<S>; 3], strides: [u32x16<S>; 3]) -> [(u32x16<S>, f32x16<S>); 8] {
        let mut corners = [(u32x16::splat(simd, 0), f32x16::splat(simd, 1.0)); 8];
        for axis in 0..3 {
            for near in 0..1 << axis {
                let (offset, weight) = corners[near];
                let beyond = weight * fractions[axis];
                corners[near + (1 << axis)] = (offset + strides[axis], beyond);
                corners[near].1 = weight - beyond;
            }
        }
        corners
    }
}

#[inline(always)]
fn blend<S: Simd, C: Corners<N>, const N: usize>(
    simd: S,
    entries: &[[f32; 4]],
    size: usize,
    positions: [&Shared; 3],
    out: [&Shared; 3],
    groups: usize,
) {
    assert!(size >= 2 && entries.len() == size.pow(3) && size_of_val(entries) < 1 << 32);
    let bytes = |entries: usize| u32x16::splat(simd, (entries * size_of::<[f32; 4]>()) as u32);
    let strides = [bytes(1), bytes(size), bytes(size * size)];
    let far_corner = &entries[1 + size + size * size..];
    let last_cell = u32x16::splat(simd, (entries.len() - 2 - size - size * size) as u32);

    // A group's corners are found well ahead of the loads that wait for them, while an earlier group's loads run.
    let mut pending = [[[Group([0; LANES]); 2]; N]; RUN];
    let groups = groups.min(GROUPS);
    for group in 0..groups + RUN {
        let corners = &mut pending[group % RUN];
        if let Some(group) = group.checked_sub(RUN) {
            // Each quarter of a vector is one pixel's entry.
            let mut sums = [f32x16::splat(simd, 0.0); 4];
            for first in 0..4 {
                let mut sum = f32x16::splat(simd, 0.0);
                for (corner, [offsets, weights]) in corners.iter().enumerate() {
                    let weights: f32x16<S> = u32x16::load_array_ref(simd, &weights.0).bitcast();
                    let (start, offsets) =
                        if corner == N - 1 { (far_corner, &corners[0][0]) } else { (entries, offsets) };
                    // SAFETY: the cell is at most the last, and no corner lies beyond its own cell.
                    let entry = |pixel: usize| unsafe { &*start.as_ptr().byte_add(offsets.0[pixel] as usize) };
                    sum = four(simd, entry, first).mul_add(beside_rows(simd, weights, first), sum);
                }
                sums = [sums[1], sums[2], sums[3], sum];
            }
            for (out, values) in out.iter().zip(by_column(simd, sums)) {
                out[group].set(Group(values.to_array()));
            }
        }
        if group < groups {
            let (mut first, mut fractions) = (f32x16::splat(simd, 0.0), [f32x16::splat(simd, 0.0); 3]);
            for axis in (0..3).rev() {
                let position: f32x16<S> = u32x16::load_array(simd, positions[axis][group].get().0).bitcast();
                let cell = position.floor().min((size - 2) as f32);
                (first, fractions[axis]) = (first.mul_add(size as f32, cell), position - cell);
            }
            let first = first.to_int::<i32x16<S>>().cast_unsigned().min(last_cell) << 4;
            for (corner, (offset, weight)) in corners.iter_mut().zip(C::of(simd, fractions, strides)) {
                *corner = [Group((first + offset).to_array()), Group(weight.to_bits().to_array())];
            }
        }
    }
}
