use std::collections::BTreeMap;

use super::prelude::*;
use crate::plan::{Border, Tap, Taps};

/// A longer line is a short one, repeated by a second pass.
const MAX_DIRECT_SAMPLES: usize = 32;

pub static FILTER: Filter = Filter {
    id: "motion_blur",
    name: "Motion blur",
    group: Group::Blur,
    summary: "The mean of bilinear samples along a line through each pixel, at most a pixel apart.",
    params: &[
        Param::number("length", Number::range(1.0, 500.0).default(20.0).logarithmic().unit("px"), "From end to end."),
        Param::number(
            "angle",
            Number::range(-180.0, 180.0).slider(-90.0, 90.0).default(0.0).unit("°"),
            "Clockwise from the horizontal.",
        ),
        LINEAR,
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let (length, border) = (settings.number("length") * context.scale, settings.border());
    let count = length.ceil() as usize;
    let repeats = if count <= MAX_DIRECT_SAMPLES { 1 } else { (count as f64 / 1.5).sqrt() as usize | 1 };
    let rotation = Transform::rotation(settings.number("angle"));
    let short = line(rotation.apply([length / repeats as f64, 0.0]), count.div_ceil(repeats), border);
    let sparse = line(rotation.apply([length, 0.0]), repeats, border);
    let blur = |node: &Node, (window, taps): &(Window, Taps)| node.convolved(*window, taps.clone(), Finish::NONE);

    let (area, size) = (input.size().rect(), [short.0.size, sparse.0.size]);
    let window =
        Window::centred(Size::new(size[0].width + size[1].width - 1, size[0].height + size[1].height - 1), border);
    let blurred = input.averaged(settings.flag("linear"), |node| {
        if repeats == 1 {
            return blur(node, &short);
        }
        let padded = window.reach(area);
        blur(&blur(&node.extract(padded, border, None), &short), &sparse).extract(
            area.translated(-padded.left, -padded.top),
            border,
            None,
        )
    });
    settings.crop_if_valid(blurred, window)
}

/// The mean of `count` samples, one in the middle of each equal part of a line that spans `extent`.
fn line(extent: [f64; 2], count: usize, border: Border) -> (Window, Taps) {
    let mut weights = BTreeMap::<[i64; 2], f64>::new();
    for index in 0..count {
        let [across, down] = extent.map(|span| {
            let place = span * ((index as f64 + 0.5) / count as f64 - 0.5);
            [place.floor(), place.floor() + 1.0].map(|pixel| (pixel as i64, 1.0 - (pixel - place).abs()))
        });
        for ((x, a), (y, b)) in down.into_iter().flat_map(|y| across.map(|x| (x, y))) {
            // A weight that is only rounding would spread a NaN.
            if a.min(b) > 1e-9 {
                *weights.entry([y, x]).or_default() += a * b / count as f64;
            }
        }
    }
    let [down, across] = [0, 1].map(|axis| weights.keys().map(|place| place[axis].abs()).max().unwrap_or(0));
    let tap =
        |([y, x], weight): ([i64; 2], f64)| Tap { x: (x + across) as u32, y: (y + down) as u32, weight: weight as f32 };
    let size = Size::new(2 * across as usize + 1, 2 * down as usize + 1);
    (Window::centred(size, border), Taps::Sparse(weights.into_iter().map(tap).collect()))
}
