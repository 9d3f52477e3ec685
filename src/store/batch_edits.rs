//! Gives each image of a batch its own edits.

use super::{Folders, Sidecar};
use crate::export::{Action, Batch};

/// Gives each image that has no chain yet the one in its sidecar, and returns how many had edits there.
/// An image whose sidecar cannot be read fails, rather than passing unedited.
pub fn use_sidecars(batch: &mut Batch, folders: &Folders) -> usize {
    let mut edited = 0;
    for item in batch.items.iter_mut().filter(|item| item.chain.is_none()) {
        match Sidecar::open(&item.source, folders).1 {
            Ok(edits) => {
                edited += usize::from(!edits.chain.steps.is_empty());
                item.chain = Some(edits.chain);
            }
            Err(_) if item.action == Action::Skip => {}
            Err(error) => item.action = Action::Refuse(format!("its edits cannot be read: {error:#}")),
        }
    }
    edited
}
