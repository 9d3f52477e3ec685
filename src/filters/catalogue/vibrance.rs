use super::prelude::*;

/// The hue of skin and how far to each side it is protected, in turns.
const SKIN: [f32; 2] = [25.0 / 360.0, 25.0 / 360.0];

pub static FILTER: Filter = Filter {
    id: "vibrance",
    name: "Vibrance",
    group: Group::Color,
    summary: "Changes the saturation of muted colours, and leaves pure ones alone.",
    params: &[
        Param::number(
            "amount",
            Number::range(-1.0, 2.0).default(0.5),
            "A colour's distance from its luma, on the sRGB curve, grows by amount x (1 - saturation).",
        ),
        Param::number("protect_skin", SHARE.default(0.6), "How much of the change is withheld from hues around 25°."),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    if input.color.layout().planes == 1 {
        return Ok(input.clone());
    }
    Ok(map_tones(input, |tones| {
        let color = Hsv::of(tones);
        let skin = (&color.hue - SKIN[0]).abs().smoothstep(SKIN[1], 0.0) * settings.argument("protect_skin");
        let share = color.saturation().complement() * skin.complement();
        saturated(tones, &share.mul_add(settings.argument("amount"), 1.0))
    }))
}
