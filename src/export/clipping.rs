//! Says when an export loses measurements.

use anyhow::Result;

use super::Prepared;
use crate::chain::Chain;
use crate::engine::{Engine, Progress};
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
        let brief = |value: f64| format!("{value:.3e}").parse().unwrap_or(value);
        Ok(engine.clipped_range(source, chain, &self.image, progress)?.map(|ends| {
            let [low, high] = ends.map(brief);
            format!(
                "the values run from {low} to {high}, and this depth clips them to 0..1; a 32-bit float TIFF keeps them"
            )
        }))
    }
}
