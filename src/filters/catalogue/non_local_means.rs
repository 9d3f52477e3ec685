use super::prelude::*;
use crate::filters::Role;
use crate::plan::Similar;

pub static FILTER: Filter = Filter {
    id: "non_local_means",
    name: "Non-local means",
    group: Group::Detail,
    summary: "Denoises (NLM): removes noise by averaging the neighbours whose surroundings look alike, which keeps fine texture.",
    params: &[
        Param::number(
            "strength",
            Number::range(1e-6, 1e9).slider(0.005, 0.3).default(0.03).logarithmic(),
            "A neighbour weighs exp(-d^2 / strength^2), where d^2 is the mean squared difference of the patches. Set it near the noise.",
        ).role(Role::Shade),
        Param::number(
            "radius",
            Number::pixels(1.0, (Similar::MAX_REACH - Similar::MAX_PATCH) as f64).default(6.0),
            "The neighbours lie within a circle of this radius.",
        ),
        Param::number(
            "patch",
            Number::range(1.0, Similar::MAX_PATCH as f64).whole().default(2.0).unit("px"),
            "A patch is 2 x patch + 1 pixels square.",
        ),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let [radius, patch] = ["radius", "patch"].map(|name| context.pixels(settings.number(name)));
    let by_gap = settings.number("strength").powi(-2);
    let similar = Similar { radius, patch, by_distance: 0.0, by_gap, border: settings.border() };
    let window = similar.window();
    settings.crop_if_valid(similar.apply(input), window)
}
