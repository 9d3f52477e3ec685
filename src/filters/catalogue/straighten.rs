use super::prelude::*;
use crate::expr::Uint;
use crate::filters::Role;
use crate::plan::Alpha;

pub static FILTER: Filter = Filter {
    id: "straighten",
    name: "Straighten",
    group: Group::Geometry,
    summary: "Rotates by any angle around the centre, at the same scale, with Catmull-Rom samples.",
    params: &[
        Param::number("angle", Number::range(-180.0, 180.0).slider(-20.0, 20.0).default(0.0).unit("°"), "Clockwise.")
            .role(Role::Level),
        Param::choice(
            "fit",
            &["crop", "whole"],
            "`crop` keeps the largest part of the same shape that has no empty corners. `whole` keeps all, and the corners are transparent.",
        ),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    if settings.number("angle") == 0.0 {
        return Ok(input.clone());
    }
    let (rotation, is_whole) = (Transform::rotation(settings.number("angle")), settings.choice("fit") == "whole");
    let sides = [input.size().width, input.size().height].map(|side| side as f64);
    let [least, most] = rotation.bounds(input.size().rect());
    let spans = [most[0] - least[0], most[1] - least[1]];
    let share = (sides[0] / spans[0]).min(sides[1] / spans[1]);
    let [width, height] = if is_whole {
        spans.map(|span| (span - 1e-6).ceil())
    } else {
        sides.map(|side| (side * share + 1e-6).floor().max(1.0))
    };
    let transform = Transform::translation(-sides[0] / 2.0, -sides[1] / 2.0)
        .then(rotation)
        .then(Transform::translation(width / 2.0, height / 2.0));
    let turned = input.warped(transform, Size::new(width as usize, height as usize).checked()?);
    Ok(if is_whole { with_empty_corners(turned, rotation.inverse(), sides) } else { turned })
}

/// Alpha falls to 0 over one pixel across each edge of the image.
fn with_empty_corners(turned: Picture, back: Transform, sides: [f64; 2]) -> Picture {
    let size = turned.size();
    let [x, y] = [(0, size.width), (1, size.height)]
        .map(|(axis, side)| Uint::position()[axis].to_float() - Float::argument((side as f64 - 1.0) / 2.0));
    let [across, down] = [0, 1].map(|axis| {
        let from_centre = x.mul_add(Float::argument(back.0[axis][0]), &y * Float::argument(back.0[axis][1]));
        (Float::argument(sides[axis] / 2.0 + 0.5) - from_centre.abs()).clamp(0.0, 1.0)
    });
    let alpha = turned.transparency().cloned().unwrap_or_else(|| Node::white(size));
    Picture { alpha: Alpha::Plane(alpha.map_each(|alpha| alpha * &across * &down)), ..turned }
}
