//! A mask as a formula over a step's input.

use std::convert::Infallible;

use anyhow::{Result, ensure};

use super::{Mask, Part, Shape};
use crate::expr::{Float, Uint};

use crate::filters::tone::{CHROMA, LUMA, dot, luma};
use crate::pixels::{ColorSpace, Size, Transform};
use crate::plan::{Border, Finish, Gaussian, Node, Picture, light};

/// Even a range with no softness fades over this much, which keeps rounding out of it.
const LEAST_SOFTNESS: f64 = 0.002;
/// A blur narrower than this many pixels does nothing.
const LEAST_SIGMA: f64 = 0.2;
/// Luma counts for less, so that a colour is found in light and in shade.
const COLOR_AXES: [[f64; 3]; 3] = [[0.25 * LUMA[0], 0.25 * LUMA[1], 0.25 * LUMA[2]], CHROMA[0], CHROMA[1]];

impl Mask {
    /// One plane from 0 to 1, the size of `input`. `source` is the chain's own input, reduced in a draft.
    pub fn weights(&self, input: &Picture, source: &Picture) -> Result<Node> {
        let Some(first) = self.parts.first() else { return Ok(Node::white(input.size())) };
        let corner = [source.size().width, source.size().height].map(|side| side as f64);
        let [width, height] = source.from_source.inverse().apply(corner).map(f64::round);
        let (full, long) = (Size::new(width as usize, height as usize), width.max(height));
        let to_input = Transform::scaling(long, long).then(input.from_source);

        let basis = if self.has_range() {
            ensure!(
                !input.holds_counts,
                "a range mask needs values on the 0..1 scale, not counts: add `rescale` first"
            );
            input.converted_to(&ColorSpace::srgb())?.color
        } else {
            Node::white(input.size())
        };
        let place = place_of_pixel(to_input.inverse());
        let weights = basis.map(|pixel| {
            let start = Float::from(if first.operation() == "add" { 0.0 } else { 1.0 });
            let joined = self.parts.iter().fold(start, |joined, part| {
                let own = inverted_if(part.is_inverted(), part.cover(&place, pixel, full));
                match part.operation() {
                    "add" => joined.lerp(1.0, own),
                    "subtract" => joined * own.complement(),
                    _ => joined * own,
                }
            });
            vec![inverted_if(self.is_inverted, joined)]
        });

        let sigma = self.feather / 100.0 * magnification(to_input, input.size());
        if sigma < LEAST_SIGMA {
            return Ok(weights);
        }
        Ok(Gaussian::blur(sigma, Border::Replicate).apply(&weights, Finish::NONE).map_each(|v| v.clamp(0.0, 1.0)))
    }
}

impl Part {
    /// `place` is in shares of the longer side of a source of `size`, and `pixel` is sRGB.
    fn cover(&self, place: &[Float; 2], pixel: &[Float], size: Size) -> Float {
        let long = size.width.max(size.height) as f64;
        let point = |[x, y]: [&str; 2]| {
            [(x, size.width), (y, size.height)]
                .map(|(name, side)| self.settings.number(name) / 100.0 * side as f64 / long)
        };
        // How far the place lies from `origin`, along `direction` and times its length.
        let along = |origin: [f64; 2], direction: [f64; 2]| {
            let [x, y] = [0, 1].map(|axis| &place[axis] - Float::argument(origin[axis]));
            x.mul_add(Float::argument(direction[0]), y * Float::argument(direction[1]))
        };
        let softness = || self.settings.number("softness").max(LEAST_SOFTNESS);
        match self.shape() {
            Shape::Linear => {
                let (from, to) = (point(["x1", "y1"]), point(["x2", "y2"]));
                let way = [to[0] - from[0], to[1] - from[1]];
                let squared_length = (way[0] * way[0] + way[1] * way[1]).max(1e-12);
                fading(&along(from, way.map(|part| part / squared_length)), 0.0, 1.0)
            }
            Shape::Radial => {
                let (centre, (sin, cos)) = (point(["x", "y"]), self.settings.number("angle").to_radians().sin_cos());
                let [a, b] = ["radius_x", "radius_y"].map(|name| self.settings.number(name) / 100.0);
                let (u, v) = (along(centre, [cos / a, sin / a]), along(centre, [-sin / b, cos / b]));
                let softness = softness().max(1.0 / (a.min(b) * long)).min(1.0);
                fading(&u.mul_add(&u, &v * &v).sqrt(), 1.0 - softness, softness)
            }
            Shape::Luminance => {
                let (tone, [low, high]) =
                    (luma(pixel).clamp(0.0, 1.0), ["low", "high"].map(|end| self.settings.number(end)));
                let beyond = (Float::argument(low.min(high)) - &tone).max(tone - Float::argument(low.max(high)));
                fading(&beyond, 0.0, softness())
            }
            Shape::Color => {
                let rgb = light::as_rgb(pixel);
                let own = COLOR_AXES.map(|axis| Float::weighted_sum(&rgb, axis.map(|w| Float::from(w as f32))));
                let nearest = self.colors().iter().fold(Float::from(f32::MAX), |nearest, color| {
                    let color = color.map(|code| f64::from(code) / 255.0);
                    let apart = [0, 1, 2].map(|axis| &own[axis] - Float::argument(dot(COLOR_AXES[axis], color)));
                    nearest.min(Float::weighted_sum(&apart, apart.clone()))
                });
                fading(&nearest.sqrt(), self.settings.number("tolerance"), softness())
            }
            Shape::Brush => {
                let Ok(raster) = self.strokes.raster(size, &|| Ok::<_, Infallible>(()));
                raster.sample(place)
            }
        }
    }
}

/// 1 up to `start`, and 0 from `length` further on.
fn fading(distance: &Float, start: f64, length: f64) -> Float {
    ((distance - Float::argument(start)) * Float::argument(1.0 / length)).smoothstep(0.0, 1.0).complement()
}

fn inverted_if(is_inverted: bool, weight: Float) -> Float {
    if is_inverted { weight.complement() } else { weight }
}

fn place_of_pixel(transform: Transform) -> [Float; 2] {
    let [column, row] = Uint::position().map(|index| index.to_float());
    let [x, y, w] = Transform::translation(0.5, 0.5).then(transform).0.map(|numbers| {
        let [a, b, c] = numbers.map(Float::argument);
        column.mul_add(a, row.mul_add(b, c))
    });
    [x / &w, y / &w]
}

/// How much `transform` lengthens what lands in the middle of an image of `size`.
fn magnification(transform: Transform, size: Size) -> f64 {
    let (back, [x, y]) = (transform.inverse(), [size.width as f64 / 2.0, size.height as f64 / 2.0]);
    let [origin, a, b] = [[x, y], [x + 1.0, y], [x, y + 1.0]].map(|point| back.apply(point));
    ((a[0] - origin[0]) * (b[1] - origin[1]) - (a[1] - origin[1]) * (b[0] - origin[0])).abs().sqrt().recip()
}
