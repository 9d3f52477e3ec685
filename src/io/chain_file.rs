//! Chains on disk. Files near the chain are named relative to it, so that a folder can be moved whole.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::atomic;
use crate::chain::{Chain, Edits};

impl Chain {
    pub const EXTENSION: &str = "toml";
    /// Follows the whole name of the image that a sidecar belongs to.
    pub const SIDECAR_EXTENSION: &str = "halation.toml";

    /// Named versions are passed over.
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Edits::load(path)?.chain)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Edits::from(self.clone()).save(path)
    }
}

impl Edits {
    /// The files that the steps name come back as absolute paths.
    pub fn load(path: &Path) -> Result<Self> {
        let edits = Self::from_toml(&super::read_text(path, super::MAX_CHAIN_BYTES)?)
            .with_context(|| path.display().to_string())?;
        let folder = folder_of(path);
        Ok(edits.with_files(|file| match (file.strip_prefix(Component::ParentDir), folder.parent()) {
            (Ok(rest), Some(parent)) => parent.join(rest),
            _ => folder.join(file),
        }))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let folder = folder_of(path);
        let text = self.with_files(|file| relative_if_near(file, &folder)).to_toml();
        // What could not be read back must not replace what can.
        super::within_limit(text.len() as u64, super::MAX_CHAIN_BYTES)
            .with_context(|| format!("cannot write {}", path.display()))?;
        atomic::replace(path, text.as_bytes())
    }
}

fn folder_of(chain_file: &Path) -> PathBuf {
    super::resolve(chain_file).parent().map(Path::to_owned).unwrap_or_default()
}

/// Near means in the folder or its parent, at any depth.
fn relative_if_near(file: &Path, folder: &Path) -> PathBuf {
    // The file's own name stays, even if it is a link.
    let absolute = match (file.parent(), file.file_name()) {
        (Some(parent), Some(name)) => super::resolve(&Path::new(".").join(parent)).join(name),
        _ => return file.to_owned(),
    };
    let parent = folder.parent().filter(|parent| parent.parent().is_some());
    if let Ok(inside) = absolute.strip_prefix(folder) {
        inside.to_owned()
    } else if let Some(beside) = parent.and_then(|parent| absolute.strip_prefix(parent).ok()) {
        Path::new(&Component::ParentDir).join(beside)
    } else {
        absolute
    }
}
