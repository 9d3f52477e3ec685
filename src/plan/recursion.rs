//! The kernel `(constant + slope |n|) pole^|n|`, plus `centre` at `n = 0`, in constant time.
//!
//! Rows are cut into blocks at fixed image coordinates. Each block is summarised by the state that the
//! recursion would leave it with, in either direction. A block's output starts from the summaries of
//! its `neighbours` on each side, so no sample is felt further away, and any tiling gives the same result.
//! The state is `sum pole^i x[i]` and `sum i pole^i x[i]`, with `i` counted back from the current row.

use std::hash::{Hash, Hasher};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Recursion {
    pub pole: f32,
    pub constant: f32,
    pub slope: f32,
    pub centre: f32,
    pub block: usize,
    pub neighbours: usize,
}

impl Recursion {
    /// The blocks that hold these rows.
    pub fn blocks(&self, rows: Range<i64>) -> Range<i64> {
        rows.start / self.block as i64..(rows.end - 1) / self.block as i64 + 1
    }

    pub fn reach(&self, rows: Range<i64>) -> Range<i64> {
        let (blocks, neighbours, block) = (self.blocks(rows), self.neighbours as i64, self.block as i64);
        (blocks.start - neighbours) * block..(blocks.end + neighbours) * block
    }

    /// What is left of a state after one block.
    pub fn block_decay(&self) -> f32 {
        f64::from(self.pole).powi(self.block as i32) as f32
    }

    /// The weight of a row in its own output, beyond what the two directions give it.
    pub fn own_weight(&self) -> f32 {
        self.centre - self.constant
    }

    /// Scales the kernel to a sum of 1 over its reach, averaged over the rows of a block.
    pub fn normalised(self) -> Self {
        let weight = |n: usize| {
            (f64::from(self.constant) + f64::from(self.slope) * n as f64) * f64::from(self.pole).powi(n as i32)
        };
        let whole = self.block * self.neighbours;
        let share = |n: usize| 1.0 - n.saturating_sub(whole) as f64 / self.block as f64;
        let side: f64 = (1..whole + self.block).map(|n| weight(n) * share(n)).sum();
        let sum = (2.0 * side + weight(0) + f64::from(self.centre)) as f32;
        Self { constant: self.constant / sum, slope: self.slope / sum, centre: self.centre / sum, ..self }
    }
}

impl Hash for Recursion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ([self.pole, self.constant, self.slope, self.centre].map(f32::to_bits), self.block, self.neighbours)
            .hash(state);
    }
}
