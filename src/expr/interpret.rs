//! Runs a program on the CPU, one step at a time over a block of pixels.

use std::cell::Cell;

use fearless_simd::{Level, f32x16, i32x16, mask32x16, prelude::*, u32x16};

use super::registers::{BLOCK, GROUPS, Group, LANES, RUN, Register, Shared, by_column, four, lanes};
use super::schedule::{Operand, Operation, Place, Schedule, Step};
use super::series::{exp2, log2};
use super::{Load, Opcode, Program};
use crate::pixels::Sample;
use crate::vectorized;

pub struct Machine<'a> {
    schedule: Schedule<'a>,
    /// The last one takes the columns that nobody wants.
    memory: Vec<Register>,
    level: Level,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, level: Level) -> Self {
        let schedule = Schedule::new(program);
        let memory = schedule.registers.iter().chain(&[0]).map(|&bits| [Group([bits; LANES]); GROUPS + 1]).collect();
        Self { schedule, memory, level }
    }

    /// Computes up to [`BLOCK`] pixels from `first` on. `samples` gives a plane's bytes from the first of them on.
    pub fn run<'s>(&mut self, first: [i64; 2], count: usize, samples: &dyn Fn(Load) -> &'s [u8]) {
        vectorized!(self.level, simd => for (step, result) in &self.schedule.steps {
            run_step(simd, step, *result, &mut self.memory, &first, count, samples);
        });
    }

    pub fn output(&self, output: usize) -> &[f32] {
        bytemuck::cast_slice(&self.memory[self.schedule.outputs[output] as usize][..GROUPS])
    }
}

#[inline(always)]
fn run_step<'s, S: Simd>(
    simd: S,
    step: &Step,
    result: Place,
    memory: &mut [Register],
    first: &[i64; 2],
    count: usize,
    samples: &dyn Fn(Load) -> &'s [u8],
) {
    let (result, groups) = (result as usize, count.next_multiple_of(RUN * LANES).min(BLOCK) / LANES);
    match *step {
        Step::Apply(operation, first, others) => {
            let memory = Cell::from_mut(memory).as_slice_of_cells();
            apply(simd, operation, memory, first, others, memory[result].as_array_of_cells(), groups);
        }
        Step::Load(load) => {
            let out = &mut lanes(&mut memory[result])[..count];
            match load.sample {
                Sample::U8 => convert(samples(load), out, |code: u8| u32::from(code)),
                Sample::U16 => convert(samples(load), out, |code: u16| u32::from(code)),
                Sample::F32 => convert(samples(load), out, |bits: u32| bits),
            }
        }
        Step::LoadScaled(load, [high, low]) => {
            // `high` is a power of two, so its product is exact whether or not it is fused.
            let (out, scaled) = (&mut lanes(&mut memory[result])[..count], |code: f32| code * high + code * low);
            match load.sample {
                Sample::U8 => convert(samples(load), out, |code: u8| scaled(code.into())),
                _ => convert(samples(load), out, |code: u16| scaled(code.into())),
            }
        }
        Step::LookUpByte(load, ref table) => {
            table.look_up(simd, samples(load), &mut lanes(&mut memory[result])[..groups * LANES], count)
        }
        Step::Position(axis) => {
            let out = lanes::<u32>(&mut memory[result]).iter_mut().zip(0..);
            out.for_each(|(out, x)| *out = first[axis] as u32 + if axis == 0 { x } else { 0 });
        }
        Step::Fetch { table, row } => Rows::new(table, &lanes(&mut memory[row as usize])[..groups * LANES])
            .copy_to(&mut lanes(&mut memory[result])[..count]),
        Step::FetchQuads { table, row, results } => {
            let (rows, unwanted) =
                (Rows::new(table, &lanes(&mut memory[row as usize])[..groups * LANES]), memory.len() - 1);
            let memory = Cell::from_mut(memory).as_slice_of_cells();
            let column =
                |column: usize| memory[results[column].map_or(unwanted, |place| place as usize)].as_array_of_cells();
            if results[3].is_some() {
                fetch_quads(simd, &rows, [column(0), column(1), column(2), column(3)], groups);
            } else {
                fetch_quads(simd, &rows, [column(0), column(1), column(2)], groups);
            }
        }
        Step::Interpolate { cube, positions, results } => {
            let (unwanted, memory) = (memory.len() as Place - 1, Cell::from_mut(memory).as_slice_of_cells());
            let register = |place: Place| memory[place as usize].as_array_of_cells();
            let results = results.map(|place| register(place.unwrap_or(unwanted)));
            cube.interpolate(simd, positions.map(register), results, groups);
        }
    }
}

