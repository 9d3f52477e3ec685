//! Formulas between encoded values, linear light and other colour spaces.

use crate::expr::{Cube, Float, Interpolation, Table, Uint};
use crate::pixels::{ColorSpace, Conversion, LutTable, Transfer};

/// Entries in the inverse of a tabulated transfer curve.
const INVERSE_STEPS: usize = 4096;
/// The inverse is tabulated against this root of light, which spreads the entries over the shadows.
const INVERSE_ROOT: f64 = 3.0;

/// Linear light for the channels of a pixel. Curves carry on above 1, and are mirrored below 0.
pub fn decode(space: &ColorSpace, pixel: &[Float]) -> Vec<Float> {
    through_curves(space, pixel, |transfer, x| match *transfer {
        Transfer::Linear => x.clone(),
        Transfer::Power { gamma, a, b, c, d, e, f } => {
            let [gamma, a, b, c, d, e, f] = [gamma, a, b, c, d, e, f].map(|number| Float::argument(number.into()));
            x.le(&d).select(x.mul_add(c, f), x.mul_add(a, b).pow(gamma) + e)
        }
        Transfer::Table(ref light) => {
            let within = Table::new(light.clone()).interpolate(0, &(x * Float::argument((light.len() - 1) as f64)));
            x.le(1.0).select(within, x * Float::argument(light[light.len() - 1].into()))
        }
    })
}

pub fn encode(space: &ColorSpace, light: &[Float]) -> Vec<Float> {
    through_curves(space, light, |transfer, y| match *transfer {
        Transfer::Linear => y.clone(),
        Transfer::Power { gamma, a, b, c, d, e, f } => {
            let toe_slope = if c == 0.0 { 0.0 } else { 1.0 / c };
            let [root, scale, shift, toe_slope, knee, e, f] =
                [1.0 / gamma, 1.0 / a, -b / a, toe_slope, c * d + f, e, f].map(|number| Float::argument(number.into()));
            y.le(knee).select((y - f) * toe_slope, (y - e).pow(root).mul_add(scale, shift))
        }
        Transfer::Table(ref light) => {
            let top = f64::from(light[light.len() - 1]).max(1e-6);
            let encoded: Vec<f32> = (0..INVERSE_STEPS)
                .map(|step| {
                    let wanted = (top * (step as f64 / (INVERSE_STEPS - 1) as f64).powf(INVERSE_ROOT)) as f32;
                    let above = light.partition_point(|&entry| entry < wanted).clamp(1, light.len() - 1);
                    let rise = (light[above] - light[above - 1]).max(f32::MIN_POSITIVE);
                    ((above - 1) as f32 + ((wanted - light[above - 1]) / rise).clamp(0.0, 1.0))
                        / (light.len() - 1) as f32
                })
                .collect();
            let share = y * Float::argument(1.0 / top);
            let position = share.pow((1.0 / INVERSE_ROOT) as f32) * (INVERSE_STEPS - 1) as f32;
            share.le(1.0).select(Table::new(encoded).interpolate(0, &position), &share)
        }
    })
}

fn through_curves(space: &ColorSpace, pixel: &[Float], curve: impl Fn(&Transfer, &Float) -> Float) -> Vec<Float> {
    let transfers = if pixel.len() == 1 { &space.transfer()[1..] } else { &space.transfer()[..] };
    let mirrored = |(x, transfer): (&Float, &Transfer)| {
        if *transfer == Transfer::Linear {
            return x.clone();
        }
        // NaN and infinities pass through.
        let (magnitude, y) = (x.abs(), curve(transfer, &x.abs()));
        magnitude.le(f32::MAX).select(x.lt(0.0).select(&y * -1.0, &y), x)
    };
    pixel.iter().zip(transfers).map(mirrored).collect()
}

/// Grey as three equal channels.
pub fn as_rgb(pixel: &[Float]) -> [Float; 3] {
    std::array::from_fn(|channel| pixel[channel % pixel.len()].clone())
}

