//! Other ways to see a result: through a display range, as its difference from the reference, or as match scores.

use std::path::PathBuf;

use anyhow::Result;

use super::lowering::Plan;
use super::{ColorMap, Display, Tone, compare};
use crate::pixels::Image;
use crate::plan::{self, Alpha, Border, Method, Node, Picture, Surveyor, finite_range, spread};

/// The default shows the result as an export holds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inspection {
    pub display: Display,
    pub layer: Layer,
    /// The result is not rounded and clipped to the source's depth. Data never is.
    pub is_unrounded: bool,
}

/// What is drawn in the result's place.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Layer {
    #[default]
    Result,
    /// `abs(result - reference) * gain`, as a share of the display range.
    Difference { gain: f64 },
    /// Each window's score at its centre, the best in the brightest colour.
    Scores(Pattern, Method),
}

/// Where a template comes from.
#[derive(Clone, Debug)]
pub enum Pattern {
    File(PathBuf),
    /// A box in the pixels of a source, cut from what the chain makes of that source.
    Cut {
        image: Image,
        corners: [[f64; 2]; 2],
    },
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(own), Self::File(other)) => own == other,
            (Self::Cut { image, corners }, Self::Cut { image: other, corners: others }) => {
                image.color.id() == other.color.id() && corners == others
            }
            _ => false,
        }
    }
}

/// A picture of the result's size, and how to show it.
pub struct Layered {
    pub picture: Picture,
    pub tone: Tone,
}

impl Layered {
    /// `tone` is the result's.
    pub fn difference(plan: &Plan, gain: f64, tone: Tone) -> Self {
        let color = compare::difference(&plan.result.color, &plan.before.color, 1.0);
        let [low, high] = tone.ends();
        Self::opaque(color, plan, Tone { range: Some([0.0, (high - low).abs() / gain]), ..tone })
    }

    /// The scores of `template`, padded to the result's size.
    pub fn score_node(plan: &Plan, template: &Image, method: Method) -> Result<Node> {
        let (scores, size) = (plan::score_map(&plan.result.color, &template.color, method, false)?, template.size());
        let area = plan.result.size().rect().translated(-(size.width as i64 / 2), -(size.height as i64 / 2));
        Ok(scores.stored_as(scores.sample()).extract(area, Border::Replicate, None))
    }

    pub fn scores(plan: &Plan, scores: Node, method: Method, tone: Tone, survey: Surveyor) -> Result<Self> {
        // Matches are the outliers, so only the worse end may leave any out.
        let (ends, [low, high]) = (finite_range(&scores, survey)?, spread(&scores, survey)?);
        let range = match method {
            Method::Ccoeff => [0.0, 1.0],
            Method::Ccorr => [low, ends[1].max(high)],
            Method::Sqdiff => [high, ends[0].min(low)],
        };
        let map = tone.map.or(Some(ColorMap::Inferno));
        Ok(Self::opaque(scores, plan, Tone { range: Some(range), map, ..tone }))
    }

    fn opaque(color: Node, plan: &Plan, tone: Tone) -> Self {
        Self {
            picture: Picture { color, alpha: Alpha::None, ..plan.result.clone() },
            tone: Tone { is_data: true, ..tone },
        }
    }
}
