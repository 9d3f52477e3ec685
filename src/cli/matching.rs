//! `halation match`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::chain::Chain;
use crate::engine::{DeviceChoice, Progress, Search};
use crate::export::{self, Options};
use crate::io::{self, Metadata, Source};
use crate::pixels::Sample;
use crate::plan::Method;

#[derive(clap::Args)]
pub struct Matching {
    image: PathBuf,
    template: PathBuf,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    method: Method,
    /// The most matches to list
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
    /// The worst score that is still a match
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// The largest share of its area that a match may have in common with a better one
    #[arg(long, value_name = "0-1", default_value_t = 0.5)]
    max_overlap: f64,
    /// Save the score map as a float TIFF or EXR
    #[arg(short = 'o', long, visible_alias = "map", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Save one map for each channel
    #[arg(long, requires = "output")]
    per_channel: bool,
    /// Replace the map's file if it exists
    #[arg(long, requires = "output")]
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
        let options = Options { depth: Some(Sample::F32), ..Options::default() };
        self.check(&options).map_err(super::usage)?;
        let (engine, [source, template]) =
            super::engine_and_images(device, [(&self.image, self.page), (&self.template, 1)])?;
        let scores = |per_channel| engine.score_map(&source.image, &template.image, self.method, per_channel);
        let whole = scores(false)?;
        let search = Search {
            method: self.method,
            count: self.count.into(),
            threshold: self.threshold,
            max_overlap: self.max_overlap,
        };
        let matches = search.best(&whole, &template.image);

        if let Some(path) = &self.output {
            let image = if self.per_channel { scores(true)? } else { whole };
            let map = Source { image, metadata: Metadata::default(), ..source.clone() };
            export::export_one(&engine, &map, &Chain::default(), &options, path, self.overwrite, &Progress::default())?;
        }
        let lines = matches.iter().map(|found| format!("\n{:>7} {:>7} {:>12.6}", found.x, found.y, found.score));
        super::print(if self.json {
            format!("{:#}", json!({ "matches": matches }))
        } else {
            format!("{:>7} {:>7} {:>12}", "x", "y", "score") + &lines.collect::<String>()
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn check(&self, options: &Options) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.max_overlap), "--max-overlap must be from 0 to 1");
        let Some(path) = &self.output else { return Ok(()) };
        ensure!(io::resolve(path) != io::resolve(&self.template), "{} is the template", path.display());
        options.format_for(path).map(drop)
    }
}
