//! Generates selection networks for small medians. The build script prints them as Rust, and the
//! kernel compiler as CUDA C, so this file stands on `std` alone.
//!
//! A network makes a tile of outputs. What all their windows share is sorted once; the tile is then
//! halved again and again, each half merging in what it shares and forgetting what cannot be the median.

use std::collections::HashMap;
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Input { x: usize, y: usize },
    Min(usize, usize),
    Max(usize, usize),
}

/// Half-open ranges along x and y.
type Block = [(usize, usize); 2];

pub struct Network {
    side: usize,
    tile: [usize; 2],
    gates: Vec<Gate>,
    known: HashMap<Gate, usize>,
    /// Row by row.
    outputs: Vec<usize>,
}

impl Network {
    /// The medians of an odd `side`, for a tile whose sides are powers of two no greater than it.
    pub fn median(side: usize, tile: [usize; 2]) -> Self {
        let mut network =
            Self { side, tile, gates: Vec::new(), known: HashMap::new(), outputs: vec![0; tile[0] * tile[1]] };
        let outputs = tile.map(|length| (0, length));
        let shared = network.sorted(network.shared_by(outputs));
        network.select(outputs, shared, 0);
        network
    }

    /// One line a gate. `input(x, y)` and `output(x, y, value)` give the language's own words.
    pub fn print(
        &self,
        declare: &str,
        input: impl Fn(usize, usize) -> String,
        output: impl Fn(usize, usize, &str) -> String,
    ) -> String {
        let mut text = String::new();
        let mut is_printed = vec![false; self.gates.len()];
        for (index, &root) in self.outputs.iter().enumerate() {
            for gate in self.needed_by(root) {
                if !std::mem::replace(&mut is_printed[gate], true) {
                    let value = match self.gates[gate] {
                        Gate::Input { x, y } => input(x, y),
                        Gate::Min(a, b) => format!("lesser(v{a}, v{b})"),
                        Gate::Max(a, b) => format!("greater(v{a}, v{b})"),
                    };
                    writeln!(text, "    {declare} v{gate} = {value};").expect("a string takes any text");
                }
            }
            writeln!(text, "    {};", output(index % self.tile[0], index / self.tile[0], &format!("v{root}")))
                .expect("a string takes any text");
        }
        text
    }

    fn needed_by(&self, root: usize) -> Vec<usize> {
        let mut is_needed = vec![false; root + 1];
        is_needed[root] = true;
        for index in (0..=root).rev() {
            if let (true, Gate::Min(a, b) | Gate::Max(a, b)) = (is_needed[index], self.gates[index]) {
                (is_needed[a], is_needed[b]) = (true, true);
            }
        }
        (0..=root).filter(|&index| is_needed[index]).collect()
    }

