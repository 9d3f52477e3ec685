//! From a chain to a plan.

use anyhow::Result;

use super::{Cancelled, Extent};
use crate::chain::{Chain, Step};
use crate::filters::Context;
use crate::pixels::{ColorSpace, Sample};
use crate::plan::{Alpha, Border, DeviceError, Node, Op, Picture};

#[derive(Clone, Debug, PartialEq)]
pub struct StepError {
    /// The step's index in the chain.
    pub step: usize,
    pub message: String,
}

pub struct Plan {
    pub source: Picture,
    /// What the result is compared with, moved as the result is.
    pub before: Picture,
    /// Why `before` is not all that was asked for.
    pub before_failure: Option<String>,
    /// The mask that is on show, moved as the result is.
    pub mask: Option<Node>,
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
            before_failure: None,
            mask: None,
        };
        for (index, step) in chain.steps.iter().enumerate().filter(|(_, step)| step.enabled) {
            let blended = |output: Picture| match step.blend.is_plain() || step.is_geometry() {
                true => Ok(output),
                false => step.blend.apply(&cropped_like(&plan.result, &output), &output, &plan.source),
            };
            let output = match lower(step, &plan.result, context).and_then(blended) {
                Ok(output) => output,
                Err(error) if error.is::<Cancelled>() || error.is::<DeviceError>() => return Err(error),
                Err(error) => {
                    plan.failure = Some(StepError { step: index, message: format!("{error:#}") });
                    break;
                }
            };
            plan.before = moved_by(step, &plan.before, &output, context)?;
            plan.steps[index] = Some(output.clone());
            plan.result = output;
        }
        Ok(plan)
    }

    /// Makes "before" the look of `other`, with the geometry of this plan's `chain`.
    pub fn compare_with(&mut self, other: &Chain, chain: &Chain, context: &Context) -> Result<()> {
        let ran = Chain {
            steps: chain.steps[..self.failure.as_ref().map_or(chain.steps.len(), |failure| failure.step)].to_vec(),
        };
        let mut other = other.with_geometry_of(&ran);
        let mut plan = Self::new(self.source.clone(), &other, context)?;
        if let Some(StepError { step, message }) = plan.failure.take() {
            self.before_failure = Some(format!("{}: {message}", other.steps[step].settings.filter().name));
            other.steps[step..].iter_mut().for_each(|step| step.enabled &= step.is_geometry());
            plan = Self::new(self.source.clone(), &other, context)?;
        }
        self.before = cropped_like(&plan.result, &self.result);
        Ok(())
    }

    /// Puts the mask of a step on show, if it has one that can be made.
    pub fn show_mask(&mut self, shown: usize, chain: &Chain, context: &Context) -> Result<()> {
        let Some(mask) = chain.steps.get(shown).map(|step| &step.blend.mask).filter(|mask| !mask.parts.is_empty())
        else {
            return Ok(());
        };
        let input = self.input_of(shown);
        let Ok(color) = mask.weights(input, &self.source) else { return Ok(()) };
        let mut weights =
            Picture { color, alpha: Alpha::None, space: ColorSpace::linear(), holds_counts: false, ..input.clone() };
        for (step, output) in chain.steps.iter().zip(&self.steps).skip(shown) {
            if let Some(output) = output {
                weights = moved_by(step, &weights, output, context)?;
            }
        }
        self.mask = Some(weights.color.stored_as(Sample::U8));
        Ok(())
    }

    /// Those of each step's input, then that of the result.
    pub fn extents(&self) -> Vec<Extent> {
        let pictures = (0..=self.steps.len()).map(|step| self.input_of(step));
        pictures.map(|picture| Extent { size: picture.size(), from_source: picture.from_source }).collect()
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

fn lower(step: &Step, input: &Picture, context: &Context) -> Result<Picture> {
    // Counts are proportional to light, whatever space they are shown in.
    let space = if input.holds_counts { ColorSpace::linear() } else { input.space.clone() };
    let output = (step.settings.filter().lower)(&Picture { space, ..input.clone() }, &step.settings, context)?;
    Ok(Picture { space: input.space.clone(), ..output })
}

/// Moves a picture as `step` moved its own input to give `output`.
fn moved_by(step: &Step, picture: &Picture, output: &Picture, context: &Context) -> Result<Picture> {
    if step.is_geometry() { lower(step, picture, context) } else { Ok(cropped_like(picture, output)) }
}

/// Follows a step that trimmed its border.
fn cropped_like(picture: &Picture, other: &Picture) -> Picture {
    let [own, others] = [picture, other].map(|picture| picture.from_source.apply([0.0, 0.0]));
    let [left, top] = [0, 1].map(|axis| (own[axis] - others[axis]).round() as i64);
    picture.extract(other.size().rect().translated(left, top), Border::Replicate, None)
}
