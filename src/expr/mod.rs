//! Per-pixel maths, written once in Rust and traced into a flat list that either back end runs.

mod byte_table;
mod cube;
mod interpret;
mod program;
mod registers;
mod schedule;
mod series;
mod table;
mod tabulate;
mod term;
mod value;

pub use byte_table::ByteTable;
pub use cube::{Cube, Interpolation};
pub use interpret::Machine;
pub use program::{Instruction, Program};
pub use registers::BLOCK;
pub use series::exp2;
pub use table::Table;
pub use term::{Load, Opcode};
pub use value::{Float, Mask, Uint};
