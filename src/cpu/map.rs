//! Per-pixel programs, stored or reduced.

use fearless_simd::{Level, prelude::*, u8x64};

use super::rows::{Input, Output};
use crate::expr::{BLOCK, ByteTable, Load, Machine, Program};
use crate::pixels::{CodeTable, Primitive, Rect, Sample};
use crate::plan::{Reduce, Reduction};
use crate::{vectorized, with_primitive};

/// Calls `take` with the machine, the block's place in `area`, and its length.
fn for_each_block(
    machine: &mut Machine,
    inputs: &[Input],
    area: Rect,
    mut take: impl FnMut(&Machine, [usize; 2], usize),
) {
    let (size, most_planes) = (area.size(), inputs.iter().map(Input::plane_count).max().unwrap_or(0));
    let mut rows = vec![&[][..]; inputs.len() * most_planes];
    for (y, top) in area.rows().enumerate() {
        for (index, input) in inputs.iter().enumerate() {
            for plane in 0..input.plane_count() {
                input.prefetch(plane, [area.left, top + 1], size.width);
                rows[index * most_planes + plane] = input.bytes_from(plane, [area.left, top]);
            }
        }
        for x in (0..size.width).step_by(BLOCK) {
            let samples = |load: Load| &rows[load.input as usize * most_planes + load.plane][x * load.sample.bytes()..];
            let count = BLOCK.min(size.width - x);
            machine.run([area.left + x as i64, top], count, &samples);
            take(machine, [x, y], count);
        }
    }
}

/// A program that is ready to run on one area after another.
pub enum Mapper<'a> {
    /// For each plane, an 8-bit sample and the result for each of its codes.
    Tables(Vec<(Load, ByteTable)>),
    Machine(Machine<'a>, usize),
}

impl<'a> Mapper<'a> {
    pub fn new(program: &'a Program, level: Level) -> Self {
        let interpreted = || Self::Machine(Machine::new(program, level), program.outputs.len());
        program.as_byte_tables().map_or_else(interpreted, Self::Tables)
    }

    pub fn run(&mut self, inputs: &[Input], output: &mut Output) {
        match self {
            Self::Tables(tables) => {
                for (plane, (load, table)) in tables.iter().enumerate() {
                    with_primitive!(output.sample(), T => look_up::<T>(inputs[load.input as usize], load.plane, table, plane, output));
                }
            }
            Self::Machine(machine, planes) => for_each_block(machine, inputs, output.area, |machine, at, count| {
                (0..*planes).for_each(|plane| output.store(plane, at, &machine.output(plane)[..count]));
            }),
        }
    }
}

fn look_up<T: Primitive>(input: Input, from_plane: usize, floats: &ByteTable, plane: usize, output: &mut Output) {
    let table = &floats.values.map(T::from_unit);
    for (y, at) in output.area.rows().enumerate() {
        let at = [output.area.left, at];
        input.prefetch(from_plane, [at[0], at[1] + 2], output.width);
        output.prefetch_below(plane, [0, y], output.width);
        let (level, out, codes) = (output.level, output.row::<T>(plane, y), input.bytes_from(from_plane, at));
        let done = match T::SAMPLE {
            Sample::U8 => {
                vectorized!(level, simd => shuffle(simd, bytemuck::cast_slice(table), codes, bytemuck::cast_slice_mut(out)))
            }
            Sample::U16 => 0,
            Sample::F32 => {
                let count = out.len();
                vectorized!(level, simd => floats.look_up(simd, codes, bytemuck::cast_slice_mut(out), count));
                count
            }
        };
        for (out, &code) in out[done..].iter_mut().zip(&codes[done..]) {
            *out = table[usize::from(code)];
        }
    }
}

/// Looks up whole vectors of bytes, where a table fits in four registers. Returns how many it did.
#[inline(always)]
fn shuffle<S: Simd>(simd: S, table: &[u8], codes: &[u8], out: &mut [u8]) -> usize {
    if S::u8s::LEN < 64 {
        return 0;
    }
    let table = CodeTable::new(simd, &table.as_chunks().0[0]);
    for (out, codes) in out.as_chunks_mut().0.iter_mut().zip(codes.as_chunks().0) {
        table.at(u8x64::load_array_ref(simd, codes)).store_array(out);
    }
    out.len() / 64 * 64
}

pub fn reduce(reduction: Reduction, inputs: &[Input], area: Rect, level: Level) -> Vec<f64> {
    const LANES: usize = 16;
    #[inline(always)]
    fn accumulate(totals: &mut [f64; LANES], values: &[f32], reduce: Reduce) {
        let (chunks, rest) = values.as_chunks::<LANES>();
        let mut lanes = *totals;
        for chunk in chunks {
            (0..LANES).for_each(|lane| lanes[lane] = reduce.combine(lanes[lane], chunk[lane].into()));
        }
        *totals = lanes;
        totals.iter_mut().zip(rest).for_each(|(total, &value)| *total = reduce.combine(*total, value.into()));
    }

    let mut totals: Vec<[f64; LANES]> = reduction.reduces.iter().map(|reduce| [reduce.identity(); LANES]).collect();
    for_each_block(&mut Machine::new(reduction.program, level), inputs, area, |machine, _, count| {
        for (index, (totals, reduce)) in totals.iter_mut().zip(reduction.reduces).enumerate() {
            let values = &machine.output(index)[..count];
            vectorized!(level, _ => match reduce {
                Reduce::Sum => accumulate(totals, values, Reduce::Sum),
                Reduce::Min => accumulate(totals, values, Reduce::Min),
                Reduce::Max => accumulate(totals, values, Reduce::Max),
            });
        }
    });
    totals.iter().zip(reduction.reduces).map(|(lanes, reduce)| reduce.over(lanes.iter().copied())).collect()
}
