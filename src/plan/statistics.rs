//! Statistics that are worked out from surveys.

use anyhow::Result;

use super::{Bins, Node, Survey};
use crate::expr::Float;
use crate::pixels::Sample;

const SPREAD_LEVELS: usize = 4095;
/// The share of samples at each end that a spread may leave out.
const OUTLIERS: f64 = 0.001;

pub type Surveyor<'a> = &'a dyn Fn(&Survey) -> Result<Vec<f64>>;

/// The least and the greatest finite sample, or 0 and 1 if there is none.
pub fn finite_range(node: &Node, survey: Surveyor) -> Result<[f64; 2]> {
    survey(&Survey::Range(node.clone())).map(|ends| [ends[0], ends[1]])
}

/// The histogram of each cell of each plane, whose first and last levels are `low` and `high`. NaN is left out.
pub fn histograms(node: &Node, [low, high]: [f64; 2], bins: Bins, survey: Surveyor) -> Result<Vec<Vec<f64>>> {
    let last = (bins.levels - 1) as f32;
    let [low, slope] = [low, f64::from(last) / (high - low)].map(Float::argument);
    let levels = node
        .map_each(|v| v.equals(v).select(((v - &low) * &slope).clamp(0.0, last).round() * (1.0 / (last + 1.0)), 1.0));
    let with_nan = Bins { levels: bins.levels + 1, ..bins };
    let counts = survey(&Survey::Counts(levels.stored_as(Sample::U16), with_nan))?;
    Ok(counts.chunks(with_nan.levels).map(|cell| cell[..bins.levels].to_vec()).collect())
}

/// The range of the finite samples. Where a few outliers would take most of it, they are left out.
pub fn spread(node: &Node, survey: Surveyor) -> Result<[f64; 2]> {
    let whole @ [least, most] = finite_range(node, survey)?;
    if least == most {
        return Ok(if least == 0.0 { [0.0, 1.0] } else { [least - least.abs(), least + least.abs()] });
    }
    // Far outliers push all else into a few bins, so then those are counted again.
    let mut range = whole;
    for _ in 0..4 {
        let [first, last] = bulk(node, range, survey)?;
        let at = |bin: f64| (range[0] + (range[1] - range[0]) * bin / (SPREAD_LEVELS - 1) as f64).clamp(least, most);
        range = [at(first as f64 - 0.5), at(last as f64 + 0.5)];
        if last - first >= 64 {
            return Ok(if range[1] - range[0] > 0.5 * (most - least) { whole } else { range });
        }
        if range[1] - range[0] < 1e-6 * range[1].abs() {
            break;
        }
    }
    Ok(whole)
}

/// Of the bins that divide `range`, the first and the last that hold more than outliers.
fn bulk(node: &Node, range: [f64; 2], survey: Surveyor) -> Result<[usize; 2]> {
    let planes = histograms(node, range, Bins::whole(SPREAD_LEVELS), survey)?;
    let counts: Vec<f64> = (0..SPREAD_LEVELS).map(|level| planes.iter().map(|counts| counts[level]).sum()).collect();
    let total: f64 = counts.iter().sum();
    let outliers = if total < 100.0 { 0.0 } else { (total * OUTLIERS).ceil() };
    let passed = |bins: &mut dyn Iterator<Item = &f64>| {
        let running = bins.scan(0.0, |sum, count| Some(*sum + count).inspect(|next| *sum = *next));
        running.take_while(|&sum| sum <= outliers).count()
    };
    let first = passed(&mut counts.iter());
    Ok([first, (counts.len() - 1).saturating_sub(passed(&mut counts.iter().rev())).max(first)])
}
