//! Separable convolution: down the columns for a band of rows, which stays in the first-level cache, then along each row.

mod row;

use std::ops::Range;

use fearless_simd::{Level, prelude::*};

use super::rows::{CHUNK, Input, Output, Scratch, padded};
use crate::pixels::{Primitive, Sample};
use crate::plan::{Border, Window};
use crate::{vectorized, with_primitive};
use row::along_row;

pub const BAND: usize = 8;
const STRIP_WIDTH: usize = 768;
/// The most samples in a vector. Columns are summed in whole vectors, which overrun by less than this on each side.
const MARGIN: usize = 16;

pub fn run(input: Input, window: Window, row: &[f32], column: &[f32], output: &mut Output) {
    let (from, level, width) = (window.reach(output.area), output.level, output.width);
    let strip = padded(width.div_ceil(width.div_ceil(STRIP_WIDTH.max(4 * row.len()))));
    let mut sums = Scratch::new(strip + row.len() + 3 * MARGIN, BAND);
    let strips = (0..width).step_by(strip).map(|left| {
        let (first, width) = (from.left - input.rect.left + left as i64, strip.min(width - left));
        (left, width, Columns::new(first..first + (width + row.len() - 1) as i64, input, window.border))
    });
    let (mut strips, mut rows) = (Vec::from_iter(strips), Vec::new());
    let is_symmetric = |weights: &[f32]| weights.len() % 2 == 1 && weights.iter().eq(weights.iter().rev());
    let (row_is_symmetric, column_is_symmetric) = (is_symmetric(row), is_symmetric(column));
    for plane in 0..input.plane_count() {
        rows.clear();
        rows.extend((from.top..from.bottom + BAND as i64).map(|y| input.padded_row::<u8>(plane, y, window.border)));
        for top in (0..output.height).step_by(BAND) {
            let (rows, sample) = (&rows[top..][..column.len() + BAND - 1], input.sample());
            let band = Band { level, sample, rows, weights: column, is_symmetric: column_is_symmetric };
            for (left, width, columns) in &mut strips {
                columns.sum(&band, &mut sums);
                for (index, y) in (top..output.height).take(BAND).enumerate() {
                    let below = from.top + (y + column.len() + BAND - 1) as i64;
                    input.prefetch(plane, [from.left + *left as i64, below], *width + row.len());
                    output.prefetch_below(plane, [*left, y], *width);
                    let out = &mut output.writer(plane, [*left, y]);
                    along_row(level, sums.row(index), row, row_is_symmetric, width.div_ceil(CHUNK), out);
                }
            }
        }
    }
}

/// A span of the input's columns, which may reach outside it.
struct Columns {
    inside: Range<usize>,
    /// Where those inside start in the span.
    offset: usize,
    outside: Vec<Outside>,
}

/// Columns that repeat others.
struct Outside {
    offset: usize,
    sources: Vec<usize>,
    covered: Range<usize>,
    sums: Scratch<f32>,
}

impl Columns {
    fn new(span: Range<i64>, input: Input, border: Border) -> Self {
        let width = input.rect.size().width;
        let [start, end] = [0, width as i64].map(|edge| edge.clamp(span.start, span.end));
        let outside = [span.start..start, end..span.end].into_iter().filter_map(|part| {
            let offset = (part.start - span.start) as usize;
            let sources: Vec<usize> = part.map(|x| border.index(x, width)).collect();
            let covered = *sources.iter().min()?..sources.iter().max()? + 1;
            Some(Outside { offset, sources, sums: Scratch::new(covered.len() + 2 * MARGIN, BAND), covered })
        });
        let inside = if start < end { start as usize..end as usize } else { 0..0 };
        Self { inside, offset: (start - span.start) as usize, outside: outside.collect() }
    }

    /// Writes the span from `MARGIN` on.
    fn sum(&mut self, band: &Band, out: &mut Scratch<f32>) {
        band.sum(self.inside.clone(), out, MARGIN + self.offset);
        for Outside { offset, sources, covered, sums } in &mut self.outside {
            band.sum(covered.clone(), sums, MARGIN);
            for (out, sums) in out.rows_mut().zip(sums.rows_mut()) {
                for (out, source) in out[MARGIN + *offset..].iter_mut().zip(&*sources) {
                    *out = sums[MARGIN + source - covered.start];
                }
            }
        }
    }
}

/// Row `i` of the band is the sum of `weights[j] * rows[i + j]`.
struct Band<'a> {
    level: Level,
    sample: Sample,
    rows: &'a [&'a [u8]],
    weights: &'a [f32],
    is_symmetric: bool,
}

