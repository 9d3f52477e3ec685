//! Where a step acts. Places are percentages of the source's sides, and lengths of its longer side.

mod brush;
mod part;
mod path;
mod raster;
mod weights;

use anyhow::{Result, ensure};

pub use brush::{Stroke, Strokes};
pub use part::{Part, Shape};

use super::{Number, Param, Value};
use crate::pixels::Size;

/// With no parts, it hides nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mask {
    pub parts: Vec<Part>,
    pub is_inverted: bool,
    pub feather: f64,
}

impl Mask {
    pub const MAX_PARTS: usize = 16;
    pub const INVERT: Param = Param::flag("invert", false, "Swap what is covered and what is not.");
    pub const FEATHER: Param = Param::number(
        "feather",
        Number::range(0.0, 20.0).slider(0.0, 5.0).default(0.0).unit("%"),
        "The sigma of a blur of the whole mask, as a share of the longer side.",
    );

    pub fn push(&mut self, part: Part) -> Result<()> {
        ensure!(self.parts.len() < Self::MAX_PARTS, "a mask has at most {} parts", Self::MAX_PARTS);
        self.parts.push(part);
        Ok(())
    }

    /// Whether a part goes by the input's tones or colours.
    pub fn has_range(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.shape(), Shape::Luminance | Shape::Color))
    }

    /// Draws the brushes' tables for a source of this size, as planning would, but stops when `proceed` fails.
    pub fn draw_brushes(&self, source: Size, proceed: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
        let mut brushes = self.parts.iter().filter(|part| part.shape() == Shape::Brush);
        brushes.try_for_each(|brush| brush.strokes.raster(source, proceed).map(drop))
    }

    /// Sets `invert` or `feather`, as typed.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        match Param::find(&[Self::INVERT, Self::FEATHER], name, "a mask")?.1.parse(text)? {
            Value::Flag(flag) => self.is_inverted = flag,
            value => self.feather = value.as_number(),
        }
        Ok(())
    }
}
