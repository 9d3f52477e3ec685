//! Filters that treat a pixel by the region it lies in, without halos at the region's edges.

use super::{Number, Param, Settings};
use crate::expr::Float;
use crate::plan::{Guided, Node, Picture};

pub const fn region_size(size: Number) -> Param {
    Param::number("size", size, "How far a region reaches, as a share of the image's longer side.")
}

/// Maps each pixel with the value of `measure` over its region: within `size`, and not across a step well above `edge`.
pub fn map_by_region(
    input: &Picture,
    settings: &Settings,
    edge: f64,
    measure: impl Fn(&[Float]) -> Float,
    formula: impl FnOnce(&[Float], Float) -> Vec<Float>,
) -> Picture {
    let guide = input.map(|pixel| vec![measure(pixel)]);
    let guided = Guided::coarse(&guide, settings.reach("size", input), edge);
    input.with_color(Node::zip([&input.color, &guided.lines], |[pixel, lines]| {
        formula(&pixel, Guided::smoothed(&lines, 0, &measure(&pixel)))
    }))
}
