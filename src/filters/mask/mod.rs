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

    /// Sets `invert` or `feather`, as typed.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        match [Self::INVERT, Self::FEATHER][place_of(name, &[Self::INVERT, Self::FEATHER], "a mask")?].parse(text)? {
            Value::Flag(flag) => self.is_inverted = flag,
            value => self.feather = value.as_number(),
        }
        Ok(())
    }
}

/// The index of a parameter in the table of `owner`.
fn place_of(name: &str, params: &[Param], owner: &str) -> Result<usize> {
    params.iter().position(|param| param.name == name).ok_or_else(|| {
        let names: Vec<_> = params.iter().map(|param| param.name).collect();
        anyhow::anyhow!("{owner} has no `{name}`; it takes {}", names.join(", "))
    })
}
