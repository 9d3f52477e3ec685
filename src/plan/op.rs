//! The primitives, and the input that each needs for a region.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::{Axis, Border, Formula, Recursion, Similar, Template};
use crate::pixels::{Planes, Rect, Sample, Size, Transform};

pub const MOMENT_SIDE: usize = 11;

#[derive(Clone)]
pub enum Op {
    Source(Arc<Planes>),
    Map(Arc<Formula>),
    /// `out(x, y) = in(x + offset[0], y + offset[1])`, with `fill`, if given, outside the input.
    Copy {
        offset: [i64; 2],
        border: Border,
        fill: Option<f32>,
    },
    Transpose,
    /// Reverses each axis that has a length.
    Flip([Option<i64>; 2]),
    /// The Catmull-Rom sample at the point that the transform gives for each pixel's centre.
    Warp(Transform),
    Similar(Arc<Similar>),
    /// The weighted sum of the window.
    Convolve {
        window: Window,
        taps: Taps,
        finish: Finish,
    },
    /// Two planes for each of the input's, which are floats, at each place where the window fits: its mean and its
    /// variance, with these weights along rows and down columns.
    Moments([f32; MOMENT_SIDE]),
    Slide {
        window: Window,
        reduce: Reduce,
        finish: Finish,
    },
    /// The sample at place `rank` in the sorted window, which is square. NaN sorts last.
    Rank {
        window: Window,
        rank: usize,
    },
    Resample {
        x: Arc<Axis>,
        y: Arc<Axis>,
        finish: Finish,
    },
    /// A long exponential kernel down each column.
    Recurse {
        recursion: Recursion,
        border: Border,
    },
    /// Three planes for each of the input's, at each place where the template fits: the sums
    /// `(S - mean S)(T - mean T)` and `(S - mean S)^2`, and `mean S - mean T`, all over samples as they are
    /// stored. The second is exactly 0 on a flat window, and NaN where a sample is not finite.
    Correlate(Arc<Template>),
}

/// For the output at `(x, y)`, the input from `(x + offset[0], y + offset[1])` on.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Window {
    pub size: Size,
    pub offset: [i64; 2],
    pub border: Border,
}

impl Window {
    pub fn centred(size: Size, border: Border) -> Self {
        Self { size, offset: [-(size.width as i64 / 2), -(size.height as i64 / 2)], border }
    }

    pub fn reach(self, area: Rect) -> Rect {
        let moved = area.translated(self.offset[0], self.offset[1]);
        Rect {
            right: moved.right + self.size.width as i64 - 1,
            bottom: moved.bottom + self.size.height as i64 - 1,
            ..moved
        }
    }
}

/// Weights in the window's order, left to right and top to bottom.
#[derive(Clone)]
pub enum Taps {
    Separable { row: Arc<[f32]>, column: Arc<[f32]> },
    Full(Arc<[f32]>),
    Sparse(Arc<[Tap]>),
}

/// A place counted from a window's corner, and its weight.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Tap {
    pub x: u32,
    pub y: u32,
    pub weight: f32,
}

/// `Min` and `Max` skip NaN. Float sums are never differences of running totals, so they neither drift
/// nor carry a huge sample outside its window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduce {
    Sum,
    Min,
    Max,
}

impl Reduce {
    pub fn identity(self) -> f64 {
        if self == Self::Sum { 0.0 } else { f64::NAN }
    }

    pub fn over(self, values: impl Iterator<Item = f64>) -> f64 {
        values.fold(self.identity(), |total, value| self.combine(total, value))
    }

    #[inline(always)]
    pub fn combine(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Sum => a + b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

/// The last stage of a filter: `base * second input + gain * filtered + offset`.
/// There is a second input only where `base` is not 0, or where the finish `divides`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finish {
    pub base: f64,
    pub gain: f64,
    pub offset: f64,
    /// Divides by the second input instead, which is one plane of floats. Division by 0 gives 0.
    pub divides: bool,
}

impl Finish {
    pub const NONE: Self = Self { base: 0.0, gain: 1.0, offset: 0.0, divides: false };

    /// `v + (v - filtered) * amount`
    pub fn sharpening(amount: f64) -> Self {
        Self { base: 1.0 + amount, gain: -amount, ..Self::NONE }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { gain: self.gain * factor, ..self }
    }

