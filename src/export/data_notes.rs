//! Says when an export loses measurements, or makes little of them.

use anyhow::Result;

use super::Prepared;
use crate::chain::Chain;
use crate::engine::{Engine, Progress, Rescaling};
use crate::pixels::Image;

impl Prepared {
    /// A note, if this result of `chain` on `source` holds data that does not fit its depth.
    pub fn clipping(
        &self,
        engine: &Engine,
        source: &Image,
        chain: &Chain,
        progress: &Progress,
    ) -> Result<Option<String>> {
        let ends = engine.clipped_range(source, chain, &self.image, progress)?;
        Ok(ends.map(|ends| format!("{}, and this depth clips them to 0..1; a 32-bit float TIFF keeps them", run(ends))))
    }
}

/// A note, if a step that takes 1 as white is given data on another scale.
pub(super) fn rescaling(engine: &Engine, source: &Image, chain: &Chain, progress: &Progress) -> Result<Option<String>> {
    Ok(engine.missing_rescaling(source, chain, progress)?.map(|(step, Rescaling { range, bits })| {
        let (data, white) = bits.map_or((run(range), 1), |bits| (format!("the counts fit {bits} bits"), u16::MAX));
        let (step, id, [low, high]) = (step + 1, chain.steps[step].settings.filter().id, range.map(|end| end as f32));
        format!("{data}, but step {step} ({id}) takes {white} as white; add `rescale:from_min={low},from_max={high}` before it")
    }))
}

fn run(ends: [f64; 2]) -> String {
    let [low, high] = ends.map(|value| format!("{value:.3e}").parse().unwrap_or(value));
    format!("the values run from {low} to {high}")
}