#[inline(always)]
fn convert<T: bytemuck::Pod, U>(bytes: &[u8], out: &mut [U], convert: impl Fn(T) -> U) {
    let samples: &[T] = bytemuck::cast_slice(&bytes[..out.len() * size_of::<T>()]);
    for (out, &sample) in out.iter_mut().zip(samples) {
        *out = convert(sample);
    }
}

/// A block's rows of a table. They are held inside it all at once, since a check for each doubles a fetch's time.
struct Rows<'t, T> {
    table: &'t [T],
    byte_offsets: [u32; BLOCK],
}

impl<'t, T: Copy> Rows<'t, T> {
    #[inline(always)]
    fn new(table: &'t [T], wanted: &[u32]) -> Self {
        assert!((1..1 << 32).contains(&size_of_val(table)));
        let (last, mut byte_offsets) = (table.len() as u32 - 1, [0; BLOCK]);
        byte_offsets.iter_mut().zip(wanted).for_each(|(offset, &row)| *offset = row.min(last) * size_of::<T>() as u32);
        Self { table, byte_offsets }
    }

    #[inline(always)]
    fn get(&self, pixel: usize) -> &'t T {
        // SAFETY: `new` makes each offset that of one of the table's rows.
        unsafe { &*self.table.as_ptr().byte_add(self.byte_offsets[pixel] as usize) }
    }

    #[inline(never)]
    fn copy_to(&self, out: &mut [T]) {
        (0..BLOCK).zip(out).for_each(|(pixel, out)| *out = *self.get(pixel));
    }
}

#[inline(always)]
fn fetch_quads<S: Simd, const N: usize>(simd: S, rows: &Rows<[f32; 4]>, columns: [&Shared; N], groups: usize) {
    for group in 0..groups {
        let row = |pixel: usize| rows.get(LANES * group + pixel);
        let values = by_column(simd, [four(simd, row, 0), four(simd, row, 1), four(simd, row, 2), four(simd, row, 3)]);
        for (column, values) in columns.iter().zip(values) {
            column[group].set(Group(values.to_array()));
        }
    }
}

#[inline(always)]
fn apply<S: Simd>(
    simd: S,
    operation: Operation,
    memory: &[Cell<Register>],
    a: Place,
    [b, c]: [Operand; 2],
    out: &Shared,
    groups: usize,
) {
    let a = memory[a as usize].as_array_of_cells();
    // Each operand after the first makes two loops: one that loads it, and one that keeps a constant at hand.
    macro_rules! each {
        (|$first:ident: $kind:ident $(, $name:ident: $type:ident)*| $body:expr) => {
            each!(@ [$($name: $type)*] group {
                let $first: $kind<S> = u32x16::load_array(simd, $first[group].get().0).bitcast();
            } $body)
        };
        (@ [$name:ident: $type:ident $($rest:tt)*] $group:ident { $($loads:tt)* } $body:expr) => {
            match $name {
                Operand::Register(place) => {
                    let $name = memory[place as usize].as_array_of_cells();
                    each!(@ [$($rest)*] $group {
                        $($loads)*
                        let $name: $type<S> = u32x16::load_array(simd, $name[$group].get().0).bitcast();
                    } $body)
                }
                Operand::Constant(bits) => {
                    let $name: $type<S> = u32x16::splat(simd, bits).bitcast();
                    each!(@ [$($rest)*] $group { $($loads)* } $body)
                }
            }
        };
        (@ [] $group:ident { $($loads:tt)* } $body:expr) => {
            for first in (0..GROUPS).step_by(RUN) {
                for $group in first..first + RUN {
                    $($loads)*
                    out[$group].set(Group($body.bitcast::<u32x16<S>>().to_array()));
                }
                if first + RUN == groups {
                    break;
                }
            }
        };
    }
    let opcode = match operation {
        Operation::Plain(opcode) => opcode,
        Operation::Clamp => return each!(|a: f32x16, b: f32x16, c: f32x16| a.max_precise(b).min_precise(c)),
        Operation::SelectIf(Opcode::Less, d) => {
            return each!(|a: f32x16, b: u32x16, c: u32x16, d: f32x16| a.simd_lt(d).select(b, c));
        }
        Operation::SelectIf(Opcode::LessOrEqual, d) => {
            return each!(|a: f32x16, b: u32x16, c: u32x16, d: f32x16| a.simd_le(d).select(b, c));
        }
        Operation::SelectIf(_, d) => {
            return each!(|a: f32x16, b: u32x16, c: u32x16, d: f32x16| a.simd_eq(d).select(b, c));
        }
    };
    match opcode {
        Opcode::Add => each!(|a: f32x16, b: f32x16| a + b),
        Opcode::Sub => each!(|a: f32x16, b: f32x16| a - b),
        Opcode::Mul => each!(|a: f32x16, b: f32x16| a * b),
        Opcode::Div | Opcode::DivByNormal => each!(|a: f32x16, b: f32x16| a / b),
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
