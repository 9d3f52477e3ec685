//! A decoded, upright image.

use std::sync::Arc;

use super::{ColorSpace, Planes, Sample, Size};

/// Cheap to clone: the planes are shared.
#[derive(Clone, Debug)]
pub struct Image {
    /// One plane for grey, three for RGB.
    pub color: Arc<Planes>,
    /// Straight alpha, in the same sample type.
    pub alpha: Option<Arc<Planes>>,
    pub space: ColorSpace,
    /// The samples are counts from a signed or 32-bit integer file, not on the 0..1 scale.
    pub holds_counts: bool,
    /// The depth of a file of 9 to 15 bits, whose codes were stretched to 16.
    pub code_bits: Option<usize>,
}

impl Image {
    /// An untagged image: sRGB if it holds integers, and linear if floats.
    pub fn new(color: Planes, alpha: Option<Planes>) -> Self {
        let space = ColorSpace::untagged(color.layout().sample);
        Self { color: Arc::new(color), alpha: alpha.map(Arc::new), space, holds_counts: false, code_bits: None }
    }

    pub fn size(&self) -> Size {
        self.color.layout().size
    }

    pub fn sample(&self) -> Sample {
        self.color.layout().sample
    }

    pub fn is_grey(&self) -> bool {
        self.color.layout().planes == 1
    }

    /// Colour channels and alpha.
    pub fn channels(&self) -> usize {
        self.color.layout().planes + usize::from(self.alpha.is_some())
    }

    /// One sample on the 0..1 scale. Alpha is the last channel.
    pub fn value(&self, channel: usize, x: usize, y: usize) -> f32 {
        let (planes, plane) = self.channel(channel);
        planes.value(plane, x, y)
    }

    pub(super) fn channel(&self, channel: usize) -> (&Planes, usize) {
        match &self.alpha {
            Some(alpha) if channel == self.color.layout().planes => (alpha, 0),
            _ => (&self.color, channel),
        }
    }
}
