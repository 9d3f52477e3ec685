use super::prelude::*;
use crate::filters::Role;
use crate::plan::Border;

const TRIM: Number = Number::range(0.0, 100.0).slider(0.0, 50.0).default(0.0).unit("%");
const START: Number = Number::pixels(0.0, Size::MAX_SIDE as f64).slider(0.0, 8192.0);
const LENGTH: Number = Number::pixels(1.0, Size::MAX_SIDE as f64).slider(1.0, 8192.0);

pub static FILTER: Filter = Filter {
    id: "crop",
    name: "Crop",
    group: Group::Geometry,
    summary: "Keeps a rectangle of whole pixels, given in shares that suit any image, or in pixels. It stops at the image's edges.",
    params: &[
        Param::number("left", TRIM, "The share of the width to remove on the left.")
            .replaced_by(&["x"])
            .role(Role::Trim(0)),
        Param::number("top", TRIM, "The share of the height to remove above.").replaced_by(&["y"]).role(Role::Trim(1)),
        Param::number("right", TRIM, "The share of the width to remove on the right.")
            .replaced_by(&["width"])
            .role(Role::Trim(2)),
        Param::number("bottom", TRIM, "The share of the height to remove below.")
            .replaced_by(&["height"])
            .role(Role::Trim(3)),
        Param::number(
            "aspect",
            Number::range(0.01, 100.0).slider(0.4, 2.5).logarithmic(),
            "Width over height, such as 0.8 or 4:5. If set, the rectangle shrinks around its centre to this shape.",
        )
        .role(Role::Aspect),
        Param::number("x", START, "The first column, in place of `left`.").advanced().role(Role::Span(0)),
        Param::number("y", START, "The first row, in place of `top`.").advanced().role(Role::Span(1)),
        Param::number("width", LENGTH, "The number of columns, in place of `right`.").advanced().role(Role::Span(2)),
        Param::number("height", LENGTH, "The number of rows, in place of `bottom`.").advanced().role(Role::Span(3)),
    ],
    lower: |input, settings, context| {
        Ok(input.extract(settings.kept_area(input.size(), context.scale)?, Border::Replicate, None))
    },
};
