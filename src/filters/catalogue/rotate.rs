use super::prelude::*;
use crate::filters::Role;

pub static FILTER: Filter = Filter {
    id: "rotate",
    name: "Quarter turn",
    group: Group::Geometry,
    summary: "Turns the image by quarters, changing no sample.",
    params: &[Param::choice("degrees", &["90", "180", "270"], "Clockwise. `straighten` takes any angle.")
        .role(Role::QuarterTurns)],
    lower: |input, settings, _| {
        Ok(match settings.choice("degrees") {
            "90" => input.transposed().flipped([true, false]),
            "180" => input.flipped([true, true]),
            _ => input.transposed().flipped([false, true]),
        })
    },
};
