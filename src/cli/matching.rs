//! `halation match`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{ChainArgs, usage};
use crate::engine::{DeviceChoice, Progress, Search};
use crate::export::{self, Finder, Findings, Options};
use crate::io;
use crate::pixels::Sample;
use crate::plan::Method;

/// How many matches are listed when nothing says which are good.
const FEW: usize = 10;

#[derive(clap::Args)]
pub struct Matching {
    /// Images, and folders to search for them
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,
    /// Taken as it is: the chain runs on the images alone
    template: PathBuf,
    #[command(flatten)]
    chain: ChainArgs,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    method: Method,
    /// The most matches to list for each image [default: 10, or with --threshold 5000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    count: Option<u16>,
    /// The worst score that is still a match
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// The largest share of its area that a match may have in common with a better one
    #[arg(long, value_name = "0-1", default_value_t = 0.5)]
    max_overlap: f64,
    /// Save one image's score map as a float TIFF or EXR
    #[arg(short = 'o', long, visible_alias = "map", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Save one map for each channel
    #[arg(long, requires = "output")]
    per_channel: bool,
    /// Save the matches as CSV; with -, print that in place of the table
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Replace the map or the CSV file if it exists
    #[arg(long)]
    overwrite: bool,
    /// The page of a TIFF stack to read
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = 1)]
    page: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Matching {
    pub fn run(self, device: DeviceChoice) -> Result<ExitCode> {
        self.check().map_err(usage)?;
        let (engine, template) = rayon::join(|| super::engine(device), || io::open(&self.template));
        let (engine, template, progress) = (engine?, template?, Progress::default());
        super::note_unread(&template);
        let Self { method, threshold, max_overlap, .. } = self;
        let count = self.count.map_or(if threshold.is_some() { Search::USUAL_LIMIT } else { FEW }, usize::from);
        // One more shows whether the list is cut.
        let search = Search { method, count: count + 1, threshold, max_overlap };
        let finder = Finder { chain: self.chain.load()?, template: template.image, search };

        let inputs = finder.inputs(&self.images, Some(&self.template));
        ensure!(!inputs.is_empty(), "there are no images in the input folders");
        let sources = inputs.iter().map(|(path, _)| path).chain([&self.template]).chain(&self.chain.chain);
        let sources: Vec<&Path> = sources.map(PathBuf::as_path).chain(finder.chain.files()).collect();
        self.output
            .as_deref()
            .into_iter()
            .chain(self.csv_file())
            .try_for_each(|path| super::check_destination(path, self.overwrite, &sources))?;

        let mut all = Vec::new();
        for input in &inputs {
            let (source, mut findings) = match finder.in_file(&engine, input, self.page as usize - 1, &progress) {
                Err(error) if self.is_several() => {
                    eprintln!("error: {error:#}");
                    continue;
                }
                found => found?,
            };
            super::note_unread(&source);
            if findings.matches.len() > count {
                findings.matches.truncate(count);
                let file = findings.file.display();
                eprintln!("note: {file}: the list is cut after the best {count}; --count lists more");
            }
            if let Some(path) = &self.output {
                let Finder { chain, template, .. } = &finder;
                let map = engine.scores(&source.image, chain, template, method, self.per_channel, &progress)?;
                export::save_map(map.image, path, self.overwrite)?;
            }
            all.push(findings);
        }
        self.report(&all)?;
        Ok(if all.len() == inputs.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn is_several(&self) -> bool {
        self.images.len() > 1 || self.images[0].is_dir()
    }

    fn csv_file(&self) -> Option<&Path> {
        self.csv.as_deref().filter(|path| *path != "-")
    }

    fn prints_csv(&self) -> bool {
        self.csv.is_some() && self.csv_file().is_none()
    }

    fn check(&self) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.max_overlap), "--max-overlap must be from 0 to 1");
        ensure!(!self.threshold.is_some_and(f32::is_nan), "--threshold must be a number");
        ensure!(!(self.json && self.prints_csv()), "only one of JSON and CSV can be printed");
        ensure!(!self.csv_file().is_some_and(io::has_image_extension), "--csv is followed by an image's name");
        let Some(path) = &self.output else { return Ok(()) };
        ensure!(!self.is_several(), "a score map can be saved for one image only");
        Options { depth: Some(Sample::F32), ..Options::default() }.format_for(path).map(drop)
    }

    fn report(&self, all: &[Findings]) -> Result<()> {
        if let Some(path) = self.csv_file() {
            let csv = Findings::csv(all);
            io::atomic::write(path, self.overwrite, |file| Ok(std::io::Write::write_all(file, csv.as_bytes())?))?;
        }
        let is_several = self.is_several();
        let rows = all.iter().flat_map(|Findings { file, matches, .. }| {
            matches.iter().map(move |found| (found, is_several.then(|| file.to_string_lossy())))
        });
        super::print(if self.prints_csv() {
            Findings::csv(all).trim_end_matches('\n').to_owned()
        } else if self.json {
            let entries = rows.map(|(found, file)| {
                let mut entry = json!(found);
                file.inspect(|file| entry["file"] = json!(file));
                entry
            });
            format!("{:#}", json!({ "matches": entries.collect::<Vec<_>>() }))
        } else {
            let heading = format!("{:>7} {:>7} {:>12}{}", "x", "y", "score", if is_several { "  file" } else { "" });
            rows.fold(heading, |table, (found, file)| {
                let file = file.map(|file| format!("  {file}")).unwrap_or_default();
                table + &format!("\n{:>7} {:>7} {:>12.6}{file}", found.x, found.y, found.score)
            })
        })
    }
}
