//! Formulas that users type. They become the same instructions as the built-in filters, and can only compute.

mod functions;
mod parser;
mod tokens;

use std::fmt;
use std::ops::Range;

use crate::expr::Float;
use functions::Compute;

/// What a formula may read, in the order that [`Formula::trace`] takes.
pub const VARIABLES: [&str; 14] = ["v", "c", "r", "g", "b", "a", "x", "y", "width", "height", "p1", "p2", "p3", "p4"];

pub struct Formula(Tree);

enum Tree {
    /// A kernel argument, which all channels share.
    Number(Float),
    Variable(usize),
    Call(Compute, Vec<Tree>),
}

impl Formula {
    pub const MAX_CHARACTERS: usize = 2000;
    pub const MAX_OPERATIONS: usize = 128;
    pub const MAX_NESTING: usize = 32;

    pub fn parse(text: &str) -> Result<Self, Mistake> {
        parser::parse(text).map(Self)
    }

    pub fn trace(&self, variables: &[Float; VARIABLES.len()]) -> Float {
        self.0.trace(variables)
    }

    pub fn function_names() -> impl Iterator<Item = &'static str> {
        functions::NAMED.iter().map(|function| function.name)
    }
}

impl Tree {
    fn trace(&self, variables: &[Float]) -> Float {
        match self {
            Self::Number(number) => number.clone(),
            Self::Variable(index) => variables[*index].clone(),
            Self::Call(compute, operands) => {
                compute(&operands.iter().map(|operand| operand.trace(variables)).collect::<Vec<_>>())
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    /// The bytes at fault. It is empty where something is missing.
    pub span: Range<usize>,
    /// Counts characters, from 1.
    pub column: usize,
    pub message: String,
}

impl Mistake {
    fn new(text: &str, span: Range<usize>, message: impl Into<String>) -> Self {
        Self { column: 1 + text[..span.start].chars().count(), span, message: message.into() }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "column {}: {}", self.column, self.message)
    }
}

impl std::error::Error for Mistake {}
