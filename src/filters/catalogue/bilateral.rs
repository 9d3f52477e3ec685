use super::prelude::*;
use crate::filters::Role;
use crate::plan::Similar;

pub static FILTER: Filter = Filter {
    id: "bilateral",
    name: "Bilateral",
    group: Group::Detail,
    summary: "Averages the neighbours that are both near and of a like colour, which denoises and keeps edges.",
    params: &[
        Param::number(
            "radius",
            Number::pixels(1.0, Similar::MAX_REACH as f64).default(4.0),
            "The neighbours lie within a circle of this radius. `guided` reaches further.",
        ),
        Param::number(
            "edge",
            Number::range(1e-6, 1e9).slider(0.005, 0.5).default(0.05).logarithmic(),
            "The sigma of the Gaussian weight over the root mean square difference of the channels.",
        )
        .role(Role::Shade),
        Param::number(
            "sigma",
            Number::range(0.1, 1000.0).slider(0.5, 16.0).logarithmic().unit("px"),
            "The sigma of the Gaussian weight over distance; half the radius if unset.",
        )
        .advanced(),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let sigma = context.scale * settings.optional_number("sigma").unwrap_or(settings.number("radius") / 2.0);
    let [by_distance, by_gap] = [sigma, settings.number("edge")].map(|sigma| 0.5 / (sigma * sigma));
    let radius = context.pixels(settings.number("radius"));
    let similar = Similar { radius, patch: 0, by_distance, by_gap, border: settings.border() };
    let window = similar.window();
    settings.crop_if_valid(similar.apply(input), window)
}
