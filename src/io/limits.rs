//! Reads files, and refuses those that are too large.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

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

pub(super) fn within_limit(length: u64, limit: u64) -> Result<usize> {
    ensure!(length <= limit, "it is over the limit of {} MB for this kind of file", limit / 1_000_000);
    Ok(length.try_into()?)
}

/// Past this, the system would end the process instead of reporting an error.
pub(super) fn check_memory(bytes: usize) -> Result<()> {
    let [needed, present] = [bytes, crate::pixels::host_memory()].map(|bytes| bytes / 1_000_000);
    ensure!(needed < present, "it needs {needed} MB of memory, and this machine has {present} MB");
    Ok(())
}

/// Reads UTF-8, or the encoding that a byte order mark names.
pub(super) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_at_most(path, limit).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
