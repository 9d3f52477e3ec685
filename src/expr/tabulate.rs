//! Whatever depends on one 8-bit sample alone is exactly a table of 256 entries.

use fearless_simd::Level;

use super::program::push;
use super::{Instruction, Load, Machine, Program, Table};
use crate::pixels::Sample;

/// A look-up costs about this many instructions.
const LOOK_UP_COST: usize = 10;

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
    pub fn as_byte_tables(&self) -> Option<Vec<(Load, Vec<f32>)>> {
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
        Some(loads.into_iter().zip(self.outputs_by_code()).collect())
    }

    /// Runs the program with every load giving each code in turn.
    fn outputs_by_code(&self) -> Vec<Vec<f32>> {
        let codes: [u8; 256] = std::array::from_fn(|code| code as u8);
        let mut machine = Machine::new(self, Level::new());
        machine.run([0, 0], codes.len(), &|_| &codes);
        (0..self.outputs.len()).map(|output| machine.output(output)[..codes.len()].to_vec()).collect()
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

    /// For each 8-bit load, the last value through which all its uses pass, if a look-up would be cheaper.
    fn costly_functions_of_a_byte(&self) -> Vec<(usize, usize)> {
        let dependence = self.dependence();
        // A value that leaves its byte's own formula is needed to the end.
        let mut last_use = vec![0; self.code.len()];
        for (index, instruction) in self.code.iter().enumerate() {
            for &operand in instruction.operands() {
                let use_at = if dependence[index] == Dependence::Many { usize::MAX } else { index };
                last_use[operand] = last_use[operand].max(use_at);
            }
        }
        self.outputs.iter().for_each(|&output| last_use[output] = usize::MAX);

        let narrowest = |load: usize| {
            let (mut needed_until, mut found) = (0, None);
            for (cost, index) in
                (load..self.code.len()).filter(|&index| dependence[index] == Dependence::Byte(load)).enumerate()
            {
                let is_mask = matches!(self.code[index], Instruction::Apply(opcode, _) if opcode.gives_mask());
                if needed_until <= index && cost > LOOK_UP_COST && !is_mask {
                    found = Some((index, load));
                }
                needed_until = needed_until.max(last_use[index]);
            }
            found
        };
        (0..self.code.len())
            .filter(|&index| dependence[index] == Dependence::Byte(index))
            .filter_map(narrowest)
            .collect()
    }
}
