//! The files that an export must never write over.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

/// Files are told by identity, so that links and other spellings of a name count too.
#[derive(Default)]
pub(super) struct Protected(HashSet<Identity>);

impl Protected {
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().filter_map(identity).collect())
    }

    pub fn contains(&self, path: &Path) -> bool {
        identity(path).is_some_and(|file| self.0.contains(&file))
    }

    pub fn check(&self, destination: &Path) -> Result<()> {
        ensure!(
            !self.contains(destination),
            "{} is a source, and sources are never written over",
            destination.display()
        );
        Ok(())
    }
}

/// Refuses to write over any of `sources`, and without `overwrite` over anything.
pub fn check_destination<'a>(path: &Path, overwrite: bool, sources: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    Protected::of(sources).check(path)?;
    ensure!(overwrite || !crate::io::resolve(path).exists(), "{} already exists", path.display());
    Ok(())
}

#[cfg(unix)]
pub(super) type Identity = (u64, u64);
#[cfg(not(unix))]
pub(super) type Identity = std::path::PathBuf;

/// `None` if there is no such file.
pub(super) fn identity(path: &Path) -> Option<Identity> {
    if path.as_os_str().is_empty() {
        return None;
    }
    // A path may pass through folders that the export has yet to make, as in `new/../a.png`.
    let path = crate::io::resolve(path);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|file| (file.dev(), file.ino()))
    }
    #[cfg(not(unix))]
    path.exists().then_some(path)
}
