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

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use cache::FileCache;
pub use encode::{Encoding, Subsampling, encode};
pub use format::{EXTENSIONS, Format, has_image_extension};
pub use metadata::{Density, DensityUnit, Metadata, MetadataPolicy};
pub use source::{Source, decode, open, open_admitted, open_page};

/// The most that each kind of file may hold. A table of the largest size takes about half of its limit.
pub const MAX_IMAGE_BYTES: u64 = 40_000_000_000;
pub const MAX_CHAIN_BYTES: u64 = 16_000_000;
pub const MAX_CUBE_BYTES: u64 = 1_000_000_000;

/// Refuses a file over `limit` unread, and stops at that much from a pipe or a device.
pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let mut bytes = Vec::with_capacity(within_limit(file.metadata()?.len(), limit)?);
    within_limit(file.take(limit + 1).read_to_end(&mut bytes)? as u64, limit)?;
    Ok(bytes)
}

fn within_limit(length: u64, limit: u64) -> Result<usize> {
    ensure!(length <= limit, "it is over the limit of {} MB for this kind of file", limit / 1_000_000);
    Ok(length.try_into()?)
}

/// Past this, the system would end the process instead of reporting an error.
fn check_memory(bytes: usize) -> Result<()> {
    let [needed, present] = [bytes, crate::pixels::host_memory()].map(|bytes| bytes / 1_000_000);
    ensure!(needed < present, "it needs {needed} MB of memory, and this machine has {present} MB");
    Ok(())
}

/// Reads UTF-8, or the encoding that a byte order mark names.
fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_at_most(path, limit).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Each codec wraps the error of its reader or writer in its own.
fn system_error(error: &anyhow::Error) -> Option<&std::io::Error> {
    match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(png::DecodingError::IoError(error)), ..)
        | (_, Some(png::EncodingError::IoError(error)), ..)
        | (.., Some(tiff::TiffError::IoError(error)), _)
        | (.., Some(image::ImageError::IoError(error))) => Some(error),
        _ => error.chain().find_map(|cause| cause.downcast_ref()),
    }
}

/// The error of work that panicked.
#[derive(Debug)]
pub struct Panic(String);

impl std::fmt::Display for Panic {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "internal error: {}", self.0)
    }
}

impl std::error::Error for Panic {}

/// Turns a panic, such as a codec's on a damaged file, into an error.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Panic(message.unwrap_or("no details").into()).into())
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
