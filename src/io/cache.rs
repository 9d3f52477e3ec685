//! The files that steps name, loaded once for as long as they are unchanged.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::filters::Files;
use crate::pixels::{Image, Lut};
use crate::recent::Recent;

const MAX_BYTES: usize = 1 << 30;
const MAX_FILES: usize = 64;
/// So many stay whatever their size, or a chain that names a dark frame and a flat field would reload both each time.
const ALWAYS_KEPT: usize = 4;

#[derive(Default)]
pub struct FileCache {
    images: Shelf<Image>,
    luts: Shelf<Arc<Lut>>,
}

impl Files for FileCache {
    fn image(&self, path: &Path) -> Result<Image> {
        self.images.get(path, || {
            let image = super::open(path)?.image;
            let bytes = image.size().area() * image.channels() * image.sample().bytes();
            Ok((image, bytes))
        })
    }

    fn lut(&self, path: &Path) -> Result<Arc<Lut>> {
        self.luts.get(path, || {
            let lut = if super::has_image_extension(path) {
                Lut::from_hald(&super::open(path)?.image)
            } else {
                super::cube::parse(&super::read_text(path, super::MAX_CUBE_BYTES)?)
            };
            let lut = lut.with_context(|| path.display().to_string())?;
            let bytes = lut.shaper.iter().chain(&lut.cube).map(|table| size_of_val(&*table.entries)).sum();
            Ok((Arc::new(lut), bytes))
        })
    }
}

struct Shelf<T>(Mutex<Recent<PathBuf, Entry<T>, MAX_FILES>>);

struct Entry<T> {
    stamp: Stamp,
    bytes: usize,
    value: T,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Shelf<T> {
    /// The lock is held while loading, so that the threads of a batch share one copy.
    fn get(&self, path: &Path, load: impl FnOnce() -> Result<(T, usize)>) -> Result<T> {
        let stamp = Stamp::of(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (value, bytes) = match entries.remove(&path.to_owned()).filter(|entry| entry.stamp == stamp) {
            Some(entry) => (entry.value, entry.bytes),
            None => load()?,
        };
        entries.insert(path.to_owned(), Entry { stamp, bytes, value: value.clone() });
        entries.trim(MAX_BYTES, ALWAYS_KEPT, |entry| entry.bytes);
        Ok(value)
    }
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Tells a replacement whose date was preserved.
    #[cfg(unix)]
    inode_and_change: (u64, i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> std::io::Result<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let file = std::fs::metadata(path)?;
        Ok(Self {
            length: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode_and_change: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}
