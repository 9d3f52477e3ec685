use super::prelude::*;
use crate::filters::Role;

const LEVEL: Number = Number::range(-1e12, 1e12).slider(0.0, 1.0);

pub static FILTER: Filter = Filter {
    id: "rescale",
    name: "Rescale values",
    group: Group::Data,
    summary: "Normalises: maps one range of values linearly onto another, such as 12-bit or 32-bit counts onto 0..1.",
    params: &[
        Param::flag("auto", false, "Take the range from the least and greatest finite colour sample."),
        Param::number("from_min", LEVEL, "Becomes `to_min`. If unset, 0, or for counts and `auto` the least sample.")
            .role(Role::ScaleEnd(0)),
        Param::number(
            "from_max",
            LEVEL,
            "Becomes `to_max`. If unset, 1, or for counts and `auto` the greatest sample.",
        )
        .role(Role::ScaleEnd(1)),
        Param::number("to_min", LEVEL.default(0.0), "The low end of the result."),
        Param::number("to_max", LEVEL.default(1.0), "The high end of the result."),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let given = ["from_min", "from_max"].map(|name| settings.optional_number(name));
    let is_measured = given.contains(&None) && (settings.flag("auto") || input.holds_counts);
    let fallback = if is_measured { context.range(&input.color)? } else { [0.0, 1.0] };
    let [low, high] = [0, 1].map(|end| given[end].unwrap_or(fallback[end]));
    ensure!(is_measured || low != high, "`from_min` and `from_max` are both {low}");

    let (to_min, to_max) = (settings.number("to_min"), settings.number("to_max"));
    let slope = if low == high { 0.0 } else { (to_max - to_min) / (high - low) };
    // Subtracting first keeps a narrow range of large values; the offset makes up for rounding its start.
    let start = f64::from(low as f32);
    let [start, slope, offset] = [start, slope, to_min + (start - low) * slope].map(Float::argument);
    Ok(Picture {
        holds_counts: false,
        ..input.with_color(input.color.map_each(|v| (v - &start).mul_add(&slope, &offset)))
    })
}
