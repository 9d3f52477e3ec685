//! Whatever depends on one 8-bit sample alone is exactly a table of 256 entries.

use fearless_simd::Level;

use super::program::push;
use super::{ByteTable, Instruction, Load, Machine, Program, Table};
use crate::pixels::Sample;

/// A look-up costs about this many instructions.
const LOOK_UP_COST: usize = 10;
/// Bounds the search, which is made for every frame.
const MAX_CANDIDATES: usize = 48;

#[derive(Clone, Copy, PartialEq)]
enum Dependence {
    Constant,
    /// On the 8-bit load with this index.
    Byte(usize),
    Many,
}

impl Program {
    pub fn tabulated(mut self) -> Self {
        let chosen = self.costly_functions_of_a_byte();
        if chosen.is_empty() {
            return self;
        }

        let sampler = Self { outputs: chosen.iter().map(|&(index, _)| index).collect(), ..self.clone() }.pruned();
        for (values, (index, row)) in sampler.outputs_by_code().into_iter().zip(chosen) {
            let table = push(&mut self.tables, Table::new(values));
            self.code[index] = Instruction::Fetch { table, width: 1, row, column: 0 };
        }
        self.pruned()
    }

    /// If every output depends on one 8-bit sample alone: that sample, and the output for each of its codes.
    pub fn as_byte_tables(&self) -> Option<Vec<(Load, ByteTable)>> {
        let dependence = self.dependence();
        let load = |&output: &usize| match dependence[output] {
            Dependence::Byte(index) => {
                if let Instruction::Load(load) = self.code[index] {
                    Some(load)
                } else {
                    None
                }
            }
            _ => None,
        };
        let loads: Vec<Load> = self.outputs.iter().map(load).collect::<Option<_>>()?;
        Some(loads.into_iter().zip(self.outputs_by_code().iter().map(ByteTable::new)).collect())
    }

    /// Runs the program with every load giving each code in turn.
    fn outputs_by_code(&self) -> Vec<[f32; 256]> {
        let codes: [u8; 256] = std::array::from_fn(|code| code as u8);
        let mut machine = Machine::new(self, Level::new());
        machine.run([0, 0], codes.len(), &|_| &codes);
        (0..self.outputs.len()).map(|output| std::array::from_fn(|code| machine.output(output)[code])).collect()
    }

    fn dependence(&self) -> Vec<Dependence> {
        let mut dependence: Vec<Dependence> = Vec::new();
        for (index, instruction) in self.code.iter().enumerate() {
            let own = match instruction {
                Instruction::Load(Load { sample: Sample::U8, .. }) => Dependence::Byte(index),
                Instruction::Load(_) | Instruction::Position(_) => Dependence::Many,
                _ => Dependence::Constant,
            };
            dependence.push(instruction.operands().iter().fold(own, |joint, &operand| {
                match (joint, dependence[operand]) {
                    (Dependence::Constant, other) | (other, Dependence::Constant) => other,
                    (one, other) => {
                        if one == other {
                            one
                        } else {
                            Dependence::Many
                        }
                    }
                }
            }));
        }
        dependence
    }

    /// The values that depend on one 8-bit load alone, and that a look-up would give more cheaply, each with its load.
    fn costly_functions_of_a_byte(&self) -> Vec<(usize, usize)> {
        let dependence = self.dependence();
        let mut leaves = vec![false; self.code.len()];
        let joins = self.code.iter().zip(&dependence).filter(|(_, dependence)| **dependence == Dependence::Many);
        joins
            .flat_map(|(instruction, _)| instruction.operands())
            .chain(&self.outputs)
            .for_each(|&value| leaves[value] = true);

        let mut chosen = Vec::new();
        for load in (0..self.code.len()).filter(|&index| dependence[index] == Dependence::Byte(index)) {
            let own: Vec<usize> =
                (load + 1..self.code.len()).rev().filter(|&index| dependence[index] == dependence[load]).collect();
            let mut tabled = Vec::new();
            loop {
                let (cost, is_needed) = self.cost_of(&own, &leaves, &tabled);
                let is_mask =
                    |index: usize| matches!(self.code[index], Instruction::Apply(opcode, _) if opcode.gives_mask());
                let candidates =
                    own.iter().copied().filter(|&index| is_needed[index] && !is_mask(index)).take(MAX_CANDIDATES);
                let costs =
                    candidates.map(|index| (self.cost_of(&own, &leaves, &[&tabled[..], &[index]].concat()).0, index));
                let Some((_, best)) = costs.filter(|&(with, _)| with < cost).min() else { break };
                tabled.push(best);
            }
            chosen.extend(tabled.into_iter().map(|index| (index, load)));
        }
        chosen
    }

    /// What the `wanted` values among `own`, which runs backwards, cost if those in `tabled` are looked up, and what they need.
    fn cost_of(&self, own: &[usize], wanted: &[bool], tabled: &[usize]) -> (usize, Vec<bool>) {
        let (mut is_needed, mut cost) = (wanted.to_vec(), 0);
        for &index in own {
            if is_needed[index] && tabled.contains(&index) {
                cost += LOOK_UP_COST;
            } else if is_needed[index] {
                cost += if let Instruction::Fetch { width: 1, .. } = self.code[index] { LOOK_UP_COST } else { 1 };
                self.code[index].operands().iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        (cost, is_needed)
    }
}
