use super::prelude::*;

const GREY: f64 = 0.18;

pub static FILTER: Filter = Filter {
    id: "filmic",
    name: "Filmic tone mapping",
    group: Group::Tone,
    summary: "Fits a scene's light to a display with a toe and a shoulder: s x p / (p + k) for p = light^contrast. 18% grey stays put.",
    params: &[
        Param::number(
            "white",
            Number::range(2.5, 16.0).slider(2.5, 8.0).default(4.0).unit("EV"),
            "How many stops above 18% grey become white. A value of 1 lies 2.5 stops above.",
        ),
        Param::number(
            "contrast",
            Number::range(1.0, 3.0).default(1.4),
            "In the shadows, the stops that one stop of the scene becomes.",
        ),
        Param::number(
            "preserve_hue",
            SHARE.default(0.6),
            "At 0 each channel follows the curve, so bright orange drifts to yellow as on film. At 1 hues stay.",
        ),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let white = (settings.number("white") * settings.number("contrast")).exp2();
    let knee = (1.0 - GREY) * white / (GREY * white - 1.0);
    let [ceiling, knee] = [GREY * (1.0 + knee), knee].map(Float::argument);
    let curve = |light: &Float| {
        let power = (light * (1.0 / GREY) as f32).signed_pow(settings.argument("contrast"));
        &power / (power.abs() + &knee) * &ceiling
    };
    Ok(map_light(input, |light| {
        let shown: Vec<Float> = light.iter().map(curve).collect();
        let ([least, most], [least_shown, most_shown]) = (extremes(light), extremes(&shown));
        let slope = (most_shown - &least_shown).divide_or_zero(&(most - &least));
        let towards_hue = |(light, shown): (&Float, &Float)| {
            shown.lerp((light - &least).mul_add(&slope, &least_shown), settings.argument("preserve_hue"))
        };
        light.iter().zip(&shown).map(towards_hue).collect()
    }))
}
