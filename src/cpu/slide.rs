//! Sums, minima and maxima of a sliding window, in a time that hardly depends on its size.

use std::ops::{Add, Range, Sub};

use bytemuck::Pod;
use fearless_simd::Level;

use super::rows::{CHUNK, Input, Output, Scratch, padded};
use crate::pixels::{Primitive, Rect, Sample};
use crate::plan::{Border, Reduce, Window};
use crate::{vectorized, with_primitive};

/// Up to this many rows or columns are combined directly.
const DIRECT: usize = 7;
/// Enough spans for a window as long as any image.
const MOST_PARTS: usize = DIRECT + 3 * 9;

trait Extremes: Primitive {
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

macro_rules! extremes {
    ($($type:ty),*) => {$(
        impl Extremes for $type {
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

extremes!(u8, u16, f32);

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

pub fn run(input: Input, window: Window, reduce: Reduce, output: &mut Output) {
    if reduce == Reduce::Sum {
        let add: Fold<f32> = |level, rows, out| fold(level, rows, out, |a, b| a + b);
        return match input.sample() {
            Sample::U8 if 255 * window.size.area() <= u16::MAX.into() => {
                sum_bytes(input, window, output, |level, rows, out| fold(level, rows, out, u16::wrapping_add))
            }
            Sample::U8 => sum_bytes(input, window, output, add),
            _ => slide(input, window, output, add),
        };
    }
    with_primitive!(input.sample(), T => {
        let least: Fold<T> = |level, rows, out| fold(level, rows, out, T::lesser);
        let greatest: Fold<T> = |level, rows, out| fold(level, rows, out, T::greater);
        slide(input, window, output, if reduce == Reduce::Min { least } else { greatest });
    });
}

/// What the windows cover. Columns that only repeat the edge are left out, so that the rest can be read in place.
fn columns_to_fold(input: Input, window: Window, area: Rect) -> Rect {
    let reach = window.reach(area);
    let held = Rect::new(input.rect.columns(), reach.rows()).intersection(reach);
    if window.border == Border::Replicate && !held.is_empty() { held } else { reach }
}

/// Bytes add up exactly, so each column keeps a running total.
fn sum_bytes<T: Primitive + From<u8> + Add<Output = T> + Sub<Output = T>>(
    input: Input,
    window: Window,
    output: &mut Output,
    add: Fold<T>,
) {
    let (from, level, down) = (columns_to_fold(input, window, output.area), output.level, window.size.height);
    let length = from.size().width;
    let mut along = AlongRow::new(window, from, output, add);
    let (mut entering, mut leaving) = (Scratch::<u8>::new(length, 1), Scratch::<u8>::new(length, 1));
    for plane in 0..input.plane_count() {
        let reader = Reader { input, plane, window, from: [from.left, from.top], length };
        along.samples().fill(T::default());
        leaving.row_mut(0).fill(0);
        for y in 0..from.size().height {
            input.prefetch::<u8>(plane, [from.left, from.top + y as i64 + 2], length);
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
fn slide<T: Primitive>(input: Input, window: Window, output: &mut Output, fold: Fold<T>) {
    let (from, level, down) = (columns_to_fold(input, window, output.area), output.level, window.size.height);
    let (length, height) = (from.size().width, output.height);
    let mut along = AlongRow::new(window, from, output, fold);

    let mut kept = Scratch::<T>::new(length, down.min(height.max(DIRECT)));
    let (mut running, output_top) = (Running::new(length, fold), output.area.top as usize);
    for plane in 0..input.plane_count() {
        let mut emit = |y: usize, rows: &[&[T]]| {
            fold(level, rows, along.samples());
            along.slide(plane, y, output);
        };
        let reader = Reader { input, plane, window, from: [from.left, from.top], length };
        if down <= DIRECT {
            for y in 0..height + down - 1 {
                if reader.in_place::<T>(y).is_none() {
                    reader.read(y, kept.row_mut(y % down));
                }
                if let Some(first) = (y + 1).checked_sub(down) {
                    let row = |row: usize| reader.in_place(row).unwrap_or_else(|| kept.row(row % down));
                    emit(first, &std::array::from_fn::<_, DIRECT, _>(|index| row(y.min(first + index)))[..down]);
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
                    emit(y, &[block_end]);
                } else {
                    running.add(&reader, y + down - 1, y + down - 1 == end);
                    emit(y, &[block_end, running.total.row(0)]);
                }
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

/// Combines spans of 1, 4, 16... samples, and adds up the window from its length's digits in base 4.
struct AlongRow<T> {
    across: usize,
    /// Where in the first of `spans` the windows' columns lie, and those of them that are given.
    covered: Range<usize>,
    given: Range<usize>,
    fold: Fold<T>,
    spans: Vec<Scratch<T>>,
    result: Scratch<T>,
}

impl<T: Primitive> AlongRow<T> {
    fn new(window: Window, given: Rect, output: &Output, fold: Fold<T>) -> Self {
        let (across, reach) = (window.size.width, window.reach(output.area));
        let before = (given.left - reach.left) as usize;
        let (start, first) = (padded(before), padded(before) - before);
        let levels = (0..).take_while(|&level| level == 0 || across >> (2 * level - 2) > DIRECT).count();
        let spans = (0..levels).map(|_| Scratch::new(output.width + across + 3 * CHUNK, 1)).collect();
        let (covered, given) = (first..first + reach.size().width, start..start + given.size().width);
        Self { across, covered, given, fold, spans, result: Scratch::new(output.width, 1) }
    }

    /// The padded row to slide along.
    fn samples(&mut self) -> &mut [T] {
        &mut self.spans[0].row_mut(0)[self.given.start..][..padded(self.given.len())]
    }

    fn slide(&mut self, plane: usize, y: usize, output: &mut Output) {
        let (covered, given, samples) = (&self.covered, &self.given, self.spans[0].row_mut(0));
        let [first, last] = [samples[given.start], samples[given.end - 1]];
        samples[covered.start..given.start].fill(first);
        samples[given.end..covered.end].fill(last);

        let start_in = |index: usize| if index == 0 { covered.start } else { 0 };
        for index in 1..self.spans.len() {
            let (shorter, longer) = self.spans.split_at_mut(index);
            let span = 1 << (2 * index - 2);
            let parts = [0, 1, 2, 3].map(|part| &shorter[index - 1].row(0)[start_in(index - 1) + part * span..]);
            (self.fold)(output.level, &parts, &mut longer[0].row_mut(0)[..padded(covered.len() + 1 - 4 * span)]);
        }
        let (mut parts, mut count, mut reached) = ([&[][..]; MOST_PARTS], 0, 0);
        for (index, spans) in self.spans.iter().enumerate().rev() {
            while reached + (1 << (2 * index)) <= self.across {
                parts[count] = &spans.row(0)[start_in(index) + reached..];
                (count, reached) = (count + 1, reached + (1 << (2 * index)));
            }
        }
        if output.keeps::<T>() {
            output.prefetch_below(plane, [0, y], output.width);
            return (self.fold)(output.level, &parts[..count], output.row(plane, y));
        }
        (self.fold)(output.level, &parts[..count], self.result.row_mut(0));
        output.store(plane, [0, y], self.result.row(0));
    }
}
