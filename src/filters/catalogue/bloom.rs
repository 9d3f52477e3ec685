use super::prelude::*;
use crate::plan::{Border, Gaussian};

/// Light that film's base reflects reaches the red layer first.
const HALATION: [f64; 3] = [1.0, 0.2, 0.05];

pub static FILTER: Filter = Filter {
    id: "bloom",
    name: "Bloom and halation",
    group: Group::Effects,
    summary: "Lets highlights glow into their darker surroundings, in linear light. Evenly bright areas stay as they are.",
    params: &[
        Param::number(
            "amount",
            Number::range(0.0, 10.0).slider(0.0, 3.0).default(1.0),
            "How much is added of what the blurred highlights have over the sharp ones.",
        ),
        Param::number(
            "threshold",
            Number::range(0.0, 0.95).default(0.3),
            "The highlights are (light - threshold) / (1 - threshold), where that is positive.",
        ),
        Param::number("size", REACH.default(1.0), "The blur's sigma, as a share of the image's longer side."),
        Param::number(
            "halation",
            SHARE.default(0.5),
            "At 0 the glow has the highlight's colour, and at 1 the red-orange of film. Grey stays grey.",
        ),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let (space, threshold) = (&input.space, settings.argument("threshold"));
    let mut highlights = input
        .color
        .map(|pixel| light::decode(space, pixel).iter().map(|light| (light - &threshold).max(0.0)).collect());
    if let Some(alpha) = input.transparency() {
        highlights = highlights.zip_each(alpha, |light, alpha| light * alpha);
    }
    let blur = Gaussian::blur(settings.reach("size", input).max(0.1), Border::Mirror);
    let spill = blur.apply(&highlights, Finish { base: -1.0, ..Finish::NONE });

    let gain = settings.number("amount") / (1.0 - settings.number("threshold"));
    let halation = if input.color.layout().planes == 1 { 0.0 } else { settings.number("halation") };
    let gains = HALATION.map(|tint| Float::argument(gain * (1.0 + halation * (tint - 1.0))));
    Ok(input.with_color(Node::zip([&input.color, &spill], |[pixel, spill]| {
        let glow = |(channel, light): (usize, &Float)| spill[channel].max(0.0).mul_add(&gains[channel], light);
        light::encode(space, &light::decode(space, &pixel).iter().enumerate().map(glow).collect::<Vec<_>>())
    })))
}
