use super::prelude::*;

const TURN: Number = Number::range(-180.0, 180.0).slider(-45.0, 45.0).default(0.0).unit("°");

macro_rules! params {
    ($($band:literal)*) => {
        &[
            $(Param::number(concat!($band, "_hue"), TURN, concat!("Is added to the hue of ", $band, ".")),)*
            $(Param::number(
                concat!($band, "_saturation"),
                SIGNED,
                concat!("Makes ", $band, " grey at -1, and twice as far from grey at 1."),
            ),)*
            $(Param::number(
                concat!($band, "_lightness"),
                SIGNED,
                concat!("Multiplies the tones of pure ", $band, " by 2^lightness, and paler ones by less."),
            ),)*
        ]
    };
}

pub static FILTER: Filter = Filter {
    id: "hsl_mixer",
    name: "HSL mixer",
    group: Group::Color,
    summary: "Adjusts eight bands of hue on the sRGB curve, at 0, 30, 60, 120, 180, 240, 270 and 300°, and blends between them.",
    params: params!("red" "orange" "yellow" "green" "aqua" "blue" "purple" "magenta"),
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    if input.color.layout().planes == 1 {
        return Ok(input.clone());
    }
    Ok(map_tones(input, |tones| {
        let color = Hsv::of(tones);
        let [degrees, saturation, lightness] = color.band_values(settings, ["_hue", "_saturation", "_lightness"]);
        let doublings = lightness * color.saturation();
        let turned = Hsv { hue: degrees.mul_add(1.0 / 360.0, &color.hue), ..color }.rgb();
        exposed(&saturated(&turned, &(saturation + 1.0)), &doublings)
    }))
}
