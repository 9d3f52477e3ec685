//! All that a chain file can hold: a chain, and the named versions that are kept beside it.

use std::path::{Path, PathBuf};

use super::Chain;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edits {
    pub chain: Chain,
    pub versions: Vec<Version>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    pub name: String,
    pub chain: Chain,
}

impl From<Chain> for Edits {
    fn from(chain: Chain) -> Self {
        Self { chain, versions: Vec::new() }
    }
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.chain.steps.is_empty() && self.versions.is_empty()
    }

    /// The same edits, with each file's path passed through `change`.
    pub fn with_files(&self, change: impl Fn(&Path) -> PathBuf) -> Self {
        let version =
            |version: &Version| Version { name: version.name.clone(), chain: version.chain.with_files(&change) };
        Self { chain: self.chain.with_files(&change), versions: self.versions.iter().map(version).collect() }
    }
}
