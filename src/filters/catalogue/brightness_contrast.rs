use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "brightness_contrast",
    name: "Brightness and contrast",
    group: Group::Tone,
    summary: "Bends the tones between black and white, as the sRGB curve spaces them, and leaves both ends in place.",
    params: &[
        Param::number(
            "brightness",
            SIGNED,
            "The slope at black is 3^brightness: at 1, mid-grey goes halfway to white.",
        ),
        Param::number("contrast", SIGNED, "The slope at mid-grey is 3^contrast."),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let [brightness, contrast] = ["brightness", "contrast"].map(|name| 3_f64.powf(settings.number(name)));
    let curve = |tone: &Float| {
        let within = tone.clamp(0.0, 1.0);
        let from_grey = bend(&within, brightness).mul_add(2.0, -1.0);
        let half = from_grey.lt(0.0).select(-0.5, 0.5);
        bend(&from_grey.abs(), contrast).mul_add(half, 0.5) + (tone - within)
    };
    Ok(map_tones(input, |tones| tones.iter().map(curve).collect()))
}
