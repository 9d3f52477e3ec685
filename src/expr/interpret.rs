//! Runs a program on the CPU, one instruction at a time over a block of pixels.

use std::cell::Cell;

use fearless_simd::{Level, f32x4, f32x16, i32x16, mask32x16, prelude::*, u32x16};

use super::{Instruction, Load, Opcode, Program};
use crate::pixels::Sample;
use crate::vectorized;

/// Pixels in a block: enough to hide the dispatch, and few enough for the registers to stay in L1.
pub const BLOCK: usize = LANES * GROUPS;
const LANES: usize = 16;
const GROUPS: usize = 16;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Group([u32; LANES]);

/// Where a value lies in the machine's memory. A constant takes one group, not a whole register.
#[derive(Clone, Copy, Default)]
struct Place {
    start: usize,
    is_constant: bool,
}

enum Step<'a> {
    Load(Load, Place),
    Position(usize, Place),
    Apply(Opcode, [Place; 3], Place),
    Fetch { table: &'a [u32], row: Place, result: Place },
    FetchQuads { table: &'a [[f32; 4]], row: Place, results: [Option<Place>; 4] },
}

pub struct Machine<'a> {
    steps: Vec<Step<'a>>,
    outputs: Vec<Place>,
    memory: Vec<Group>,
    level: Level,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, level: Level) -> Self {
        let (places, mut memory) = allocate(program);
        // What columns that nobody wants are written to, and room to take any place as a register.
        memory.extend([Group([0; LANES]); GROUPS]);
        let mut steps = Vec::new();
        for (index, (instruction, &result)) in program.code.iter().zip(&places).enumerate() {
            steps.push(match *instruction {
                Instruction::Literal(_) | Instruction::Argument(_) => continue,
                Instruction::Load(load) => Step::Load(load, result),
                Instruction::Position(axis) => Step::Position(axis, result),
                Instruction::Apply(opcode, ref operands) => Step::Apply(
                    opcode,
                    [0, 1, 2].map(|operand| places[operands[operand.min(operands.len() - 1)]]),
                    result,
                ),
                Instruction::Fetch { table, width: 1, row, .. } => Step::Fetch {
                    table: bytemuck::cast_slice(program.tables[table].values()),
                    row: places[row],
                    result,
                },
                Instruction::Fetch { .. } if program.repeats_a_fetch(index) => continue,
                Instruction::Fetch { table, row, .. } => {
                    let mut results = [None; 4];
                    program.fetches_with(index).for_each(|(value, column)| results[column] = Some(places[value]));
                    Step::FetchQuads { table: program.tables[table].values().as_chunks().0, row: places[row], results }
                }
            });
        }
        Self { steps, outputs: program.outputs.iter().map(|&output| places[output]).collect(), memory, level }
    }

    /// Computes up to [`BLOCK`] pixels from `first` on. `samples` gives a plane's bytes from the first of them on.
    pub fn run<'s>(&mut self, first: [i64; 2], count: usize, samples: &dyn Fn(Load) -> &'s [u8]) {
        vectorized!(self.level, simd => self.run_with(simd, first, count, samples));
    }

    pub fn output(&self, output: usize) -> &[f32] {
        bytemuck::cast_slice(&self.memory[self.outputs[output].start..][..GROUPS])
    }

    #[inline(always)]
    fn run_with<'s, S: Simd>(&mut self, simd: S, first: [i64; 2], count: usize, samples: &dyn Fn(Load) -> &'s [u8]) {
        let unwanted = Place { start: self.memory.len() - GROUPS, is_constant: false };
        for step in &self.steps {
            if let Step::Load(load, result) = *step {
                let out = &mut bytemuck::cast_slice_mut(&mut self.memory[result.start..][..GROUPS])[..count];
                match load.sample {
                    Sample::U8 => widen::<u8>(samples(load), out),
                    Sample::U16 => widen::<u16>(samples(load), out),
                    Sample::F32 => widen::<u32>(samples(load), out),
                }
                continue;
            }
            if let Step::Fetch { table, row, result } = *step {
                fetch(table, &mut self.memory, row, result);
                continue;
            }
            let memory = Cell::from_mut(&mut self.memory[..]).as_slice_of_cells();
            let at = |place: Place| Register {
                groups: memory[place.start..].first_chunk().expect("a register lies in memory"),
                mask: if place.is_constant { 0 } else { GROUPS - 1 },
            };
            match *step {
                Step::Load(..) | Step::Fetch { .. } => {}
                Step::Position(axis, result) => (0..GROUPS).for_each(|group| {
                    at(result).set(
                        group,
                        std::array::from_fn(|lane| first[axis] as u32 + ((1 - axis) * (group * LANES + lane)) as u32),
                    );
                }),
                Step::Apply(opcode, [a, b, c], result) => apply(simd, opcode, [at(a), at(b), at(c)], at(result)),

                Step::FetchQuads { table, row, results: [a, b, c, None] } => {
                    let column = |place: Option<Place>| at(place.unwrap_or(unwanted));
                    fetch_quads(simd, table, at(row), [column(a), column(b), column(c)]);
                }
                Step::FetchQuads { table, row, results } => {
                    fetch_quads(simd, table, at(row), results.map(|place| at(place.unwrap_or(unwanted))));
                }
            }
        }
    }
}

