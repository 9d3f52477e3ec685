//! Decides what a batch will write where. The same files always get the same names, which is all that resuming needs.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::inputs::{Input, Inputs};
use super::protected::{Identity, Protected, identity};
use super::{NamePattern, Options};
use crate::chain::Chain;
use crate::io::{Format, resolve};

#[derive(Clone, Debug)]
pub struct Job {
    /// Files, and folders to search.
    pub inputs: Vec<PathBuf>,
    pub target: Target,
    pub chain: Chain,
    pub options: Options,
    pub existing: Existing,
}

#[derive(Clone, Debug)]
pub enum Target {
    /// For a single input file.
    File(PathBuf),
    /// The subfolders of an input folder are mirrored in it.
    Folder { folder: PathBuf, pattern: NamePattern },
}

/// What happens where an output's name is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Existing {
    /// The file stays, and its input counts as failed.
    #[default]
    Fail,
    /// The file stays, and its input counts as done. This resumes a job.
    Skip,
    Overwrite,
}

/// A planned job. Planning writes nothing, so the items are the dry run.
#[derive(Clone, Debug)]
pub struct Batch {
    pub job: Job,
    pub items: Vec<Item>,
    /// Files in the input folders whose extensions are not an image's.
    pub ignored: usize,
    /// Subfolders that were passed over for holding the editor's exports.
    pub exports: Vec<PathBuf>,
    /// Roughly the most that the images being worked on may take together. One image always runs.
    pub memory_bytes: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub source: PathBuf,
    pub destination: PathBuf,
    pub action: Action,
    /// The pattern's name was another output's or a source's, so it was made distinct.
    pub renamed: bool,
    /// From 0.
    pub page: usize,
    /// This image's own edits, in place of the job's chain.
    pub chain: Option<Chain>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Write,
    Replace,
    Skip,
    Refuse(String),
}

impl Batch {
    /// A quarter of the machine's memory, up to 4 GB.
    pub fn default_memory_bytes() -> usize {
        (crate::pixels::host_memory() / 4).min(4 << 30)
    }

    /// Fails only if the job as a whole makes no sense. It reads folders, so keep it off the UI thread.
    pub fn plan(job: Job) -> Result<Self> {
        let (items, Inputs { ignored, exports, .. }) = match &job.target {
            Target::File(destination) => (vec![plan_file(&job, destination)?], Inputs::default()),
            Target::Folder { folder, pattern } => plan_folder(&job, folder, pattern)?,
        };
        Ok(Self { job, items, ignored, exports, memory_bytes: Self::default_memory_bytes() })
    }
}

impl Item {
    fn new(source: &Path, destination: PathBuf, job: &Job) -> Self {
        let action = match (job.options.format_for(&destination), resolve(&destination).exists(), job.existing) {
            (Err(error), ..) => Action::Refuse(error.to_string()),
            (_, false, _) => Action::Write,
            _ if destination.is_dir() => Action::Refuse(format!("{} is a folder", destination.display())),
            (_, true, Existing::Skip) => Action::Skip,
            (_, true, Existing::Overwrite) => Action::Replace,
            (_, true, Existing::Fail) => Action::Refuse(format!("{} already exists", destination.display())),
        };
        Self { source: source.to_owned(), destination, action, renamed: false, page: 0, chain: None }
    }
}

fn plan_file(job: &Job, destination: &Path) -> Result<Item> {
    let source = match &job.inputs[..] {
        [source] if !source.is_dir() => source,
        _ => bail!("several images need a folder to go to, but {} is a file's name", destination.display()),
    };
    job.options.format_for(destination)?;
    let mut item = Item::new(source, destination.to_owned(), job);
    if let Err(error) = Protected::of(job.chain.files().chain([source.as_path()])).check(destination) {
        item.action = Action::Refuse(error.to_string());
    } else if let Err(error) = source.metadata() {
        item.action = Action::Refuse(format!("cannot open {}: {error}", source.display()));
    }
    Ok(item)
}

