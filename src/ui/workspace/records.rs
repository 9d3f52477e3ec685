//! The edits of every image that has been looked at. Each change saves itself to the image's sidecar.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use eframe::egui::Context;

use super::history::{History, Stamp};
use crate::chain::{Chain, Edits, Version};
use crate::store::{Folders, Sidecar};
use crate::ui::background::Writer;

/// An image's sidecar, as another thread found it.
pub struct Stored {
    image: PathBuf,
    sidecar: Sidecar,
    pub edits: Result<Edits>,
    read_at: Instant,
}

impl Stored {
    pub fn read(image: &Path, folders: &Folders) -> Self {
        let read_at = Instant::now();
        let (sidecar, edits) = Sidecar::open(image, folders);
        Self { image: image.to_owned(), sidecar, edits, read_at }
    }
}

pub struct Record {
    pub history: History,
    pub versions: Vec<Version>,
    /// Why the edits are not being saved.
    pub problem: Option<String>,
    /// What was last read, or handed to the writer.
    saved: Edits,
    /// Only the writer locks it.
    sidecar: Arc<Mutex<Sidecar>>,
}

impl Record {
    fn edits(&self) -> Edits {
        Edits { chain: self.history.settled().clone(), versions: self.versions.clone() }
    }

    fn has_unsaved_edits(&self) -> bool {
        let is_refused = self.problem.is_some() && !self.saved.is_empty();
        is_refused || self.history.chain != self.saved.chain || self.versions != self.saved.versions
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

pub struct Records {
    by_image: HashMap<PathBuf, Record>,
    /// Those that may have changed since they were saved.
    touched: HashSet<PathBuf>,
    writer: Writer<(PathBuf, Result<()>)>,
    /// A sidecar that was read before this may lack what was written since.
    last_saved_at: Instant,
}

impl Records {
    pub fn new(ctx: &Context) -> Self {
        Self {
            by_image: HashMap::new(),
            touched: HashSet::new(),
            writer: Writer::new(ctx),
            last_saved_at: Instant::now(),
        }
    }

    /// An image that is already known keeps its history, and any edits that are not saved. Otherwise it takes up
    /// what another program has done to its sidecar.
    pub fn admit(&mut self, Stored { image, sidecar, edits, read_at }: Stored) {
        let is_fresh = !self.is_saving() && read_at > self.last_saved_at;
        let sidecar = Arc::new(Mutex::new(sidecar));
        match (self.by_image.get_mut(&image), edits) {
            (None, edits) => {
                let problem = edits.as_ref().err().map(|error| format!("{error:#}"));
                let saved = edits.unwrap_or_default();
                let (history, versions) = (History::new(saved.chain.clone()), saved.versions.clone());
                self.by_image.insert(image, Record { history, versions, problem, saved, sidecar });
            }
            (Some(record), Ok(edits)) if is_fresh && !record.has_unsaved_edits() => {
                if edits != record.saved {
                    record.history.replace(edits.chain.clone(), "Changed elsewhere".to_owned(), Stamp::next(false));
                    record.versions.clone_from(&edits.versions);
                }
                (record.saved, record.sidecar, record.problem) = (edits, sidecar, None);
            }
            _ => {}
        }
    }

    pub fn get(&self, image: &Path) -> Option<&Record> {
        self.by_image.get(image)
    }

    pub fn get_mut(&mut self, image: &Path) -> Option<&mut Record> {
        self.touched.insert(image.to_owned());
        self.by_image.get_mut(image)
    }

    /// Changes the chains of `images` in one step, which is undone as one. Returns how many are now different.
    pub fn change(
        &mut self,
        images: &[PathBuf],
        label: &str,
        is_shared: bool,
        change: impl Fn(&Chain) -> Chain,
    ) -> usize {
        let (stamp, mut count) = (Stamp::next(is_shared), 0);
        for image in images {
            if let Some(Record { history, .. }) = self.get_mut(image) {
                count += usize::from(history.replace(change(history.settled()), label.to_owned(), stamp));
            }
        }
        count
    }

    /// The change that is next in `direction`: one of `current`'s own, or one that was made to several images.
    pub fn next(&self, current: &Path, direction: Direction) -> Option<Stamp> {
        let is_shared = |record: &&Record| stamp(record, direction).is_some_and(|stamp| stamp.is_shared);
        let last =
            self.by_image.values().filter(is_shared).chain(self.get(current)).max_by_key(|record| match direction {
                Direction::Undo => record.history.undoable(),
                Direction::Redo => record.history.undone(),
            });
        stamp(last?, direction)
    }

    /// Returns how many images it changed, if the change was a shared one.
    pub fn step(&mut self, current: &Path, direction: Direction) -> Option<usize> {
        let next = self.next(current, direction)?;
        let mut count = 0;
        for (image, record) in self.by_image.iter_mut().filter(|(_, record)| stamp(record, direction) == Some(next)) {
            let position = record.history.position();
            record.history.go_to(if direction == Direction::Undo { position - 1 } else { position + 1 });
            self.touched.insert(image.clone());
            count += 1;
        }
        next.is_shared.then_some(count)
    }

    /// Hands what has changed to the writer, and notes what it could not save.
    pub fn save_changes(&mut self) {
        for (image, outcome) in self.writer.poll().into_iter().flatten() {
            self.last_saved_at = Instant::now();
            if let Some(record) = self.by_image.get_mut(&image) {
                // The first cause is the one that explains the rest.
                let earlier = record.problem.take();
                record.problem = outcome.err().map(|error| earlier.unwrap_or_else(|| format!("{error:#}")));
            }
        }
        for image in std::mem::take(&mut self.touched) {
            if self.get(&image).is_some_and(|record| record.edits() != record.saved) {
                self.save(image, Sidecar::save);
            }
        }
    }

    /// Saves, and sets aside a sidecar that is in the way.
    pub fn save_regardless(&mut self, image: &Path) {
        if let Some(record) = self.by_image.get_mut(image) {
            record.problem = None;
        }
        self.save(image.to_owned(), Sidecar::save_regardless);
    }

    fn save(&mut self, image: PathBuf, save: fn(&mut Sidecar, &Edits) -> Result<()>) {
        let Some(record) = self.by_image.get_mut(&image) else { return };
        record.saved = record.edits();
        let (sidecar, edits) = (record.sidecar.clone(), record.saved.clone());
        self.writer
            .queue(move || Ok((image, save(&mut sidecar.lock().unwrap_or_else(PoisonError::into_inner), &edits))));
    }

    pub fn is_saving(&self) -> bool {
        self.writer.is_busy()
    }

    /// The images whose edits are in no sidecar.
    pub fn unsaved(&self) -> Vec<&Path> {
        let mut images: Vec<_> = self
            .by_image
            .iter()
            .filter(|(_, record)| record.has_unsaved_edits())
            .map(|(image, _)| image.as_path())
            .collect();
        images.sort();
        images
    }

    /// The chains that are known. An image with a damaged sidecar and no edits has none.
    pub fn chains(&self) -> HashMap<PathBuf, Chain> {
        let known = self.by_image.iter().filter(|(_, record)| record.problem.is_none() || record.has_unsaved_edits());
        known.map(|(image, record)| (image.clone(), record.history.settled().clone())).collect()
    }
}

fn stamp(record: &Record, direction: Direction) -> Option<Stamp> {
    if direction == Direction::Undo { record.history.undoable() } else { record.history.redoable() }
}
