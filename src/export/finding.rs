//! Looks for a template in many files, and lists the matches as CSV.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::inputs::Inputs;
use super::protected::Protected;
use crate::chain::Chain;
use crate::engine::{Engine, Match, Progress, Search};
use crate::io::{self, Source};
use crate::pixels::{Image, Size, Transform};

/// What is looked for, in the result of which chain.
#[derive(Clone)]
pub struct Finder {
    pub chain: Chain,
    pub template: Image,
    pub search: Search,
}

/// The matches in one file.
#[derive(Clone)]
pub struct Findings {
    pub file: PathBuf,
    pub matches: Vec<Match>,
    pub template: Size,
    /// The width and height of a pixel of the chain's result, in micrometres.
    pub pixel_size: Option<[f64; 2]>,
}

impl Finder {
    /// The images among `paths`, each with the reason if it cannot be read. Folders are searched as a batch
    /// searches them, passing over the template and the files that the chain names.
    pub fn inputs(&self, paths: &[PathBuf], template: Option<&Path>) -> Vec<(PathBuf, Option<String>)> {
        let tools = Protected::of(self.chain.files().chain(template));
        let found = Inputs::find(paths, None).found.into_iter();
        let wanted = found.filter(|input| input.subfolder.is_none() || !tools.contains(&input.path));
        wanted.map(|input| (input.path, input.problem)).collect()
    }

    pub fn in_source(&self, engine: &Engine, source: &Source, progress: &Progress) -> Result<Findings> {
        let Self { chain, template, search } = self;
        let scores = engine.scores(&source.image, chain, template, search.method, false, progress)?;
        Ok(Findings::new(source, search.best(&scores.image, template), template.size(), scores.from_source))
    }

    /// Searches one of [`Self::inputs`]. An error names the file.
    pub fn in_file(
        &self,
        engine: &Engine,
        (path, problem): &(PathBuf, Option<String>),
        page: usize,
        progress: &Progress,
    ) -> Result<(Source, Findings)> {
        if let Some(problem) = problem {
            bail!("{problem}");
        }
        let source = io::open_page(path, page)?;
        let findings = self.in_source(engine, &source, progress).with_context(|| path.display().to_string())?;
        Ok((source, findings))
    }
}

impl Findings {
    pub fn new(source: &Source, matches: Vec<Match>, template: Size, from_source: Transform) -> Self {
        Self { file: source.path.clone(), matches, template, pixel_size: pixel_size(source, from_source) }
    }

    /// A row for each match. Text beyond ASCII gets the byte order mark that spreadsheets need to read it.
    pub fn csv(all: &[Self]) -> String {
        let mut text = String::from("file,rank,x,y,width,height,score,center_x_um,center_y_um\n");
        for Self { file, matches, template: Size { width, height }, pixel_size } in all {
            for (rank, Match { x, y, score }) in (1..).zip(matches) {
                let centre = [*x as f64 + *width as f64 / 2.0, *y as f64 + *height as f64 / 2.0];
                let [across, down] = [0, 1].map(|axis| {
                    pixel_size.map_or(String::new(), |pixel| ((centre[axis] * pixel[axis]) as f32).to_string())
                });
                text += &format!("{},{rank},{x},{y},{width},{height},{score},{across},{down}\n", as_text(file));
            }
        }
        if text.is_ascii() { text } else { format!("\u{feff}{text}") }
    }
}

/// A name that a spreadsheet could take for a formula, a number or a date starts with `./`, and names the same file.
fn as_text(file: &Path) -> String {
    let name = file.to_string_lossy();
    let is_plain = name.starts_with(char::is_alphabetic) && io::has_image_extension(file);
    let lead = if is_plain || file.has_root() || file.starts_with(".") || file.starts_with("..") { "" } else { "./" };
    format!("\"{lead}{}\"", name.replace('"', "\"\""))
}

/// The width and height in micrometres of a pixel that came from `source` through `from_source`. The few
/// hundred dots an inch that cameras and editors write are advice for printing, and say nothing of the subject.
pub fn pixel_size(source: &Source, from_source: Transform) -> Option<[f64; 2]> {
    const FINEST_PRINT_MICROMETRES: f64 = 25400.0 / 399.0;
    let density = source.metadata.density?;
    let is_measured =
        density.unit == io::DensityUnit::Micrometre || density.pixel_size_micrometres()?[0] < FINEST_PRINT_MICROMETRES;
    let moved = source.metadata.for_export(io::MetadataPolicy::Keep, &source.image, from_source).density;
    moved.filter(|_| is_measured)?.pixel_size_micrometres()
}
