//! The ordered list of steps that the user edits.

use crate::filters::{Filter, Settings};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    pub steps: Vec<Step>,
}

impl Chain {
    pub const MAX_STEPS: usize = 256;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub settings: Settings,
    pub enabled: bool,
}

impl Step {
    pub fn new(filter: &'static Filter) -> Self {
        Self { settings: Settings::defaults(filter), enabled: true }
    }
}
