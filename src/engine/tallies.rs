//! The histograms and scopes of a preview, each counted again only when its picture changes.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::executor::{Executor, UNWATCHED, Watch};
use super::lowering::Plan;
use super::{Histogram, Scope, ScopeCounts, Tone};
use crate::chain::Chain;
use crate::filters::Kind;
use crate::pixels::Sample;
use crate::plan::{Key, Node};
use crate::recent::Recent;

/// An exact count must outlast those of the drafts that a pan or a zoom brings.
const REMEMBERED: usize = 8;

#[derive(Default)]
pub struct Tallies {
    histograms: Recent<Key, Arc<Histogram>, REMEMBERED>,
    scopes: Recent<(Key, Scope), Arc<ScopeCounts>, REMEMBERED>,
    input_histograms: HashMap<Key, Arc<Histogram>>,
}

impl Tallies {
    /// Over the range that is shown.
    pub fn histogram(
        &mut self,
        executor: &dyn Executor,
        color: &Node,
        tone: Tone,
        watch: Watch,
    ) -> Result<Arc<Histogram>> {
        let color = if tone.range.is_some() { &tone.levelled(color).stored_as(Sample::U8) } else { color };
        let count = || Ok(Arc::new(Histogram { channels: executor.histogram(color, watch)? }));
        self.histograms.get_or_make(color.key(), count).cloned()
    }

    pub fn scope(
        &mut self,
        executor: &dyn Executor,
        scope: Option<Scope>,
        color: &Node,
        tone: Tone,
        watch: Watch,
    ) -> Result<Option<Arc<ScopeCounts>>> {
        let Some(scope) = scope else { return Ok(None) };
        let color = tone.levelled(color);
        let count = || scope.count(executor, &color, watch).map(Arc::new);
        self.scopes.get_or_make((color.key(), scope), count).cloned().map(Some)
    }

    /// For each step that has a curve, the histogram of its input in the `coarse` plan, which is made only if needed.
    pub fn input_histograms(
        &mut self,
        executor: &dyn Executor,
        chain: &Chain,
        plan: &Plan,
        coarse: impl FnOnce() -> Result<Plan>,
    ) -> Result<Vec<Option<Arc<Histogram>>>> {
        let has_curve =
            |step: usize| chain.steps[step].settings.iter().any(|(param, _)| matches!(param.kind, Kind::Curve));
        let keys: Vec<Option<Key>> =
            (0..plan.steps.len()).map(|step| has_curve(step).then(|| plan.input_of(step).color.key())).collect();
        self.input_histograms.retain(|key, _| keys.contains(&Some(*key)));
        let missing: Vec<(usize, Key)> = keys
            .iter()
            .enumerate()
            .filter_map(|(step, key)| Some((step, key.filter(|key| !self.input_histograms.contains_key(key))?)))
            .collect();
        if !missing.is_empty() {
            let coarse = coarse()?;
            for (step, key) in missing {
                let channels = executor.histogram(&coarse.input_of(step).color, UNWATCHED)?;
                self.input_histograms.insert(key, Arc::new(Histogram { channels }));
            }
        }
        Ok(keys.iter().map(|key| self.input_histograms.get(key.as_ref()?).cloned()).collect())
    }
}
