//! Finds the images among a batch's files and folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::chain::Chain;
use crate::io::{has_image_extension, resolve};

/// The folder beside its source that an export from the editor goes to.
pub const USUAL_FOLDER: &str = "exported";

pub(super) struct Input {
    pub path: PathBuf,
    /// Its folder below the one that was given, which the output mirrors. `None` for a file that was given itself.
    pub subfolder: Option<PathBuf>,
    /// Why it cannot be read.
    pub problem: Option<String>,
}

#[derive(Default)]
pub(super) struct Inputs {
    pub found: Vec<Input>,
    /// Files in the folders whose extensions are not an image's or a sidecar's.
    pub ignored: usize,
    /// Subfolders that were passed over for holding the editor's exports.
    pub exports: Vec<PathBuf>,
    /// Every folder that was searched, free of links.
    pub folders: HashSet<PathBuf>,
}

impl Inputs {
    /// Searches folders in the order of their names, passing over hidden entries, earlier exports and `output_folder`.
    pub fn find(paths: &[PathBuf], output_folder: Option<&Path>) -> Self {
        let mut inputs = Self::default();
        let output_folder = output_folder.map(resolve);
        for path in paths {
            if path.is_dir() {
                inputs.search(path, output_folder.as_deref());
            } else {
                let problem = path.metadata().err().map(|error| format!("cannot open {}: {error}", path.display()));
                inputs.found.push(Input { path: path.clone(), subfolder: None, problem });
            }
        }
        let mut seen = HashSet::new();
        inputs.found.retain(|input| seen.insert((resolve(&input.path), input.path.file_name().map(ToOwned::to_owned))));
        inputs
    }

    fn search(&mut self, root: &Path, output_folder: Option<&Path>) {
        let mut walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
            let is_output = || entry.file_type().is_dir() && Some(&*resolve(entry.path())) == output_folder;
            entry.depth() == 0 || !(entry.file_name().as_encoded_bytes().starts_with(b".") || is_output())
        });
        while let Some(entry) = walk.next() {
            let (path, problem) = match entry {
                Ok(entry) if entry.file_type().is_dir() && entry.depth() > 0 && entry.file_name() == USUAL_FOLDER => {
                    walk.skip_current_dir();
                    self.exports.push(entry.into_path());
                    continue;
                }
                Ok(entry) if entry.file_type().is_dir() => {
                    self.folders.insert(resolve(entry.path()));
                    continue;
                }
                Ok(entry) if entry.file_type().is_file() && has_image_extension(entry.path()) => {
                    (entry.into_path(), None)
                }
                Ok(entry) => {
                    let is_sidecar =
                        entry.file_name().as_encoded_bytes().ends_with(Chain::SIDECAR_EXTENSION.as_bytes());
                    self.ignored += usize::from(!is_sidecar);
                    continue;
                }
                // A link back to a folder above leads to nothing new.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => (error.path().unwrap_or(root).to_owned(), Some(error.to_string())),
            };
            let subfolder = path.parent().and_then(|parent| parent.strip_prefix(root).ok()).unwrap_or(Path::new(""));
            self.found.push(Input { subfolder: Some(subfolder.to_owned()), path, problem });
        }
    }
}
