use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "hue_saturation",
    name: "Hue and saturation",
    group: Group::Color,
    summary: "Turns colours around the grey axis, and desaturates or saturates them around their luma.",
    params: &[
        Param::number("hue", Number::range(-180.0, 180.0).default(0.0).unit("°"), "At 120, red becomes green."),
        Param::number(
            "saturation",
            Number::range(0.0, 10.0).slider(0.0, 2.0).default(1.0),
            "0 is grey, by Rec. 709 luma, and 1 is unchanged.",
        ),
        Param::number("lightness", Number::range(-1.0, 1.0).default(0.0), "Fades to black at -1 and to white at 1."),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let [hue, saturation, lightness] = ["hue", "saturation", "lightness"].map(|name| settings.number(name));
    let turn =
        |to: usize, from: usize| (1.0 + 2.0 * (hue + 120.0 * (from as f64 - to as f64)).to_radians().cos()) / 3.0;
    let luma = |from: usize| (0..3).map(|to| LUMA[to] * turn(to, from)).sum::<f64>();
    let (kept, white) = (1.0 - lightness.abs(), Float::argument(lightness.max(0.0)));
    Ok(input.map(|pixel| {
        let weight = |to, from| {
            if pixel.len() == 1 { 1.0 } else { saturation * turn(to, from) + (1.0 - saturation) * luma(from) }
        };
        let mix = |to| {
            pixel
                .iter()
                .enumerate()
                .fold(white.clone(), |sum, (from, v)| v.mul_add(Float::argument(kept * weight(to, from)), sum))
        };
        (0..pixel.len()).map(mix).collect()
    }))
}
