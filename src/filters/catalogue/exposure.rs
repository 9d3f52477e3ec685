use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "exposure",
    name: "Exposure",
    group: Group::Tone,
    summary: "Multiplies linear light by 2^ev.",
    params: &[Param::number(
        "ev",
        Number::range(-20.0, 20.0).slider(-4.0, 4.0).default(0.0).unit("EV"),
        "Stops of light to add.",
    )],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let gain = Float::argument(settings.number("ev").exp2());
    Ok(map_light(input, |light| light.iter().map(|light| light * &gain).collect()))
}
