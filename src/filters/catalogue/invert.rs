use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "invert",
    name: "Invert",
    group: Group::Tone,
    summary: "Makes a negative: 1 - v, which is a bitwise NOT of integer codes.",
    params: &[],
    lower,
};

fn lower(input: &Picture, _: &Settings, _: &Context) -> Result<Picture> {
    Ok(input.with_color(input.color.map_each(Float::complement).exactly_as(input.color.sample())))
}
