//! The arguments that give a chain.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use crate::chain::{Chain, Step};
use crate::filters::{Kind, Param};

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
        if chain.steps.len() > Chain::MAX_STEPS {
            return Err(super::usage(anyhow!("a chain has at most {} steps", Chain::MAX_STEPS)));
        }
        Ok(chain)
    }
}

fn parse_step(spec: &str) -> Result<Step, String> {
    let step = Step::parse(spec).map_err(|error| format!("{error:#}"))?;
    // A filter that is about a file has it as its first parameter.
    let id = step.settings.filter().id;
    let first = step.settings.iter().next();
    match first {
        Some((Param { kind: Kind::File { .. }, name, .. }, None)) => Err(format!("{id} needs `{name}=PATH`")),
        _ => Ok(step),
    }
}
