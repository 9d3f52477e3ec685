//! What helps to judge and to edit a picture, and is no part of it: tints and a probe.

use anyhow::Result;

use super::Scope;
use super::executor::{Executor, Watch};
use super::lowering::Plan;
use crate::expr::Float;
use crate::filters::extremes;
use crate::pixels::{ColorSpace, Rect, Sample, Size};
use crate::plan::{Border, Kernel, Node, Picture, light};

const MASK_TINT: [f32; 3] = [1.0, 0.15, 0.3];
const MASK_STRENGTH: f32 = 0.55;
/// For white, then for black.
const CLIPPING_TINTS: [[f32; 3]; 2] = [[1.0, 0.0, 0.0], [0.0, 0.4, 1.0]];
/// A sample this close to an end falls in the histogram's end bin.
const HALF_LEVEL: f32 = 0.5 / 255.0;
/// A probe averages the pixels up to this far away.
const PROBE_RADIUS: i64 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aids {
    /// Tint the picture through the mask of this step.
    pub mask: Option<usize>,
    /// Mark where a channel is at white, or all are at black.
    pub clipping: bool,
    pub scope: Option<Scope>,
    pub probe: Option<Probe>,
}

/// A place in the input of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    pub step: usize,
    /// In the source's pixels.
    pub at: [f64; 2],
}

/// Planes of the result's size, which colour it on the screen.
pub enum Tint {
    Mask(Node),
    /// Whether each pixel is white, and whether it is black.
    Clipping(Node),
}

impl Tint {
    pub fn all(plan: &Plan, aids: &Aids) -> Vec<Self> {
        let clipping = (aids.clipping && !plan.result.holds_counts).then(|| Self::Clipping(clipped(&plan.result)));
        plan.mask.clone().map(Self::Mask).into_iter().chain(clipping).collect()
    }

    pub fn node(&self) -> &Node {
        let (Self::Mask(node) | Self::Clipping(node)) = self;
        node
    }

    pub fn with_node(&self, node: Node) -> Self {
        if matches!(self, Self::Mask(_)) { Self::Mask(node) } else { Self::Clipping(node) }
    }

    /// `averages` is the tint's node, resampled for the screen as `color` is.
    pub fn over(&self, color: &Node, averages: &Node) -> Node {
        Node::zip([color, averages], |[pixel, averages]| {
            let tinted = |(channel, v): (usize, &Float)| match self {
                Self::Mask(_) => v.clamp(0.0, 1.0).lerp(MASK_TINT[channel], &averages[0] * MASK_STRENGTH),
                // One clipped pixel marks all of the screen pixel that it falls in.
                Self::Clipping(_) => {
                    (0..2).rev().fold(v.clone(), |v, end| averages[end].le(0.0).select(v, CLIPPING_TINTS[end][channel]))
                }
            };
            light::as_rgb(&pixel).iter().enumerate().map(tinted).collect()
        })
    }
}

fn clipped(picture: &Picture) -> Node {
    let flags = picture.color.map(|pixel| {
        let [_, most] = extremes(pixel);
        [Float::from(1.0 - HALF_LEVEL).le(&most), most.lt(HALF_LEVEL)]
            .map(|is_clipped| is_clipped.select(1.0, 0.0))
            .into()
    });
    let visible = |alpha| flags.zip_each(alpha, |flag, alpha| alpha.le(0.0).select(0.0, flag));
    picture.transparency().map_or(flags.clone(), visible).stored_as(Sample::U8)
}

pub fn probed(executor: &dyn Executor, plan: &Plan, probe: Probe, watch: Watch) -> Result<[f64; 3]> {
    let input = plan.input_of(probe.step.min(plan.steps.len()));
    let ([x, y], size) = (input.from_source.apply(probe.at), input.size());
    let [columns, rows] = [(x, size.width), (y, size.height)].map(|(place, side)| {
        let middle = (place as i64).clamp(0, side as i64 - 1);
        middle - PROBE_RADIUS..middle + PROBE_RADIUS + 1
    });
    let area = Rect::new(columns, rows).intersection(size.rect());
    let mean = input.extract(area, Border::Replicate, None).resized(Size::new(1, 1), Kernel::Area, true, false);
    let planes = executor.download(&mean.converted_to(&ColorSpace::srgb())?.color, watch)?;
    Ok([0, 1, 2].map(|channel| planes.value(channel % planes.layout().planes, 0, 0).into()))
}
