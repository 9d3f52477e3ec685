//! The ordered list of steps that the user edits.

mod edits;
mod read;
mod spec;
mod write;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use edits::{Edits, Version};

use crate::filters::{Blend, Filter, Group, Settings, Value};
use crate::pixels::Size;

/// The newest format of chain files. The second added opacity, blend modes and masks.
const FORMAT: i64 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    pub steps: Vec<Step>,
}

impl Chain {
    pub const MAX_STEPS: usize = 256;

    /// The files that the steps name, whether or not the steps are on.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.steps.iter().flat_map(|step| step.settings.iter()).filter_map(|(_, value)| match value? {
            Value::File(path) => Some(path.as_path()),
            _ => None,
        })
    }

    /// The same chain, with each file's path passed through `change`.
    pub fn with_files(&self, change: impl Fn(&Path) -> PathBuf) -> Self {
        let mut changed = self.clone();
        for (step, original) in changed.steps.iter_mut().zip(&self.steps) {
            for (param, value) in original.settings.iter() {
                if let Some(Value::File(path)) = value {
                    // Only an empty path is refused, and then the old one stays.
                    step.settings.set(param.name, Some(Value::File(change(path)))).ok();
                }
            }
        }
        changed
    }

    pub fn has_geometry(&self) -> bool {
        self.steps.iter().any(Step::is_geometry)
    }

    /// Draws the brushes' tables ahead of planning, which cannot be stopped and then finds them ready.
    pub fn draw_brushes(&self, source: Size, proceed: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
        self.steps_on().try_for_each(|step| step.blend.mask.draw_brushes(source, proceed))
    }

    pub fn filters(&self) -> Vec<&'static Filter> {
        self.steps.iter().map(|step| step.settings.filter()).collect()
    }

    pub fn steps_on(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.enabled)
    }

    /// The last step that is on and changes what the values stand for.
    pub fn last_change_of_scale(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| step.enabled && step.settings.filter().changes_scale())
    }

    /// The same look with the geometry steps of `other`, which keep their places as far as they can.
    pub fn with_geometry_of(&self, other: &Self) -> Self {
        let mut steps: Vec<_> = self.steps.iter().filter(|step| !step.is_geometry()).cloned().collect();
        for (index, step) in other.steps.iter().enumerate().filter(|(_, step)| step.is_geometry()) {
            steps.insert(index.min(steps.len()), step.clone());
        }
        Self { steps }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub settings: Settings,
    pub enabled: bool,
    /// Stays plain on a geometry step.
    pub blend: Blend,
}

impl Step {
    pub fn new(filter: &'static Filter) -> Self {
        Self { settings: Settings::defaults(filter), enabled: true, blend: Blend::default() }
    }

    pub fn is_geometry(&self) -> bool {
        self.settings.filter().group == Group::Geometry
    }

    /// Whether it makes little of values that are far from the 0..1 scale.
    pub fn takes_one_as_white(&self) -> bool {
        self.settings.takes_one_as_white() || self.blend.takes_one_as_white()
    }

    /// The blend, for a reader that is about to set `name` in it.
    fn blend_for(&mut self, name: &str) -> Result<&mut Blend> {
        ensure!(!self.is_geometry(), "{} moves pixels, so it takes no `{name}`", self.settings.filter().id);
        Ok(&mut self.blend)
    }
}
