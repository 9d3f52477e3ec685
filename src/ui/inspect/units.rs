//! The units that values and lengths are read in.

use super::Subject;
use crate::export;
use crate::pixels::Sample;
use crate::ui::text;

#[derive(Clone, Copy)]
pub struct Units {
    /// What a value of 1 reads as.
    pub white: f64,
    /// A pixel's width and height in the result, in micrometres.
    pixel: Option<[f64; 2]>,
}

impl Units {
    /// Floats and counts always read as they are.
    pub(super) fn new(Subject { source, frame, .. }: Subject, in_codes: bool) -> Self {
        let image = &source.image;
        let has_codes = in_codes && image.sample() != Sample::F32 && !frame.holds_counts;
        let white =
            if has_codes { f64::from((1 << image.code_bits.unwrap_or(image.sample().bits())) - 1) } else { 1.0 };
        Self { white, pixel: frame.extents.last().and_then(|result| export::pixel_size(source, result.from_source)) }
    }

    /// Codes are given to a tenth, beyond which they would show only rounding errors.
    pub fn read(self, value: f64) -> f64 {
        if self.white > 1.0 { (10.0 * value * self.white).round() / 10.0 } else { value }
    }

    pub fn sample(self, value: f64) -> String {
        text::number(self.read(value))
    }

    /// A mean or an error.
    pub fn amount(self, value: f64) -> String {
        text::number(value * self.white)
    }

    /// In no more than about six characters.
    pub fn brief(self, value: f64) -> String {
        brief(self.read(value))
    }

    /// A width and a height, or a place, in micrometres.
    pub fn physical(self, pixels: [f64; 2]) -> Option<[f64; 2]> {
        self.pixel.map(|pixel| [0, 1].map(|axis| pixels[axis] * pixel[axis]))
    }

    /// The length of a step across and down, with its unit.
    pub fn length(self, step: [f64; 2]) -> (f64, &'static str) {
        let ([across, down], unit) = self.physical(step).map_or((step, "px"), |physical| (physical, "µm"));
        (across.hypot(down), unit)
    }
}

/// Four significant digits, or a whole number.
pub fn brief(value: f64) -> String {
    match value.abs() {
        size if size >= 1e7 || (size > 0.0 && size < 1e-3) => format!("{value:.2e}"),
        size if size >= 1e3 => text::number(value.round()),
        _ => text::number(format!("{value:.3e}").parse().unwrap_or(value)),
    }
}
