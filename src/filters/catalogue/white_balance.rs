use moxcms::Matrix3d;

use super::prelude::*;
use crate::filters::Role;

const DAYLIGHT: f64 = 6500.0;
const SRGB_TO_XYZ: Matrix3d = Matrix3d { v: [[0.4124, 0.3576, 0.1805], LUMA, [0.0193, 0.1192, 0.9505]] };
const XYZ_TO_BRADFORD: Matrix3d =
    Matrix3d { v: [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]] };

pub static FILTER: Filter = Filter {
    id: "white_balance",
    name: "White balance",
    group: Group::Color,
    summary: "Corrects for the colour of the light, in linear light. Grey images stay as they are.",
    params: &[
        Param::number(
            "temperature",
            Number::range(2000.0, 15000.0).slider(3000.0, 15000.0).default(DAYLIGHT).logarithmic().unit("K"),
            "The black body whose light is adapted to 6500 K, by Bradford's method. More makes the picture warmer.",
        ),
        Param::number("tint", SIGNED, "At 1, green loses half a stop against red and blue, which gives magenta."),
        Param::new(
            "neutral",
            Kind::Colors,
            "An sRGB colour of the input that should be grey, or several to average. Temperature and tint act after it.").role(Role::Neutral),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    if input.color.layout().planes == 1 {
        return Ok(input.clone());
    }
    let to_cones =
        XYZ_TO_BRADFORD.mat_mul(SRGB_TO_XYZ).mat_mul(Matrix3d { v: primaries_from_srgb(&input.space)? }.inverse());
    let [from, to] = [settings.number("temperature"), DAYLIGHT].map(black_body_cones);
    let adaptation = to_cones.inverse().mat_mul(diagonal([0, 1, 2].map(|c| to[c] / from[c]))).mat_mul(to_cones);

    let neutral = settings.light_of("neutral", &input.space)?;
    let to_grey = diagonal(neutral.map(|light| dot(LUMA, neutral) / light));
    let tint = [1.0, (-0.5 * settings.number("tint")).exp2(), 1.0];
    let matrix = diagonal(tint.map(|gain| gain / dot(LUMA, tint))).mat_mul(adaptation).mat_mul(to_grey);
    Ok(map_light(input, |light| mixed(matrix.v, light)))
}

fn diagonal([r, g, b]: [f64; 3]) -> Matrix3d {
    Matrix3d { v: [[r, 0.0, 0.0], [0.0, g, 0.0], [0.0, 0.0, b]] }
}

/// At Y = 1. The polynomials are fitted to Planck's law under the CIE 1931 observer, within 0.001 from 2000 to 15000 K.
fn black_body_cones(kelvin: f64) -> [f64; 3] {
    let [x, z] = [
        [-59.41252, 111.95284, -81.29985, 25.11292, -0.01969, -0.76116, 1.03165],
        [-364.53097, 717.70876, -561.06584, 208.32007, -25.85582, -6.72977, 2.26749],
    ]
    .map(|coefficients| coefficients.iter().fold(0.0, |sum, coefficient| sum * 1000.0 / kelvin + coefficient));
    XYZ_TO_BRADFORD.v.map(|row| dot(row, [x, 1.0, z]))
}