    /// `[base, gain, offset]` for samples as they are stored, so that loads and stores need not scale.
    pub fn on_stored(self, base: Option<Sample>, filtered: Sample, output: Sample) -> [f32; 3] {
        let white = |sample: Sample| f64::from(sample.white());
        let ratio = |sample| white(output) / white(sample);
        [self.base * base.map_or(0.0, ratio), self.gain * ratio(filtered), self.offset * white(output)]
            .map(|v| v as f32)
    }
}

impl Op {
    /// What `area` reads of the first input, before any border rule. Other inputs are read over `area` itself.
    pub fn reach(&self, area: Rect) -> (Rect, [Border; 2]) {
        let inside = [Border::Replicate; 2];
        let fitting = |size| (Window { size, offset: [0, 0], border: inside[0] }.reach(area), inside);
        match self {
            Self::Source(_) | Self::Map(_) => (area, inside),
            Self::Copy { offset, border, .. } => (area.translated(offset[0], offset[1]), [*border; 2]),
            Self::Transpose => (area.transposed(), inside),
            Self::Flip([across, down]) => {
                let flipped = |span: Range<i64>, length: &Option<i64>| {
                    length.map_or(span.clone(), |end| end - span.end..end - span.start)
                };
                (Rect::new(flipped(area.columns(), across), flipped(area.rows(), down)), inside)
            }
            Self::Warp(transform) => {
                let [least, most] = transform.bounds(area);
                let span = |axis: usize| {
                    (least[axis].floor() as i64).saturating_sub(2)..(most[axis].ceil() as i64).saturating_add(2)
                };
                (Rect::new(span(0), span(1)), inside)
            }
            Self::Similar(similar) => (similar.window().reach(area), [similar.border; 2]),
            Self::Convolve { window, .. } | Self::Slide { window, .. } | Self::Rank { window, .. } => {
                (window.reach(area), [window.border; 2])
            }
            Self::Resample { x, y, .. } => {
                (Rect::new(x.reach(area.columns()), y.reach(area.rows())), [x.border(), y.border()])
            }
            Self::Recurse { recursion, border } => {
                (Rect::new(area.columns(), recursion.reach(area.rows())), [*border; 2])
            }
            Self::Moments(_) => fitting(Size::new(MOMENT_SIDE, MOMENT_SIDE)),
            Self::Correlate(template) => fitting(template.size),
        }
    }

    pub fn finish(&self) -> Option<Finish> {
        match *self {
            Self::Convolve { finish, .. } | Self::Slide { finish, .. } | Self::Resample { finish, .. } => Some(finish),
            Self::Recurse { .. } | Self::Warp(_) | Self::Similar(_) => Some(Finish::NONE),
            _ => None,
        }
    }
}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let bits = bytemuck::cast_slice::<f32, u32>;
        std::mem::discriminant(self).hash(state);
        self.finish()
            .map(|finish| ([finish.base, finish.gain, finish.offset].map(f64::to_bits), finish.divides))
            .hash(state);
        match self {
            Self::Source(planes) => planes.id().hash(state),
            Self::Map(formula) => formula.program.hash(state),
            Self::Copy { offset, border, fill } => (offset, border, fill.map(f32::to_bits)).hash(state),
            Self::Transpose => {}
            Self::Flip(lengths) => lengths.hash(state),
            Self::Warp(transform) => transform.0.map(|row| row.map(f64::to_bits)).hash(state),
            Self::Similar(similar) => similar.hash(state),
            Self::Convolve { window, taps: Taps::Sparse(taps), .. } => {
                (window, bits(bytemuck::cast_slice(taps))).hash(state)
            }
            Self::Convolve { window, taps: Taps::Separable { row, column }, .. } => {
                (window, bits(row), bits(column)).hash(state)
            }
            Self::Convolve { window, taps: Taps::Full(taps), .. } => (window, bits(taps)).hash(state),
            Self::Moments(taps) => bits(taps).hash(state),
            Self::Slide { window, reduce, .. } => (window, reduce).hash(state),
            Self::Rank { window, rank } => (window, rank).hash(state),
            Self::Resample { x, y, .. } => (x, y).hash(state),
            Self::Recurse { recursion, border } => (recursion, border).hash(state),
            Self::Correlate(template) => template.key.hash(state),
        }
    }
}
