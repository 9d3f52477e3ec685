//! `halation apply`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;

use super::{ChainArgs, print, usage};
use crate::engine::DeviceChoice;
use crate::export::{Action, Batch, ByteSize, Existing, Job, NamePattern, Options, Profile, Target};
use crate::filters::{Kind, Param, Value};
use crate::io::{Format, MetadataPolicy, Subsampling};
use crate::pixels::{Sample, Size};
use crate::store::{self, Folders};

#[derive(clap::Args)]
pub struct Apply {
    /// Images, and folders to search for them
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// A file, or a folder for several inputs
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    chain: ChainArgs,
    /// Bits a sample, where 32 is float [default: the source's, where the format allows]
    #[arg(long, value_parser = PossibleValuesParser::new(["8", "16", "32"]).map(depth))]
    depth: Option<Sample>,
    /// jpg, png, tif, webp, avif or exr [default: OUT's extension, or in a folder each source's format]
    #[arg(long, value_name = "EXT")]
    format: Option<Format>,
    /// For JPEG, lossy WebP and AVIF [default: 90, or with --max-bytes up to 100]
    #[arg(long, value_name = "1-100", value_parser = value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// Take the highest quality at which each file is no larger than this, such as 250000 or 1.5MB
    #[arg(long, value_name = "N")]
    max_bytes: Option<ByteSize>,
    /// How finely JPEG and AVIF store colour
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    subsampling: Subsampling,
    /// Write WebP without loss
    #[arg(long)]
    lossless: bool,
    /// The output's colour space
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    profile: Profile,
    /// What is kept of the source's metadata
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    metadata: MetadataPolicy,
    /// The colour behind transparency, in a format that has none
    #[arg(long, value_name = "RRGGBB", value_parser = color, default_value = "ffffff")]
    background: [u8; 3],
    /// Shrink larger results until their longer side has this many pixels
    #[arg(long, value_name = "PIXELS", value_parser = value_parser!(u32).range(1..=Size::MAX_SIDE as i64))]
    long_edge: Option<u32>,
    /// The page of a TIFF stack to read
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), default_value_t = 1)]
    page: u32,
    #[arg(long, value_name = "PATTERN", help = name_help())]
    name: Option<NamePattern>,
    /// Replace outputs that exist. A source is never replaced
    #[arg(long, conflicts_with = "skip_existing")]
    overwrite: bool,
    /// Pass over inputs whose outputs exist, which resumes a job
    #[arg(long)]
    skip_existing: bool,
    /// List what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Roughly the most that the images being worked on may take together [default: a quarter of the machine's, up to 4096]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u32).range(1..))]
    memory: Option<u32>,
}

impl Apply {
    pub fn run(self, device: DeviceChoice) -> Result<ExitCode> {
        let mut batch = Batch::plan(self.job()?).map_err(usage)?;
        for folder in &batch.exports {
            eprintln!(
                "note: {} is taken to hold exports, and is searched only if it is given itself",
                folder.display()
            );
        }
        ensure!(!batch.items.is_empty(), "there are no images in the input folders");
        if self.chain.chain.is_none() && self.chain.steps.is_empty() {
            let edited = store::use_sidecars(&mut batch, &Folders::for_user());
            if edited > 0 {
                eprintln!("note: images that take their edits from a sidecar: {edited}");
            }
        }
        batch.memory_bytes = self.memory.map_or(batch.memory_bytes, |megabytes| (megabytes as usize) << 20);
        batch.items.iter_mut().for_each(|item| item.page = self.page as usize - 1);
        let is_lossy = |format: &Format| format.is_lossy() && *format != Format::WebP;
        let lossy =
            batch.items.iter().find_map(|item| batch.job.options.format_for(&item.destination).ok().filter(is_lossy));
        if let Some(format) = lossy.filter(|_| self.lossless) {
            return Err(usage(anyhow!("{format} is always lossy; --lossless is for WebP")));
        }
        if batch.ignored > 0 {
            eprintln!("note: files passed over for not having an image's extension: {}", batch.ignored);
        }
        let succeeded =
            if self.dry_run { list(&batch) } else { super::progress::follow(batch, Arc::new(super::engine(device)?)) }?;
        Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn job(&self) -> Result<Job> {
        let existing = match (self.overwrite, self.skip_existing) {
            (true, _) => Existing::Overwrite,
            (_, true) => Existing::Skip,
            _ => Existing::Fail,
        };
        let options = Options {
            format: self.format,
            depth: self.depth,
            quality: self.quality.unwrap_or(if self.max_bytes.is_some() { 100 } else { Options::default().quality }),
            max_bytes: self.max_bytes,
            subsampling: self.subsampling,
            lossless: self.lossless,
            profile: self.profile,
            metadata: self.metadata,
            background: self.background,
            long_edge: self.long_edge.map(|pixels| pixels as usize),
        };
        Ok(Job {
            inputs: self.inputs.clone(),
            target: self.target().map_err(usage)?,
            chain: self.chain.load()?,
            options,
            existing,
        })
    }

    fn target(&self) -> Result<Target> {
        let output = self.output.clone();
        let ends_in_separator = output.to_string_lossy().ends_with(std::path::is_separator);
        let is_single = matches!(&self.inputs[..], [input] if !input.is_dir());
        // For several inputs, a name such as `shoot.v2` is a folder's, but `out.png` is a mistake.
        let looks_like_file = if is_single {
            output.extension().is_some() || output.exists()
        } else {
            crate::io::has_image_extension(&output)
        };
        if output.is_dir() || ends_in_separator || !looks_like_file {
            return Ok(Target::Folder { folder: output, pattern: self.name.clone().unwrap_or_default() });
        }
        ensure!(self.name.is_none(), "--name is for a folder, but {} is a file's name", output.display());
        Ok(Target::File(output))
    }
}

/// Whether every input would be written or skipped.
fn list(batch: &Batch) -> Result<bool> {
    for item in &batch.items {
        let action = match &item.action {
            Action::Write => String::new(),
            Action::Replace => " (replaces it)".into(),
            Action::Skip => " (exists, so skipped)".into(),
            Action::Refuse(reason) => format!(" (fails: {reason})"),
        };
        let clash = if item.renamed { " (renamed to avoid a clash)" } else { "" };
        print(format_args!("{} -> {}{clash}{action}", item.source.display(), item.destination.display()))?;
    }
    Ok(!batch.items.iter().any(|item| matches!(item.action, Action::Refuse(_))))
}

fn depth(bits: String) -> Sample {
    Sample::ALL.into_iter().find(|sample| sample.bits().to_string() == bits).expect("clap allows only these")
}

fn color(text: &str) -> Result<[u8; 3]> {
    match Param::new("background", Kind::Colors, "").parse(text) {
        Ok(Value::Colors(colors)) if colors.len() == 1 => Ok(colors[0]),
        _ => bail!("it is not a colour such as ff8000"),
    }
}

/// clap prints `{n}` as a line break, unless a change of style stands inside it.
fn name_help() -> String {
    format!("The outputs' names in a folder, without extension: {}", NamePattern::HELP.replace("{n}", "{\x1b[0mn}"))
}