/// Gives each value a place, reusing the registers of those that are no longer needed.
fn allocate(program: &Program) -> (Vec<Place>, Vec<Group>) {
    let mut last_use = vec![0; program.code.len()];
    for (index, instruction) in program.code.iter().enumerate() {
        instruction.operands().iter().for_each(|&operand| last_use[operand] = index);
    }
    program.outputs.iter().for_each(|&output| last_use[output] = usize::MAX);

    let (mut places, mut memory, mut free) = (Vec::<Place>::new(), Vec::new(), Vec::new());
    for (index, instruction) in program.code.iter().enumerate() {
        let constant = match *instruction {
            Instruction::Literal(bits) => Some(bits),
            Instruction::Argument(slot) => Some(program.arguments[slot]),
            _ => None,
        };
        let is_constant = constant.is_some() && last_use[index] != usize::MAX;
        let start = if constant.is_some() { None } else { free.pop() }.unwrap_or(memory.len());
        if start == memory.len() {
            // One spare group keeps registers off each other's cache sets.
            memory.resize(start + if is_constant { 1 } else { GROUPS + 1 }, Group([constant.unwrap_or(0); LANES]));
        }
        places.push(Place { start, is_constant });
        if constant.is_some() {
            last_use[index] = usize::MAX;
        }
        for &operand in instruction.operands() {
            if last_use[operand] == index && !free.contains(&places[operand].start) {
                free.push(places[operand].start);
            }
        }
    }
    (places, memory)
}

#[derive(Clone, Copy)]
struct Register<'m> {
    groups: &'m [Cell<Group>; GROUPS],
    mask: usize,
}

impl Register<'_> {
    #[inline(always)]
    fn get(self, group: usize) -> [u32; LANES] {
        self.groups[group & self.mask & (GROUPS - 1)].get().0
    }

    #[inline(always)]
    fn set(self, group: usize, lanes: [u32; LANES]) {
        self.groups[group].set(Group(lanes));
    }
}

#[inline(always)]
fn widen<T: bytemuck::Pod + Into<u32>>(bytes: &[u8], out: &mut [u32]) {
    let samples: &[T] = bytemuck::cast_slice(&bytes[..out.len() * size_of::<T>()]);
    for (out, &sample) in out.iter_mut().zip(samples) {
        *out = sample.into();
    }
}

/// Stores lane by lane, since a vector load of lanes just stored would stall.
#[inline(always)]
fn fetch(table: &[u32], memory: &mut [Group], row: Place, result: Place) {
    assert!(!table.is_empty());
    for group in 0..GROUPS {
        let rows = memory[row.start + if row.is_constant { 0 } else { group }].0;
        for (out, row) in memory[result.start + group].0.iter_mut().zip(rows) {
            *out = table[(row as usize).min(table.len() - 1)];
        }
    }
}

#[inline(always)]
fn fetch_quads<S: Simd, const N: usize>(simd: S, table: &[[f32; 4]], rows: Register, columns: [Register; N]) {
    assert!(!table.is_empty());
    #[inline(always)]
    fn transposed<S: Simd>(simd: S, table: &[[f32; 4]], rows: &[u32]) -> [f32x4<S>; 4] {
        let entry = |lane: usize| f32x4::load_array_ref(simd, &table[(rows[lane] as usize).min(table.len() - 1)]);
        let (even, odd) = (entry(0).interleave(entry(2)), entry(1).interleave(entry(3)));
        let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
        [low.0, low.1, high.0, high.1]
    }
    for group in 0..GROUPS {
        let rows = rows.get(group);
        let (a, b) = (transposed(simd, table, &rows[..4]), transposed(simd, table, &rows[4..]));
        let (c, d) = (transposed(simd, table, &rows[8..]), transposed(simd, table, &rows[12..]));
        for (index, column) in columns.iter().enumerate() {
            column.set(group, a[index].combine(b[index]).combine(c[index].combine(d[index])).to_bits().to_array());
        }
    }
}

