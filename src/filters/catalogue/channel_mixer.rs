use super::prelude::*;

const WEIGHT: Number = Number::range(-100.0, 100.0).slider(-2.0, 2.0);

macro_rules! weight {
    ($to:literal, $from:literal, $default:literal) => {
        Param::number(
            concat!($to, "_from_", $from),
            WEIGHT.default($default),
            concat!("The weight of the input's ", $from, " in the result's ", $to, "."),
        )
    };
}

pub static FILTER: Filter = Filter {
    id: "channel_mixer",
    name: "Channel mixer",
    group: Group::Color,
    summary: "Makes each channel a weighted sum of all three. Grey becomes RGB.",
    params: &[
        weight!("red", "red", 1.0),
        weight!("red", "green", 0.0),
        weight!("red", "blue", 0.0),
        weight!("green", "red", 0.0),
        weight!("green", "green", 1.0),
        weight!("green", "blue", 0.0),
        weight!("blue", "red", 0.0),
        weight!("blue", "green", 0.0),
        weight!("blue", "blue", 1.0),
        Param::flag("linear", false, "Mix linear light instead of the file's own values.").advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let channels = ["red", "green", "blue"];
    let matrix = channels.map(|to| channels.map(|from| settings.number(&format!("{to}_from_{from}"))));
    let mix = |pixel: &[Float]| mixed(matrix, pixel);
    Ok(if settings.flag("linear") { map_light(input, mix) } else { input.map(mix) })
}
