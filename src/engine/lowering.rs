//! From a chain to a plan.

use anyhow::Result;

use super::Cancelled;
use crate::chain::Chain;
use crate::filters::{Context, Group};
use crate::pixels::ColorSpace;
use crate::plan::{Border, DeviceError, Node, Op, Picture};

#[derive(Clone, Debug, PartialEq)]
pub struct StepError {
    /// The step's index in the chain.
    pub step: usize,
    pub message: String,
}

pub struct Plan {
    pub source: Picture,
    /// The source, moved as the result is.
    pub before: Picture,
    pub result: Picture,
    /// The output of each step that ran.
    pub steps: Vec<Option<Picture>>,
    /// The result stops short of this step.
    pub failure: Option<StepError>,
}

impl Plan {
    pub fn new(source: Picture, chain: &Chain, context: &Context) -> Result<Self> {
        let mut plan = Self {
            source: source.clone(),
            before: source.clone(),
            result: source,
            steps: vec![None; chain.steps.len()],
            failure: None,
        };
        for (index, step) in chain.steps.iter().enumerate().filter(|(_, step)| step.enabled) {
            let filter = step.settings.filter();
            let lower = |input: &Picture| {
                // Counts are proportional to light, whatever space they are shown in.
                let space = if input.holds_counts { ColorSpace::linear() } else { input.space.clone() };
                let output = (filter.lower)(&Picture { space, ..input.clone() }, &step.settings, context)?;
                anyhow::Ok(Picture { space: input.space.clone(), ..output })
            };
            let output = match lower(&plan.result) {
                Ok(output) => output,
                Err(error) if error.is::<Cancelled>() || error.is::<DeviceError>() => return Err(error),
                Err(error) => {
                    plan.failure = Some(StepError { step: index, message: format!("{error:#}") });
                    break;
                }
            };
            plan.before = if filter.group == Group::Geometry {
                lower(&plan.before)?
            } else {
                cropped_like(&plan.before, &output)
            };
            plan.steps[index] = Some(output.clone());
            plan.result = output;
        }
        Ok(plan)
    }

    pub fn input_of(&self, step: usize) -> &Picture {
        self.steps[..step].iter().flatten().last().unwrap_or(&self.source)
    }

    /// The result, unless a step failed.
    pub fn complete(self, chain: &Chain) -> Result<Picture> {
        match self.failure {
            Some(StepError { step, message }) => {
                anyhow::bail!("step {} ({}): {message}", step + 1, chain.steps[step].settings.filter().id)
            }
            None => Ok(self.result),
        }
    }

    /// Stores the result at the source's depth, as an export does by default.
    pub fn for_preview(mut self) -> Self {
        self.result = self.result.stored_as(self.result.source_sample);
        self.before = self.before.stored_as(self.before.source_sample);
        if let Some(last) = self.steps.iter_mut().flatten().last() {
            *last = self.result.clone();
        }
        self
    }

    /// What is worth keeping, in order: the source, and the output of each step that was not fused into the next.
    pub fn checkpoints(&self) -> Vec<Node> {
        let outputs: Vec<Node> =
            self.steps.iter().flatten().chain([&self.source, &self.result]).flat_map(Picture::nodes).collect();
        let mut nodes = Node::ancestry(&self.result.nodes(), &|_| false);
        nodes.retain(|node| {
            matches!(node.op(), Op::Source(_)) || outputs.iter().any(|output| output.key() == node.key())
        });
        nodes
    }
}

/// Follows a step that trimmed its border.
fn cropped_like(picture: &Picture, other: &Picture) -> Picture {
    let [own, others] = [picture, other].map(|picture| picture.from_source.apply([0.0, 0.0]));
    let [left, top] = [0, 1].map(|axis| (own[axis] - others[axis]).round() as i64);
    picture.extract(other.size().rect().translated(left, top), Border::Replicate, None)
}
