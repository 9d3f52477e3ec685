//! Renders images and writes them, one at a time or in batches.

mod batch;
mod budget;
mod byte_size;
mod data_notes;
mod finding;
mod inputs;
mod one;
mod options;
mod pattern;
mod plan;
mod prepared;
mod protected;

pub use batch::{Outcome, Running, Status};
pub use byte_size::ByteSize;
pub use finding::{Finder, Findings, pixel_size};
pub use inputs::USUAL_FOLDER;
pub use one::{copy_to_clipboard, export_one, save_map};
pub use options::{Options, Profile};
pub use pattern::NamePattern;
pub use plan::{Action, Batch, Existing, Item, Job, Target};
pub use prepared::{Encoded, Prepared};
pub use protected::check_destination;

pub use crate::io::{Format, MetadataPolicy, Subsampling};
