//! Renders images and writes them, one at a time or in batches.

mod batch;
mod budget;
mod inputs;
mod one;
mod options;
mod pattern;
mod plan;
mod protected;

pub use batch::{Outcome, Running, Status};
pub use one::{copy_to_clipboard, export_one, export_with_notes};
pub use options::{Options, Profile};
pub use pattern::NamePattern;
pub use plan::{Action, Batch, Existing, Item, Job, Target};

pub use crate::io::{Format, MetadataPolicy, Subsampling};
