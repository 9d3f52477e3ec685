//! Means weighted by likeness, one neighbour at a time over a block that stays in the cache.

use fearless_simd::{f32x16, prelude::*};

use super::rows::{Input, Output};
use crate::expr::exp2;
use crate::pixels::{Rect, Size};
use crate::plan::{Similar, Tap};
use crate::vectorized;

const LANES: usize = 16;
const BLOCK: Size = Size::new(128, 32);
const PITCH: usize = BLOCK.width + 2 * Similar::MAX_REACH + LANES;
const AREA: usize = PITCH * (BLOCK.height + 2 * Similar::MAX_REACH);
/// A lesser weight counts as none, which keeps products clear of the slow subnormal numbers.
const LEAST_EXPONENT: f32 = -60.0;

type Plane = [f32; AREA];

struct Block {
    size: Size,
    /// The window of the whole block.
    samples: Vec<Plane>,
    /// Weighted sums of each colour's differences, then the sum of the weights.
    totals: Vec<[[f32; LANES]; 4]>,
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
            for (row, y) in samples.chunks_mut(PITCH).zip(from.rows()) {
                input.read_floats(plane, [from.left, y], window.border, &mut row[..from.size().width]);
            }
        }
        block.size = area.size();
        block.totals.fill([[0.0; LANES]; 4]);
        vectorized!(input.level, simd => match colors {
            1 => block.add_all::<_, 1>(simd, similar, &neighbours, falloff),
            _ => block.add_all::<_, 3>(simd, similar, &neighbours, falloff),
        });
        block.store(colors, similar.radius + similar.patch, area, output);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, plane: &Plane, at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &plane[at..at + LANES])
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
fn sum_along<S: Simd>(simd: S, plane: &Plane, at: usize, stride: usize, count: usize) -> f32x16<S> {
    let mut sum = load(simd, plane, at);
    for step in 1..count {
        sum += load(simd, plane, at + step * stride);
    }
    sum
}

impl Block {
    #[inline(always)]
    fn add_all<S: Simd, const COLORS: usize>(&mut self, simd: S, similar: &Similar, neighbours: &[Tap], falloff: f32) {
        if similar.patch == 0 {
            return self.add::<_, COLORS, false>(simd, similar, neighbours, falloff);
        }
        for neighbour in neighbours {
            self.compare_patches::<_, COLORS>(simd, similar, neighbour);
            self.add::<_, COLORS, true>(simd, similar, std::slice::from_ref(neighbour), falloff);
        }
    }

    /// Leaves in `gaps` the sum of each column of each patch.
    #[inline(always)]
    fn compare_patches<S: Simd, const COLORS: usize>(&mut self, simd: S, similar: &Similar, neighbour: &Tap) {
        let (Size { width, height }, side) = (self.size, 2 * similar.patch + 1);
        let (own, other) = (similar.radius * (PITCH + 1), place(neighbour));
        for y in 0..height + side - 1 {
            for at in (y * PITCH..y * PITCH + width + side - 1).step_by(LANES) {
                let pixels = pixels::<_, COLORS>(simd, &self.samples, own + at);
                differences(simd, &self.samples, pixels, other + at).1.store_slice(&mut self.gaps[at..at + LANES]);
            }
        }
        for y in 0..height {
            for at in (y * PITCH..y * PITCH + width + side - 1).step_by(LANES) {
                sum_along(simd, &self.gaps, at, PITCH, side).store_slice(&mut self.gaps[at..at + LANES]);
            }
        }
    }

    #[inline(always)]
    fn add<S: Simd, const COLORS: usize, const HAS_PATCHES: bool>(
        &mut self,
        simd: S,
        similar: &Similar,
        neighbours: &[Tap],
        falloff: f32,
    ) {
        for (y, row) in self.totals.chunks_mut(BLOCK.width / LANES).take(self.size.height).enumerate() {
            for (vector, stored) in row[..self.size.width.div_ceil(LANES)].iter_mut().enumerate() {
                let at = y * PITCH + vector * LANES;
                let centre = at + similar.patch * (PITCH + 1);
                let own = pixels::<_, COLORS>(simd, &self.samples, centre + similar.radius * (PITCH + 1));
                let mut totals = [f32x16::splat(simd, 0.0); 4];
                for index in 0..=COLORS {
                    totals[index] = f32x16::load_array_ref(simd, &stored[index]);
                }
                for neighbour in neighbours {
                    let (differences, squared) = differences(simd, &self.samples, own, centre + place(neighbour));
                    let gap =
                        if HAS_PATCHES { sum_along(simd, &self.gaps, at, 1, 2 * similar.patch + 1) } else { squared };
                    let exponent = gap.mul_add(falloff, neighbour.weight);
                    let mut weight =
                        exponent.simd_lt(LEAST_EXPONENT).select(f32x16::splat(simd, 0.0), exp2(simd, exponent));
                    if let Some(alpha) = self.samples.get(COLORS) {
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

    fn store(&self, colors: usize, reach: usize, area: Rect, output: &mut Output) {
        let (mut values, opaque) = ([0.0; BLOCK.width], [1.0; BLOCK.width]);
        let [left, top] = [area.left - output.area.left, area.top - output.area.top].map(|offset| offset as usize);
        for (y, row) in self.totals.chunks(BLOCK.width / LANES).take(self.size.height).enumerate() {
            let centre = (y + reach) * PITCH + reach;
            let alpha = self.samples.get(colors).map_or(&opaque[..], |alpha| &alpha[centre..][..BLOCK.width]);
            for plane in 0..colors {
                let own = &self.samples[plane][centre..][..BLOCK.width];
                for (vector, totals) in row.iter().enumerate().take(BLOCK.width / LANES) {
                    for (lane, x) in (vector * LANES..(vector + 1) * LANES).enumerate() {
                        values[x] = own[x] + totals[plane][lane] / (totals[colors][lane] + alpha[x]);
                    }
                }
                output.store(plane, [left, top + y], &values[..self.size.width]);
            }
        }
    }
}
