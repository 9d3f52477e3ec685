//! Writes a file under a hidden name and renames it when whole, so that no partial file has a final name.

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

/// Makes missing folders, and follows a link at `path`. Without `overwrite`, a file that is
/// there, or that appears meanwhile, is left alone.
pub fn write<T>(path: &Path, overwrite: bool, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>) -> Result<T> {
    let attempt = || {
        let target = super::resolve(path);
        let existing = fs::metadata(&target).ok();
        ensure!(existing.as_ref().is_none_or(fs::Metadata::is_file), "it is a folder or a device, not a file");
        ensure!(overwrite || existing.is_none(), EXISTS);
        let folder = target.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;

        let temporary =
            tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
        // The lock ends with the process, which tells a leftover from work in progress.
        temporary.as_file().try_lock().ok();
        let mut writer = BufWriter::new(temporary.as_file());
        let value = fill(&mut writer)?;
        let file = writer.into_inner().map_err(|error| error.into_error())?;
        if let Some(existing) = existing {
            // Memory cards have no permissions to set.
            file.set_permissions(existing.permissions()).ok();
        }
        file.sync_data()?;
        match if overwrite { temporary.persist(&target) } else { temporary.persist_noclobber(&target) } {
            Ok(_) => Ok(value),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => bail!(EXISTS),
            Err(failure) => Err(failure.error.into()),
        }
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes `bytes`, replacing what is there.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, true, |file| Ok(std::io::Write::write_all(file, bytes)?))
}

/// Removes the hidden files that a killed process left in `folder`.
pub fn remove_leftovers(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        let is_old = |file: fs::Metadata| {
            file.is_file() && file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LEFTOVER_AGE))
        };
        if is_ours
            && entry.metadata().is_ok_and(is_old)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Whether a write failed for lack of space.
pub fn is_disk_full(error: &anyhow::Error) -> bool {
    super::system_error(error)
        .is_some_and(|cause| matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}

const PREFIX: &str = ".halation-";
const SUFFIX: &str = ".part";
const LEFTOVER_AGE: Duration = Duration::from_secs(60);
const EXISTS: &str = "it already exists";
