//! Files: images in and out, their metadata, look-up tables and saved chains.

pub mod atomic;
mod cache;
mod chain_file;
pub mod clipboard;
pub mod cube;
mod decode;
mod encode;
mod format;
mod jpeg_markers;
mod libheif;
mod metadata;
mod orientation;
mod source;

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

pub use cache::FileCache;
pub use encode::{Encoding, Subsampling, encode};
pub use format::{EXTENSIONS, Format, has_image_extension};
pub use metadata::{Density, DensityUnit, Metadata, MetadataPolicy};
pub use source::{Source, decode, open, open_admitted, open_page};

/// Reads UTF-8, or the encoding that a byte order mark names.
fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Turns a panic, such as a codec's on a damaged file, into an error.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        anyhow::bail!("internal error: {}", message.unwrap_or("no details"))
    })
}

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
