//! Sums, minima and maxima of a sliding window, in a time that hardly depends on its size.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::Level;

use super::doubling::{Extreme, Join, Lane, Sum, double, piece_and_unit, sum_floats};
use super::rows::{CHUNK, Input, Output, Scratch, padded};
use crate::pixels::{Primitive, Rect, Sample};
use crate::plan::{Border, Reduce, Window};
use crate::{vectorized, with_primitive};

/// Up to this many rows or columns are combined directly.
const DIRECT: usize = 7;
/// Enough spans for a window as long as any image.
const MOST_PARTS: usize = DIRECT + 3 * 9;

/// The inner loops for one way of joining samples.
#[derive(Clone, Copy)]
struct Loops<T> {
    fold: Fold<T>,
    carry: Carry<T>,
    double: fn(Level, &[T], usize, &mut [T], &mut [T]),
    sums_floats: bool,
}

impl<T: Lane> Loops<T> {
    fn of<J: Join>() -> Self {
        Self {
            fold: |level, rows, out| fold(level, rows, out, J::samples),
            carry: carry::<T, J>,
            double: double::<T, J>,
            sums_floats: J::IS_SUM && T::SAMPLE == Sample::F32,
        }
    }
}

/// Combines padded rows, sample by sample, into the last argument, which need not be padded.
type Fold<T> = fn(Level, &[&[T]], &mut [T]);

#[inline(always)]
fn fold<T: Pod>(level: Level, rows: &[&[T]], out: &mut [T], combine: impl Fn(T, T) -> T + Copy) {
    #[inline(always)]
    fn chunk<T: Pod>(rows: &[&[T]], x: usize, combine: impl Fn(T, T) -> T + Copy) -> [T; CHUNK] {
        let of = |row: &[T]| -> [T; CHUNK] { row[x..x + CHUNK].as_chunks().0[0] };
        let mut totals = of(rows[0]);
        for row in &rows[1..] {
            let samples = of(row);
            for lane in 0..CHUNK {
                totals[lane] = combine(totals[lane], samples[lane]);
            }
        }
        totals
    }
    #[inline(always)]
    fn whole_chunks<T: Pod>(rows: &[&[T]], out: &mut [[T; CHUNK]], combine: impl Fn(T, T) -> T + Copy) {
        for (index, out) in out.iter_mut().enumerate() {
            *out = chunk(rows, index * CHUNK, combine);
        }
    }
    let (chunks, rest) = out.as_chunks_mut::<CHUNK>();
    // A known number of rows stays in registers.
    vectorized!(level, _ => match *rows {
        [a, b] => whole_chunks(&[a, b], chunks, combine),
        [a, b, c] => whole_chunks(&[a, b, c], chunks, combine),
        [a, b, c, d] => whole_chunks(&[a, b, c, d], chunks, combine),
        [a, b, c, d, e] => whole_chunks(&[a, b, c, d, e], chunks, combine),
        [a, b, c, d, e, f, g] => whole_chunks(&[a, b, c, d, e, f, g], chunks, combine),
        _ => whole_chunks(rows, chunks, combine),
    });
    if !rest.is_empty() {
        rest.copy_from_slice(&vectorized!(level, _ => chunk(rows, chunks.len() * CHUNK, combine))[..rest.len()]);
    }
}

/// Joins a row to a running total, and gives that joined to another row.
type Carry<T> = fn(Level, &mut [T], [&[T]; 2], &mut [T]);

fn carry<T: Lane, J: Join>(level: Level, total: &mut [T], [entering, other]: [&[T]; 2], out: &mut [T]) {
    #[inline(always)]
    fn each<T: Lane, J: Join>(total: &mut [T], entering: &[T], other: &[T], out: &mut [T]) {
        for ((total, out), (&entering, &other)) in total.iter_mut().zip(out).zip(entering.iter().zip(other)) {
            *total = J::samples(*total, entering);
            *out = J::samples(other, *total);
        }
    }
    vectorized!(level, _ => each::<T, J>(total, entering, other, out));
}

pub fn run(input: Input, window: Window, reduce: Reduce, output: &mut Output) {
    match (reduce, input.sample()) {
        (Reduce::Sum, Sample::U8) if 255 * window.size.area() <= u16::MAX.into() => {
            sum_bytes::<u16>(input, window, output)
        }
        (Reduce::Sum, Sample::U8) => sum_bytes::<f32>(input, window, output),
        (Reduce::Sum, _) => slide(input, window, output, Loops::<f32>::of::<Sum>()),
        (Reduce::Min, sample) => {
            with_primitive!(sample, T => slide(input, window, output, Loops::<T>::of::<Extreme<true>>()))
        }
        (Reduce::Max, sample) => {
            with_primitive!(sample, T => slide(input, window, output, Loops::<T>::of::<Extreme<false>>()))
        }
    }
}

/// Rows of results that share their work, if any do.
pub fn block_height(window: Window) -> Option<usize> {
    Some(window.size.height).filter(|&down| down > DIRECT)
}