#[inline(always)]
fn apply<S: Simd>(simd: S, opcode: Opcode, [a, b, c]: [Register; 3], out: Register) {
    macro_rules! each {
        (|$($name:ident: $type:ident),*| $body:expr) => {
            for group in 0..GROUPS {
                $(let $name: $type<S> = u32x16::load_array(simd, $name.get(group)).bitcast();)*
                out.set(group, $body.bitcast::<u32x16<S>>().to_array());
            }
        };
    }
    match opcode {
        Opcode::Add => each!(|a: f32x16, b: f32x16| a + b),
        Opcode::Sub => each!(|a: f32x16, b: f32x16| a - b),
        Opcode::Mul => each!(|a: f32x16, b: f32x16| a * b),
        Opcode::Div => each!(|a: f32x16, b: f32x16| a / b),
        Opcode::Fma => each!(|a: f32x16, b: f32x16, c: f32x16| a.mul_add(b, c)),
        Opcode::Min => each!(|a: f32x16, b: f32x16| a.min_precise(b)),
        Opcode::Max => each!(|a: f32x16, b: f32x16| a.max_precise(b)),
        Opcode::Abs => each!(|a: f32x16| a.abs()),
        Opcode::Floor => each!(|a: f32x16| a.floor()),
        Opcode::Round => each!(|a: f32x16| a.round_ties_even()),
        Opcode::Sqrt => each!(|a: f32x16| a.sqrt()),
        Opcode::Exp2 => each!(|a: f32x16| exp2(simd, a)),
        Opcode::Log2 => each!(|a: u32x16| log2(simd, a)),
        Opcode::Less => each!(|a: f32x16, b: f32x16| a.simd_lt(b).to_vector()),
        Opcode::LessOrEqual => each!(|a: f32x16, b: f32x16| a.simd_le(b).to_vector()),
        Opcode::Equal => each!(|a: f32x16, b: f32x16| a.simd_eq(b).to_vector()),
        Opcode::Select => each!(|a: i32x16, b: u32x16, c: u32x16| mask32x16::from_vector(a).select(b, c)),
        Opcode::ToUint => each!(|a: f32x16| a.to_int::<i32x16<S>>()),
        Opcode::ToFloat => each!(|a: i32x16| a.to_float::<f32x16<S>>()),
        Opcode::AddUint => each!(|a: u32x16, b: u32x16| a + b),
        Opcode::MulUint => each!(|a: u32x16, b: u32x16| a * b),
        Opcode::ShiftRight => each!(|a: u32x16, b: u32x16| a >> b),
        Opcode::And | Opcode::Both => each!(|a: u32x16, b: u32x16| a & b),
        Opcode::Or | Opcode::Either => each!(|a: u32x16, b: u32x16| a | b),
        Opcode::Xor => each!(|a: u32x16, b: u32x16| a ^ b),
    }
}

#[inline(always)]
fn polynomial<S: Simd>(simd: S, x: f32x16<S>, coefficients: &[f32]) -> f32x16<S> {
    let mut sum = f32x16::splat(simd, coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// A power of two times the Taylor series of the rest.
#[inline(always)]
pub fn exp2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let whole = x.round_ties_even();
    let power: f32x16<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23_u32).bitcast();
    let series = [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    power * polynomial(simd, (x - whole) * std::f32::consts::LN_2, &series)
}

/// The exponent, plus the series of atanh for a mantissa around 1.
#[inline(always)]
fn log2<S: Simd>(simd: S, bits: u32x16<S>) -> f32x16<S> {
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23_u32;
    let mantissa: f32x16<S> = (bits.cast_signed() - (exponent << 23_u32)).bitcast();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = ratio * polynomial(simd, ratio * ratio, &[1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0]);
    series.mul_add(2.0 * std::f32::consts::LOG2_E, exponent.to_float::<f32x16<S>>())
}
