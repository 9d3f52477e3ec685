//! What can be seen of an image, which is what its statistics are taken from.

use super::tone::LUMA;
use crate::plan::{Node, Picture};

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
