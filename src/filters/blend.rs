//! How a step's output is laid over its input: a blend mode, at an opacity, through a mask.

use anyhow::{Result, ensure};

use super::tone::{SHARE, extremes, luma};
use super::{Mask, Param, Value};
use crate::expr::Float;
use crate::plan::{Alpha, Node, Picture, light};

const MODES: &[&str] = &[
    "normal",
    "darken",
    "multiply",
    "color_burn",
    "lighten",
    "screen",
    "color_dodge",
    "add",
    "overlay",
    "soft_light",
    "hard_light",
    "difference",
    "subtract",
    "hue",
    "saturation",
    "color",
    "luminosity",
];
/// These modes measure against white, which counts do not have.
const MODES_WITH_WHITE: [&str; 7] =
    ["multiply", "color_burn", "screen", "color_dodge", "overlay", "soft_light", "hard_light"];

#[derive(Clone, Debug, PartialEq)]
pub struct Blend {
    pub opacity: f64,
    /// One of the options of [`Self::MODE`].
    pub mode: &'static str,
    pub mask: Mask,
}

impl Default for Blend {
    fn default() -> Self {
        Self { opacity: 1.0, mode: MODES[0], mask: Mask::default() }
    }
}

impl Blend {
    pub const OPACITY: Param = Param::number("opacity", SHARE.default(1.0), "How much of the step's effect is kept.");
    pub const MODE: Param = Param::choice("blend", MODES, "How the step's output is laid over its input.");

    /// Whether the step's output simply replaces its input.
    pub fn is_plain(&self) -> bool {
        self.opacity == 1.0 && self.mode == MODES[0] && self.mask.parts.is_empty()
    }

    pub fn takes_one_as_white(&self) -> bool {
        self.mask.has_range() || MODES_WITH_WHITE.contains(&self.mode)
    }

    /// Sets `opacity` or `blend`, as typed.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        match if name == Self::MODE.name { Self::MODE } else { Self::OPACITY }.parse(text)? {
            Value::Choice(mode) => self.mode = mode,
            value => self.opacity = value.as_number(),
        }
        Ok(())
    }

    /// `input` and `output` lie on one grid. `source` is the chain's own input, to which the mask is fixed.
    pub fn apply(&self, input: &Picture, output: &Picture, source: &Picture) -> Result<Picture> {
        ensure!(
            input.holds_counts == output.holds_counts,
            "counts cannot be blended with values on the 0..1 scale: remove this step's opacity, blend mode and mask"
        );
        ensure!(
            !(input.holds_counts && MODES_WITH_WHITE.contains(&self.mode)),
            "`blend={}` needs values on the 0..1 scale, not counts: add `rescale` first",
            self.mode
        );
        let weight = self.mask.weights(input, source)?.map_each(|weight| weight * Float::argument(self.opacity));
        let (Some(below), Some(above)) = (input.transparency(), output.transparency()) else {
            return Ok(output.with_color(self.over(input, output, &weight)));
        };
        if below.key() == above.key() {
            return Ok(output.with_color(self.over(input, output, &weight)));
        }

        // Each side's colour counts as much as it covers, so hidden colour never shows.
        let alpha =
            Node::zip([below, above, &weight], |[below, above, weight]| vec![mix(&below[0], &above[0], &weight[0])]);
        let color =
            Node::zip([&input.color, &output.color, below, above, &weight], |[base, top, below, above, weight]| {
                let (laid, left) = (&above[0] * &weight[0], &below[0] * weight[0].complement());
                let covered = &laid + left;
                let share = covered.equals(0.0).select(&weight[0], laid / &covered);
                let [base, top] = alike(base, top);
                let blended = blended(self.mode, &base, &top);
                (0..base.len()).map(|c| mix(&base[c], &mix(&top[c], &blended[c], &below[0]), &share)).collect()
            });
        Ok(Picture { color, alpha: Alpha::Plane(alpha), ..output.clone() })
    }

    fn over(&self, input: &Picture, output: &Picture, weight: &Node) -> Node {
        Node::zip([&input.color, &output.color, weight], |[base, top, weight]| {
            let [base, top] = alike(base, top);
            base.iter().zip(blended(self.mode, &base, &top)).map(|(base, top)| mix(base, &top, &weight[0])).collect()
        })
    }
}

/// Grey beside RGB becomes RGB.
fn alike(base: Vec<Float>, top: Vec<Float>) -> [Vec<Float>; 2] {
    if base.len() == top.len() { [base, top] } else { [base, top].map(|pixel| light::as_rgb(&pixel).into()) }
}

/// Exact at both ends, where even a NaN on the other side has no say.
fn mix(from: &Float, to: &Float, share: &Float) -> Float {
    share.le(0.0).select(from, Float::from(1.0).le(share).select(to, from.lerp(to, share)))
}

fn blended(mode: &str, base: &[Float], top: &[Float]) -> Vec<Float> {
    match mode {
        "hue" => with_luma(&with_chroma(top, base), base),
        "saturation" => with_luma(&with_chroma(base, top), base),
        "color" => with_luma(top, base),
        "luminosity" => with_luma(base, top),
        _ => base.iter().zip(top).map(|(base, top)| blended_channel(mode, base, top)).collect(),
    }
}

fn blended_channel(mode: &str, base: &Float, top: &Float) -> Float {
    let screen = |a: &Float, b: &Float| a + b - a * b;
    let hard_light = |a: &Float, b: &Float| b.le(0.5).select(a * b * 2.0, screen(a, &b.mul_add(2.0, -1.0)));
    let dodge = |a: &Float, b: &Float| {
        let room = b.complement();
        a.le(0.0).select(a, room.le(a).select(a.max(1.0), a / &room))
    };
    match mode {
        "darken" => base.min(top),
        "multiply" => base * top,
        "color_burn" => dodge(&base.complement(), &top.complement()).complement(),
        "lighten" => base.max(top),
        "screen" => screen(base, top),
        "color_dodge" => dodge(base, top),
        "add" => base + top,
        "overlay" => hard_light(top, base),
        "soft_light" => {
            let lifted = base.le(0.25).select(base.mul_add(16.0, -12.0).mul_add(base, 4.0) * base, base.abs().sqrt());
            top.le(0.5).select(base * base.complement(), lifted - base).mul_add(top.mul_add(2.0, -1.0), base)
        }
        "hard_light" => hard_light(base, top),
        "difference" => (base - top).abs(),
        "subtract" => base - top,
        _ => top.clone(),
    }
}

fn with_luma(pixel: &[Float], of: &[Float]) -> Vec<Float> {
    let shift = luma(of) - luma(pixel);
    pixel.iter().map(|v| v + &shift).collect()
}

/// A pixel with less chroma than a quarter of an 8-bit level has no hue to speak of, and fades to grey.
fn with_chroma(pixel: &[Float], of: &[Float]) -> Vec<Float> {
    let ([least, most], [low, high]) = (extremes(pixel), extremes(of));
    let gain = (high - low) / (most - &least).max(0.001);
    pixel.iter().map(|v| (v - &least) * &gain).collect()
}
