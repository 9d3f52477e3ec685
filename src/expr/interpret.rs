//! Runs a program on the CPU, one instruction at a time over a block of pixels.

use fearless_simd::{Level, f32x4, f32x16, i32x16, mask32x16, prelude::*, u32x16};

use super::{Instruction, Load, Opcode, Program};
use crate::pixels::Sample;
use crate::vectorized;

/// Pixels in a block: enough to hide the dispatch, and few enough for the registers to stay in L1.
pub const BLOCK: usize = 256;
const LANES: usize = 16;

#[repr(align(64))]
struct Register([u32; BLOCK]);

pub struct Machine<'a> {
    program: &'a Program,
    level: Level,
    /// A register is taken out while it is being written.
    registers: Vec<Option<Box<Register>>>,
    register_of: Vec<usize>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, level: Level) -> Self {
        let mut last_use = vec![0; program.code.len()];
        for (index, instruction) in program.code.iter().enumerate() {
            instruction.operands().iter().for_each(|&operand| last_use[operand] = index);
        }
        program.outputs.iter().for_each(|&output| last_use[output] = usize::MAX);

        let (mut registers, mut register_of, mut free) = (Vec::new(), Vec::<usize>::new(), Vec::new());
        for (index, instruction) in program.code.iter().enumerate() {
            let constant = match *instruction {
                Instruction::Literal(bits) => Some(bits),
                Instruction::Argument(slot) => Some(program.arguments[slot]),
                _ => None,
            };
            if constant.is_some() {
                last_use[index] = usize::MAX;
            }
            let reused = if constant.is_some() { None } else { free.pop() };
            register_of.push(reused.unwrap_or_else(|| {
                super::program::push(&mut registers, Some(Box::new(Register([constant.unwrap_or(0); BLOCK]))))
            }));
            for &operand in instruction.operands() {
                if last_use[operand] == index && !free.contains(&register_of[operand]) {
                    free.push(register_of[operand]);
                }
            }
        }
        Self { program, level, registers, register_of }
    }

    /// Computes up to [`BLOCK`] pixels. `samples` gives a plane's bytes from the first of them on.
    pub fn run<'s>(&mut self, count: usize, samples: &dyn Fn(Load) -> &'s [u8]) {
        vectorized!(self.level, simd => self.run_with(simd, count, samples));
    }

    pub fn output(&self, output: usize) -> &[f32] {
        bytemuck::cast_slice(self.value(self.program.outputs[output]))
    }

    #[inline(always)]
    fn value(&self, value: usize) -> &[u32; BLOCK] {
        &self.registers[self.register_of[value]].as_ref().expect("an operand is not also the result").0
    }

    #[inline(always)]
    fn take(&mut self, value: usize) -> Box<Register> {
        self.registers[self.register_of[value]].take().expect("results have their own registers")
    }

    #[inline(always)]
    fn run_with<'s, S: Simd>(&mut self, simd: S, count: usize, samples: &dyn Fn(Load) -> &'s [u8]) {
        let program = self.program;
        let padded = count.next_multiple_of(LANES).min(BLOCK);
        let mut index = 0;
        while let Some(instruction) = program.code.get(index) {
            if matches!(instruction, Instruction::Literal(_) | Instruction::Argument(_)) {
                index += 1;
                continue;
            }
            if let Instruction::Fetch { table, width: 4, row, .. } = *instruction {
                index += self.fetch_quads(simd, index, program.tables[table].values().as_chunks().0, row, padded);
                continue;
            }
            let mut register = self.take(index);
            let out = &mut register.0[..padded];
            match instruction {
                Instruction::Load(load) => match load.sample {
                    Sample::U8 => widen::<u8>(samples(*load), &mut out[..count]),
                    Sample::U16 => widen::<u16>(samples(*load), &mut out[..count]),
                    Sample::F32 => widen::<u32>(samples(*load), &mut out[..count]),
                },
                Instruction::Apply(opcode, operands) => {
                    let operand = |position: usize| self.value(operands[position.min(operands.len() - 1)]);
                    apply(simd, *opcode, [operand(0), operand(1), operand(2)], out);
                }
                Instruction::Fetch { table, row, .. } => {
                    fetch(bytemuck::cast_slice(program.tables[*table].values()), self.value(*row), out)
                }
                Instruction::Literal(_) | Instruction::Argument(_) => {}
            }
            self.registers[self.register_of[index]] = Some(register);
            index += 1;
        }
    }

    /// Runs every fetch from one row of a four-column table, and says how many there were.
    #[inline(always)]
    fn fetch_quads<S: Simd>(&mut self, simd: S, first: usize, table: &[[f32; 4]], row: usize, count: usize) -> usize {
        let program = self.program;
        let mut columns: [Option<Box<Register>>; 4] = Default::default();
        program.fetches_with(first).for_each(|(value, column)| columns[column] = Some(self.take(value)));
        assert!(!table.is_empty());
        for (group, rows) in self.value(row)[..count].as_chunks::<4>().0.iter().enumerate() {
            let entry = |lane: usize| f32x4::load_array_ref(simd, &table[(rows[lane] as usize).min(table.len() - 1)]);
            let (even, odd) = (entry(0).interleave(entry(2)), entry(1).interleave(entry(3)));
            let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            for (register, column) in columns.iter_mut().zip([low.0, low.1, high.0, high.1]) {
                if let Some(register) = register {
                    column.to_bits().store_slice(&mut register.0[4 * group..][..4]);
                }
            }
        }
        program
            .fetches_with(first)
            .map(|(value, column)| self.registers[self.register_of[value]] = columns[column].take())
            .fold(0, |sum, ()| sum + 1)
    }
}

#[inline(always)]
fn widen<T: bytemuck::Pod + Into<u32>>(bytes: &[u8], out: &mut [u32]) {
    let samples: &[T] = bytemuck::cast_slice(&bytes[..out.len() * size_of::<T>()]);
    for (out, &sample) in out.iter_mut().zip(samples) {
        *out = sample.into();
    }
}

#[inline(always)]
fn fetch(table: &[u32], rows: &[u32; BLOCK], out: &mut [u32]) {
    assert!(!table.is_empty());
    for (out, &row) in out.iter_mut().zip(rows) {
        *out = table[(row as usize).min(table.len() - 1)];
    }
}

#[inline(always)]
fn apply<S: Simd>(simd: S, opcode: Opcode, operands: [&[u32; BLOCK]; 3], out: &mut [u32]) {
    let [first, second, third] = operands.map(|operand| operand.as_chunks::<LANES>().0);
    macro_rules! each {
        (|$($name:ident: $type:ident),*| $body:expr) => {
            for (((out, a), b), c) in out.as_chunks_mut::<LANES>().0.iter_mut().zip(first).zip(second).zip(third) {
                let mut operands = [a, b, c].into_iter();
                $(let $name: $type<S> = u32x16::load_array_ref(simd, operands.next().unwrap_or(a)).bitcast();)*
                $body.bitcast::<u32x16<S>>().store_array(out);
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
fn exp2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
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
