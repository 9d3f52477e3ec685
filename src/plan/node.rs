//! The nodes of a plan, and how to build them.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use super::{Axis, Border, Finish, MOMENT_SIDE, Op, Reduce, Taps, Window};
use crate::expr::Float;
use crate::pixels::{Layout, Planes, Rect, Sample, Size, Transform};

/// Names a result by everything that it is made from.
pub type Key = u64;

pub fn key_of(value: impl Hash) -> Key {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Planes that can be computed. Cheap to clone.
#[derive(Clone)]
pub struct Node {
    definition: Arc<Definition>,
    /// Later maps read this node's stored samples, rather than taking over its formula.
    pub(super) is_sealed: bool,
}

struct Definition {
    op: Op,
    inputs: Vec<Node>,
    layout: Layout,
    key: Key,
}

impl Node {
    pub fn new(op: Op, inputs: Vec<Self>, layout: Layout) -> Self {
        let key = key_of((&op, layout, inputs.iter().map(Self::key).collect::<Vec<_>>()));
        Self { definition: Arc::new(Definition { op, inputs, layout, key }), is_sealed: false }
    }

    pub fn source(planes: &Arc<Planes>) -> Self {
        Self::new(Op::Source(planes.clone()), Vec::new(), planes.layout())
    }

    pub fn op(&self) -> &Op {
        &self.definition.op
    }

    pub fn inputs(&self) -> &[Self] {
        &self.definition.inputs
    }

    pub fn layout(&self) -> Layout {
        self.definition.layout
    }

    pub fn size(&self) -> Size {
        self.layout().size
    }

    pub fn sample(&self) -> Sample {
        self.layout().sample
    }

    pub fn key(&self) -> Key {
        self.definition.key
    }

    /// What `area` needs of an input. Under `Border::Wrap` it may reach outside the input.
    pub fn needs(&self, input: usize, area: Rect) -> Rect {
        if input > 0 {
            return area;
        }
        let (reach, [across, down]) = self.op().reach(area);
        let size = self.inputs()[0].size();
        Rect::new(across.cover(reach.columns(), size.width), down.cover(reach.rows(), size.height))
    }

    /// `roots` and all they are made from, inputs first. The inputs of a node that `is_leaf` are left out.
    pub fn ancestry(roots: &[Self], is_leaf: &dyn Fn(&Self) -> bool) -> Vec<Self> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut stack: Vec<(&Self, bool)> = roots.iter().rev().map(|root| (root, false)).collect();
        while let Some((node, has_inputs_done)) = stack.pop() {
            if has_inputs_done {
                order.push(node.clone());
            } else if seen.insert(node.key()) {
                stack.push((node, true));
                if !is_leaf(node) {
                    stack.extend(node.inputs().iter().map(|input| (input, false)));
                }
            }
        }
        order
    }

    /// The same values, rounded and saturated where `sample` is too narrow for them.
    pub fn stored_as(&self, sample: Sample) -> Self {
        // A finish would scale a code less exactly than a map does, which matters where it is the result itself.
        let holds_floats = self.sample() == Sample::F32;
        let stores_any_type = matches!(self.op(), Op::Map(_)) || (self.op().finish().is_some() && holds_floats);
        let stored = if sample == self.sample() {
            self.clone()
        } else if stores_any_type && !self.is_sealed {
            Self::new(self.op().clone(), self.inputs().to_vec(), self.layout().with_sample(sample))
        } else {
            self.map(<[_]>::to_vec).stored_as(sample)
        };
        Self { is_sealed: true, ..stored }
    }

    /// For values that `sample` holds exactly.
    pub fn exactly_as(&self, sample: Sample) -> Self {
        Self { is_sealed: false, ..self.stored_as(sample) }
    }

    /// Each plane times `factor`, over the one plane of `divisor`, and 0 where that is 0.
    pub fn divided(&self, factor: f64, divisor: &Self) -> Self {
        let mut op = self.op().clone();
        match &mut op {
            Op::Convolve { finish, .. }
            | Op::Slide { finish, reduce: Reduce::Sum, .. }
            | Op::Resample { finish, .. }
                if [finish.base, finish.offset] == [0.0; 2]
                    && !finish.divides
                    && [self.sample(), divisor.sample()] == [Sample::F32; 2] =>
            {
                *finish = Finish { divides: true, ..finish.scaled(factor) };
                Self::new(op, vec![self.inputs()[0].clone(), divisor.clone()], self.layout())
            }
            _ => self.zip_each(divisor, |v, divisor| (v * Float::argument(factor)).divide_or_zero(divisor)),
        }
    }

    /// The part `area`, which may reach outside.
    pub fn extract(&self, area: Rect, border: Border, fill: Option<f32>) -> Self {
        if area == self.size().rect() {
            return self.clone();
        }
        Self::new(
            Op::Copy { offset: [area.left, area.top], border, fill },
            vec![self.clone()],
            self.layout().with_size(area.size()),
        )
    }

    pub fn transposed(&self) -> Self {
        Self::new(Op::Transpose, vec![self.clone()], self.layout().with_size(self.size().transposed()))
    }

    pub fn flipped(&self, [across, down]: [bool; 2]) -> Self {
        let Size { width, height } = self.size();
        Self::new(
            Op::Flip([across.then_some(width as i64), down.then_some(height as i64)]),
            vec![self.clone()],
            self.layout(),
        )
    }

    /// `to_input` leads from the result, which has `size`.
    pub fn warped(&self, to_input: Transform, size: Size) -> Self {
        self.finished(Op::Warp(to_input), size, self)
    }

    /// A node with a float result, whose finish, if it has a base, reads `base`.
    fn finished(&self, op: Op, size: Size, base: &Self) -> Self {
        let has_base = op.finish().is_some_and(|finish| finish.base != 0.0);
        let inputs = std::iter::once(self).chain(has_base.then_some(base)).cloned().collect();
        Self::new(op, inputs, Layout { size, sample: Sample::F32, ..self.layout() })
    }

    pub fn convolved(&self, window: Window, taps: Taps, finish: Finish) -> Self {
        self.finished(Op::Convolve { window, taps, finish }, self.size(), self)
    }

    /// Each plane's local mean and then its variance, wherever the window fits.
    pub(super) fn moments(&self, taps: [f32; MOMENT_SIDE]) -> Self {
        let Layout { size, planes, .. } = self.layout();
        let size = Size::new(size.width + 1 - MOMENT_SIDE, size.height + 1 - MOMENT_SIDE);
        Self::new(
            Op::Moments(taps),
            vec![self.stored_as(Sample::F32)],
            Layout { size, planes: 2 * planes, sample: Sample::F32 },
        )
    }

    /// Correlates with odd lists of taps around each pixel.
    pub fn convolved_centred(&self, row: &[f64], column: &[f64], border: Border, finish: Finish) -> Self {
        let [row, column] = [row, column].map(|taps| taps.iter().map(|&tap| tap as f32).collect::<Arc<[f32]>>());
        let window = Window::centred(Size::new(row.len(), column.len()), border);
        self.convolved(window, Taps::Separable { row, column }, finish)
    }

    pub fn box_mean(&self, window: Window, finish: Finish) -> Self {
        let finish = finish.scaled(1.0 / window.size.area() as f64);
        self.finished(Op::Slide { window, reduce: Reduce::Sum, finish }, self.size(), self)
    }

    /// The window's minimum or maximum.
    pub fn extreme(&self, window: Window, reduce: Reduce) -> Self {
        Self::new(Op::Slide { window, reduce, finish: Finish::NONE }, vec![self.clone()], self.layout())
    }

    pub fn ranked(&self, window: Window, rank: usize) -> Self {
        if window.size.area() == 1 {
            return self.clone();
        }
        Self::new(Op::Rank { window, rank }, vec![self.clone()], self.layout())
    }

    pub fn resampled(&self, x: Axis, y: Axis) -> Self {
        self.resampled_onto(self, x, y, Finish::NONE)
    }

    pub(super) fn resampled_onto(&self, base: &Self, x: Axis, y: Axis, finish: Finish) -> Self {
        let size = Size::new(x.output_length(), y.output_length());
        self.finished(Op::Resample { x: Arc::new(x), y: Arc::new(y), finish }, size, base)
    }
}
