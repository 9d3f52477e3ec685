use super::prelude::*;

const STOPS: Number = Number::range(-4.0, 4.0).unit("EV");
const EDGE: f64 = 0.06;

pub static FILTER: Filter = Filter {
    id: "highlights_shadows",
    name: "Highlights and shadows",
    group: Group::Tone,
    summary: "Exposes bright and dark regions separately, keeping the detail within them and the edges between them.",
    params: &[
        Param::number(
            "highlights",
            STOPS.slider(-1.0, 1.0).default(-0.3),
            "Stops of light added to a white region, fading to none at an sRGB tone of 0.45.",
        ),
        Param::number(
            "shadows",
            STOPS.slider(-3.0, 3.0).default(1.5),
            "Stops of light added to a black region, and (1 - tone)^4 of that to others.",
        ),
        region_size(REACH.default(3.0)),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let space = &input.space;
    // Luma alone would count a deep red as a shadow, and lift it until it clips.
    let brightness = |pixel: &[Float]| {
        let tones = tones(space, pixel);
        luma(&tones).lerp(&extremes(&tones)[1], 0.5)
    };
    let expose = |pixel: &[Float], region: Float| {
        let darkness = region.complement().clamp(0.0, 1.0);
        let squared = &darkness * &darkness;
        let stops = settings.argument("highlights") * region.smoothstep(0.45, 1.0)
            + settings.argument("shadows") * &squared * &squared;
        light::encode(space, &exposed(&light::decode(space, pixel), &stops))
    };
    Ok(map_by_region(input, settings, EDGE, brightness, expose))
}
