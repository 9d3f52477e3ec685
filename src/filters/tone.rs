//! Brightness and colour as the photographic filters measure them.

use anyhow::Result;

use super::{Number, Settings, Value};
use crate::expr::Float;
use crate::pixels::{ColorSpace, Conversion, Transfer};
use crate::plan::{Picture, light};

/// Rec. 709.
pub const LUMA: [f64; 3] = [0.2126, 0.7152, 0.0722];

/// Rec. 709's Cb and Cr, as weights of red, green and blue.
pub const CHROMA: [[f64; 3]; 2] =
    [[-LUMA[0] / 1.8556, -LUMA[1] / 1.8556, 0.5], [0.5, -LUMA[1] / 1.5748, -LUMA[2] / 1.5748]];

/// A control that does nothing in the middle.
pub const SIGNED: Number = Number::range(-1.0, 1.0).default(0.0);
pub const SHARE: Number = Number::range(0.0, 1.0);
/// A share of the longer side, so that a thumbnail, a draft and a larger image of a batch all look alike.
pub const REACH: Number = Number::range(0.1, 10.0).logarithmic().unit("%");

pub fn luma(pixel: &[Float]) -> Float {
    if pixel.len() == 1 { pixel[0].clone() } else { Float::weighted_sum(pixel, LUMA.map(|w| Float::from(w as f32))) }
}

/// The least and the greatest channel.
pub fn extremes(pixel: &[Float]) -> [Float; 2] {
    pixel[1..].iter().fold([pixel[0].clone(), pixel[0].clone()], |[least, most], v| [least.min(v), most.max(v)])
}

pub fn mixed(matrix: [[f64; 3]; 3], pixel: &[Float]) -> Vec<Float> {
    matrix.map(|row| Float::weighted_sum(&light::as_rgb(pixel), row.map(Float::argument))).into()
}

/// Moves a pixel away from its luma by a factor.
pub fn saturated(pixel: &[Float], factor: &Float) -> Vec<Float> {
    let grey = luma(pixel);
    pixel.iter().map(|v| grey.lerp(v, factor)).collect()
}

/// 1 at mid-grey, falling to 0 at black and at white.
pub fn midtone_weight(tone: &Float) -> Float {
    (tone * tone.complement() * 4.0).max(0.0)
}

/// Bends 0..1 onto itself, with `slope` at 0 and its reciprocal at 1.
pub fn bend(share: &Float, slope: f64) -> Float {
    share * Float::argument(slope) / share.mul_add(Float::argument(slope - 1.0), 1.0)
}

/// A pixel's light on the sRGB curve, in its own primaries. Equal steps of these tones look about equal,
/// whether the file is linear or not.
pub fn tones(space: &ColorSpace, pixel: &[Float]) -> Vec<Float> {
    recoded(space, &ColorSpace::srgb(), pixel)
}

pub fn from_tones(space: &ColorSpace, tones: &[Float]) -> Vec<Float> {
    recoded(&ColorSpace::srgb(), space, tones)
}

fn recoded(from: &ColorSpace, to: &ColorSpace, pixel: &[Float]) -> Vec<Float> {
    if from.transfer() == to.transfer() { pixel.to_vec() } else { light::encode(to, &light::decode(from, pixel)) }
}

pub fn map_tones(input: &Picture, formula: impl FnOnce(&[Float]) -> Vec<Float>) -> Picture {
    input.map(|pixel| from_tones(&input.space, &formula(&tones(&input.space, pixel))))
}

pub fn map_light(input: &Picture, formula: impl FnOnce(&[Float]) -> Vec<Float>) -> Picture {
    input.map(|pixel| light::encode(&input.space, &formula(&light::decode(&input.space, pixel))))
}

pub fn exposed(light: &[Float], stops: &Float) -> Vec<Float> {
    let gain = stops.exp2();
    light.iter().map(|light| light * &gain).collect()
}

/// From linear sRGB to the linear light of `space`. A profile made of tables counts as having sRGB's primaries.
pub fn primaries_from_srgb(space: &ColorSpace) -> Result<[[f64; 3]; 3]> {
    Ok(match ColorSpace::srgb().conversion_to(space)? {
        Conversion::Matrix(matrix) => matrix.map(|row| row.map(f64::from)),
        _ => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    })
}

pub fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Settings {
    pub(super) fn argument(&self, name: &str) -> Float {
        Float::argument(self.number(name))
    }

    /// A [`REACH`] in pixels of `input`.
    pub(super) fn reach(&self, name: &str, input: &Picture) -> f64 {
        self.number(name) / 100.0 * input.size().width.max(input.size().height) as f64
    }

    pub(super) fn colors(&self, name: &str) -> Option<&[[u8; 3]]> {
        if let Value::Colors(colors) = self.get(name)? { Some(colors) } else { None }
    }

    /// The mean light of a list of sRGB colours, or white, in the primaries of `space`. It is safe to divide by.
    pub(super) fn light_of(&self, name: &str, space: &ColorSpace) -> Result<[f64; 3]> {
        let Some(colors) = self.colors(name) else { return Ok([1.0; 3]) };
        let light = |code: u8| f64::from(Transfer::SRGB.light(f32::from(code) / 255.0));
        let mean = [0, 1, 2].map(|c| colors.iter().map(|color| light(color[c])).sum::<f64>() / colors.len() as f64);
        Ok(primaries_from_srgb(space)?.map(|row| dot(row, mean).max(light(1))))
    }
}
