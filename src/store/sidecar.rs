//! An image's edits, in a chain file beside it, or among the user's data where its folder cannot be written to.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Folders;
use crate::chain::{Chain, Edits};
use crate::io;

pub struct Sidecar {
    beside: PathBuf,
    fallback: PathBuf,
    /// The file as it was last understood or written. Anything else that is found there is not ours to replace.
    known: Option<Vec<u8>>,
}

impl Sidecar {
    /// The edits are empty if the image has no sidecar. Opening creates nothing.
    pub fn open(image: &Path, folders: &Folders) -> (Self, Result<Edits>) {
        let folder = io::resolve(&Path::new(".").join(image.parent().unwrap_or(image)));
        let name = Self::path_beside(Path::new(image.file_name().unwrap_or_default()));
        let mirrored: PathBuf = folder.components().filter_map(as_folder_name).collect();
        let fallback = folders.data.join("sidecars").join(mirrored).join(&name);
        let mut sidecar = Self { beside: folder.join(name), fallback, known: None };
        let edits = sidecar.read();
        (sidecar, edits)
    }

    pub fn path_beside(image: &Path) -> PathBuf {
        image.with_added_extension(Chain::SIDECAR_EXTENSION)
    }

    fn read(&mut self) -> Result<Edits> {
        let Some(path) = self.path() else { return Ok(Edits::default()) };
        let (bytes, edits) = (contents(path)?, Edits::load(path)?);
        self.known = Some(bytes);
        Ok(edits)
    }

    /// The newer of the two places, if either has a file.
    fn path(&self) -> Option<&Path> {
        let existing =
            [&self.beside, &self.fallback].into_iter().filter_map(|path| Some((path.metadata().ok()?, path)));
        existing
            .filter(|(file, _)| file.is_file())
            .max_by_key(|(file, _)| file.modified().ok())
            .map(|(_, path)| path.as_path())
    }

    /// Writes atomically. No edits need no file. It refuses to replace a file that is damaged, is from a newer
    /// Halation, or was changed by someone else.
    pub fn save(&mut self, edits: &Edits) -> Result<()> {
        if let Some(path) = self.path() {
            let cause = if self.known.is_some() { "was changed by another program" } else { "holds other edits" };
            ensure!(Some(contents(path)?) == self.known, "{} {cause}", path.display());
        }
        // A file that the fallback has been hiding may be one that this Halation cannot read.
        let may_replace = !self.beside.is_file() || Edits::load(&self.beside).is_ok();
        let write_beside = || if edits.is_empty() { remove(&self.beside) } else { edits.save(&self.beside) };
        if (may_replace && write_beside().is_ok()) || (edits.is_empty() && !self.beside.is_file()) {
            remove(&self.fallback)?;
        } else {
            edits.save(&self.fallback)?;
        }
        self.known = self.path().map(contents).transpose()?;
        Ok(())
    }

    /// Saves, after copying a file that is in the way to a free name that ends in `.bak`.
    pub fn save_regardless(&mut self, edits: &Edits) -> Result<()> {
        if let Some(path) = self.path().map(Path::to_owned) {
            let bytes = contents(&path)?;
            if Some(&bytes) != self.known.as_ref() {
                let mut names = (1..).map(|number| path.with_added_extension(format!("{number}.bak")));
                let spare = names.find(|name| name.symlink_metadata().is_err()).context("no name is free")?;
                // Where it cannot be renamed it cannot be replaced either, and the fallback will hide it.
                std::fs::rename(&path, spare).ok();
                self.known = self.path().map(contents).transpose()?;
            }
        }
        self.save(edits)
    }
}

fn as_folder_name(component: Component) -> Option<OsString> {
    match component {
        Component::Normal(name) => Some(name.to_owned()),
        Component::Prefix(drive) => Some(drive.as_os_str().to_string_lossy().replace([':', '\\', '?'], "").into()),
        _ => None,
    }
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    io::read_at_most(path, io::MAX_CHAIN_BYTES).with_context(|| format!("cannot read {}", path.display()))
}

fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if ![ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}
