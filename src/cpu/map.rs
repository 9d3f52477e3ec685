//! Per-pixel programs, stored or reduced.

use fearless_simd::Level;

use super::rows::{Input, Output};
use crate::expr::{BLOCK, Machine, Program};
use crate::pixels::{Primitive, Rect};
use crate::plan::{Reduce, Reduction};
use crate::{vectorized, with_primitive};

/// Calls `take` with the machine, the block's place in `area`, and its length.
fn for_each_block(
    program: &Program,
    inputs: &[Input],
    area: Rect,
    level: Level,
    take: &mut dyn FnMut(&Machine, [usize; 2], usize),
) {
    let mut machine = Machine::new(program, level);
    let size = area.size();
    for y in 0..size.height {
        for x in (0..size.width).step_by(BLOCK) {
            let (count, at) = (BLOCK.min(size.width - x), [area.left + x as i64, area.top + y as i64]);
            machine.run(at, count, &|load| inputs[load.input as usize].bytes_from(load.plane, at));
            take(&machine, [x, y], count);
        }
    }
}

pub fn run(program: &Program, inputs: &[Input], output: &mut Output) {
    if let Some(tables) = program.as_byte_tables() {
        for (plane, (load, values)) in tables.into_iter().enumerate() {
            with_primitive!(output.sample(), T => look_up(inputs[load.input as usize], load.plane, &std::array::from_fn(|code| T::from_unit(values[code])), plane, output));
        }
        return;
    }
    for_each_block(program, inputs, output.area, output.level, &mut |machine, at, count| {
        (0..program.outputs.len()).for_each(|plane| output.store(plane, at, &machine.output(plane)[..count]));
    });
}

fn look_up<T: Primitive>(input: Input, from_plane: usize, table: &[T; 256], plane: usize, output: &mut Output) {
    for (y, at) in output.area.rows().enumerate() {
        let at = [output.area.left, at];
        input.prefetch::<u8>(from_plane, [at[0], at[1] + 2], output.width);
        output.prefetch_below(plane, [0, y], output.width);
        for (out, &code) in output.row::<T>(plane, y).iter_mut().zip(input.bytes_from(from_plane, at)) {
            *out = table[usize::from(code)];
        }
    }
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
    for_each_block(reduction.program, inputs, area, level, &mut |machine, _, count| {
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