/// The pixel in another space. Grey stays grey, and colours outside the target's gamut leave 0..1.
pub fn convert(from: &ColorSpace, conversion: &Conversion, to: &ColorSpace, pixel: &[Float]) -> Vec<Float> {
    match conversion {
        Conversion::Identity => pixel.to_vec(),
        Conversion::Matrix(_) if pixel.len() == 1 => encode(to, &decode(from, pixel)),
        Conversion::Matrix(matrix) => {
            let light = decode(from, pixel);
            let mix = |row: [f32; 3]| Float::weighted_sum(&light, row.map(|weight| Float::argument(weight.into())));
            encode(to, &matrix.map(mix))
        }
        Conversion::Cube(cube) => {
            let rgb = tetrahedral(cube, &grid_position(cube, as_rgb(pixel)));
            if pixel.len() == 1 { vec![rgb[1].clone()] } else { rgb.into() }
        }
    }
}

/// Where a colour falls in a table's domain, counted in steps.
pub fn grid_position(table: &LutTable, rgb: [Float; 3]) -> [Float; 3] {
    std::array::from_fn(|channel| {
        let [low, high] = [table.domain_min[channel], table.domain_max[channel]].map(f64::from);
        let steps_per_unit = (table.size - 1) as f64 / (high - low);
        rgb[channel].mul_add(Float::argument(steps_per_unit), Float::argument(-low * steps_per_unit))
    })
}

/// A cell of a cube: its first entry, the distances to the next along each axis, and the way across.
struct Cell {
    entries: Table,
    size: usize,
    position: [Float; 3],
    first: Float,
    strides: [Float; 3],
    fractions: [Float; 3],
}

impl Cell {
    /// Indices are floats, which are exact up to the largest cube and cheaper to multiply.
    fn at(cube: &LutTable, position: &[Float; 3]) -> Self {
        let strides = [1, cube.size, cube.size * cube.size].map(|stride| Float::argument(stride as f64));
        let position = position.each_ref().map(|position| position.within_grid(cube.size));
        let [(r, fr), (g, fg), (b, fb)] = position.each_ref().map(|position| position.cell_within(cube.size));
        let first = b.mul_add(&strides[2], g.mul_add(&strides[1], r));
        Self {
            entries: Table::shared_quads(&cube.entries),
            size: cube.size,
            position,
            first,
            strides,
            fractions: [fr, fg, fb],
        }
    }

    fn labelled(&self, interpolation: Interpolation, rgb: [Float; 3]) -> [Float; 3] {
        Cube { entries: self.entries.clone(), size: self.size, interpolation }.label(&self.position, rgb)
    }

    fn entry(&self, index: &Uint) -> [Float; 3] {
        self.entries.fetch(index)
    }
}

pub fn tetrahedral(cube: &LutTable, position: &[Float; 3]) -> [Float; 3] {
    let cell = Cell::at(cube, position);
    let ([r, g, b], [along_r, along_g, along_b]) = (&cell.fractions, &cell.strides);
    let (lower, upper) = (r.min(g), r.max(g));
    let (least, middle, most) = (lower.min(b), b.clamp(&lower, &upper), upper.max(b));
    // Ties pick different axes for the longest and the shortest way.
    let r_leads = g.le(r);
    let longest = b.le(&upper).select(r_leads.select(along_r, along_g), along_b);
    let shortest = b.le(&lower).select(along_b, r_leads.select(along_g, along_r));
    let last = &cell.first + Float::argument((1 + cube.size + cube.size * cube.size) as f64);
    let corners =
        [cell.first.clone(), &cell.first + longest, &last - shortest, last].map(|index| cell.entry(&index.to_uint()));
    let weights = [most.complement(), &most - &middle, &middle - &least, least];
    let rgb = std::array::from_fn(|channel| {
        (1..4).fold(&corners[0][channel] * &weights[0], |sum, corner| {
            corners[corner][channel].mul_add(&weights[corner], sum)
        })
    });
    cell.labelled(Interpolation::Tetrahedral, rgb)
}

pub fn trilinear(cube: &LutTable, position: &[Float; 3]) -> [Float; 3] {
    fn blend(cell: &Cell, index: Float, axes: usize) -> [Float; 3] {
        let Some(axis) = axes.checked_sub(1) else { return cell.entry(&index.to_uint()) };
        let [low, high] = [index.clone(), index + &cell.strides[axis]].map(|index| blend(cell, index, axis));
        std::array::from_fn(|channel| low[channel].lerp(&high[channel], &cell.fractions[axis]))
    }
    let cell = Cell::at(cube, position);
    cell.labelled(Interpolation::Trilinear, blend(&cell, cell.first.clone(), 3))
}
