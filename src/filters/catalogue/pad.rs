use super::prelude::*;
use crate::pixels::Sample;
use crate::plan::Alpha;

const MARGIN: Number = Number::pixels(0.0, 100_000.0).slider(0.0, 2000.0).default(0.0);

pub static FILTER: Filter = Filter {
    id: "pad",
    name: "Pad",
    group: Group::Geometry,
    summary: "Adds a margin around the image.",
    params: &[
        Param::number("top", MARGIN, "Rows to add above."),
        Param::number("left", MARGIN, "Columns to add on the left."),
        Param::number("bottom", MARGIN, "Rows to add below."),
        Param::number("right", MARGIN, "Columns to add on the right."),
        Param::choice("mode", &["wrap", "replicate", "mirror", "constant"], "What fills the margin."),
        Param::number(
            "value",
            Number::range(-1e9, 1e9).slider(0.0, 1.0).default(0.0),
            "For `constant`, the value of every channel, alpha included.",
        )
        .only_for("mode", "constant"),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let [top, left, bottom, right] =
        ["top", "left", "bottom", "right"].map(|name| context.pixels(settings.number(name)) as i64);
    let whole = input.size().rect();
    let area = Rect::new(-left..whole.right + right, -top..whole.bottom + bottom);
    area.size().checked()?;
    let (mode, value) = (settings.choice("mode"), settings.number("value") as f32);
    if mode != "constant" {
        return Ok(input.extract(area, border_named(mode), None));
    }

    let mut picture = input.clone();
    if matches!(input.alpha, Alpha::Opaque) {
        picture.alpha = Alpha::Plane(Node::white(input.size()).exactly_as(Sample::U8));
    }
    if value != 0.0 && value != 1.0 {
        picture = picture.stored_as(Sample::F32);
    }
    Ok(picture.extract(area, border_named(mode), Some(value)))
}
