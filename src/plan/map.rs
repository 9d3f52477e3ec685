//! Per-pixel maps. A map of a map becomes one pass.

use std::sync::Arc;

use super::{Finish, Node, Op};
use crate::expr::{Float, Load, Program};
use crate::pixels::{Layout, Sample, Size};

/// A longer run of maps is split, which bounds the time that a driver takes to compile it.
const MAX_FUSED_INSTRUCTIONS: usize = 600;
const MAX_FUSED_INPUTS: usize = 8;

pub struct Formula {
    pub program: Program,
    outputs: Vec<Float>,
    traced_length: usize,
}

impl Node {
    /// Planes computed from each pixel's samples.
    pub fn map(&self, formula: impl FnOnce(&[Float]) -> Vec<Float>) -> Self {
        Self::zip([self], |[samples]| formula(&samples))
    }

    /// The same formula for each plane.
    pub fn map_each(&self, formula: impl Fn(&Float) -> Float) -> Self {
        self.map(|samples| samples.iter().map(formula).collect())
    }

    /// One formula over each plane of `self` and the matching plane of `other`. A single plane matches any.
    pub fn zip_each(&self, other: &Self, formula: impl Fn(&Float, &Float) -> Float) -> Self {
        Self::zip([self, other], |[a, b]| {
            (0..a.len().max(b.len())).map(|plane| formula(&a[plane % a.len()], &b[plane % b.len()])).collect()
        })
    }

    /// Planes computed from several nodes of one size.
    pub fn zip<const N: usize>(nodes: [&Self; N], formula: impl FnOnce([Vec<Float>; N]) -> Vec<Float>) -> Self {
        // A map that a neighbouring input needs in memory anyway is read, not computed twice.
        let read: Vec<Self> = nodes
            .iter()
            .flat_map(|node| node.fusible().map_or(std::slice::from_ref(*node), |_| node.inputs()))
            .cloned()
            .collect();
        let in_memory = if N > 1 { Self::ancestry(&read, &|_| false) } else { Vec::new() };
        let mut inputs = Vec::new();
        let samples = nodes.map(|node| {
            match node.fusible().filter(|_| in_memory.iter().all(|other| other.key() != node.key())) {
                Some(inner) => {
                    inputs.extend_from_slice(node.inputs());
                    inner.outputs.clone()
                }
                None => {
                    inputs.push(node.clone());
                    node.loads().map(Float::sample).collect()
                }
            }
        });
        Self::from_formula(nodes[0].size(), inputs, formula(samples))
    }

    /// Like [`Self::zip`], over the samples as they are stored: differences of codes are exact.
    pub fn zip_stored<const N: usize>(nodes: [&Self; N], formula: impl FnOnce([Vec<Float>; N]) -> Vec<Float>) -> Self {
        let outputs = formula(nodes.map(|node| node.loads().map(Float::stored).collect()));
        Self::from_formula(nodes[0].size(), nodes.map(Self::clone).into(), outputs)
    }

    pub fn white(size: Size) -> Self {
        Self::from_formula(size, Vec::new(), vec![1.0.into()])
    }

    /// Applies a finish as a map, after a primitive that has none.
    pub fn with_finish(&self, base: &Self, finish: Finish) -> Self {
        let [weight, gain, offset] = [finish.base, finish.gain, finish.offset].map(Float::argument);
        match finish {
            Finish::NONE => self.clone(),
            Finish { base: 0.0, .. } => self.map_each(|v| v.mul_add(&gain, &offset)),
            _ => self.zip_each(base, |v, base| base.mul_add(&weight, v.mul_add(&gain, &offset))),
        }
    }

    fn loads(&self) -> impl Iterator<Item = Load> {
        (0..self.layout().planes).map(|plane| Load { input: self.key(), plane, sample: self.sample() })
    }

    fn fusible(&self) -> Option<&Formula> {
        let Op::Map(formula) = self.op() else { return None };
        let is_small = formula.traced_length <= MAX_FUSED_INSTRUCTIONS && self.inputs().len() < MAX_FUSED_INPUTS;
        (is_small && !self.is_sealed).then_some(formula)
    }

    fn from_formula(size: Size, mut inputs: Vec<Self>, outputs: Vec<Float>) -> Self {
        let mut keys = Vec::new();
        inputs.retain(|input| {
            !keys.contains(&input.key()) && {
                keys.push(input.key());
                true
            }
        });
        let layout = Layout { size, planes: outputs.len(), sample: Sample::F32 };
        let traced = Program::new(&outputs, &keys);
        let formula = Formula { traced_length: traced.code.len(), program: traced.tabulated(), outputs };
        Self::new(Op::Map(Arc::new(formula)), inputs, layout)
    }
}
