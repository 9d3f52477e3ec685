//! What a filter is.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::{Param, Settings};
use crate::pixels::{Image, Lut};
use crate::plan::{Node, Picture, Surveyor, finite_range};

pub struct Filter {
    pub id: &'static str,
    pub name: &'static str,
    pub group: Group,
    /// One sentence.
    pub summary: &'static str,
    pub params: &'static [Param],
    pub lower: fn(&Picture, &Settings, &Context) -> Result<Picture>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Tone,
    Color,
    Blur,
    Detail,
    Effects,
    /// Moves pixels, so "before" passes through it too.
    Geometry,
    Data,
}

impl Group {
    pub const ALL: [Self; 7] =
        [Self::Tone, Self::Color, Self::Blur, Self::Detail, Self::Effects, Self::Geometry, Self::Data];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tone => "Tone",
            Self::Color => "Colour",
            Self::Blur => "Blur",
            Self::Detail => "Detail",
            Self::Effects => "Effects",
            Self::Geometry => "Geometry",
            Self::Data => "Data",
        }
    }
}

impl Filter {
    /// A parameter and its place in the table.
    pub fn param(&self, name: &str) -> Result<(usize, &'static Param)> {
        Param::find(self.params, name, self.id)
    }
}

impl PartialEq for Filter {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::fmt::Debug for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.id)
    }
}

/// Loads the files that steps name. It is asked on every render, and hands back the same
/// allocation for as long as a file is unchanged: cached results are keyed by that.
pub trait Files: Send + Sync {
    fn image(&self, path: &Path) -> Result<Image>;
    /// A .cube file or a Hald image.
    fn lut(&self, path: &Path) -> Result<Arc<Lut>>;
}

/// What a filter may ask of its surroundings.
pub struct Context<'a> {
    /// Pixels of the input to one at full resolution: below 1 in a draft.
    pub scale: f64,
    pub files: &'a dyn Files,
    /// Computes the whole of the survey's node.
    pub survey: Surveyor<'a>,
}

impl Context<'_> {
    /// The least and the greatest finite sample.
    pub fn range(&self, node: &Node) -> Result<[f64; 2]> {
        finite_range(node, self.survey)
    }

    /// A whole length at the input's scale.
    pub fn pixels(&self, length: f64) -> usize {
        (length * self.scale).round() as usize
    }
}
