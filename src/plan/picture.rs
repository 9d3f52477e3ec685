//! An image that is yet to be computed, and the rules for its alpha.

use anyhow::Result;

use super::{Axis, Border, Kernel, Node, light};
use crate::expr::{Float, Uint};
use crate::pixels::{ColorSpace, Conversion, Image, Rect, Sample, Size, Transform};

#[derive(Clone)]
pub struct Picture {
    pub color: Node,
    pub alpha: Alpha,
    pub space: ColorSpace,
    pub source_sample: Sample,
    /// The depth of the codes that bitwise filters and palettes act on.
    pub code_bits: usize,
    pub holds_counts: bool,
    pub from_source: Transform,
}

#[derive(Clone)]
pub enum Alpha {
    None,
    /// There is a channel, and it is 1 everywhere.
    Opaque,
    Plane(Node),
}

impl Picture {
    pub fn new(image: &Image) -> Self {
        let alpha = match &image.alpha {
            None => Alpha::None,
            Some(alpha) if alpha.is_all_white() => Alpha::Opaque,
            Some(alpha) => Alpha::Plane(Node::source(alpha)),
        };
        Self {
            color: Node::source(&image.color),
            alpha,
            space: image.space.clone(),
            source_sample: image.sample(),
            code_bits: image.code_bits.unwrap_or(image.sample().bits().min(16)),
            holds_counts: image.holds_counts,
            from_source: Transform::IDENTITY,
        }
    }

    pub fn size(&self) -> Size {
        self.color.size()
    }

    pub fn transparency(&self) -> Option<&Node> {
        if let Alpha::Plane(alpha) = &self.alpha { Some(alpha) } else { None }
    }

    /// The nodes that hold data: colour, then alpha unless it is opaque.
    pub fn nodes(&self) -> Vec<Node> {
        std::iter::once(&self.color).chain(self.transparency()).cloned().collect()
    }

    /// A value rounded and saturated to the source's depth. A count is its own code.
    pub fn code(&self, value: &Float) -> Uint {
        let white = ((1 << self.code_bits) - 1) as f32;
        (value * if self.holds_counts { 1.0 } else { white }).clamp(0.0, white).round_to_uint()
    }

    pub fn value_of(&self, code: &Uint) -> Float {
        if self.holds_counts { code.to_float() } else { code.to_float().code_to_unit(self.code_bits) }
    }

    /// New colour, with alpha kept.
    pub fn with_color(&self, color: Node) -> Self {
        Self { color, ..self.clone() }
    }

    pub fn map(&self, formula: impl FnOnce(&[Float]) -> Vec<Float>) -> Self {
        self.with_color(self.color.map(formula))
    }

    /// Treats alpha as one more channel.
    pub fn on_all_channels(&self, filter: impl Fn(&Node) -> Node) -> Self {
        let alpha = self.transparency().map_or(self.alpha.clone(), |alpha| Alpha::Plane(filter(alpha)));
        Self { color: filter(&self.color), alpha, ..self.clone() }
    }

    /// Applies a blur or a resampling to alpha, and to colour weighted by alpha.
    pub fn averaged(&self, in_linear_light: bool, average: impl Fn(&Node) -> Node) -> Self {
        if in_linear_light {
            let light = self.map(|pixel| light::decode(&self.space, pixel)).averaged(false, average);
            return light.map(|pixel| light::encode(&self.space, pixel));
        }
        let Some(alpha) = self.transparency() else { return self.with_color(average(&self.color)) };
        let (weighted, factor) = if [self.color.sample(), alpha.sample()] == [Sample::U8; 2] {
            // The product of two bytes is exactly a 16-bit code.
            let products = Node::zip_stored([&self.color, alpha], |[color, alpha]| {
                color.iter().map(|code| code * &alpha[0] * (1.0 / 65535.0)).collect()
            });
            (products.stored_as(Sample::U16), 65535.0 / (255.0 * 255.0))
        } else {
            // Hidden colour counts for nothing, even if it is NaN.
            (self.color.zip_each(alpha, |color, alpha| alpha.equals(0.0).select(0.0, color * alpha)), 1.0)
        };
        let alpha = average(alpha);
        Self { color: average(&weighted).divided(factor, &alpha), alpha: Alpha::Plane(alpha), ..self.clone() }
    }

