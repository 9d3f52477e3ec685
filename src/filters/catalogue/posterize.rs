use super::prelude::*;
use crate::filters::Role;

pub static FILTER: Filter = Filter {
    id: "posterize",
    name: "Posterize",
    group: Group::Detail,
    summary: "Rounds each channel to the nearest of a few evenly spaced values.",
    params: &[Param::number(
        "levels",
        Number::range(2.0, 65536.0).slider(2.0, 32.0).whole().default(6.0),
        "How many values there are from 0 to 1, both included.",
    )
    .role(Role::Shade)],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let steps = Float::argument(settings.number("levels") - 1.0);
    Ok(input.with_color(input.color.map_each(|v| (v * &steps).round() / &steps)))
}
