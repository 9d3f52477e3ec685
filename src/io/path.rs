//! One spelling for each file.

use std::path::{Component, Path, PathBuf};

/// The absolute path, free of links, that `path` has or will have once its folders are made.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        absolute.components().fold(PathBuf::new(), |mut known, component| {
            if component == Component::ParentDir {
                known.pop();
            } else {
                known.push(component);
            }
            known.canonicalize().unwrap_or(known)
        })
    })
}
