//! Runs several primitives down a tile in turns, a band of rows each. Between them lie rings of rows that stay in the
//! cache, and no row is computed twice.

use std::sync::Arc;

use anyhow::Result;
use fearless_simd::Level;

use super::rows::{Input, Target};
use crate::pixels::{Planes, Rect, Size};
use crate::plan::{Border, Op, Stage, Taps, Window};

/// Enough rows to hide what starting a primitive costs.
const BAND: usize = 32;
/// The last stage makes this many rows a turn: few, so that it reads rows soon after they are made.
const STEP: usize = 8;
/// Taller windows would make the rings as large as tiles.
const MAX_WINDOW: usize = 128;

/// For a primitive that streams: its bands end at image rows that are multiples of this.
pub fn band_height(op: &Op) -> Option<usize> {
    let is_near = |window: &Window| window.border != Border::Wrap && window.size.height <= MAX_WINDOW;
    match op {
        Op::Map(_) | Op::Copy { border: Border::Replicate, .. } => Some(1),
        Op::Convolve { window, taps: Taps::Separable { .. }, .. } if is_near(window) => Some(super::separable::BAND),
        Op::Convolve { window, .. } if is_near(window) => Some(BAND),
        Op::Slide { window, .. } if is_near(window) => Some(super::slide::block_height(*window).unwrap_or(BAND / 2)),
        Op::Rank { window, rank } if is_near(window) && super::rank::has_network(*window, *rank) => Some(STEP),
        Op::Resample { x, y, .. } if x.border() != Border::Wrap && y.inputs_per_output() < 1.0 => Some(2 * BAND),
        _ => None,
    }
}

/// The order in which the stages make their bands.
struct Turns<'a> {
    stages: &'a [Stage<'a, Arc<Planes>>],
    bands: Vec<(usize, Rect)>,
    /// For each stage, the row that it has come to, and the rows that its ring must hold.
    reached: Vec<i64>,
    held: Vec<usize>,
}

impl Turns<'_> {
    /// Has a stage make at least its rows above `bottom`.
    fn advance(&mut self, index: usize, bottom: i64) {
        let Stage::Wanted { node, rect, inputs } = &self.stages[index] else { return };
        let (top, height) = (self.reached[index].max(rect.top), band_height(node.op()).expect("it streams") as u64);
        if bottom <= top {
            return;
        }
        let bottom = ((bottom as u64).next_multiple_of(height) as i64).min(rect.bottom);
        let band = Rect::new(rect.columns(), top..bottom);
        let needs = || inputs.iter().enumerate().map(|(slot, &input)| (input, node.needs(slot, band)));
        needs().for_each(|(input, need)| self.advance(input, need.bottom));
        needs().for_each(|(input, need)| self.hold(input, need.top));
        self.reached[index] = bottom;
        self.hold(index, top);
        self.bands.push((index, band));
    }

    fn hold(&mut self, index: usize, top: i64) {
        self.held[index] = self.held[index].max((self.reached[index] - top).max(0) as usize);
    }
}

pub fn run(stages: &[Stage<Arc<Planes>>], level: Level, mut target: Target) -> Result<()> {
    let (count, last) = (stages.len(), stages.len() - 1);
    let Stage::Wanted { rect: area, .. } = stages[last] else { unreachable!("the last stage is to be computed") };
    let mut turns = Turns { stages, bands: Vec::new(), reached: vec![0; count], held: vec![0; count] };

    for row in (area.top as usize / STEP * STEP..area.bottom as usize).step_by(STEP) {
        turns.advance(last, area.bottom.min((row + STEP) as i64));
    }

    let ring = |(stage, &held): (&Stage<_>, &usize)| match stage {
        Stage::Wanted { node, rect, .. } => {
            Planes::new(node.layout().with_size(Size::new(rect.size().width, held))).map(Some)
        }
        Stage::Ready(_) => Ok(None),
    };
    let mut rings: Vec<Option<Planes>> = stages[..last].iter().zip(&turns.held).map(ring).collect::<Result<_>>()?;
    let mut mappers = Vec::from_iter(stages.iter().map(|_| None));
    for (index, band) in turns.bands {
        let Stage::Wanted { node, rect, inputs } = &stages[index] else { continue };
        let (earlier, own) = rings.split_at_mut(index);
        let input = |&input: &usize| match &stages[input] {
            Stage::Ready(region) => Input { planes: &region.buffer, rect: region.rect, level },
            &Stage::Wanted { rect, .. } => Input { planes: earlier[input].as_ref().expect("a ring"), rect, level },
        };
        let inputs: Vec<Input> = inputs.iter().map(input).collect();
        let rows = (band.top - rect.top) as usize..(band.bottom - rect.top) as usize;

        let target = match own.first_mut() {
            Some(Some(ring)) => Target::in_ring(ring, rows),
            _ => target.band(area.size().height, rows),
        };
        super::run(node.op(), &mut mappers[index], &inputs, band, level, target);
    }
    Ok(())
}
