use super::prelude::*;
use crate::expr::Uint;

const PLACE: Number = Number::range(0.0, 100.0).default(50.0).unit("%");

pub static FILTER: Filter = Filter {
    id: "vignette",
    name: "Vignette",
    group: Group::Effects,
    summary: "Darkens or brightens towards the corners, in linear light, as a lens does.",
    params: &[
        Param::number(
            "amount",
            Number::range(-10.0, 10.0).slider(-4.0, 4.0).default(-1.2).unit("EV"),
            "Stops of light added where the effect is full.",
        ),
        Param::number(
            "radius",
            Number::range(0.0, 100.0).default(30.0).unit("%"),
            "Where the effect starts, on the way from the middle to a corner.",
        ),
        Param::number(
            "feather",
            Number::range(1.0, 150.0).default(75.0).unit("%"),
            "How much further it takes to become full, along a smooth step.",
        ),
        Param::number("roundness", SHARE.default(0.0), "0 is an ellipse with the frame's proportions, and 1 a circle."),
        Param::number("center_x", PLACE, "The centre, from the left edge.").advanced(),
        Param::number("center_y", PLACE, "The centre, from the top edge.").advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let sides = [input.size().width, input.size().height].map(|side| side as f64);
    let shape = sides.map(|side| side.powf(settings.number("roundness")));
    let [x, y] = [(0, "center_x"), (1, "center_y")].map(|(axis, name)| {
        let centre = settings.number(name) / 100.0 * sides[axis] - 0.5;
        let percent_per_pixel = 200.0 / sides[axis] * shape[axis] / shape[0].hypot(shape[1]);
        (Uint::position()[axis].to_float() - Float::argument(centre)) * Float::argument(percent_per_pixel)
    });
    let way = (x.mul_add(&x, &y * &y).sqrt() - settings.argument("radius")) / settings.argument("feather");
    Ok(map_light(input, |light| exposed(light, &(way.smoothstep(0.0, 1.0) * settings.argument("amount")))))
}
