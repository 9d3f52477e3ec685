use super::prelude::*;
use crate::filters::Role;

const KEYSTONE: Number = Number::range(-75.0, 75.0).slider(-50.0, 50.0).default(0.0).unit("%");

pub static FILTER: Filter = Filter {
    id: "perspective",
    name: "Perspective",
    group: Group::Geometry,
    summary: "Makes a four-sided part of the image fill a rectangle, with Catmull-Rom samples.",
    params: &[
        Param::number(
            "vertical",
            KEYSTONE,
            "How much of the top edge is given up, which stands leaning buildings upright. Below 0, of the bottom edge.",
        )
        .replaced_by(&["corners"]),
        Param::number("horizontal", KEYSTONE, "How much of the right edge is given up. Below 0, of the left edge.")
            .replaced_by(&["corners"]),
        Param::new(
            "corners",
            Kind::List { default: &[] },
            "`x y` of the part's four corners, clockwise from the top left, in percent of the image. The result has its mean sides.",
        ).advanced().role(Role::Corners),
    ],
    lower,
};

type Quad = [[f64; 2]; 4];

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let (size, given) = (input.size(), settings.list("corners"));
    let shares = if given.is_empty() { keystone(settings) } else { checked(given)? };
    let quad = shares.map(|[x, y]| [x * size.width as f64, y * size.height as f64]);
    if quad == size.rect().corners() {
        return Ok(input.clone());
    }
    let side = |from: usize| (quad[(from + 1) % 4][0] - quad[from][0]).hypot(quad[(from + 1) % 4][1] - quad[from][1]);
    let [width, height] = [0, 1].map(|first| (((side(first) + side(first + 2)) / 2.0).round() as usize).max(1));
    let size = if given.is_empty() { size } else { Size::new(width, height).checked()? };
    let to_input = Transform::scaling(1.0 / size.width as f64, 1.0 / size.height as f64).then(from_unit_square(quad));
    Ok(input.warped(to_input.inverse(), size))
}

fn keystone(settings: &Settings) -> Quad {
    let [[top, bottom], [right, left]] = ["vertical", "horizontal"]
        .map(|name| settings.number(name) / 200.0)
        .map(|inset| [inset.max(0.0), (-inset).max(0.0)]);
    let upright = from_unit_square([[top, 0.0], [1.0 - top, 0.0], [1.0 - bottom, 1.0], [bottom, 1.0]]);
    [[0.0, left], [1.0, right], [1.0, 1.0 - right], [0.0, 1.0 - left]].map(|corner| upright.apply(corner))
}

fn checked(percentages: &[f64]) -> Result<Quad> {
    ensure!(percentages.len() == 8, "`corners` takes 8 numbers, not {}", percentages.len());
    ensure!(percentages.iter().all(|v| (-100.0..=200.0).contains(v)), "`corners` must be from -100 to 200");
    let quad: Quad = std::array::from_fn(|corner| [0, 1].map(|axis| percentages[2 * corner + axis] / 100.0));
    let turns_right = |first: usize| {
        let [a, b, c] = [0, 1, 2].map(|next| quad[(first + next) % 4]);
        (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]) > 1e-6
    };
    ensure!((0..4).all(turns_right), "`corners` must go clockwise around a shape with no dent");
    Ok(quad)
}

/// Takes the unit square's corners to the quad's.
fn from_unit_square([first, second, third, fourth]: Quad) -> Transform {
    // The third corner is a weighted sum of the others, and those weights are their depths.
    let others = Transform([[first[0], second[0], fourth[0]], [first[1], second[1], fourth[1]], [1.0; 3]]);
    let [a, b, d] = others.inverse().0.map(|row| dot(row, [third[0], third[1], 1.0]));
    Transform(others.0.map(|[first, second, fourth]| [b * second + a * first, d * fourth + a * first, -a * first]))
}
