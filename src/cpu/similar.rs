//! Means weighted by likeness, one neighbour at a time over a block that stays in the cache.

use fearless_simd::{f32x16, prelude::*};

use super::rows::{Input, Output};
use crate::expr::exp2;
use crate::pixels::{Rect, Size};
use crate::plan::{Similar, Tap};
use crate::vectorized;

const LANES: usize = 16;
const BLOCK: Size = Size::new(128, 32);
const _: () = assert!(Similar::MAX_PATCH == 3, "each side of a patch has its own loops");
const PITCH: usize = BLOCK.width + 2 * Similar::MAX_REACH + LANES;
const AREA: usize = PITCH * (BLOCK.height + 2 * Similar::MAX_REACH);
/// A lesser weight counts as none, which keeps products clear of the slow subnormal numbers.
const LEAST_EXPONENT: f32 = -60.0;

#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(64))]
struct Plane([f32; AREA]);

/// Weighted sums of each colour's differences, then the sum of the weights.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(64))]
struct Totals([[f32; LANES]; 4]);

struct Block {
    size: Size,
    /// The window of the whole block.
    samples: Vec<Plane>,
    totals: Vec<Totals>,
    gaps: Box<Plane>,
}

pub fn run(input: Input, similar: &Similar, output: &mut Output) {
    let (planes, window, neighbours) = (input.plane_count(), similar.window(), similar.neighbours());
    let colors = if planes < 3 { 1 } else { 3 };
    let falloff = similar.falloff(colors, input.sample());
    let mut block = Block {
        size: BLOCK,
        samples: bytemuck::zeroed_vec(planes),
        totals: bytemuck::zeroed_vec(BLOCK.area() / LANES),
        gaps: bytemuck::zeroed_box(),
    };
    for area in output.area.tiles(BLOCK) {
        let from = window.reach(area);
        for (plane, samples) in block.samples.iter_mut().enumerate() {
            for (row, y) in samples.0.chunks_mut(PITCH).zip(from.rows()) {
                input.read_floats(plane, [from.left, y], window.border, &mut row[..from.size().width]);
            }
        }
        block.size = area.size();
        block.totals.fill(Totals([[0.0; LANES]; 4]));
        vectorized!(input.level, simd => match colors {
            1 => block.add_all::<_, 1>(simd, similar, &neighbours, falloff),
            _ => block.add_all::<_, 3>(simd, similar, &neighbours, falloff),
        });
        vectorized!(input.level, _ => block.store(colors, similar.radius + similar.patch, area, output));
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, plane: &Plane, at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &plane.0[at..at + LANES])
}

#[inline(always)]
fn place(neighbour: &Tap) -> usize {
    neighbour.y as usize * PITCH + neighbour.x as usize
}

#[inline(always)]
fn pixels<S: Simd, const COLORS: usize>(simd: S, samples: &[Plane], at: usize) -> [f32x16<S>; COLORS] {
    let mut pixels = [f32x16::splat(simd, 0.0); COLORS];
    for (color, plane) in pixels.iter_mut().zip(&samples[..COLORS]) {
        *color = load(simd, plane, at);
    }
    pixels
}

/// Each colour's difference from `own`, and the sum of their squares.
#[inline(always)]
fn differences<S: Simd, const COLORS: usize>(
    simd: S,
    samples: &[Plane],
    own: [f32x16<S>; COLORS],
    other: usize,
) -> ([f32x16<S>; COLORS], f32x16<S>) {
    let (mut differences, mut squared) = (pixels::<_, COLORS>(simd, samples, other), f32x16::splat(simd, 0.0));
    for color in 0..COLORS {
        differences[color] -= own[color];
        squared = differences[color].mul_add(differences[color], squared);
    }
    (differences, squared)
}

#[inline(always)]
fn sum_along<S: Simd, const SIDE: usize>(simd: S, samples: &[f32]) -> f32x16<S> {
    let samples = &samples[..SIDE - 1 + LANES];
    let mut sum = f32x16::from_slice(simd, &samples[..LANES]);
    for step in 1..SIDE {
        sum += f32x16::from_slice(simd, &samples[step..][..LANES]);
    }
    sum
}

/// Leaves in `gaps` the sum of each column of each patch. `starts` are the first patch's corner and its neighbour's.
#[inline(always)]
fn compare_patches<S: Simd, const COLORS: usize, const SIDE: usize>(
    simd: S,
    samples: &[Plane],
    [own, other]: [usize; 2],
    size: Size,
    gaps: &mut Plane,
) {
    for x in (0..size.width + SIDE - 1).step_by(LANES) {
        let mut above = [f32x16::splat(simd, 0.0); SIDE];
        for y in 0..size.height + SIDE - 1 {
            let at = y * PITCH + x;
            let mut sum = differences(simd, samples, pixels::<_, COLORS>(simd, samples, own + at), other + at).1;
            above[SIDE - 1] = sum;
            for row in 0..SIDE - 1 {
                (sum, above[row]) = (sum + above[row], above[row + 1]);
            }
            sum.store_slice(&mut gaps.0[y.saturating_sub(SIDE - 1) * PITCH + x..][..LANES]);
        }
    }
}

