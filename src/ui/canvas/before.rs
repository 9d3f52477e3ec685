//! What the result is compared with.

use std::path::PathBuf;

use crate::chain::{Chain, Version};
use crate::engine::Reference;
use crate::ui::text;

#[derive(Clone, Debug, PartialEq)]
pub enum Before {
    Original,
    /// The output of the step in this place.
    Step(usize),
    Version(String),
    File(PathBuf),
}

impl Before {
    /// `None` for the original, which also stands in for a step or a version that the image lacks.
    pub fn name(&self, chain: &Chain, versions: &[Version]) -> Option<String> {
        match self {
            Self::Original => None,
            Self::Step(step) => Some(format!("Step {} ({})", step + 1, chain.steps.get(*step)?.settings.filter().name)),
            Self::Version(name) => versions.iter().any(|version| version.name == *name).then(|| name.clone()),
            Self::File(path) => Some(text::file_name(path)),
        }
    }

    pub fn reference(&self, chain: &Chain, versions: &[Version]) -> Reference {
        let other = match self {
            Self::Original => None,
            Self::Step(step) => (*step < chain.steps.len()).then(|| up_to(chain, *step)),
            Self::Version(name) => {
                versions.iter().find(|version| version.name == *name).map(|version| version.chain.clone())
            }
            Self::File(path) => return Reference::File(path.clone()),
        };
        other.map_or(Reference::Original, Reference::Chain)
    }
}

/// The chain with the steps after `last` switched off.
pub fn up_to(chain: &Chain, last: usize) -> Chain {
    let mut start = chain.clone();
    start.steps.iter_mut().skip(last + 1).for_each(|step| step.enabled = false);
    start
}
