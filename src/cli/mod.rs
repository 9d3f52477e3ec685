//! The command line. Results go to stdout, and progress and messages to stderr.

mod apply;
mod bench;
mod chain_args;
mod compare;
mod doctor;
mod filters;
mod info;
mod lut;
mod matching;
mod progress;
mod reference;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

pub use chain_args::ChainArgs;

use crate::engine::{DeviceChoice, Engine};
use crate::export;
use crate::io::{self, FileCache, Source};
use crate::store::{Folders, GpuMemory, Preferences};

/// A fast image editor whose preview is the export. With no command, it opens the editor.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Images or folders to open in the editor
    #[arg(value_name = "FILE|FOLDER")]
    paths: Vec<PathBuf>,
    /// Where filters run
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t)]
    device: DeviceChoice,
    /// The most to allocate on the GPU, such as 512MB or 2GB [default: the editor's setting, or a share of what is free]
    #[arg(long, global = true, value_name = "SIZE")]
    gpu_memory: Option<GpuMemory>,
}

#[derive(Subcommand)]
enum Command {
    /// Run images through a chain of filters, and write the results
    Apply(apply::Apply),
    /// Measure how far an image is from a reference
    Compare(compare::Compare),
    /// Find a template in an image
    Match(matching::Matching),
    /// Write a chain that changes only colours as a .cube file
    Lut(lut::Lut),
    /// Show an image's size, channels, depth, profile and metadata
    Info(info::Info),
    /// List every filter and parameter
    Filters(filters::Filters),
    /// Time a chain at full resolution
    Bench(bench::Bench),
    /// Check the driver, the device and the window's way to it
    Doctor,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    Manual { folder: PathBuf },
}

/// Exits with 0, with 1 if some work or a gate failed, or with 2 for wrong usage.
pub fn main() -> ExitCode {
    let Arguments { command, paths, device, gpu_memory } = Arguments::parse();
    // The editor reports preferences that cannot be read.
    let gpu_memory = gpu_memory.or_else(|| Preferences::load(&Folders::for_user()).ok()?.gpu_memory);
    crate::cuda::cap_memory(gpu_memory.map(GpuMemory::bytes));
    let result = match command {
        None => check_paths(&paths).and_then(|()| crate::ui::run(paths, device)).map(|()| ExitCode::SUCCESS),
        Some(_) if !paths.is_empty() => Err(usage(anyhow::anyhow!("files go after the command"))),
        Some(Command::Apply(apply)) => apply.run(device),
        Some(Command::Compare(compare)) => compare.run(device),
        Some(Command::Match(matching)) => matching.run(device),
        Some(Command::Bench(bench)) => bench.run(device),
        Some(Command::Lut(lut)) => lut.run(device),
        Some(Command::Doctor) => doctor::run(device),
        Some(Command::Info(info)) => info.run(),
        Some(Command::Filters(filters)) => filters.run(),
        Some(Command::Completions { shell }) => reference::completions(Arguments::command(), shell),
        Some(Command::Manual { folder }) => reference::manual(Arguments::command(), &folder),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}

/// Marks an error as wrong usage.
fn usage(error: anyhow::Error) -> anyhow::Error {
    Usage(format!("{error:#}")).into()
}

#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn engine(device: DeviceChoice) -> Result<Engine> {
    Engine::new(device, Arc::new(FileCache::default()))
}

/// Starts the device while the pages, which count from 1, are decoded.
fn engine_and_images(device: DeviceChoice, pages: [(&PathBuf, u32); 2]) -> Result<(Engine, [Source; 2])> {
    let open = |(path, page): (&PathBuf, u32)| io::open_page(path, page as usize - 1).inspect(note_unread);
    let (engine, (first, second)) =
        rayon::join(|| engine(device), || rayon::join(|| open(pages[0]), || open(pages[1])));
    Ok((engine?, [first?, second?]))
}

fn note_unread(source: &io::Source) {
    let unread = (source.pages > 1).then(|| format!("only page {} of {} is read", source.page + 1, source.pages));
    source.warnings.iter().chain(&unread).for_each(|note| eprintln!("note: {}: {note}", source.path.display()));
}

/// Naming an input as an output is wrong usage.
fn check_destination(path: &Path, overwrite: bool, sources: &[&Path]) -> Result<()> {
    export::check_destination(path, true, sources.iter().copied()).map_err(usage)?;
    export::check_destination(path, overwrite, []).map_err(|error| anyhow::anyhow!("{error}; use --overwrite"))
}

/// A bare word that names no file was meant as a command.
fn check_paths(paths: &[PathBuf]) -> Result<()> {
    let is_word =
        |path: &&PathBuf| path.to_str().is_some_and(|word| word.chars().all(|c| c.is_alphanumeric() || c == '-'));
    let Some(word) = paths.first().filter(is_word).filter(|word| !word.exists()) else { return Ok(()) };
    let commands: Vec<_> =
        Arguments::command().get_subcommands().map(|command| command.get_name().to_owned()).collect();
    Err(usage(anyhow::anyhow!(
        "`{}` is neither a file nor one of the commands: {}",
        word.display(),
        commands.join(", ")
    )))
}

/// Prints a result on its own line. A reader that has had enough, such as `head`, is no error.
fn print(result: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{result}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
