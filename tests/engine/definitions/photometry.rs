//! Light, tones and luma, for the definitions of the photographic filters.

use super::*;

/// From -1 to 1.
pub fn signed(random: &mut Rng) -> f64 {
    2.0 * random.f64() - 1.0
}

pub fn luma(rgb: [f64; 3]) -> f64 {
    dot(&rgb, &[0.2126, 0.7152, 0.0722])
}

pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    3.0 * x.powi(2) - 2.0 * x.powi(3)
}

fn rgb_at(image: &Grid, x: usize, y: usize) -> [f64; 3] {
    [0, 1, 2].map(|channel| image.at(channel % image.colors(), x, y))
}

/// Each pixel's RGB and place through `formula`. Grey stays grey.
pub fn map_pixels(image: &Grid, formula: impl Fn([f64; 3], usize, usize) -> [f64; 3]) -> Grid {
    map_colors(image, |channel, x, y| formula(rgb_at(image, x, y), x, y)[channel])
}

pub fn to_grey(image: &Grid, formula: impl Fn([f64; 3]) -> f64) -> Grid {
    Grid::from_fn(image.width, image.height, 1 + image.channels - image.colors(), |channel, x, y| {
        if channel == 0 { formula(rgb_at(image, x, y)) } else { image.at(image.colors(), x, y) }
    })
}

/// Mirrored below 0.
fn through(curve: fn(f64) -> f64, is_needed: bool, grid: &Grid) -> Grid {
    map_pixels(grid, |rgb, _, _| rgb.map(|v| if is_needed { curve(v.abs()).copysign(v) } else { v }))
}

/// Untagged floats are linear, and integers sRGB.
pub fn light_of(image: &Image, grid: &Grid) -> Grid {
    through(srgb_to_light, image.sample() != Sample::F32, grid)
}

pub fn in_light(image: &Image, grid: &Grid, filter: impl Fn(&Grid) -> Grid) -> Grid {
    through(light_to_srgb, image.sample() != Sample::F32, &filter(&light_of(image, grid)))
}

pub fn in_tones(image: &Image, grid: &Grid, filter: impl Fn(&Grid) -> Grid) -> Grid {
    let is_linear = image.sample() == Sample::F32;
    through(srgb_to_light, is_linear, &filter(&through(light_to_srgb, is_linear, grid)))
}
