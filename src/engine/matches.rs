//! Picks the best places from a score map.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Engine, Progress, Rendered};
use crate::chain::Chain;
use crate::pixels::{ColorSpace, Image, Planes, Size};
use crate::plan::{self, Method};

/// A window's top left, and its score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Match {
    pub x: usize,
    pub y: usize,
    pub score: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub method: Method,
    pub count: usize,
    /// The worst score that is still a match.
    pub threshold: Option<f32>,
    /// The largest share of its area that a match may have in common with a better one.
    pub max_overlap: f64,
}

impl Search {
    /// How many matches are listed when all are wanted.
    pub const USUAL_LIMIT: usize = 5000;
}

impl Engine {
    /// The score at each place where the template fits in the chain's unrounded result, as a float image: grey, or
    /// with `per_channel` as the result is.
    pub fn scores(
        &self,
        image: &Image,
        chain: &Chain,
        template: &Image,
        method: Method,
        per_channel: bool,
        progress: &Progress,
    ) -> Result<Rendered> {
        let watch = |_| Ok(progress.check()?);
        chain.draw_brushes(image.size(), &|| watch(0.0))?;
        self.devices.run(|executor| {
            let result = self.lower(image, chain, &|survey| executor.survey(survey, &watch))?;
            let color =
                executor.download(&plan::score_map(&result.color, &template.color, method, per_channel)?, &watch)?;
            let image = Image { color, alpha: None, space: ColorSpace::linear(), holds_counts: false, code_bits: None };
            Ok(Rendered { image, from_source: result.from_source })
        })
    }
}

/// Peaks of the scores, best first. Of equal ones, the first in reading order leads.
pub fn best(scores: &Planes, template: Size, search: Search) -> Vec<Match> {
    let Size { width, height } = scores.layout().size;
    let sign = if search.method == Method::Sqdiff { -1.0 } else { 1.0 };
    let least = search.threshold.map_or(f32::NEG_INFINITY, |threshold| sign * threshold);
    let peaks_in = |y: usize| {
        let rows = [y.saturating_sub(1), y, (y + 1).min(height - 1)].map(|y| scores.row::<f32>(0, y));
        (0..width).filter_map(move |x| {
            let (merit, around) = (sign * rows[1][x], x.saturating_sub(1)..width.min(x + 2));
            // On a plateau, only a pixel with no equal to its left or above it is a peak.
            let leads = (x == 0 || sign * rows[1][x - 1] < merit) && (y == 0 || sign * rows[0][x] < merit);
            let is_peak = merit >= least
                && leads
                && rows.iter().all(|row| row[around.clone()].iter().all(|&other| sign * other <= merit));
            is_peak.then_some(Match { x, y, score: rows[1][x] })
        })
    };
    let mut peaks: Vec<Match> = (0..height).into_par_iter().flat_map_iter(peaks_in).collect();
    peaks.par_sort_by(|a, b| (sign * b.score).total_cmp(&(sign * a.score)));

    let overlap = |a: &Match, b: &Match| {
        template.width.saturating_sub(a.x.abs_diff(b.x)) * template.height.saturating_sub(a.y.abs_diff(b.y))
    };
    let mut matches: Vec<Match> = Vec::new();
    for peak in peaks {
        if matches.len() == search.count {
            break;
        }
        if matches.iter().all(|better| overlap(better, &peak) as f64 <= search.max_overlap * template.area() as f64) {
            matches.push(peak);
        }
    }
    matches
}
