//! Where an image sits in the viewport. Screen lengths are physical pixels.

use crate::pixels::{ColorSpace, Size};

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub viewport: Size,
    pub zoom: Zoom,
    /// The space of the screen's pixels.
    pub monitor: ColorSpace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zoom {
    /// The whole image, with `margin` screen pixels around it, and never above 100%.
    Fit { margin: usize },
    /// `scale` screen pixels to an image pixel, with the image point `centre` in the middle.
    At { scale: f64, centre: [f64; 2] },
}

/// `screen = origin + scale * image`. The origin is whole, so that 100% is pixel for pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub scale: f64,
    pub origin: [f64; 2],
}

impl View {
    pub fn place(&self, image: Size) -> Placement {
        let [viewport, image] = [self.viewport, image].map(|size| [size.width as f64, size.height as f64]);
        let (scale, centre) = match self.zoom {
            Zoom::At { scale, centre } => (scale, centre),
            Zoom::Fit { margin } => {
                let fit = |axis: usize| (viewport[axis] - 2.0 * margin as f64).max(1.0) / image[axis];
                (fit(0).min(fit(1)).min(1.0), image.map(|side| side / 2.0))
            }
        };
        Placement { scale, origin: [0, 1].map(|axis| (viewport[axis] / 2.0 - centre[axis] * scale).round()) }
    }
}

impl Placement {
    pub fn to_screen(self, image: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] + self.scale * image[axis])
    }

    pub fn to_image(self, screen: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| (screen[axis] - self.origin[axis]) / self.scale)
    }
}
