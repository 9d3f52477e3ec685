use super::prelude::*;
use crate::plan::Taps;

const DISTANCE: Number = Number::range(-100_000.0, 100_000.0).slider(-20.0, 20.0).default(0.0).unit("px");

pub static FILTER: Filter = Filter {
    id: "shift",
    name: "Shift",
    group: Group::Geometry,
    summary: "Takes a bilinear sample at (x + dx, y + dy), which moves the picture by a fraction of a pixel or more.",
    params: &[
        Param::number("dx", DISTANCE, "Positive moves the picture left.").label("Leftward"),
        Param::number("dy", DISTANCE, "Positive moves the picture up.").label("Upward"),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let [dx, dy] = ["dx", "dy"].map(|name| settings.number(name) * context.scale);
    let [row, column] = [dx, dy].map(|distance| match (distance - distance.floor()) as f32 {
        0.0 => vec![1.0],
        fraction => vec![1.0 - fraction, fraction],
    });
    let window = Window {
        size: Size::new(row.len(), column.len()),
        offset: [dx, dy].map(|distance| distance.floor() as i64),
        border: settings.border(),
    };
    let shifted = if window.size.area() == 1 {
        input.on_all_channels(|node| node.extract(window.reach(node.size().rect()), window.border, None))
    } else {
        let taps = Taps::Separable { row: row.into(), column: column.into() };
        input.averaged(false, |node| node.convolved(window, taps.clone(), Finish::NONE))
    };
    settings.crop_if_valid(shifted.moved(Transform::translation(-dx, -dy)), window)
}
