//! Statistics of what can be seen of an image.

use anyhow::Result;

use super::Context;
use super::tone::LUMA;
use crate::expr::Float;
use crate::pixels::Sample;
use crate::plan::{Bins, Node, Picture, Survey};

/// The picture's colour, and NaN where it is hidden.
pub fn visible(picture: &Picture) -> Node {
    let hide = |alpha: &Node| picture.color.zip_each(alpha, |v, alpha| alpha.le(0.0).select(f32::NAN, v));
    picture.transparency().map_or_else(|| picture.color.clone(), hide)
}

/// The visible luma, with no fused operation, so that every back end counts a sample in the same bin.
pub fn visible_luma(picture: &Picture) -> Node {
    visible(&picture.map(|pixel| match pixel {
        [r, g, b] => vec![r * LUMA[0] as f32 + g * LUMA[1] as f32 + b * LUMA[2] as f32],
        grey => grey.to_vec(),
    }))
}

/// Each cell's histogram of one plane, whose first and last levels are `low` and `high`. NaN is left out.
pub fn counts(plane: &Node, [low, high]: [f64; 2], bins: Bins, context: &Context) -> Result<Vec<Vec<f64>>> {
    let last = (bins.levels - 1) as f32;
    let [low, slope] = [low, f64::from(last) / (high - low)].map(Float::argument);
    let levels = plane
        .map_each(|v| v.equals(v).select(((v - &low) * &slope).clamp(0.0, last).round() * (1.0 / (last + 1.0)), 1.0));
    let with_nan = Bins { levels: bins.levels + 1, ..bins };
    let counts = (context.survey)(&Survey::Counts(levels.stored_as(Sample::U16), with_nan))?;
    Ok(counts.chunks(with_nan.levels).map(|cell| cell[..bins.levels].to_vec()).collect())
}
