use super::prelude::*;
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
        Param::number("left", TRIM, "The share of the width to remove on the left."),
        Param::number("top", TRIM, "The share of the height to remove above."),
        Param::number("right", TRIM, "The share of the width to remove on the right."),
        Param::number("bottom", TRIM, "The share of the height to remove below."),
        Param::number(
            "aspect",
            Number::range(0.01, 100.0).slider(0.4, 2.5).logarithmic(),
            "Width over height. If set, the rectangle shrinks around its centre to this shape.",
        ),
        Param::number("x", START, "The first column, in place of `left`.").advanced(),
        Param::number("y", START, "The first row, in place of `top`.").advanced(),
        Param::number("width", LENGTH, "The number of columns, in place of `right`.").advanced(),
        Param::number("height", LENGTH, "The number of rows, in place of `bottom`.").advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let size = input.size();
    let span = |side: usize, [before, after, first, count]: [&str; 4]| {
        let (side, pixels) = (side as f64, |name| Some(settings.optional_number(name)? * context.scale));
        let start = pixels(first).unwrap_or(side * settings.number(before) / 100.0);
        let end = pixels(count).map_or(side * (1.0 - settings.number(after) / 100.0), |count| start + count).min(side);
        ensure!(start < end, "the crop leaves nothing of a {size} image");
        Ok((start, end - start))
    };
    let across = span(size.width, ["left", "right", "x", "width"])?;
    let down = span(size.height, ["top", "bottom", "y", "height"])?;
    let widest =
        settings.optional_number("aspect").map_or([across.1, down.1], |aspect| [down.1 * aspect, across.1 / aspect]);
    let whole_pixels = |(start, length): (f64, f64), most: f64, side: usize| {
        let kept = length.min(most);
        let count = (kept.round() as i64).max(1);
        let first = ((start + (length - kept) / 2.0).round() as i64).min(side as i64 - count);
        first..first + count
    };
    let area = Rect::new(whole_pixels(across, widest[0], size.width), whole_pixels(down, widest[1], size.height));
    Ok(input.extract(area, Border::Replicate, None))
}
