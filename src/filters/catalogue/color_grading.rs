use super::prelude::*;

const HUE: Number = Number::range(0.0, 360.0).unit("°");
/// The change of tone at a control's end.
const STRENGTH: f64 = 0.25;

macro_rules! params {
    ($($range:literal $hue:literal),*) => {
        &[
            $(
                Param::number(
                    concat!($range, "_hue"),
                    HUE.default($hue),
                    concat!("The tint of the ", $range, ": 0 is red, 120 green and 240 blue."),
                ),
                Param::number(
                    concat!($range, "_saturation"),
                    SHARE.default(0.0),
                    "At 1, a quarter of the pure hue is added, less its luma.",
                ),
                Param::number(concat!($range, "_lightness"), SIGNED, "At 1, a quarter of white is added."),
            )*
            Param::number("balance", SIGNED, "More gives more of the picture to the highlights."),
        ]
    };
}

pub static FILTER: Filter = Filter {
    id: "color_grading",
    name: "Colour grading",
    group: Group::Color,
    summary: "Tints shadows, midtones and highlights, weighted by (1 - y)^2, 2y(1 - y) and y^2 for luma y on the sRGB curve. Grey becomes RGB.",
    params: params!("shadows" 210.0, "midtones" 30.0, "highlights" 40.0),
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let offsets = ["shadows", "midtones", "highlights"].map(|range| {
        let [hue, saturation, lightness] =
            ["hue", "saturation", "lightness"].map(|name| settings.number(&format!("{range}_{name}")));
        let pure =
            [0.0, 120.0, 240.0].map(|own| (((hue - own).rem_euclid(360.0) - 180.0).abs() / 60.0 - 1.0).clamp(0.0, 1.0));
        pure.map(|v| STRENGTH * (saturation * (v - dot(LUMA, pure)) + lightness))
    });
    Ok(map_tones(input, |tones| {
        let bright = bend(&luma(tones).clamp(0.0, 1.0), 3_f64.powf(settings.number("balance")));
        let dark = bright.complement();
        let weights = [&dark * &dark, &dark * &bright * 2.0, &bright * &bright];
        let changes = mixed([0, 1, 2].map(|channel| offsets.map(|offset| offset[channel])), &weights);
        light::as_rgb(tones).iter().zip(changes).map(|(tone, change)| tone + change).collect()
    }))
}
