//! A traced formula as a flat list. Each instruction defines the value with its own index.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::cube::Lookup;
use super::term::Term;
use super::{Float, Load, Opcode, Table};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    Literal(u32),
    Argument(usize),
    Position(usize),
    Load(Load),
    Apply(Opcode, Vec<usize>),
    /// Fetches from one row stand together, so that a back end can make them one load.
    Fetch {
        table: usize,
        width: usize,
        row: usize,
        column: usize,
    },
}

impl Instruction {
    pub fn operands(&self) -> &[usize] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::Fetch { row, .. } => std::slice::from_ref(row),
            _ => &[],
        }
    }
}

/// `code` and `outputs` make the kernel. `arguments` and `tables` are passed to it.
#[derive(Clone, Default)]
pub struct Program {
    pub code: Vec<Instruction>,
    pub outputs: Vec<usize>,
    pub arguments: Vec<u32>,
    pub tables: Vec<Table>,
    /// Shorter ways to some of the values.
    pub(super) lookups: Vec<Lookup>,
}

impl Program {
    /// Flattens `outputs`, whose loads name members of `inputs`.
    pub fn new(outputs: &[Float], inputs: &[u64]) -> Self {
        let mut tracer = Tracer { inputs, ..Tracer::default() };
        let outputs = outputs.iter().map(|output| tracer.trace(&output.0)).collect();
        Self { outputs, ..tracer.program }.pruned()
    }

    /// The same program without the instructions and tables that no output needs.
    pub(super) fn pruned(self) -> Self {
        let mut is_live = vec![false; self.code.len()];
        self.outputs.iter().for_each(|&output| is_live[output] = true);
        for (index, instruction) in self.code.iter().enumerate().rev() {
            if is_live[index] {
                instruction.operands().iter().for_each(|&operand| is_live[operand] = true);
            }
        }
        let mut pruned = Self::default();
        let mut moved_to = vec![0; self.code.len()];
        let mut kept_tables = HashMap::new();
        for (index, mut instruction) in self.code.into_iter().enumerate().filter(|&(index, _)| is_live[index]) {
            match &mut instruction {
                Instruction::Apply(_, operands) => {
                    operands.iter_mut().for_each(|operand| *operand = moved_to[*operand])
                }
                Instruction::Fetch { table, row, .. } => {
                    *row = moved_to[*row];
                    *table = *kept_tables
                        .entry(*table)
                        .or_insert_with(|| push(&mut pruned.tables, self.tables[*table].clone()));
                }
                Instruction::Argument(slot) => *slot = push(&mut pruned.arguments, self.arguments[*slot]),
                Instruction::Literal(_) | Instruction::Position(_) | Instruction::Load(_) => {}
            }
            moved_to[index] = push(&mut pruned.code, instruction);
        }
        for lookup in self.lookups {
            if lookup.positions.iter().chain([&lookup.result]).all(|&value| is_live[value]) {
                let positions = lookup.positions.map(|position| moved_to[position]);
                pruned.lookups.push(Lookup { positions, result: moved_to[lookup.result], ..lookup });
            }
        }
        Self { outputs: self.outputs.iter().map(|&output| moved_to[output]).collect(), ..pruned }
    }

    /// Whether the instruction before this one fetches from the same row.
    pub fn repeats_a_fetch(&self, index: usize) -> bool {
        index > 0 && self.fetches_with(index - 1).any(|(other, _)| other == index)
    }

    /// The fetches from the same row as the one at `first`, which is the first of them.
    pub fn fetches_with(&self, first: usize) -> impl Iterator<Item = (usize, usize)> {
        let source = |instruction: &Instruction| match *instruction {
            Instruction::Fetch { table, row, column, .. } => Some(((table, row), column)),
            _ => None,
        };
        let wanted = source(&self.code[first]).map(|(row, _)| row);
        (first..self.code.len()).map_while(move |index| {
            source(&self.code[index]).filter(|&(row, _)| Some(row) == wanted).map(|(_, column)| (index, column))
        })
    }
}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.code, &self.outputs, &self.arguments).hash(state);
        self.tables.iter().for_each(|table| table.key().hash(state));
    }
}

pub(super) fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

#[derive(Default)]
struct Tracer<'a> {
    inputs: &'a [u64],
    program: Program,
    traced: HashMap<*const Term, usize>,
    emitted: HashMap<Instruction, usize>,
}

impl Tracer<'_> {
    fn trace(&mut self, term: &Arc<Term>) -> usize {
        if let Some(&value) = self.traced.get(&Arc::as_ptr(term)) {
            return value;
        }
        let instruction = match &**term {
            Term::Literal(bits) => Instruction::Literal(*bits),
            Term::Argument(bits) => Instruction::Argument(push(&mut self.program.arguments, *bits)),
            Term::Position(axis) => Instruction::Position(*axis),
            Term::Load(load) => {
                let input = self.inputs.iter().position(|&input| input == load.input).expect("a load names an input");
                Instruction::Load(Load { input: input as u64, ..*load })
            }
            Term::Apply(opcode, operands) => {
                Instruction::Apply(*opcode, operands.iter().map(|operand| self.trace(operand)).collect())
            }
            Term::Interpolated { formula, cube, positions, channel } => {
                let (result, positions) = (self.trace(formula), positions.each_ref().map(|term| self.trace(term)));
                self.program.lookups.push(Lookup { cube: cube.clone(), positions, channel: *channel, result });
                self.traced.insert(Arc::as_ptr(term), result);
                return result;
            }
            Term::Fetch { table, row, column } => {
                let (row, width) = (self.trace(row), table.width());
                // Tables are told apart by address, so that the code does not depend on what they hold.
                let known = self.program.tables.iter().position(|known| std::ptr::eq(known.values(), table.values()));
                let table = known.unwrap_or_else(|| push(&mut self.program.tables, table.clone()));
                for column in 0..width {
                    self.emit(Instruction::Fetch { table, width, row, column });
                }
                Instruction::Fetch { table, width, row, column: *column }
            }
        };
        let value = self.emit(instruction);
        self.traced.insert(Arc::as_ptr(term), value);
        value
    }

    fn emit(&mut self, instruction: Instruction) -> usize {
        *self
            .emitted
            .entry(instruction)
            .or_insert_with_key(|instruction| push(&mut self.program.code, instruction.clone()))
    }
}