impl Block {
    #[inline(always)]
    fn add_all<S: Simd, const COLORS: usize>(&mut self, simd: S, similar: &Similar, neighbours: &[Tap], falloff: f32) {
        match similar.patch {
            0 => self.add::<_, COLORS, 1>(simd, similar.radius, neighbours, falloff),
            1 => self.add_by_patches::<_, COLORS, 3>(simd, similar.radius, neighbours, falloff),
            2 => self.add_by_patches::<_, COLORS, 5>(simd, similar.radius, neighbours, falloff),
            _ => self.add_by_patches::<_, COLORS, 7>(simd, similar.radius, neighbours, falloff),
        }
    }

    #[inline(always)]
    fn add_by_patches<S: Simd, const COLORS: usize, const SIDE: usize>(
        &mut self,
        simd: S,
        radius: usize,
        neighbours: &[Tap],
        falloff: f32,
    ) {
        for neighbour in neighbours {
            let starts = [radius * (PITCH + 1), place(neighbour)];
            compare_patches::<_, COLORS, SIDE>(simd, &self.samples, starts, self.size, &mut self.gaps);
            self.add::<_, COLORS, SIDE>(simd, radius, &[*neighbour], falloff);
        }
    }

    #[inline(always)]
    fn add<S: Simd, const COLORS: usize, const SIDE: usize>(
        &mut self,
        simd: S,
        radius: usize,
        neighbours: &[Tap],
        falloff: f32,
    ) {
        let (samples, gaps, size) = (&self.samples[..], &*self.gaps, self.size);
        for (y, row) in self.totals.chunks_mut(BLOCK.width / LANES).take(size.height).enumerate() {
            for (vector, Totals(stored)) in row[..size.width.div_ceil(LANES)].iter_mut().enumerate() {
                let at = y * PITCH + vector * LANES;
                let centre = at + SIDE / 2 * (PITCH + 1);
                let own = pixels::<_, COLORS>(simd, samples, centre + radius * (PITCH + 1));
                let mut totals = [f32x16::splat(simd, 0.0); 4];
                for index in 0..=COLORS {
                    totals[index] = f32x16::load_array_ref(simd, &stored[index]);
                }
                for neighbour in neighbours {
                    let (differences, squared) = differences(simd, samples, own, centre + place(neighbour));
                    let gap = if SIDE > 1 { sum_along::<_, SIDE>(simd, &gaps.0[at..]) } else { squared };
                    let exponent = gap.mul_add(falloff, neighbour.weight);
                    let mut weight =
                        exponent.simd_lt(LEAST_EXPONENT).select(f32x16::splat(simd, 0.0), exp2(simd, exponent));
                    if let Some(alpha) = samples.get(COLORS) {
                        weight *= load(simd, alpha, centre + place(neighbour));
                    }
                    for color in 0..COLORS {
                        totals[color] = differences[color].mul_add(weight, totals[color]);
                    }
                    totals[COLORS] += weight;
                }
                for index in 0..=COLORS {
                    totals[index].store_array(&mut stored[index]);
                }
            }
        }
    }

    #[inline(always)]
    fn store(&self, colors: usize, reach: usize, area: Rect, output: &mut Output) {
        let (mut values, opaque) = ([0.0; BLOCK.width], [1.0; BLOCK.width]);
        let [left, top] = [area.left - output.area.left, area.top - output.area.top].map(|offset| offset as usize);
        for (y, row) in self.totals.chunks(BLOCK.width / LANES).take(self.size.height).enumerate() {
            let centre = (y + reach) * PITCH + reach;
            let alpha = self.samples.get(colors).map_or(&opaque[..], |alpha| &alpha.0[centre..][..BLOCK.width]);
            for plane in 0..colors {
                let own = &self.samples[plane].0[centre..][..BLOCK.width];
                for (vector, Totals(totals)) in row.iter().enumerate().take(BLOCK.width / LANES) {
                    for (lane, x) in (vector * LANES..(vector + 1) * LANES).enumerate() {
                        values[x] = own[x] + totals[plane][lane] / (totals[colors][lane] + alpha[x]);
                    }
                }
                output.store(plane, [left, top + y], &values[..self.size.width]);
            }
        }
    }
}