impl Band<'_> {
    /// Writes `columns` from `at` on.
    fn sum(&self, columns: Range<usize>, out: &mut Scratch<f32>, at: usize) {
        let (start, mut rows) = (columns.start / MARGIN * MARGIN, out.rows_mut());
        let out =
            [(); BAND].map(|()| &mut rows.next().expect("a row for each of the band")[at - columns.start % MARGIN..]);
        with_primitive!(self.sample, T => match self.is_symmetric {
            true => vectorized!(self.level, simd => self.sweep::<_, T, true>(simd, start..columns.end, out)),
            false => vectorized!(self.level, simd => self.sweep::<_, T, false>(simd, start..columns.end, out)),
        });
    }

    #[inline(always)]
    fn sweep<S: Simd, T: Primitive, const SYMMETRIC: bool>(
        &self,
        simd: S,
        columns: Range<usize>,
        out: [&mut [f32]; BAND],
    ) {
        let (rows, weights) = (&self.rows[..self.weights.len() + BAND - 1], self.weights);
        let end = columns.start + columns.len().next_multiple_of(S::f32s::LEN);
        assert!(rows.iter().all(|row| row.len() / size_of::<T>() >= end));
        for (x, to) in columns.step_by(S::f32s::LEN).zip((0..).step_by(S::f32s::LEN)) {
            // SAFETY: every row was seen to reach `end`.
            let at = |row: &[u8]| unsafe { load::<S, T>(simd, row, x) };
            // Sixteen registers hold half a band's samples and sums.
            if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") {
                let sums = column::<S, SYMMETRIC, BAND>(simd, rows, weights, &at);
                for row in 0..BAND {
                    sums[row].store_slice(&mut out[row][to..to + S::f32s::LEN]);
                }
                continue;
            }
            let upper = column::<S, SYMMETRIC, { BAND / 2 }>(simd, rows, weights, &at);
            for row in 0..BAND / 2 {
                upper[row].store_slice(&mut out[row][to..to + S::f32s::LEN]);
            }
            let lower = column::<S, SYMMETRIC, { BAND / 2 }>(simd, &rows[BAND / 2..], weights, &at);
            for row in 0..BAND / 2 {
                lower[row].store_slice(&mut out[BAND / 2 + row][to..to + S::f32s::LEN]);
            }
        }
    }
}

/// # Safety
/// The row holds a whole vector of samples from `x` on.
#[inline(always)]
unsafe fn load<S: Simd, T: Primitive>(simd: S, row: &[u8], x: usize) -> S::f32s {
    let bytes = unsafe { row.get_unchecked(x * size_of::<T>()..(x + S::f32s::LEN) * size_of::<T>()) };
    let mut samples = [0.0; MARGIN];
    for (sample, bytes) in samples.iter_mut().zip(bytes.chunks_exact(size_of::<T>())) {
        *sample = bytemuck::pod_read_unaligned::<T>(bytes).into();
    }
    S::f32s::from_slice(simd, &samples[..S::f32s::LEN])
}

/// `N` sums, one below another. The rows that a tap reads wait in a ring of registers, so each is loaded once. If the
/// weights are symmetric, a second ring comes up from the last tap, and a pair of taps takes one product.
#[inline(always)]
fn column<S: Simd, const SYMMETRIC: bool, const N: usize>(
    simd: S,
    rows: &[&[u8]],
    weights: &[f32],
    load: &impl Fn(&[u8]) -> S::f32s,
) -> [S::f32s; N] {
    let (last, zero) = (weights.len() - 1, S::f32s::splat(simd, 0.0));
    let (rows, ending) = (&rows[..last + N], if SYMMETRIC { last / 2 } else { last });
    let [mut sums, mut upper, mut lower] = [[zero; N]; 3];
    for row in 0..N - 1 {
        upper[row] = load(rows[row]);
        if SYMMETRIC {
            lower[row + 1] = load(rows[last + row + 1]);
        }
    }
    let (entering, rising) = (&rows[N - 1..][..ending], &rows[last + 1 - ending..][..ending]);
    let mut taps = weights[..ending].iter().zip(entering).zip(rising.iter().rev());
    macro_rules! turns {
        ($($turn:literal)*) => {$(
            if $turn < N {
                let Some(((&weight, entering), rising)) = taps.next() else {
                    upper[($turn + N - 1) % N] = load(rows[ending + N - 1]);
                    for row in 0..N {
                        sums[row] = upper[($turn + row) % N].mul_add(weights[ending], sums[row]);
                    }
                    return sums;
                };
                upper[($turn + N - 1) % N] = load(entering);
                if SYMMETRIC {
                    lower[(N - $turn % N) % N] = load(rising);
                }
                for row in 0..N {
                    let (above, below) = (upper[($turn + row) % N], lower[(N + row - $turn % N) % N]);
                    sums[row] = (if SYMMETRIC { above + below } else { above }).mul_add(weight, sums[row]);
                }
            }
        )*};
    }
    loop {
        turns!(0 1 2 3 4 5 6 7);
    }
}
