//! Keeps work off the UI thread.

mod latest;
mod lazy_engine;
mod sweeper;
mod task;
mod writer;

pub use self::latest::Latest;
pub use self::lazy_engine::LazyEngine;
pub use self::sweeper::Sweeper;
pub use self::task::Task;
pub use self::writer::Writer;
