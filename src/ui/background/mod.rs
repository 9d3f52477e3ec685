//! Keeps work off the UI thread.

mod lazy_engine;
mod task;
mod writer;

pub use self::lazy_engine::LazyEngine;
pub use self::task::Task;
pub use self::writer::Writer;
