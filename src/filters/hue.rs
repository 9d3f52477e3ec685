//! The hue hexagon, and the eight bands that mixers divide it into.

use super::Settings;
use super::tone::extremes;
use crate::expr::{Float, Table};

/// Each band and its hue, in twelfths of a turn.
const BANDS: [(&str, usize); 8] =
    [("red", 0), ("orange", 1), ("yellow", 2), ("green", 4), ("aqua", 6), ("blue", 8), ("purple", 9), ("magenta", 10)];
/// Below this tone, colour is mostly noise and counts for less.
const DARK: f32 = 0.1;

pub struct Hsv {
    /// In turns from red, through green.
    pub hue: Float,
    /// The greatest channel minus the least.
    pub chroma: Float,
    pub value: Float,
}

impl Hsv {
    pub fn of(rgb: &[Float]) -> Self {
        let ([least, value], [r, g, b]) = (extremes(rgb), [&rgb[0], &rgb[1], &rgb[2]]);
        let chroma = &value - least;
        let [is_red, is_green] = [r, g].map(|channel| channel.equals(&value));
        let lean = is_red.select(g - b, is_green.select(b - r, r - g)).divide_or_zero(&chroma);
        let hue = lean.mul_add(1.0 / 6.0, is_red.select(0.0, is_green.select(1.0 / 3.0, 2.0 / 3.0)));
        Self { hue: hue.fraction(), chroma, value }
    }

    pub fn rgb(&self) -> [Float; 3] {
        [0.5, 1.0 / 6.0, 5.0 / 6.0].map(|to_opposite: f32| {
            let turns_from_own = ((&self.hue + to_opposite).fraction() - 0.5).abs();
            &self.value - &self.chroma * turns_from_own.mul_add(6.0, -1.0).clamp(0.0, 1.0)
        })
    }

    /// From 0 for grey to 1 for a pure colour.
    pub fn saturation(&self) -> Float {
        (&self.chroma / self.value.max(DARK)).min(1.0)
    }

    /// For each suffix, the parameters `<band><suffix>` interpolated at this hue.
    pub fn band_values<const N: usize>(&self, settings: &Settings, suffixes: [&str; N]) -> [Float; N] {
        let position = &self.hue * 12.0;
        let row = position.floor().clamp(0.0, 11.0);
        let (fraction, row) = (position - &row, row.to_uint());
        suffixes.map(|suffix| {
            let at = |band: usize| settings.number(&format!("{}{suffix}", BANDS[band % BANDS.len()].0));
            let line = |twelfth: usize| {
                let band = BANDS.partition_point(|&(_, hue)| hue <= twelfth) - 1;
                let (start, end) = (BANDS[band].1, BANDS.get(band + 1).map_or(12, |&(_, hue)| hue));
                let slope = (at(band + 1) - at(band)) / (end - start) as f64;
                [(at(band) + slope * (twelfth - start) as f64) as f32, slope as f32, 0.0, 0.0]
            };
            let [start, slope] = Table::quads((0..12).map(line).collect::<Vec<_>>()).fetch(&row);
            slope.mul_add(&fraction, start)
        })
    }
}
