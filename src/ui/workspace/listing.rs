//! Which images an Open brings in.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::chain::Chain;
use crate::io;
use crate::store::Sidecar;
use crate::ui::text;

pub struct Listing {
    pub files: Vec<PathBuf>,
    /// The one to show.
    pub first: usize,
    /// The first file or folder that was named.
    pub origin: PathBuf,
}

/// One file brings the rest of its folder along. Otherwise there are just the files named, and those in
/// the folders named. A folder opens at its first edited image.
pub fn list(paths: &[PathBuf]) -> Result<Listing> {
    let paths: Vec<_> = paths.iter().map(|path| resolved(path)).collect();
    if let [file] = &paths[..]
        && !file.is_dir()
    {
        let mut files = file.parent().and_then(|folder| images_in(folder).ok()).unwrap_or_default();
        let first = files.binary_search_by(|other| natural_order(other, file)).unwrap_or_else(|place| {
            files.insert(place, file.clone());
            place
        });
        return Ok(Listing { files, first, origin: file.clone() });
    }
    let mut files = Vec::new();
    // Selecting all of a folder, or `*`, takes the sidecars too.
    for path in paths.iter().filter(|path| !has_extension(path, &[Chain::EXTENSION])) {
        files.extend(if path.is_dir() { images_in(path)? } else { vec![path.clone()] });
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.clone()));
    let origin = paths.into_iter().next().unwrap_or_default();
    ensure!(!files.is_empty(), "there are no images in {}", text::readable(&origin));
    let first = files.iter().position(|file| origin.is_dir() && Sidecar::path_beside(file).exists());
    Ok(Listing { files, first: first.unwrap_or(0), origin })
}

/// One spelling for each file, since edits are kept by path. A link to a file keeps its own name.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    if path.is_dir() { path.canonicalize().ok() } else { in_folder() }.unwrap_or(path)
}

fn images_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().with_context(|| format!("cannot list {}", text::readable(folder)))?;
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let paths = entries.flatten().map(|entry| entry.path());
    let mut images: Vec<_> =
        paths.filter(|path| io::has_image_extension(path) && !is_hidden(path) && path.is_file()).collect();
    images.sort_by(|a, b| natural_order(a, b));
    Ok(images)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Ignores case, puts `2` before `10`, and `a.png` before what is named after it, such as `a-edited.png`.
fn natural_order(a: &Path, b: &Path) -> Ordering {
    fn runs(path: &Path) -> impl Iterator<Item = (usize, Vec<u8>)> {
        let name = path.file_stem().unwrap_or_default().as_encoded_bytes();
        name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|run| {
            let significant = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
            (if run[0].is_ascii_digit() { significant.len() } else { usize::MAX }, significant.to_ascii_lowercase())
        })
    }
    runs(a).cmp(runs(b)).then_with(|| a.cmp(b))
}
