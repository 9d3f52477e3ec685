//! The definitions, written plainly in f64 and with nothing from the product.

use std::f64::consts::PI;

use crate::support::Grid;

pub fn index(position: i64, length: usize, border: &str) -> usize {
    let (mut position, last) = (position, length as i64 - 1);
    while position < 0 || position > last {
        position = match border {
            "wrap" => position - position.signum() * (last + 1),
            "mirror" if last > 0 => {
                if position < 0 {
                    -position
                } else {
                    2 * last - position
                }
            }
            _ => position.clamp(0, last),
        };
    }
    position as usize
}

/// Reduces the samples `in(x - anchor + i)` of each window, row by row. `None` if `valid` leaves nothing.
pub fn windows(
    image: &Grid,
    size: [usize; 2],
    anchor: [usize; 2],
    border: &str,
    reduce: impl Fn(&mut [f64]) -> f64,
) -> Option<Grid> {
    let places = |length: usize, axis: usize| -> Vec<usize> {
        (0..length + size[axis] - 1).map(|i| index(i as i64 - anchor[axis] as i64, length, border)).collect()
    };
    let (columns, rows) = (places(image.width, 0), places(image.height, 1));
    let mut samples = Vec::new();
    let whole = Grid::from_fn(image.width, image.height, image.channels, |channel, x, y| {
        samples.clear();
        rows[y..y + size[1]]
            .iter()
            .for_each(|&y| samples.extend(columns[x..x + size[0]].iter().map(|&x| image.at(channel, x, y))));
        reduce(&mut samples)
    });
    cropped_if_valid(whole, size, anchor, border)
}

pub fn cropped_if_valid(image: Grid, size: [usize; 2], anchor: [usize; 2], border: &str) -> Option<Grid> {
    if border != "valid" {
        return Some(image);
    }
    let (width, height) = (image.width.checked_sub(size[0])? + 1, image.height.checked_sub(size[1])? + 1);
    Some(Grid::from_fn(width, height, image.channels, |channel, x, y| image.at(channel, x + anchor[0], y + anchor[1])))
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Correlates with odd lists of taps around each pixel, keeping the size.
pub fn separable(image: &Grid, row: &[f64], column: &[f64], border: &str) -> Grid {
    let border = if border == "valid" { "replicate" } else { border };
    let across = windows(image, [row.len(), 1], [row.len() / 2, 0], border, |samples| dot(samples, row)).unwrap();
    windows(&across, [1, column.len()], [0, column.len() / 2], border, |samples| dot(samples, column)).unwrap()
}

pub fn normalised(taps: Vec<f64>) -> Vec<f64> {
    let sum: f64 = taps.iter().sum();
    taps.iter().map(|tap| tap / sum).collect()
}

/// The sampled Gaussian or its derivative, as taps to correlate with.
pub fn gaussian_taps(sigma: f64, order: usize) -> Vec<f64> {
    let radius = (8.0 * sigma).ceil() as i32;
    let bell = normalised((-radius..=radius).map(|n| (-0.5 * (f64::from(n) / sigma).powi(2)).exp()).collect());
    let factor = |n: f64| [1.0, n / sigma.powi(2), (n * n - sigma * sigma) / sigma.powi(4)][order];
    (-radius..=radius).zip(bell).map(|(n, weight)| weight * factor(n.into())).collect()
}

pub fn deriche_taps(sigma: f64) -> Vec<f64> {
    let (alpha, radius) = (1.695 / sigma, (12.0 * sigma).ceil() as i32);
    normalised((-radius..=radius).map(|n| f64::from(n.abs())).map(|n| (1.0 + alpha * n) * (-alpha * n).exp()).collect())
}

/// The mean of the forward and the backward recursion, run on an impulse.
pub fn exponential_taps(sigma: f64) -> Vec<f64> {
    let (a, radius) = ((-1.695 / sigma).exp(), (12.0 * sigma).ceil() as usize);
    let mut y = 0.0;
    let forward: Vec<f64> = (0..=2 * radius)
        .map(|n| f64::from(n == radius))
        .map(|x| {
            y = x + a * (y - x);
            y
        })
        .collect();
    forward.iter().zip(forward.iter().rev()).map(|(forward, backward)| (forward + backward) / 2.0).collect()
}

pub fn map_colors(image: &Grid, value: impl Fn(usize, usize, usize) -> f64) -> Grid {
    Grid::from_fn(image.width, image.height, image.channels, |channel, x, y| {
        if channel < image.colors() { value(channel, x, y) } else { image.at(channel, x, y) }
    })
}

/// Each pixel's RGB through `formula`. Grey becomes RGB, and alpha is kept.
pub fn map_rgb(image: &Grid, formula: impl Fn([f64; 3]) -> [f64; 3]) -> Grid {
    Grid::from_fn(image.width, image.height, image.channels + 3 - image.colors(), |channel, x, y| match channel {
        3 => image.at(image.colors(), x, y),
        _ => formula([0, 1, 2].map(|color| image.at(color % image.colors(), x, y)))[channel],
    })
}

/// Filters alpha, and colour weighted by it.
pub fn weighted_by_alpha(image: &Grid, filter: impl Fn(&Grid) -> Option<Grid>) -> Option<Grid> {
    let alpha = image.colors();
    if image.channels == alpha {
        return filter(image);
    }
    let filtered = filter(&map_colors(image, |channel, x, y| image.at(channel, x, y) * image.at(alpha, x, y)))?;
    Some(map_colors(&filtered, |channel, x, y| filtered.at(channel, x, y) / filtered.at(alpha, x, y)))
}

pub fn srgb_to_light(v: f64) -> f64 {
    if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) }
}

