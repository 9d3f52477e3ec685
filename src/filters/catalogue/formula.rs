use super::prelude::*;
use crate::expr::Uint;
use crate::filters::{Formula, Role};

const SLIDER: Number = Number::range(-1e9, 1e9).slider(0.0, 1.0).default(0.5);

pub static FILTER: Filter = Filter {
    id: "formula",
    name: "Formula",
    group: Group::Data,
    summary: "Computes each colour sample with a formula that you type, such as mix(v, 1 - v, x / width).",
    params: &[
        Param::new(
            "expr",
            Kind::Formula { default: "v" },
            "`v` is the sample and `c` its channel (0 to 2), `r g b a` are the pixel, `x y` its column and row, `width height` the image's size, and `p1` to `p4` the sliders.",
        ).role(Role::Arithmetic),
        Param::number("p1", SLIDER, "A number for the formula to use."),
        Param::number("p2", SLIDER, "A second one."),
        Param::number("p3", SLIDER, "A third.").advanced(),
        Param::number("p4", SLIDER, "A fourth.").advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let formula = Formula::parse(&settings.get("expr").expect("it has a default").to_string())?;
    // A draft's pixel takes the place of the full-size pixel at its centre.
    let held = [input.size().width, input.size().height].map(|side| side as f64);
    let full = held.map(|side| (side / context.scale).round());
    let [x, y] = [0, 1]
        .map(|axis| ((Uint::position()[axis].to_float() + 0.5) * Float::argument(full[axis] / held[axis])).floor());
    let [width, height] = full.map(Float::argument);
    let [p1, p2, p3, p4] = ["p1", "p2", "p3", "p4"].map(|name| settings.argument(name));

    let compute = |pixel: &[Float], a: &Float| {
        let [r, g, b] = [0, 1, 2].map(|channel| &pixel[channel % pixel.len()]);
        let sample = |(channel, v)| {
            let c = Float::from(channel as f32);
            formula.trace(&[v, &c, r, g, b, a, &x, &y, &width, &height, &p1, &p2, &p3, &p4].map(Float::clone))
        };
        pixel.iter().enumerate().map(sample).collect()
    };
    Ok(input.with_color(match input.transparency() {
        Some(alpha) => Node::zip([&input.color, alpha], |[pixel, alpha]| compute(&pixel, &alpha[0])),
        None => input.color.map(|pixel| compute(pixel, &1.0.into())),
    }))
}
