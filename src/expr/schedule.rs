//! Turns a program into the CPU's steps: gives each value a register, and joins instructions that often go together.

use super::program::push;
use super::{ByteTable, Cube, Instruction, Load, Opcode, Program};
use crate::pixels::Sample;

/// A register's index.
pub type Place = u32;

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Place),
    Constant(u32),
}

#[derive(Clone, Copy)]
pub enum Operation {
    Plain(Opcode),
    /// A maximum, then a minimum.
    Clamp,
    /// A select by a comparison of the first operand with a fourth.
    SelectIf(Opcode, Operand),
}

#[repr(u8)]
pub enum Step<'a> {
    Load(Load),
    /// Integer codes, through `code * a + code * b`.
    LoadScaled(Load, [f32; 2]),
    LookUpByte(Load, Box<ByteTable>),
    Position(usize),
    Apply(Operation, Place, [Operand; 2]),
    Fetch {
        table: &'a [f32],
        row: Place,
    },
    /// Has places of its own for its results.
    FetchQuads {
        table: &'a [[f32; 4]],
        row: Place,
        results: [Option<Place>; 4],
    },
    /// Likewise.
    Interpolate {
        cube: &'a Cube,
        positions: [Place; 3],
        results: [Option<Place>; 3],
    },
}

pub struct Schedule<'a> {
    /// Each with the place of its result.
    pub steps: Vec<(Step<'a>, Place)>,
    pub outputs: Vec<Place>,
    /// What each register holds at the start.
    pub registers: Vec<u32>,
}

impl<'a> Schedule<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut uses = vec![0; program.code.len()];
        program.code.iter().flat_map(Instruction::operands).chain(&program.outputs).for_each(|&value| uses[value] += 1);
        let reader = Reader { program, uses };

        // Backwards, so that an instruction which was joined to a later one is never reached.
        let mut last_use = vec![None; program.code.len()];
        program.outputs.iter().for_each(|&output| last_use[output] = Some(usize::MAX));
        let mut drafts = Vec::new();
        for index in (0..program.code.len()).rev() {
            if last_use[index].is_some() && reader.constant(index).is_none() {
                let (step, operands) = reader.step(index);
                operands.iter().for_each(|&operand| last_use[operand] = last_use[operand].or(Some(index)));
                drafts.push((index, step, operands));
            }
        }

        let (mut steps, mut registers, mut free) = (Vec::new(), Vec::new(), Vec::new());
        let mut places: Vec<Option<Place>> = vec![None; program.code.len()];
        for (index, mut step, operands) in drafts.into_iter().rev() {
            // A step with several results runs for the first of them.
            if places[index].is_none() {
                step.results()
                    .iter_mut()
                    .for_each(|value| *value = value.filter(|&value| last_use[value as usize].is_some()));
                for value in step.results().iter().flatten().map(|&value| value as usize).chain([index]) {
                    places[value].get_or_insert_with(|| free.pop().unwrap_or_else(|| push(&mut registers, 0) as Place));
                }
                step.for_each_place(|place| *place = reader.place(*place as usize, &mut places, &mut registers));
                steps.push((step, reader.place(index, &mut places, &mut registers)));
            }
            for operand in operands
                .into_iter()
                .filter(|&operand| last_use[operand] == Some(index) && reader.constant(operand).is_none())
            {
                free.extend(places[operand].take());
            }
        }
        let outputs = program.outputs.iter().map(|&output| reader.place(output, &mut places, &mut registers)).collect();
        Self { steps, outputs, registers }
    }
}

impl Step<'_> {
    fn results(&mut self) -> &mut [Option<Place>] {
        match self {
            Self::FetchQuads { results, .. } => results,
            Self::Interpolate { results, .. } => results,
            _ => &mut [],
        }
    }

    fn for_each_place(&mut self, mut visit: impl FnMut(&mut Place)) {
        match self {
            Self::Load(_) | Self::LoadScaled(..) | Self::LookUpByte(..) | Self::Position(_) => {}
            Self::Apply(operation, first, others) => {
                visit(first);
                let fourth = if let Operation::SelectIf(_, fourth) = operation { Some(fourth) } else { None };
                for operand in others.iter_mut().chain(fourth) {
                    if let Operand::Register(place) = operand {
                        visit(place);
                    }
                }
            }
            Self::Fetch { row, .. } => visit(row),
            Self::FetchQuads { row, results, .. } => results.iter_mut().flatten().chain([row]).for_each(visit),
            Self::Interpolate { positions, results, .. } => {
                results.iter_mut().flatten().chain(positions).for_each(visit)
            }
        }
    }
}

