//! The instruction set, and the untyped graph that tracing builds from it.

use std::sync::Arc;

use super::{Cube, Table};
use crate::pixels::Sample;

/// Operations on 32-bit values. Nothing is fused or reordered: `Fma` is the only fused one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Add,
    Sub,
    Mul,
    Div,
    /// Division by a number from 2^-126 to 2^126, which a GPU does faster.
    DivByNormal,
    Fma,
    /// `Min` and `Max` skip NaN.
    Min,
    Max,
    Abs,
    Floor,
    /// To nearest, ties to even.
    Round,
    Sqrt,
    /// Of an argument from -126 to 127.
    Exp2,
    /// Of a positive normal number.
    Log2,
    Less,
    LessOrEqual,
    Equal,
    Both,
    Either,
    Select,
    /// Truncates a float from 0 to 2^31.
    ToUint,
    ToFloat,
    AddUint,
    MulUint,
    ShiftRight,
    And,
    Or,
    Xor,
}

impl Opcode {
    pub fn gives_mask(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Equal | Self::Both | Self::Either)
    }
}

/// One plane of one input, at the pixel being computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Load {
    /// While tracing, any number that names the input. In a program, its index.
    pub input: u64,
    pub plane: usize,
    pub sample: Sample,
}

pub(super) enum Term {
    /// Part of the formula, and so of the compiled kernel.
    Literal(u32),
    /// A kernel argument, which changes without compiling anything.
    Argument(u32),
    /// The pixel's column (0) or row (1) in the whole image.
    Position(usize),
    /// The stored bits, zero-extended.
    Load(Load),
    Apply(Opcode, Vec<Arc<Term>>),
    Fetch {
        table: Table,
        row: Arc<Term>,
        column: usize,
    },
    /// `formula`, which the CPU can also get straight from the cube.
    Interpolated {
        formula: Arc<Term>,
        cube: Cube,
        positions: [Arc<Term>; 3],
        channel: usize,
    },
}
