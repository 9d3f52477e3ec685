//! An opened image, with what its file said about it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::decode::{Decoded, Profile, Request};
use super::metadata::Metadata;
use crate::pixels::{Block, ColorSpace, Image, encode_profile};

/// A pipe does not tell its length beforehand.
const MAX_PIPED_BYTES: u64 = 2_000_000_000;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Source {
    /// Empty for an image that did not come from a file.
    pub path: PathBuf,
    /// Upright, and in the colour space that the file names.
    pub image: Image,
    pub metadata: Metadata,
    /// From 0.
    pub page: usize,
    pub pages: usize,
    /// Such as `JPEG`.
    pub format: &'static str,
    /// Whether the file carried an ICC profile.
    pub has_icc: bool,
    /// What was in the file but is not in `image`, in words for the user.
    pub warnings: Vec<String>,
}

impl From<Image> for Source {
    fn from(image: Image) -> Self {
        let (path, metadata, warnings) = Default::default();
        Self { path, image, metadata, page: 0, pages: 1, format: "", has_icc: false, warnings }
    }
}

pub fn open(path: &Path) -> Result<Source> {
    open_page(path, 0)
}

/// Pages count from 0.
pub fn open_page(path: &Path, page: usize) -> Result<Source> {
    open_admitted(path, page, &|_| Ok(()))
}

/// Calls `admit` with the size in bytes of the decoded image before making room for it, so that a caller can wait.
pub fn open_admitted(path: &Path, page: usize, admit: &dyn Fn(usize) -> Result<()>) -> Result<Source> {
    let attempt = || {
        ensure!(!path.is_dir(), "it is a folder");
        let source = read(Contents::of(path)?, &Request { page, admit })?;
        Ok(Source { path: path.to_owned(), ..source })
    };
    attempt().with_context(|| format!("cannot open {}", path.display()))
}

/// Reads a file that is in memory.
pub fn decode(bytes: &[u8]) -> Result<Source> {
    read(bytes, &Request { page: 0, admit: &|_| Ok(()) })
}

fn read(bytes: impl AsRef<[u8]>, request: &Request) -> Result<Source> {
    let (format, decoded) = super::decode::any(bytes.as_ref(), request)?;
    drop(bytes);
    let Decoded { mut image, profile, tags, is_upright, pages, mut warnings } = decoded;
    request.check_page(pages)?;

    let has_icc = matches!(profile, Profile::Icc(_) | Profile::Applied);
    let icc = match profile {
        Profile::Icc(bytes) => Some(bytes),
        Profile::Described(profile) => Some(encode_profile(*profile)?),
        Profile::Untagged if tags.says_adobe_rgb() => Some(encode_profile(moxcms::ColorProfile::new_adobe_rgb())?),
        Profile::Srgb | Profile::Applied => {
            image.space = ColorSpace::srgb();
            None
        }
        Profile::Untagged => None,
    };
    match icc.map(|icc| space_for(&image, &icc)) {
        Some(Ok(space)) => image.space = space,
        Some(Err(error)) => warnings.push(format!("{error}, so the image is taken as {}", image.space.name())),
        None => {}
    }

    let orientation = if is_upright { super::orientation::Orientation::UPRIGHT } else { tags.orientation() };
    let metadata = Metadata::new(tags, orientation, &mut warnings);
    let image = orientation.apply(image)?;
    Ok(Source { path: PathBuf::new(), image, metadata, page: request.page, pages, format, has_icc, warnings })
}

/// A file's bytes. Large files are read by a few threads into pooled memory, where page faults cost less.
enum Contents {
    Plain(Vec<u8>),
    Pooled(Block, usize),
}

impl Contents {
    fn of(path: &Path) -> Result<Self> {
        let length = super::within_limit(path.metadata()?.len(), super::MAX_IMAGE_BYTES)?;
        if length < 16 << 20 {
            return Ok(Self::Plain(super::read_at_most(path, MAX_PIPED_BYTES)?));
        }
        super::check_memory(length)?;
        let mut block = Block::new(length)?;
        let share = length.div_ceil(rayon::current_num_threads().min(4));
        block.bytes_mut()[..length].par_chunks_mut(share).enumerate().try_for_each(|(index, part)| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start((index * share) as u64))?;
            file.read_exact(part)
        })?;
        Ok(Self::Pooled(block, length))
    }
}

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Pooled(block, length) => &block.bytes()[..*length],
        }
    }
}

fn space_for(image: &Image, icc: &[u8]) -> Result<ColorSpace> {
    ensure!(image.is_grey() || icc.get(16..20) != Some(b"GRAY"), "the ICC profile is for grey, but the image is RGB");
    ColorSpace::from_icc(icc)
}