pub fn light_to_srgb(light: f64) -> f64 {
    if light <= 0.0031308 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// For each output, the weight of each input.
fn resize_weights(from: usize, to: usize, method: &str, antialias: bool) -> Vec<Vec<f64>> {
    let ratio = from as f64 / to as f64;
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let weight = |output: usize, input: usize| {
        let x =
            ((output as f64 + 0.5) * ratio - 0.5 - input as f64).abs() / if antialias { ratio.max(1.0) } else { 1.0 };
        match method {
            "nearest" => f64::from((2 * output + 1) * from / (2 * to) == input),
            "area" => {
                ((input + 1) * to).min((output + 1) * from).saturating_sub((input * to).max(output * from)) as f64
            }
            "linear" if x < 1.0 => 1.0 - x,
            "cubic" if x < 1.0 => 1.5 * x.powi(3) - 2.5 * x * x + 1.0,
            "cubic" if x < 2.0 => -0.5 * x.powi(3) + 2.5 * x * x - 4.0 * x + 2.0,
            "lanczos" if x < 3.0 => sinc(x) * sinc(x / 3.0),
            _ => 0.0,
        }
    };
    (0..to).map(|output| normalised((0..from).map(|input| weight(output, input)).collect())).collect()
}

pub fn resize(image: &Grid, width: usize, height: usize, method: &str, antialias: bool) -> Grid {
    let (across, down) = (
        resize_weights(image.width, width, method, antialias),
        resize_weights(image.height, height, method, antialias),
    );
    let wide = Grid::from_fn(width, image.height, image.channels, |channel, x, y| {
        across[x].iter().enumerate().map(|(i, w)| w * image.at(channel, i, y)).sum()
    });
    Grid::from_fn(width, height, image.channels, |channel, x, y| {
        down[y].iter().enumerate().map(|(i, w)| w * wide.at(channel, x, i)).sum()
    })
}

/// A cube of `size` at a position counted in steps, by walking the axes from the longest way to the shortest.
pub fn tetrahedral(entries: &[[f32; 4]], size: usize, position: [f64; 3]) -> [f64; 3] {
    let (mut corner, fractions) = cell(size, position);
    let entry = |[r, g, b]: [usize; 3]| entries[r + size * (g + size * b)].map(f64::from);
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| fractions[b].total_cmp(&fractions[a]));
    let mut color = entry(corner);
    for axis in axes {
        let before = entry(corner);
        corner[axis] += 1;
        color = std::array::from_fn(|channel| {
            color[channel] + fractions[axis] * (entry(corner)[channel] - before[channel])
        });
    }
    [color[0], color[1], color[2]]
}

pub fn trilinear(entries: &[[f32; 4]], size: usize, position: [f64; 3]) -> [f64; 3] {
    let ([r, g, b], fractions) = cell(size, position);
    let term = |corner: usize, channel: usize| {
        let weight: f64 =
            (0..3).map(|axis| if corner >> axis & 1 == 1 { fractions[axis] } else { 1.0 - fractions[axis] }).product();
        weight
            * f64::from(
                entries[r + (corner & 1) + size * (g + (corner >> 1 & 1) + size * (b + (corner >> 2)))][channel],
            )
    };
    [0, 1, 2].map(|channel| (0..8).map(|corner| term(corner, channel)).sum())
}

fn cell(size: usize, position: [f64; 3]) -> ([usize; 3], [f64; 3]) {
    let position = position.map(|p| p.clamp(0.0, (size - 1) as f64));
    let corner = position.map(|p| (p as usize).min(size - 2));
    (corner, [0, 1, 2].map(|axis| position[axis] - corner[axis] as f64))
}

/// The broken line through points with rising `xs`, flat beyond its ends.
pub fn broken_line(xs: &[f64], ys: &[f64], x: f64) -> f64 {
    let right = xs.iter().position(|&knot| knot > x).unwrap_or(xs.len() - 1).max(1);
    ys[right - 1] + (ys[right] - ys[right - 1]) * ((x - xs[right - 1]) / (xs[right] - xs[right - 1])).clamp(0.0, 1.0)
}
