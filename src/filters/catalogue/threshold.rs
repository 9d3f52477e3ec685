use super::prelude::*;
use crate::plan::Border;

const LEVEL: Number = Number::range(-1e12, 1e12);

pub static FILTER: Filter = Filter {
    id: "threshold",
    name: "Threshold",
    group: Group::Detail,
    summary: "Makes a grey image that is white where Rec. 709 luma is above a level, and black elsewhere.",
    params: &[
        Param::choice(
            "method",
            &["fixed", "adaptive"],
            "One level everywhere, or one that follows the mean around each pixel, for uneven light.",
        ),
        Param::number("level", LEVEL.slider(0.0, 1.0).default(0.5), "For `fixed`, the greatest luma that is black."),
        Param::number(
            "radius",
            Number::pixels(1.0, 500.0).default(25.0),
            "For `adaptive`, the mean is over 2 x radius + 1 pixels square, mirrored at the border.",
        ),
        Param::number(
            "offset",
            LEVEL.slider(-0.2, 0.2).default(0.03),
            "For `adaptive`, how far the level lies below the mean.",
        ),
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
        grey.color.map_each(|v| split(v, settings.argument("level")))
    };
    Ok(Picture { holds_counts: false, ..input.with_color(color) })
}
