//! The arguments that give a chain.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use crate::chain::{Chain, Step};

#[derive(clap::Args)]
pub struct ChainArgs {
    /// A saved chain, whose steps run before those of -f
    #[arg(long, value_name = "FILE")]
    pub chain: Option<PathBuf>,
    /// Add a step, such as -f gaussian:sigma=2; `halation filters` lists them
    #[arg(short = 'f', long = "filter", value_name = "ID[:NAME=VALUE,...]", value_parser = parse_step)]
    pub steps: Vec<Step>,
}

impl ChainArgs {
    pub fn load(&self) -> Result<Chain> {
        let mut chain = self.chain.as_deref().map(Chain::load).transpose()?.unwrap_or_default();
        chain.steps.extend_from_slice(&self.steps);
        // A saved chain holds every parameter, used or not.
        self.steps.iter().flat_map(|step| step.settings.unused()).for_each(|reason| eprintln!("note: {reason}"));
        if chain.steps.len() > Chain::MAX_STEPS {
            return Err(super::usage(anyhow!("a chain has at most {} steps", Chain::MAX_STEPS)));
        }
        Ok(chain)
    }
}

fn parse_step(spec: &str) -> Result<Step, String> {
    let step = Step::parse(spec).map_err(|error| format!("{error:#}"))?;
    match step.settings.missing_file() {
        Some(param) => Err(format!("{} needs `{}=PATH`", step.settings.filter().id, param.name)),
        None => Ok(step),
    }
}