/// What the windows cover. Columns that only repeat the edge are left out, so that the rest can be read in place.
fn columns_to_fold(input: Input, window: Window, area: Rect) -> Rect {
    let reach = window.reach(area);
    let held = Rect::new(input.rect.columns(), reach.rows()).intersection(reach);
    if window.border == Border::Replicate && !held.is_empty() { held } else { reach }
}

/// Bytes add up exactly, so each column keeps a running total.
fn sum_bytes<T: Lane + From<u8>>(input: Input, window: Window, output: &mut Output) {
    let (from, level, down) = (columns_to_fold(input, window, output.area), output.level, window.size.height);
    let length = from.size().width;
    let mut along = AlongRow::<T>::new(window, from, output, Loops::of::<Sum>());
    let (mut entering, mut leaving) = (Scratch::<u8>::new(length, 1), Scratch::<u8>::new(length, 1));
    for plane in 0..input.plane_count() {
        let reader = Reader { input, plane, window, from: [from.left, from.top], length };
        along.samples().fill(T::default());
        leaving.row_mut(0).fill(0);
        for y in 0..from.size().height {
            input.prefetch(plane, [from.left, from.top + y as i64 + 2], length);
            let leaving = if y < down { leaving.row(0) } else { reader.borrow(y - down, leaving.row_mut(0)) };
            let changes = reader.borrow(y, entering.row_mut(0))[..length].iter().zip(leaving);
            vectorized!(level, _ => for (total, (&entering, &leaving)) in along.samples().iter_mut().zip(changes) {
                *total = *total - T::from(leaving) + T::from(entering);
            });
            if let Some(first) = (y + 1).checked_sub(down) {
                along.slide(plane, first, output);
            }
        }
    }
}

/// Works in `T`, which is the input's type or f32: down the columns, then along each row.
fn slide<T: Lane>(input: Input, window: Window, output: &mut Output, loops: Loops<T>) {
    let (from, level, down) = (columns_to_fold(input, window, output.area), output.level, window.size.height);
    let (length, height, fold) = (from.size().width, output.height, loops.fold);
    let mut along = AlongRow::new(window, from, output, loops);

    let mut kept = Scratch::<T>::new(length, down.min(height.max(DIRECT)));
    let (mut running, output_top) = (Running::new(length, fold), output.area.top as usize);
    for plane in 0..input.plane_count() {
        let reader = Reader { input, plane, window, from: [from.left, from.top], length };
        if down <= DIRECT {
            for y in 0..height + down - 1 {
                input.prefetch(plane, [from.left, from.top + y as i64 + 2], length);
                if reader.in_place::<T>(y).is_none() {
                    reader.read(y, kept.row_mut(y % down));
                }
                if let Some(first) = (y + 1).checked_sub(down) {
                    let row = |row: usize| reader.in_place(row).unwrap_or_else(|| kept.row(row % down));
                    let rows: [_; DIRECT] = std::array::from_fn(|index| row(y.min(first + index)));
                    fold(level, &rows[..down], along.samples());
                    along.slide(plane, first, output);
                }
            }
            continue;
        }

        // Van Herk's method: a window is the end of one block of rows and the start of the next.
        // Blocks lie at fixed image rows, so that sums round alike in any tile.
        let mut first = 0;
        while first < height {
            let end = first + down - (output_top + first) % down;
            let count = end.min(height) - first;
            let mut ends: Vec<&mut [T]> = kept.rows_mut().take(count).collect();
            (first + count - 1..end).rev().for_each(|row| running.add(&reader, row, row + 1 == end));
            ends[count - 1].copy_from_slice(running.total.row(0));
            for y in (0..count - 1).rev() {
                let (above, below) = ends.split_at_mut(y + 1);
                fold(level, &[below[0], reader.borrow(first + y, running.spare.row_mut(0))], above[y]);
            }
            (end..first + down - 1).for_each(|row| running.add(&reader, row, row == end));
            for (y, block_end) in (first..).zip(&ends) {
                if y + down == end {
                    fold(level, &[block_end], along.samples());
                } else if y + down - 1 == end {
                    running.add(&reader, end, true);
                    fold(level, &[block_end, running.total.row(0)], along.samples());
                } else {
                    let entering = reader.borrow(y + down - 1, running.spare.row_mut(0));
                    (loops.carry)(level, running.total.row_mut(0), [entering, block_end], along.samples());
                }
                along.slide(plane, y, output);
            }
            first = end;
        }
    }
}

/// Rows combined one after another.
struct Running<T> {
    total: Scratch<T>,
    next: Scratch<T>,
    spare: Scratch<T>,
    fold: Fold<T>,
}

impl<T: Primitive> Running<T> {
    fn new(length: usize, fold: Fold<T>) -> Self {
        let [total, next, spare] = [(); 3].map(|()| Scratch::new(length, 1));
        Self { total, next, spare, fold }
    }

    fn add(&mut self, reader: &Reader, row: usize, starts_afresh: bool) {
        if starts_afresh {
            return reader.read(row, self.total.row_mut(0));
        }
        (self.fold)(
            reader.input.level,
            &[self.total.row(0), reader.borrow(row, self.spare.row_mut(0))],
            self.next.row_mut(0),
        );
        std::mem::swap(&mut self.total, &mut self.next);
    }
}

