//! Names any slider on a card, so that it can be read and set from elsewhere.

use anyhow::{Context, Result};

use crate::chain::Chain;
use crate::filters::{Param, Value};

#[derive(Clone, Copy)]
pub struct Dial {
    pub step: usize,
    pub owner: Owner,
    pub param: &'static Param,
}

#[derive(Clone, Copy)]
pub enum Owner {
    Filter,
    /// In percent.
    Opacity,
    Feather,
    MaskPart(usize),
}

impl Dial {
    pub fn set(self, chain: &mut Chain, value: f64) -> Result<()> {
        let (step, number) = (chain.steps.get_mut(self.step).context("the step is gone")?, Value::Number(value));
        self.param.check(&number)?;
        let blend = &mut step.blend;
        match self.owner {
            Owner::Filter => step.settings.set(self.param.name, Some(number))?,
            Owner::Opacity => blend.opacity = share_of(value),
            Owner::Feather => blend.mask.feather = value,
            Owner::MaskPart(part) => blend
                .mask
                .parts
                .get_mut(part)
                .context("the part is gone")?
                .settings
                .set(self.param.name, Some(number))?,
        }
        Ok(())
    }
}

/// Without the stray digits that a plain division would put in a chain file.
pub fn share_of(percent: f64) -> f64 {
    (1e6 * percent).round() / 1e8
}
