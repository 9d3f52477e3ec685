use super::prelude::*;
use crate::filters::Role;
use crate::plan::Guided;

pub static FILTER: Filter = Filter {
    id: "guided",
    name: "Guided smoothing",
    group: Group::Detail,
    summary: "Smooths or denoises each channel but keeps its edges, with the guided filter, in a time that does not grow with the radius.",
    params: &[
        Param::number(
            "radius",
            Number::pixels(1.0, 500.0).slider(1.0, 100.0).default(4.0),
            "The window is 2 x radius + 1 pixels square, and mirrored at the border. Above 8, it is made of 17 x 17 cells.",
        ),
        Param::number(
            "edge",
            Number::range(0.002, 1e9).slider(0.005, 0.5).default(0.04).logarithmic(),
            "The standard deviation at which half of a window's detail is kept: the root of the usual epsilon.",
        )
        .role(Role::Shade),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let radius = context.pixels(settings.number("radius"));
    if radius == 0 {
        return Ok(input.clone());
    }
    let guided = Guided::new(input, radius as f64, settings.number("edge"));
    Ok(input.with_color(Node::zip([&input.color, &guided.lines], |[pixel, lines]| {
        pixel.iter().enumerate().map(|(plane, v)| Guided::smoothed(&lines, plane, v)).collect()
    })))
}
