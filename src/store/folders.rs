//! Where Halation keeps its own files.

use std::path::{Path, PathBuf};

/// Neither folder is made until something is saved in it.
#[derive(Clone, Debug)]
pub struct Folders {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl Folders {
    /// `HALATION_HOME` if it is set, and otherwise the system's places for this user.
    pub fn for_user() -> Self {
        if let Some(root) = std::env::var_os("HALATION_HOME").filter(|root| !root.is_empty()) {
            return Self::under(Path::new(&root));
        }
        match directories::ProjectDirs::from("", "", "Halation") {
            Some(system) => Self { config: system.config_dir().into(), data: system.data_dir().into() },
            None => Self::under(Path::new(".halation")),
        }
    }

    pub fn under(root: &Path) -> Self {
        let root = std::path::absolute(root).unwrap_or_else(|_| root.to_owned());
        Self { config: root.join("config"), data: root.join("data") }
    }
}
