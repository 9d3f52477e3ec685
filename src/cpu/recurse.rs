//! The recursion of [`Recursion`], down whole rows of columns at a time.

use super::rows::{Input, Output, Scratch};
use crate::plan::{Border, Recursion};
use crate::vectorized;

/// Columns in a strip, whose states stay in cache.
const STRIP: usize = 256;

type Row = [f32; STRIP];

#[derive(Clone, Copy)]
struct State {
    plain: Row,
    weighted: Row,
}

impl State {
    const EMPTY: Self = Self { plain: [0.0; STRIP], weighted: [0.0; STRIP] };

    #[inline(always)]
    fn step(&mut self, pole: f32, samples: &[f32]) {
        for ((plain, weighted), sample) in self.plain.iter_mut().zip(&mut self.weighted).zip(samples) {
            *weighted = pole * (*weighted + *plain);
            *plain = pole * *plain + sample;
        }
    }

    /// The state after the blocks with these summaries.
    #[inline(always)]
    fn after<'s>(recursion: Recursion, summaries: impl Iterator<Item = &'s Self>) -> Self {
        let (mut state, decay, rows) = (Self::EMPTY, recursion.block_decay(), recursion.block as f32);
        for summary in summaries {
            for x in 0..STRIP {
                state.weighted[x] = decay * (state.weighted[x] + rows * state.plain[x]) + summary.weighted[x];
                state.plain[x] = decay * state.plain[x] + summary.plain[x];
            }
        }
        state
    }

    #[inline(always)]
    fn add_to(&self, recursion: Recursion, sums: &mut [f32]) {
        for ((sum, plain), weighted) in sums.iter_mut().zip(&self.plain).zip(&self.weighted) {
            *sum += recursion.constant * plain + recursion.slope * weighted;
        }
    }
}

pub fn run(input: Input, recursion: Recursion, border: Border, output: &mut Output) {
    let (area, level, Recursion { pole, block, neighbours, .. }) = (output.area, output.level, recursion);
    let (blocks, reach) = (recursion.blocks(area.rows()), recursion.reach(area.rows()));
    let (mut samples, mut sums) = (Scratch::<f32>::new(STRIP, block), Scratch::<f32>::new(STRIP, block));
    let (mut downward, mut upward) = (Vec::new(), Vec::new());
    for plane in 0..input.plane_count() {
        for x in (0..output.width).step_by(STRIP) {
            let count = STRIP.min(output.width - x);
            let read_block = |top: i64, samples: &mut Scratch<f32>| {
                samples.rows_mut().zip(top..).for_each(|(row, y)| {
                    input.read_floats(plane, [area.left + x as i64, y], border, &mut row[..count])
                });
            };
            downward.clear();
            upward.clear();
            for top in reach.clone().step_by(block) {
                read_block(top, &mut samples);
                let (mut down, mut up) = (State::EMPTY, State::EMPTY);
                vectorized!(level, _ => for row in 0..block {
                    down.step(pole, samples.row(row));
                    up.step(pole, samples.row(block - 1 - row));
                });
                downward.push(down);
                upward.push(up);
            }
            for (index, top) in blocks.clone().map(|index| index * block as i64).enumerate() {
                read_block(top, &mut samples);
                vectorized!(level, _ => {
                    let mut state = State::after(recursion, downward[index..][..neighbours].iter());
                    for row in 0..block {
                        sums.row_mut(row).iter_mut().zip(samples.row(row)).for_each(|(sum, sample)| *sum = recursion.own_weight() * sample);
                        state.step(pole, samples.row(row));
                        state.add_to(recursion, sums.row_mut(row));
                    }
                    state = State::after(recursion, upward[index + neighbours + 1..][..neighbours].iter().rev());
                    for row in (0..block).rev() {
                        state.step(pole, samples.row(row));
                        state.add_to(recursion, sums.row_mut(row));
                    }
                });
                for (row, y) in (top..).take(block).enumerate().filter(|(_, y)| area.rows().contains(y)) {
                    output.store(plane, [x, (y - area.top) as usize], &sums.row(row)[..count]);
                }
            }
        }
    }
}