    fn gate(&mut self, gate: Gate) -> usize {
        *self.known.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            self.gates.len() - 1
        })
    }

    /// The inputs in every window of these outputs.
    fn shared_by(&self, outputs: Block) -> Block {
        outputs.map(|(start, end)| (end - 1, start + self.side))
    }

    /// `candidates` are the sorted shared inputs that remain after `dropped` low ones were forgotten.
    fn select(&mut self, outputs: Block, mut candidates: Vec<usize>, mut dropped: usize) {
        let (shared, count) = (self.shared_by(outputs), self.side * self.side);
        let unseen = count - length(shared[0]) * length(shared[1]);
        let wanted = count / 2 - dropped;
        candidates.truncate(wanted + 1);
        dropped += candidates.drain(..wanted.saturating_sub(unseen)).len();
        if unseen == 0 {
            self.outputs[outputs[1].0 * self.tile[0] + outputs[0].0] = candidates[0];
            return;
        }
        let axis = usize::from(length(outputs[1]) >= length(outputs[0]));
        let (start, end) = outputs[axis];
        let middle = (start + end) / 2;
        for (half, gained) in
            [((start, middle), (middle - 1, end - 1)), ((middle, end), (start + self.side, middle + self.side))]
        {
            let gained = self.sorted(with(shared, axis, gained));
            let merged = self.merged(&candidates, &gained);
            self.select(with(outputs, axis, half), merged, dropped);
        }
    }

    /// Blocks are cut the same way wherever they occur, so that equal parts become the same gates.
    fn sorted(&mut self, block: Block) -> Vec<usize> {
        let [across, down] = block.map(length);
        if across * down == 1 {
            return vec![self.gate(Gate::Input { x: block[0].0, y: block[1].0 })];
        }
        let is_line = across == 1 || down == 1;
        let axis = usize::from(if is_line { across == 1 } else { down <= across });
        let (start, end) = block[axis];
        let outputs = self.side + 1 - (end - start);
        let cut = if is_line && outputs < self.tile[axis] && outputs.is_power_of_two() && start + 1 >= outputs {
            // Keep whole the part that this line has in common with the neighbouring outputs' line.
            if ((start + 1 - outputs) / outputs).is_multiple_of(2) { start + outputs } else { end - outputs }
        } else {
            (start + end) / 2
        }
        .clamp(start + 1, end - 1);
        let [first, second] = [(start, cut), (cut, end)].map(|part| self.sorted(with(block, axis, part)));
        self.merged(&first, &second)
    }

    /// Batcher's odd-even merge, for any two lengths.
    fn merged(&mut self, a: &[usize], b: &[usize]) -> Vec<usize> {
        if a.is_empty() || b.is_empty() {
            return [a, b].concat();
        }
        if let ([a], [b]) = (a, b) {
            let (a, b) = (*a.min(b), *a.max(b));
            return vec![self.gate(Gate::Min(a, b)), self.gate(Gate::Max(a, b))];
        }
        let [even, odd] = [0, 1].map(|first| {
            let [a, b] = [a, b].map(|list| list.iter().copied().skip(first).step_by(2).collect::<Vec<_>>());
            self.merged(&a, &b)
        });
        let mut all = vec![even[0]];
        for index in 0..odd.len().max(even.len() - 1) {
            all.extend(self.merged(
                odd.get(index..=index).unwrap_or_default(),
                even.get(index + 1..=index + 1).unwrap_or_default(),
            ));
        }
        all
    }
}

fn length((start, end): (usize, usize)) -> usize {
    end - start
}

fn with(mut block: Block, axis: usize, range: (usize, usize)) -> Block {
    block[axis] = range;
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs 64 inputs of zeros and ones at once, and checks each output against a count.
    fn check(network: &Network, inputs: &[u64]) {
        let width = network.side + network.tile[0] - 1;
        let mut values: Vec<u64> = Vec::new();
        for gate in &network.gates {
            values.push(match *gate {
                Gate::Input { x, y } => inputs[y * width + x],
                Gate::Min(a, b) => values[a] & values[b],
                Gate::Max(a, b) => values[a] | values[b],
            });
        }
        let count = network.side * network.side;
        for (index, &output) in network.outputs.iter().enumerate() {
            let first = index / network.tile[0] * width + index % network.tile[0];
            for bit in 0..64 {
                let ones: u64 = (0..count)
                    .map(|tap| inputs[first + tap / network.side * width + tap % network.side] >> bit & 1)
                    .sum();
                assert_eq!(values[output] >> bit & 1 == 1, ones as usize > count / 2);
            }
        }
    }

    #[test]
    fn the_smallest_network_sorts_every_input_of_zeros_and_ones() {
        let network = Network::median(3, [2, 2]);
        for first in (0..1_u64 << 16).step_by(64) {
            let inputs: Vec<u64> =
                (0..16).map(|input| (0..64).map(|bit| ((first + bit) >> input & 1) << bit).sum()).collect();
            check(&network, &inputs);
        }
    }

    #[test]
    fn larger_networks_find_the_median_of_random_zeros_and_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        for (side, tile) in [(3, [1, 2]), (5, [1, 4]), (5, [4, 2]), (7, [1, 4]), (7, [4, 2]), (9, [4, 2])] {
            let network = Network::median(side, tile);
            assert!(
                network.print("let", |_, _| String::new(), |_, _, _| String::new()).lines().count()
                    < 5 * side * side * tile[0] * tile[1]
            );
            for _ in 0..300 {
                check(&network, &std::iter::repeat_with(|| random.u64(..)).take(200).collect::<Vec<_>>());
            }
        }
    }
}