fn plan_folder(job: &Job, folder: &Path, pattern: &NamePattern) -> Result<(Vec<Item>, Inputs)> {
    ensure!(folder.is_dir() || !folder.exists(), "{} is a file, not a folder", folder.display());
    job.options.format.map(|format| job.options.check(format)).transpose()?;
    let inputs = Inputs::find(&job.inputs, Some(folder));
    let wishes: Vec<Wish> =
        (0..inputs.found.len()).map(|index| Wish::new(&inputs, index, job, folder, pattern)).collect();
    ensure!(
        pattern.follows_from_source() || !wishes.iter().any(|wish| wish.is_among_inputs),
        "outputs inside an input folder need {{name}} and no {{n}} in their pattern, or they could not be told from inputs"
    );

    let protected = Protected::of(inputs.found.iter().map(|input| input.path.as_path()).chain(job.chain.files()));
    let searched: HashMap<Identity, usize> = (inputs.found.iter().enumerate())
        .filter_map(|(index, input)| input.subfolder.as_ref().and(identity(&input.path)).zip(Some(index)))
        .collect();
    // Shorter names go first, since an earlier run's output has a longer name than its source. Among equals, a
    // file that keeps its extension keeps its name.
    let mut order: Vec<usize> = (0..wishes.len()).collect();
    let stem_length = |index: usize| inputs.found[index].path.file_stem().map_or(0, |stem| stem.len());
    order.sort_by_key(|&index| {
        (stem_length(index), inputs.found[index].path.extension() != Some(&wishes[index].extension))
    });

    let (mut taken, mut earlier_outputs) = (HashSet::new(), HashSet::new());
    let mut items = vec![None; wishes.len()];
    for index in order {
        if earlier_outputs.contains(&index) {
            continue;
        }
        let (input, wish) = (&inputs.found[index], &wishes[index]);
        // Beside its source, an output under the source's bare name would pass for a source in the next run.
        let first = usize::from(wish.is_among_inputs && input.path.file_stem() == Some(&wish.stem));
        items[index] = (first..).find_map(|attempt| {
            let destination = wish.name(input, attempt);
            let earlier = identity(&destination).and_then(|file| searched.get(&file).copied());
            let earlier = earlier.filter(|&other| wish.is_among_inputs && stem_length(other) > stem_length(index));
            if (earlier.is_none() && protected.contains(&destination)) || !taken.insert(folded(&destination)) {
                return None;
            }
            earlier_outputs.extend(earlier);
            let mut item = Item { renamed: attempt > 0, ..Item::new(&input.path, destination, job) };
            if let Some(problem) = &input.problem {
                item.action = Action::Refuse(problem.clone());
            } else if earlier.is_some() && item.action == Action::Replace {
                let name = item.destination.display();
                item.action =
                    Action::Refuse(format!("{name} lies among the inputs and may be a source, so it is not replaced"));
            }
            Some(item)
        });
    }
    Ok((items.into_iter().flatten().collect(), inputs))
}

/// The name that an input gets if nothing is in its way.
struct Wish {
    folder: PathBuf,
    stem: OsString,
    extension: OsString,
    /// The next run would find it when searching for inputs.
    is_among_inputs: bool,
}

impl Wish {
    fn new(inputs: &Inputs, index: usize, job: &Job, folder: &Path, pattern: &NamePattern) -> Self {
        let Input { path, subfolder, .. } = &inputs.found[index];
        let folder = subfolder.iter().flatten().fold(folder.to_owned(), |folder, name| folder.join(name));
        let extension = match (job.options.format, Format::from_path(path)) {
            (None, Some(_)) => path.extension().unwrap_or_default().to_owned(),
            (chosen, _) => chosen.unwrap_or_else(|| Format::nearest_to(path)).extension().into(),
        };
        let is_among_inputs = inputs.folders.contains(&resolve(&folder));
        Self { folder, stem: pattern.expand(path, index + 1, inputs.found.len()), extension, is_among_inputs }
    }

    /// `a.jpg`, then `a-png.jpg` after the source's extension, then `a-png-2.jpg` and so on.
    fn name(&self, input: &Input, attempt: usize) -> PathBuf {
        let mut name = self.stem.clone();
        if attempt > 0 {
            name.push("-");
            name.push(input.path.extension().unwrap_or("1".as_ref()));
        }
        if attempt > 1 {
            name.push(format!("-{attempt}"));
        }
        name.push(".");
        name.push(&self.extension);
        self.folder.join(name)
    }
}

/// Names that differ only in letter case are one name on memory cards, macOS and Windows.
fn folded(path: &Path) -> OsString {
    let path = resolve(path).into_os_string();
    path.to_str().map_or_else(|| path.to_ascii_lowercase(), |text| text.to_lowercase().into())
}
