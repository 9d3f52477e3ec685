//! Small medians by the generated selection networks, a few rows at a time.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Ordered;
use crate::cpu::rows::{CHUNK, Input, Output, Scratch, padded};
use crate::pixels::{Sample, prefetch_line};
use crate::plan::Window;
use crate::vectorized;

#[inline(always)]
fn lesser<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
    a.min(b)
}

#[inline(always)]
fn greater<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
    a.max(b)
}

/// `ROWS` medians, one below another, from `side + ROWS - 1` rows of keys.
trait Median {
    const ROWS: usize;

    fn run<S: Simd, V: SimdBase<S>>(simd: S, rows: &[&[V::Element]], x: usize, out: &mut [&mut [V::Element]]);
}

struct Side<const SIDE: usize>;

include!(concat!(env!("OUT_DIR"), "/networks.rs"));

pub fn run(input: Input, window: Window, output: &mut Output) {
    match window.size.width {
        3 => run_with::<Side<3>>(input, window, output),
        5 => run_with::<Side<5>>(input, window, output),
        _ => run_with::<Side<7>>(input, window, output),
    }
}

fn run_with<M: Median>(input: Input, window: Window, output: &mut Output) {
    #[inline(always)]
    fn sweep<M: Median, S: Simd, V: SimdBase<S>>(simd: S, rows: &[&[V::Element]], out: &mut [&mut [V::Element]]) {
        // The last vector overlaps the one before it.
        let last = out[0].len() - V::LEN;
        for x in (0..out[0].len()).step_by(V::LEN) {
            rows[rows.len() - M::ROWS..].iter().for_each(|row| prefetch_line(row, x));
            M::run::<S, V>(simd, rows, x.min(last), out);
        }
    }
    macro_rules! sweep_of {
        ($lanes:ident) => {{
            #[inline(always)]
            fn native<M: Median, S: Simd>(simd: S, rows: &[&[<S::$lanes as SimdBase<S>>::Element]], out: &mut [&mut [<S::$lanes as SimdBase<S>>::Element]]) {
                sweep::<M, S, S::$lanes>(simd, rows, out);
            }
            |rows, out| vectorized!(input.level, simd => native::<M, _>(simd, rows, out))
        }};
    }
    match input.sample() {
        Sample::U8 => in_bands::<u8>(input, window, M::ROWS, output, &sweep_of!(u8s)),
        Sample::U16 => in_bands::<u16>(input, window, M::ROWS, output, &sweep_of!(u16s)),
        Sample::F32 => in_bands::<f32>(input, window, M::ROWS, output, &sweep_of!(u32s)),
    }
}

/// Takes the rows of a band's windows, followed by any that are to be prefetched for the next band.
type Sweep<'a, K> = &'a dyn Fn(&[&[K]], &mut [&mut [K]]);

/// Integers are their own keys, so all but the ends of their rows are read and written in place.
fn in_bands<T: Ordered>(input: Input, window: Window, band: usize, output: &mut Output, sweep: Sweep<T::Key>) {
    let (from, side, width) = (window.reach(output.area), window.size.width, output.width);
    let first = padded((input.rect.left - from.left).max(0) as usize).min(width);
    let last = (input.rect.right + 1 - side as i64 - from.left).clamp(first as i64, width as i64) as usize;
    let is_direct = T::SAMPLE != Sample::F32 && output.height >= band && last - first >= CHUNK;
    let direct = if is_direct { first..last } else { 0..0 };
    let ends = [0..direct.start, direct.end..width].into_iter().filter(|columns| !columns.is_empty());
    let mut ends: Vec<_> = ends.map(|columns| Gathered::<T>::new(columns, side, band)).collect();
    for plane in 0..input.plane_count() {
        for top in (0..output.height).step_by(band) {
            if !direct.is_empty() {
                let (top, x) =
                    (top.min(output.height - band), (from.left - input.rect.left + direct.start as i64) as usize);
                let row = |row: usize| &input.padded_row(plane, from.top + row as i64, window.border)[x..];
                let rows: Vec<&[T::Key]> = (top..top + side + 2 * band - 1).map(row).collect();
                sweep(&rows, &mut output.rows(plane, top..top + band, direct.clone()));
            }
            ends.iter_mut().for_each(|end| end.run(input, window, plane, top, output, sweep));
        }
    }
}

/// Columns whose keys are gathered first.
struct Gathered<T: Ordered> {
    columns: Range<usize>,
    band: usize,
    recent: Scratch<T::Key>,
    medians: Scratch<T::Key>,
}

impl<T: Ordered> Gathered<T> {
    fn new(columns: Range<usize>, side: usize, band: usize) -> Self {
        let recent = Scratch::new(padded(columns.len()) + side, side + band - 1);
        Self { recent, medians: Scratch::new(columns.len(), band), columns, band }
    }

    fn run(
        &mut self,
        input: Input,
        window: Window,
        plane: usize,
        top: usize,
        output: &mut Output,
        sweep: Sweep<T::Key>,
    ) {
        let (from, side, left, level) =
            (window.reach(output.area), window.size.width, self.columns.start, output.level);
        let (held, first_new) = (side + self.band - 1, if top == 0 { 0 } else { top + side - 1 });
        for row in first_new..(top + held).min(from.size().height) {
            let keys = &mut self.recent.row_mut(row % held)[..self.columns.len() + side - 1];
            input.read(plane, [from.left + left as i64, from.top + row as i64], window.border, keys, T::key);
        }
        let rows: Vec<&[T::Key]> = (top..top + held).map(|row| self.recent.row(row % held)).collect();
        sweep(&rows, &mut self.medians.rows_mut().collect::<Vec<_>>());
        for row in 0..self.band.min(output.height - top) {
            output.prefetch_below(plane, [left, top + row], self.columns.len());
            let (out, keys) = (&mut output.row::<T>(plane, top + row)[self.columns.clone()], self.medians.row(row));
            vectorized!(level, _ => out.iter_mut().zip(keys).for_each(|(out, &key)| *out = T::from_key(key)));
        }
    }
}
