use super::prelude::*;
use crate::filters::Role;
use crate::filters::visible::visible_luma;
use crate::plan::{Bins, Border, histograms};

const LEVEL: Number = Number::range(-1e12, 1e12);

const OTSU_LEVELS: usize = 4096;

pub static FILTER: Filter = Filter {
    id: "threshold",
    name: "Threshold",
    group: Group::Detail,
    summary: "Binarises: makes a grey image that is white where Rec. 709 luma is above a level, and black elsewhere.",
    params: &[
        Param::choice(
            "method",
            &["fixed", "adaptive", "otsu"],
            "One level everywhere; one that follows the mean around each pixel, for uneven light; or the one that best parts the histogram in two.",
        ),
        Param::number("level", LEVEL.slider(0.0, 1.0).default(0.5), "For `fixed`, the greatest luma that is black.")
            .role(Role::Shade)
            .only_for("method", "fixed"),
        Param::number(
            "radius",
            Number::pixels(1.0, 500.0).default(25.0),
            "For `adaptive`, the mean is over 2 x radius + 1 pixels square, mirrored at the border.",
        )
        .only_for("method", "adaptive"),
        Param::number(
            "offset",
            LEVEL.slider(-0.2, 0.2).default(0.03),
            "For `adaptive`, how far the level lies below the mean.",
        )
        .role(Role::Shade)
        .only_for("method", "adaptive"),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let grey = input.map(|pixel| vec![luma(pixel)]);
    let split = |v: &Float, level: Float| level.lt(v).select(1.0, 0.0);
    let color = if settings.choice("method") == "adaptive" {
        let window = square_window(context.pixels(settings.number("radius")).max(1), Border::Mirror);
        let mean = grey.averaged(false, |node| node.box_mean(window, Finish::NONE));
        grey.color.zip_each(&mean.color, |v, mean| split(v, mean - settings.argument("offset")))
    } else {
        let level = if settings.choice("method") == "otsu" {
            otsu(&visible_luma(input), context)?
        } else {
            settings.number("level")
        };
        grey.color.map_each(|v| split(v, Float::argument(level)))
    };
    Ok(Picture { holds_counts: false, ..input.with_color(color) })
}

/// The level with the greatest variance between the two classes, halfway across any gap between them.
fn otsu(grey: &Node, context: &Context) -> Result<f64> {
    let [low, high] = context.range(grey)?;
    // A flat image is all black, and rounding must not speckle it.
    if high - low <= 1e-6 * high.abs() {
        return Ok(high + 1e-6 * high.abs());
    }
    let counts = histograms(grey, [low, high], Bins::whole(OTSU_LEVELS), context.survey)?.remove(0);
    let used: Vec<(f64, f64)> = counts
        .into_iter()
        .enumerate()
        .filter(|&(_, count)| count > 0.0)
        .map(|(level, count)| (level as f64, count))
        .collect();
    let (total, moment) =
        used.iter().fold((0.0, 0.0), |(total, moment), (level, count)| (total + count, moment + level * count));
    let (mut below, mut moment_below, mut best) = (0.0, 0.0, (0.0, 0.0));
    for pair in used.windows(2) {
        (below, moment_below) = (below + pair[0].1, moment_below + pair[0].0 * pair[0].1);
        let variance = (moment * below - moment_below * total).powi(2) / (below * (total - below));
        if variance > best.0 {
            best = (variance, (pair[0].0 + pair[1].0) / 2.0);
        }
    }
    Ok(low + (high - low) * best.1 / (OTSU_LEVELS - 1) as f64)
}
