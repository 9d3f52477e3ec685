//! `halation completions` and `halation manual`, both made from the arguments' own help.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Command;

pub fn completions(mut command: Command, shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    super::print(String::from_utf8(script)?.trim_end()).map(|()| ExitCode::SUCCESS)
}

pub fn manual(command: Command, folder: &Path) -> Result<ExitCode> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.with_context(|| format!("cannot write into {}", folder.display())).map(|()| ExitCode::SUCCESS)
}