    pub fn moved(self, transform: Transform) -> Self {
        Self { from_source: self.from_source.then(transform), ..self }
    }

    /// The part `area`, which may reach outside.
    pub fn extract(&self, area: Rect, border: Border, fill: Option<f32>) -> Self {
        self.on_all_channels(|node| node.extract(area, border, fill))
            .moved(Transform::translation(-area.left as f64, -area.top as f64))
    }

    pub fn transposed(&self) -> Self {
        self.on_all_channels(Node::transposed).moved(Transform::TRANSPOSE)
    }

    /// Reverses the columns, the rows or both.
    pub fn flipped(&self, axes: [bool; 2]) -> Self {
        let along = |axis: usize, side: usize| if axes[axis] { (-1.0, side as f64) } else { (1.0, 0.0) };
        let ((a, dx), (b, dy)) = (along(0, self.size().width), along(1, self.size().height));
        self.on_all_channels(|node| node.flipped(axes)).moved(Transform::affine([a, 0.0, dx], [0.0, b, dy]))
    }

    /// Moves each point by `transform` into a result of `size`. Beyond the picture, its edge repeats.
    pub fn warped(&self, transform: Transform, size: Size) -> Self {
        let mut warped = self.averaged(false, |node| node.warped(transform.inverse(), size));
        // A cubic overshoots at an edge.
        if let Alpha::Plane(alpha) = &mut warped.alpha {
            *alpha = alpha.map_each(|alpha| alpha.clamp(0.0, 1.0));
        }
        warped.moved(transform)
    }

    pub fn resized(&self, size: Size, kernel: Kernel, antialias: bool, in_linear_light: bool) -> Self {
        let from = self.size();
        if size == from {
            return self.clone();
        }
        let resample = |node: &Node| {
            node.resampled(
                Axis::resize(kernel, from.width, size.width, antialias),
                Axis::resize(kernel, from.height, size.height, antialias),
            )
        };
        let resized = if kernel == Kernel::Nearest {
            self.on_all_channels(|node| resample(node).exactly_as(node.sample()))
        } else {
            self.averaged(in_linear_light, resample)
        };
        resized
            .moved(Transform::scaling(size.width as f64 / from.width as f64, size.height as f64 / from.height as f64))
    }

    pub fn converted_to(&self, space: &ColorSpace) -> Result<Self> {
        let converted = match self.space.conversion_to(space)? {
            Conversion::Identity => self.clone(),
            conversion => self.map(|pixel| light::convert(&self.space, &conversion, space, pixel)),
        };
        Ok(Self { space: space.clone(), ..converted })
    }

    /// Lays the picture over an sRGB colour, and drops alpha.
    pub fn flattened(&self, background: [u8; 3]) -> Result<Self> {
        let Some(alpha) = self.transparency() else { return Ok(Self { alpha: Alpha::None, ..self.clone() }) };
        let is_grey = background.iter().all(|&code| code == background[0]);
        let background = background.map(|code| Float::argument(f64::from(code) / 255.0));
        let (srgb, channels) = (ColorSpace::srgb(), if is_grey { 1 } else { 3 });
        let background = light::convert(&srgb, &srgb.conversion_to(&self.space)?, &self.space, &background[..channels]);
        let color = Node::zip([&self.color, alpha], |[color, alpha]| {
            let over = |channel: usize| {
                let below = &background[channel % channels];
                alpha[0].le(0.0).select(below, below.lerp(&color[channel % color.len()], alpha[0].min(1.0)))
            };
            (0..color.len().max(channels)).map(over).collect()
        });
        Ok(Self { color, alpha: Alpha::None, ..self.clone() })
    }

    pub fn stored_as(&self, sample: Sample) -> Self {
        self.on_all_channels(|node| node.stored_as(sample))
    }
}
