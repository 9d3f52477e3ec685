//! `halation lut`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::builder::RangedU64ValueParser;

use super::ChainArgs;
use crate::engine::{DeviceChoice, Engine};
use crate::io::cube;

#[derive(clap::Args)]
pub struct Lut {
    /// The .cube file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    chain: ChainArgs,
    /// Points along each side of the cube
    #[arg(long, value_name = "N", value_parser = sizes(), default_value_t = Engine::USUAL_CUBE_SIZE)]
    size: usize,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

impl Lut {
    pub fn run(self, device: DeviceChoice) -> Result<ExitCode> {
        // With its own extension, a table can never take the place of an image or a chain.
        if !self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(cube::EXTENSION)) {
            return Err(super::usage(anyhow!("the output's name must end in .{}", cube::EXTENSION)));
        }
        let chain = self.chain.load()?;
        super::check_destination(&self.output, self.overwrite, &Vec::from_iter(chain.files()))?;
        cube::save(&self.output, &super::engine(device)?.bake(&chain, self.size)?, self.overwrite)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn sizes() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(*Engine::CUBE_SIZES.start() as u64..=*Engine::CUBE_SIZES.end() as u64)
}
