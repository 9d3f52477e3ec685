//! Draws the sample image and the icon: `cargo run --example assets`.

use std::f32::consts::PI;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, RgbImage, Rgba, RgbaImage};

/// Linear light.
type Light = [f32; 3];

const WIDTH: u32 = 2400;
const HEIGHT: u32 = 1600;
/// Scene coordinates are in image heights, from the top left.
const SHORE: f32 = 0.64;
const SUN: [f32; 2] = [0.93, 0.425];

fn main() -> anyhow::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
    let sample = RgbImage::from_fn(WIDTH, HEIGHT, |x, y| {
        let at = |[dx, dy]: [f32; 2]| scene((x as f32 + dx) / HEIGHT as f32, (y as f32 + dy) / HEIGHT as f32);
        let light = [[0.4, 0.1], [0.9, 0.4], [0.6, 0.9], [0.1, 0.6]]
            .map(at)
            .into_iter()
            .fold([0.0; 3], |sum, one| add(sum, one, 0.25));
        Rgb(light.map(|channel| encode(1.0 - (-1.25 * channel).exp())))
    });
    sample.write_with_encoder(JpegEncoder::new_with_quality(std::fs::File::create(folder.join("sample.jpg"))?, 86))?;
    RgbaImage::from_fn(256, 256, |x, y| icon((x as f32 - 127.5) / 128.0, (y as f32 - 127.5) / 128.0))
        .save(folder.join("icon.png"))?;
    Ok(())
}

/// A highlight with the red fringe that it leaves on film.
fn icon(x: f32, y: f32) -> Rgba<u8> {
    let radius = x.hypot(y);
    let beyond = (radius - 0.34).max(0.0);
    let mut light = add([0.008, 0.006, 0.012], [1.0, 0.07, 0.02], 1.3 * (-(beyond / 0.21).powf(1.5)).exp());
    light = add(light, [1.0, 0.42, 0.06], 0.9 * (-beyond / 0.06).exp());
    let [red, green, blue] = mix(light, [1.0, 0.95, 0.85], ramp(0.345, 0.33, radius)).map(encode);
    let outside = (x.abs() - 0.54).max(0.0).hypot((y.abs() - 0.54).max(0.0)) - 0.4;
    Rgba([red, green, blue, (255.0 * ramp(0.006, -0.006, outside)) as u8])
}

/// A lake under mountains at sunset.
fn scene(x: f32, y: f32) -> Light {
    let mut light = if y < SHORE { land_and_sky(x, y) } else { lake(x, y) };
    let from_sun = (x - SUN[0]).hypot(y - SUN[1]);
    light = add(light, [1.0, 0.24, 0.05], 0.8 * (-from_sun / 0.05).exp());

    let bank = 0.9 + 0.55 * x.powi(2) + 0.03 * fractal(x * 9.0, 3.0, 6);
    let pines = [(0.035, 0.52), (0.125, 0.66), (0.215, 0.47), (0.29, 0.3), (0.345, 0.19)];
    if y > bank || pines.iter().any(|&(trunk, height)| in_pine(x - trunk, 0.96 + 0.2 * trunk - y, height, trunk)) {
        light = mix([0.0005, 0.001, 0.002], [0.004, 0.006, 0.007], fractal(x * 120.0, y * 120.0, 3));
    }
    let vignette = 1.0 - 0.28 * ((x - 0.8).powi(2) + (y - 0.5).powi(2));
    light.map(|channel| channel * vignette)
}

fn sky(x: f32, y: f32) -> Light {
    let from_sun = ((x - SUN[0]) * 0.55).hypot(y - SUN[1]);
    let mut light = mix([0.012, 0.05, 0.17], [0.13, 0.19, 0.36], ramp(-0.08, 0.26, y));
    light = mix(light, [0.85, 0.33, 0.19], ramp(0.13, 0.52, y));
    light = add(light, [1.7, 0.72, 0.14], (-from_sun / 0.12).exp());

    // The clouds lie on a plane overhead, and are lit on the side that faces the sun.
    let distance = 1.0 / (SHORE + 0.02 - y);
    let density = |shift: f32| {
        let (u, v) = ((x - SUN[0]) * distance * 1.25 + 11.0, distance * 3.1 + shift);
        fractal(u + 0.5 * fractal(u * 2.0, v * 2.0, 3), v, 8)
    };
    let (here, sunward) = (density(0.0), density(0.07));
    let lit = mix([2.2, 0.95, 0.3], [0.75, 0.23, 0.22], ramp(0.05, 0.5, from_sun));
    let shaded = mix([0.5, 0.19, 0.16], [0.06, 0.055, 0.13], ramp(0.05, 0.42, from_sun));
    let cloud = mix(shaded, lit, ramp(-0.05, 0.1, here - sunward));
    light = mix(light, cloud, 0.92 * ramp(0.48, 0.66, here) * ramp(0.46, 0.3, y));
    add(light, [9.0, 6.0, 2.6], ramp(0.021, 0.017, (x - SUN[0]).hypot(y - SUN[1])))
}