/// The rows that a tile's windows cover, counted from the first.
struct Reader<'a> {
    input: Input<'a>,
    plane: usize,
    window: Window,
    from: [i64; 2],
    length: usize,
}

impl Reader<'_> {
    fn read<T: Primitive>(&self, row: usize, out: &mut [T]) {
        let (at, out) = ([self.from[0], self.from[1] + row as i64], &mut out[..self.length]);
        if T::SAMPLE == self.input.sample() {
            self.input.read(self.plane, at, self.window.border, out, |sample| sample);
        } else {
            self.input.read_floats(self.plane, at, self.window.border, bytemuck::cast_slice_mut(out));
        }
    }

    fn in_place<T: Primitive>(&self, row: usize) -> Option<&[T]> {
        self.input.in_place(self.plane, [self.from[0], self.from[1] + row as i64], self.length, self.window.border)
    }

    fn borrow<'s, T: Primitive>(&'s self, row: usize, spare: &'s mut [T]) -> &'s [T] {
        self.in_place(row).unwrap_or_else(|| {
            self.read(row, spare);
            spare
        })
    }
}

/// Doubles spans up to a unit, combines spans of 1, 4, 16... units, and adds up the window from its length's digits.
struct AlongRow<T> {
    across: usize,
    unit: usize,
    /// Where in `samples` the windows' columns lie, in whole pieces, and those of them that are given.
    pieces: Range<usize>,
    covered: Range<usize>,
    given: Range<usize>,
    loops: Loops<T>,
    samples: Scratch<T>,
    spans: Vec<Scratch<T>>,
    rest: Scratch<T>,
    result: Scratch<T>,
}

impl<T: Lane> AlongRow<T> {
    fn new(window: Window, given: Rect, output: &Output, loops: Loops<T>) -> Self {
        let (across, reach) = (window.size.width, window.reach(output.area));
        let ([piece, unit], before) = (piece_and_unit::<T>(output.level), (given.left - reach.left) as usize);
        let (start, first, length) = (padded(before), padded(before) - before, reach.size().width);
        let levels = (0..).take_while(|&level| level == 0 || (across / unit) >> (2 * level - 2) > DIRECT).count();
        let row = || Scratch::new(length + piece + 3 * CHUNK, 1);
        Self {
            across,
            unit,
            pieces: first..first + length.next_multiple_of(piece),
            covered: first..first + length,
            given: start..start + given.size().width,
            loops,
            samples: row(),
            spans: (0..levels).map(|_| row()).collect(),
            rest: row(),
            result: Scratch::new(output.width, 1),
        }
    }

    /// The padded row to slide along.
    fn samples(&mut self) -> &mut [T] {
        &mut self.samples.row_mut(0)[self.given.start..][..padded(self.given.len())]
    }

    fn slide(&mut self, plane: usize, y: usize, output: &mut Output) {
        let (covered, given, samples) = (&self.covered, &self.given, self.samples.row_mut(0));
        let [first, last] = [samples[given.start], samples[given.end - 1]];
        samples[covered.start..given.start].fill(first);
        samples[given.end..covered.end].fill(last);

        let (level, is_kept) = (output.level, output.keeps::<T>());
        let Self { across, unit, loops: Loops { fold, double, sums_floats, .. }, .. } = *self;
        let is_fused = sums_floats && across < unit && across % 2 == 1;
        if is_kept || is_fused {
            output.prefetch_below(plane, [0, y], output.width);
        }
        let (samples, spans) = (&samples[self.pieces.clone()], self.spans[0].row_mut(0));
        if is_fused {
            return sum_floats(level, bytemuck::cast_slice(samples), across, &mut output.writer(plane, [0, y]));
        }
        if across < unit && is_kept {
            return double(level, samples, across, spans, output.row(plane, y));
        }
        double(level, samples, across, spans, self.rest.row_mut(0));
        if across < unit {
            return output.store(plane, [0, y], self.rest.row(0));
        }

        for index in 1..self.spans.len() {
            let (shorter, longer) = self.spans.split_at_mut(index);
            let span = unit << (2 * index - 2);
            let parts = [0, 1, 2, 3].map(|part| &shorter[index - 1].row(0)[part * span..]);
            fold(level, &parts, &mut longer[0].row_mut(0)[..padded(covered.len() + 1 - 4 * span)]);
        }
        let (mut parts, mut count, mut reached) = ([&[][..]; MOST_PARTS], 0, 0);
        for (index, spans) in self.spans.iter().enumerate().rev() {
            while reached + (unit << (2 * index)) <= across {
                parts[count] = &spans.row(0)[reached..];
                (count, reached) = (count + 1, reached + (unit << (2 * index)));
            }
        }
        parts[count] = &self.rest.row(0)[reached..];
        let parts = &parts[..count + usize::from(reached < across)];
        if is_kept {
            return fold(level, parts, output.row(plane, y));
        }
        fold(level, parts, self.result.row_mut(0));
        output.store(plane, [0, y], self.result.row(0));
    }
}
