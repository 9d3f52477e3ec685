//! Tells measurements from pictures, and finds what it takes to bring them to 0..1.

use anyhow::{Context as _, Result};

use super::lowering::Plan;
use super::{Engine, Progress};
use crate::chain::{Chain, Step};
use crate::filters::{Role, Value};
use crate::pixels::{ColorSpace, Image, Sample};
use crate::plan::{Node, Picture, Survey, Surveyor, finite_range, spread};

const LARGEST_CODE: f64 = 65535.0;
/// A glance reads a grid of this many pixels a side.
const GLANCE: usize = 32;

/// Whether an image holds measurements that 0 to 1 would hide: counts, 12 or 14 bits in 16, or floats on another scale.
pub fn is_data(image: &Image, survey: Surveyor) -> Result<bool> {
    let (node, is_untagged) = (Node::source(&image.color), image.space == ColorSpace::untagged(image.sample()));
    Ok(match image.sample() {
        _ if image.holds_counts => true,
        Sample::U16 if is_untagged => {
            let white = if image.is_grey() { 16384.0 } else { 4096.0 } / LARGEST_CODE;
            !is_plainly_above(image, white) && spread(&node, survey)?[1] < white
        }
        Sample::F32 if is_untagged || image.is_grey() => is_unusual(spread(&node, survey)?, image.is_grey()),
        _ => false,
    })
}

/// Spares a photograph the survey: a tenth of the samples are no outliers.
fn is_plainly_above(image: &Image, level: f64) -> bool {
    let along = |step: usize, side: usize| (2 * step + 1) * side / (2 * GLANCE);
    let value =
        |spot| image.value(0, along(spot % GLANCE, image.size().width), along(spot / GLANCE, image.size().height));
    (0..GLANCE * GLANCE).filter(|&spot| f64::from(value(spot)) >= level).count() > GLANCE * GLANCE / 10
}

/// Colour photographs in floats go some way beyond white.
fn is_unusual([low, high]: [f64; 2], is_grey: bool) -> bool {
    let usual = if is_grey { 0.25..1.05 } else { 1.0 / 256.0..16.0 };
    !usual.contains(&high) || low < -0.05 * usual.end
}

/// What brings data to the scale that filters take it to be on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rescaling {
    /// The values that become 0 and 1.
    pub range: [f64; 2],
    /// For codes, the depth that holds them. Unlike their extremes, it is the same for a whole series.
    pub bits: Option<u32>,
}

impl Rescaling {
    /// `plan` runs `chain` on data. `None` if that is on the scale already, or the user has chosen one.
    pub(super) fn of(plan: &Plan, chain: &Chain, survey: Surveyor) -> Result<Option<Self>> {
        if Self::is_chosen_in(chain) {
            Ok(None)
        } else {
            Self::of_picture(plan.input_of(Self::place_in(chain)), survey)
        }
    }

    fn is_chosen_in(chain: &Chain) -> bool {
        let last = chain.last_change_of_scale().map(|step| chain.steps[step].settings.filter());
        last.is_some_and(|filter| filter.playing(Role::ScaleEnd(0)).is_some())
    }

    fn of_picture(picture: &Picture, survey: Surveyor) -> Result<Option<Self>> {
        let range @ [_, high] = spread(&picture.color, survey)?;
        if picture.source_sample == Sample::U16 {
            let largest = |bits: u32| f64::from((1 << bits) - 1) / LARGEST_CODE;
            let bits = [8, 10, 12, 14].into_iter().find(|&bits| high < largest(bits) + 0.5 / LARGEST_CODE);
            return Ok(bits.map(|bits| Self { range: [0.0, largest(bits)], bits: Some(bits) }));
        }
        let is_needed = picture.holds_counts || is_unusual(range, picture.color.layout().planes == 1);
        Ok(is_needed.then_some(Self { range, bits: None }))
    }

    /// Where the step goes: after any calibration, and before what takes 1 as white.
    fn place_in(chain: &Chain) -> usize {
        chain.last_change_of_scale().map_or(0, |step| step + 1)
    }

    pub fn added_to(self, chain: &Chain) -> Result<Chain> {
        let mut step = Step::new(Role::ScaleEnd(0).filter().context("no filter does that")?);
        for (end, value) in self.range.into_iter().enumerate() {
            step.settings.set_role(Role::ScaleEnd(end), Some(Value::Number(value)))?;
        }
        let mut longer = chain.clone();
        longer.steps.insert(Self::place_in(chain), step);
        Ok(longer)
    }
}

impl Engine {
    /// The first step that takes 1 as white, if it is given data on another scale, and what would suit it.
    pub fn missing_rescaling(
        &self,
        image: &Image,
        chain: &Chain,
        progress: &Progress,
    ) -> Result<Option<(usize, Rescaling)>> {
        let takes_white = |&step: &usize| chain.steps[step].enabled && chain.steps[step].takes_one_as_white();
        let first = (Rescaling::place_in(chain)..chain.steps.len()).find(takes_white);
        let Some(step) = first.filter(|_| !Rescaling::is_chosen_in(chain)) else { return Ok(None) };
        self.devices.run(|executor| {
            let survey = &|survey: &Survey| executor.survey(survey, &|_| Ok(progress.check()?));
            if !is_data(image, survey)? {
                return Ok(None);
            }
            let input = self.lower(image, &Chain { steps: chain.steps[..step].to_vec() }, survey)?;
            Ok(Rescaling::of_picture(&input, survey)?.map(|rescaling| (step, rescaling)))
        })
    }

    /// If `stored`, the chain's result in integers, has lost measurements beyond 0 or 1: their least and greatest.
    /// A photograph's highlights are meant to clip, and it is not surveyed.
    pub fn clipped_range(
        &self,
        image: &Image,
        chain: &Chain,
        stored: &Image,
        progress: &Progress,
    ) -> Result<Option<[f64; 2]>> {
        let is_unchanged = image.sample() != Sample::F32 && chain.steps_on().next().is_none();
        if stored.sample() == Sample::F32 || is_unchanged {
            return Ok(None);
        }
        self.devices.run(|executor| {
            let survey = |survey: &Survey| executor.survey(survey, &|_| Ok(progress.check()?));
            let range = |node| finite_range(&node, &survey);
            if !chain.steps_on().any(|step| step.settings.filter().computes_values()) && !is_data(image, &survey)? {
                return Ok(None);
            }
            // The chain runs again only if the result touches an end.
            let ([least, most], slack) =
                (range(Node::source(&stored.color))?, 0.5 / f64::from(stored.sample().white()));
            if least > slack && most < 1.0 - slack {
                return Ok(None);
            }
            Ok(Some(range(self.lower(image, chain, &survey)?.color)?)
                .filter(|&[low, high]| low < -slack || high > 1.0 + slack))
        })
    }
}
