//! Means of a pixel's neighbours, weighted by how alike they are: the bilateral filter and non-local means.

use std::f64::consts::LOG2_E;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Border, Node, Op, Picture, Tap, Window};
use crate::pixels::{Layout, Sample, Size};

/// A neighbour within `radius` weighs `exp(-distance^2 * by_distance - gap^2 * by_gap)`, where `gap^2` is the mean
/// squared difference between the colours of the two patches. An input of 2 or 4 planes ends with a further weight.
pub struct Similar {
    pub radius: usize,
    /// A patch is 2 x this + 1 pixels square.
    pub patch: usize,
    pub by_distance: f64,
    pub by_gap: f64,
    pub border: Border,
}

impl Similar {
    /// The most that `radius + patch` may be, and the most for `patch`.
    pub const MAX_REACH: usize = 16;
    pub const MAX_PATCH: usize = 3;

    pub fn window(&self) -> Window {
        let side = 2 * (self.radius + self.patch) + 1;
        Window::centred(Size::new(side, side), self.border)
    }

    /// The corner of each neighbour's patch, with the base 2 logarithm of its weight. The pixel itself is left out.
    pub fn neighbours(&self) -> Vec<Tap> {
        let radius = self.radius as i32;
        let offsets = (-radius..=radius).flat_map(|y| (-radius..=radius).map(move |x| (x, y, x * x + y * y)));
        let tap = |(x, y, squared): (i32, i32, i32)| Tap {
            x: (x + radius) as u32,
            y: (y + radius) as u32,
            weight: (-LOG2_E * self.by_distance * f64::from(squared)) as f32,
        };
        offsets.filter(|&(_, _, squared)| (1..=radius * radius).contains(&squared)).map(tap).collect()
    }

    /// What the logarithm gains for each unit of the sum of squared differences between stored samples.
    pub fn falloff(&self, colors: usize, sample: Sample) -> f32 {
        let terms = (colors * (2 * self.patch + 1).pow(2)) as f64;
        (-LOG2_E * self.by_gap / (terms * f64::from(sample.white()).powi(2))) as f32
    }

    /// Alpha weighs each neighbour, and is kept.
    pub fn apply(self, input: &Picture) -> Picture {
        assert!(self.radius + self.patch <= Self::MAX_REACH && self.patch <= Self::MAX_PATCH);
        if self.radius == 0 {
            return input.clone();
        }
        let (op, layout) = (Op::Similar(Arc::new(self)), Layout { sample: Sample::F32, ..input.color.layout() });
        let Some(alpha) = input.transparency() else {
            return input.with_color(Node::new(op, vec![input.color.clone()], layout));
        };
        let weighted = Node::zip([&input.color, alpha], |[color, alpha]| {
            color.iter().map(|v| alpha[0].le(0.0).select(0.0, v)).chain([alpha[0].max(0.0)]).collect()
        });
        let mean = Node::new(op, vec![weighted], layout);
        input.with_color(Node::zip([&mean, &input.color, alpha], |[mean, color, alpha]| {
            mean.iter().zip(&color).map(|(mean, own)| alpha[0].le(0.0).select(own, mean)).collect()
        }))
    }
}

impl Hash for Similar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.radius, self.patch, self.by_distance.to_bits(), self.by_gap.to_bits(), self.border).hash(state);
    }
}
