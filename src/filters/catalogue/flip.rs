use super::prelude::*;
use crate::filters::Role;

pub static FILTER: Filter = Filter {
    id: "flip",
    name: "Flip",
    group: Group::Geometry,
    summary: "Mirrors the image, changing no sample.",
    params: &[Param::choice("direction", &["horizontal", "vertical"], "`horizontal` swaps left and right.")
        .role(Role::Mirror)],
    lower: |input, settings, _| {
        let is_horizontal = settings.choice("direction") == "horizontal";
        Ok(input.flipped([is_horizontal, !is_horizontal]))
    },
};