struct Reader<'a> {
    program: &'a Program,
    uses: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn constant(&self, value: usize) -> Option<u32> {
        match self.program.code[value] {
            Instruction::Literal(bits) => Some(bits),
            Instruction::Argument(slot) => Some(self.program.arguments[slot]),
            _ => None,
        }
    }

    /// A constant gets a register only where a step cannot take it as it is.
    fn place(&self, value: usize, places: &mut [Option<Place>], registers: &mut Vec<u32>) -> Place {
        let fill = || push(registers, self.constant(value).expect("a value is made before it is used")) as Place;
        *places[value].get_or_insert_with(fill)
    }

    fn operands_of(&self, value: usize, wanted: Opcode) -> Option<&'a [usize]> {
        match &self.program.code[value] {
            Instruction::Apply(opcode, operands) if *opcode == wanted => Some(operands),
            _ => None,
        }
    }

    /// The load of a value that is an integer sample as a float.
    fn codes(&self, value: usize) -> Option<Load> {
        match self.program.code[self.operands_of(value, Opcode::ToFloat)?[0]] {
            Instruction::Load(load) if load.sample != Sample::F32 => Some(load),
            _ => None,
        }
    }

    /// What `Float::sample` traces to.
    fn scaled_codes(&self, value: usize) -> Option<Step<'a>> {
        let &[codes, high, rest] = self.operands_of(value, Opcode::Fma)? else { return None };
        let &[same, low] = self.operands_of(rest, Opcode::Mul)? else { return None };
        let factors = [self.constant(high)?, self.constant(low)?].map(f32::from_bits);
        self.codes(codes).filter(|_| same == codes).map(|load| Step::LoadScaled(load, factors))
    }

    /// The step that makes a value, with values in place of registers, and the values that it reads.
    fn step(&self, index: usize) -> (Step<'a>, Vec<usize>) {
        let program = self.program;
        if let Some(lookup) = program.lookups.iter().find(|lookup| lookup.result == index) {
            let mut results = [None; 3];
            for other in program.lookups.iter().filter(|other| other.shares_pixel_with(lookup)).chain([lookup]) {
                results[other.channel] = Some(other.result as Place);
            }
            let positions = lookup.positions.map(|position| position as Place);
            return (Step::Interpolate { cube: &lookup.cube, positions, results }, lookup.positions.into());
        }
        match program.code[index] {
            Instruction::Literal(_) | Instruction::Argument(_) => unreachable!("a constant takes no step"),
            Instruction::Load(load) => (Step::Load(load), Vec::new()),
            Instruction::Position(axis) => (Step::Position(axis), Vec::new()),
            Instruction::Apply(opcode, ref operands) => match (self.scaled_codes(index), self.codes(index)) {
                (Some(step), _) => (step, Vec::new()),
                (_, Some(load)) => (Step::LoadScaled(load, [1.0, 0.0]), Vec::new()),
                _ => self.apply(opcode, operands),
            },
            Instruction::Fetch { table, width: 1, row, .. } => {
                let table = program.tables[table].values();
                match (&program.code[row], table.first_chunk()) {
                    (&Instruction::Load(load @ Load { sample: Sample::U8, .. }), Some(values)) => {
                        (Step::LookUpByte(load, Box::new(ByteTable::new(values))), Vec::new())
                    }
                    _ => (Step::Fetch { table, row: row as Place }, vec![row]),
                }
            }
            Instruction::Fetch { table, row, .. } => {
                let mut results = [None; 4];
                for (value, column) in program.fetches_with(index) {
                    results[column] = Some(value as Place);
                }
                (
                    Step::FetchQuads {
                        table: program.tables[table].values().as_chunks().0,
                        row: row as Place,
                        results,
                    },
                    vec![row],
                )
            }
        }
    }

    fn apply(&self, opcode: Opcode, operands: &[usize]) -> (Step<'a>, Vec<usize>) {
        let operand = |value: usize| self.constant(value).map_or(Operand::Register(value as Place), Operand::Constant);
        let inner = |wanted| self.operands_of(operands[0], wanted).filter(|_| self.uses[operands[0]] == 1);
        let comparison =
            [Opcode::Less, Opcode::LessOrEqual, Opcode::Equal].into_iter().find_map(|test| Some((test, inner(test)?)));
        let (operation, values) = match (opcode, inner(Opcode::Max), comparison) {
            (Opcode::Min, Some(&[value, low]), _) => (Operation::Clamp, vec![value, low, operands[1]]),
            (Opcode::Select, _, Some((test, &[a, b]))) => {
                (Operation::SelectIf(test, operand(b)), vec![a, operands[1], operands[2], b])
            }
            _ => (Operation::Plain(opcode), operands.to_vec()),
        };
        let others = [1, 2].map(|index| values.get(index).map_or(Operand::Constant(0), |&value| operand(value)));
        (Step::Apply(operation, values[0] as Place, others), values)
    }
}