fn land_and_sky(x: f32, y: f32) -> Light {
    let near_sun = (-(x - SUN[0]).abs() / 0.3).exp();
    let haze = mix([0.17, 0.13, 0.27], [1.05, 0.36, 0.16], near_sun);
    // From the nearest range to the farthest: its foot, its height, and how much haze lies before it.
    let ranges = [(0.637, 0.045, 0.02), (0.615, 0.13, 0.09), (0.57, 0.2, 0.22), (0.52, 0.27, 0.45)];
    for (index, (foot, height, veil)) in ranges.into_iter().enumerate() {
        let seed = 17.3 * index as f32 + 4.0;
        let valley = 0.42 + 0.58 * ramp(0.0, 0.55, (x - SUN[0]).abs());
        let crest = foot - height * valley * ridged(x * 2.6 + seed, seed, 9);
        if y > crest || (index < 2 && in_forest(x, crest - y, 0.022 / (1.0 + 1.4 * index as f32))) {
            let relief = |dx: f32| ridged((x + dx) * 11.0 + 2.0 * fractal(x * 6.0, y * 9.0, 3), y * 9.0 + seed, 7);
            let facing = (relief(0.0) - relief(0.003 * ramp(-0.2, 0.2, SUN[0] - x) * 2.0 - 0.003)) * 14.0;
            let glow = facing.clamp(0.0, 1.0) * veil * ramp(0.14, 0.0, y - crest);
            let rock = add([0.004, 0.011, 0.024], [0.55, 0.17, 0.1], glow);
            let mist = ramp(foot - 0.07, foot + 0.04, y) * (0.3 + fractal(x * 5.0, y * 40.0, 4));
            return mix(rock, haze, veil + mist * (0.07 + 0.5 * veil));
        }
    }
    sky(x, y)
}

fn lake(x: f32, y: f32) -> Light {
    let depth = y - SHORE;
    let distance = 1.0 / (depth + 0.04);
    let ripple = fractal((x - 0.75) * distance * 1.6, distance * 17.0, 4) - 0.5;
    let mirrored = SHORE - (depth * (1.0 + 0.42 * ripple)).max(1e-4);
    let reflected = land_and_sky(x + ripple * depth * 0.09, mirrored);
    mix([0.004, 0.016, 0.035], reflected, 0.8 - 1.15 * depth)
}

/// Whether a point `above` the ground lies in a row of trees of about `height`.
fn in_forest(x: f32, above: f32, height: f32) -> bool {
    let spacing = height / 5.0;
    (-2..=2).any(|offset| {
        let tree = (x / spacing).floor() + offset as f32;
        let own = height * (0.35 + 0.8 * random(tree, 1.0));
        (x - (tree + random(tree, 2.0)) * spacing).abs() < (own - above) * 0.24
    })
}

fn in_pine(across: f32, above: f32, height: f32, seed: f32) -> bool {
    let below_top = height - above;
    if below_top < 0.0 || across.abs() > 0.2 * below_top + 0.004 {
        return false;
    }
    // Boughs droop from the trunk and lift at their tips.
    let reach = across.abs() / (0.16 * below_top + 0.002);
    let tier = (below_top - 0.05 * below_top * (reach.min(1.2) * PI * 0.62).sin()).max(0.0).powf(0.75) * 44.0;
    let length = 0.5 + 0.65 * random(tier.floor(), seed * 999.0 + across.signum() * 7.0);
    let needles = fractal(across * 420.0 + seed * 90.0, above * 170.0, 3) - 0.5;
    let thickness = 0.78 * (1.0 - reach / length).max(0.0).sqrt();
    let in_bough = reach < length && (tier.fract() - 0.5).abs() + 1.1 * needles < thickness - 0.06;
    in_bough || across.abs() < 0.0007 + 0.009 * below_top
}

fn random(x: f32, y: f32) -> f32 {
    let mut bits = (x as i32 as u32).wrapping_mul(0x9e37_79b1) ^ (y as i32 as u32).wrapping_mul(0x85eb_ca77);
    for _ in 0..2 {
        bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    }
    (bits >> 8) as f32 / (1 << 24) as f32
}

fn noise(x: f32, y: f32) -> f32 {
    let (left, top) = (x.floor(), y.floor());
    let along = |row: f32| random(left, row) + (random(left + 1.0, row) - random(left, row)) * ramp(0.0, 1.0, x - left);
    along(top) + (along(top + 1.0) - along(top)) * ramp(0.0, 1.0, y - top)
}

/// Octaves of noise, each shaped, turned and twice as fine as the last.
fn octaves(mut x: f32, mut y: f32, count: i32, shape: impl Fn(f32) -> f32) -> f32 {
    let mut sum = 0.0;
    for octave in 1..=count {
        sum += shape(noise(x, y)) * 0.5_f32.powi(octave);
        (x, y) = (1.9 * x + 0.7 * y + 3.1, 1.9 * y - 0.7 * x + 1.7);
    }
    sum / (1.0 - 0.5_f32.powi(count))
}

fn fractal(x: f32, y: f32, count: i32) -> f32 {
    octaves(x, y, count, |noise| noise)
}

fn ridged(x: f32, y: f32, count: i32) -> f32 {
    octaves(x, y, count, |noise| 1.0 - (2.0 * noise - 1.0).abs())
}

/// Eases from 0 at `from` to 1 at `to`.
fn ramp(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn add(base: Light, light: Light, amount: f32) -> Light {
    [0, 1, 2].map(|channel| base[channel] + light[channel] * amount)
}

fn mix(from: Light, to: Light, amount: f32) -> Light {
    add(add(from, from, -amount), to, amount)
}

fn encode(light: f32) -> u8 {
    (255.0 * light.clamp(0.0, 1.0).powf(1.0 / 2.2)).round() as u8
}
