//! Decodes the image that is wanted, and the one that is likely to be wanted next.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use eframe::egui::Context;

use super::{Records, Stored};
use crate::io::{self, Source};
use crate::store::Folders;
use crate::ui::background::Task;

/// One may be for an image that the user has already passed.
const MOST_RUNNING: usize = 2;
/// Larger images are neither fetched ahead nor kept.
const MOST_SPARE_PIXELS: usize = 120_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub path: PathBuf,
    pub page: usize,
}

pub struct Loaded(Source, Stored);

impl Address {
    pub fn first_page(path: &Path) -> Self {
        Self { path: path.to_owned(), page: 0 }
    }

    pub fn load(&self, folders: &Folders) -> Result<Loaded> {
        Ok(Loaded(io::open_page(&self.path, self.page)?, Stored::read(&self.path, folders)))
    }
}

impl Loaded {
    /// Hands over the edits, and returns the image.
    pub fn admit_to(self, records: &mut Records) -> Arc<Source> {
        records.admit(self.1);
        Arc::new(self.0)
    }
}

pub struct Loader {
    pub wanted: Option<Address>,
    running: Vec<(Address, Task<Loaded>)>,
    /// Decoded images that are not on screen, oldest first.
    spare: Vec<Arc<Source>>,
    prefetched: Option<Address>,
    folders: Folders,
}

impl Loader {
    pub fn new(folders: &Folders) -> Self {
        Self { wanted: None, running: Vec::new(), spare: Vec::new(), prefetched: None, folders: folders.clone() }
    }

    /// The wanted image, once it is decoded.
    pub fn poll(&mut self, ctx: &Context, records: &mut Records) -> Option<Result<Arc<Source>>> {
        let mut arrived = None;
        for (address, task) in std::mem::take(&mut self.running) {
            match task.poll().map(|result| result.map(|loaded| loaded.admit_to(records))) {
                None => self.running.push((address, task)),
                Some(result) if self.wanted.as_ref() == Some(&address) => arrived = Some(result),
                Some(Ok(source)) => self.keep(source),
                // It is reported if the user gets there.
                Some(Err(_)) => {}
            }
        }
        let wanted = self.wanted.clone()?;
        let arrived = arrived.or_else(|| self.find_spare(&wanted).map(|index| Ok(self.spare.remove(index))));
        if arrived.is_some() {
            (self.wanted, self.prefetched) = (None, None);
        } else {
            self.start(ctx, wanted);
        }
        arrived
    }

    /// Fetches `next` ahead, if the `current` image suggests that it is of a modest size.
    pub fn prefetch(&mut self, ctx: &Context, current: &Source, next: Address) {
        let is_idle = self.wanted.is_none() && self.running.is_empty();
        if is_idle && is_modest(current) && self.find_spare(&next).is_none() && self.prefetched.as_ref() != Some(&next)
        {
            self.prefetched = Some(next.clone());
            self.start(ctx, next);
        }
    }

    /// Keeps an image for a while, in case the user comes back to it.
    pub fn keep(&mut self, source: Arc<Source>) {
        self.spare.extend(is_modest(&source).then_some(source));
        self.spare.drain(..self.spare.len().saturating_sub(2));
    }

    fn find_spare(&self, address: &Address) -> Option<usize> {
        self.spare.iter().position(|source| source.path == address.path && source.page == address.page)
    }

    fn start(&mut self, ctx: &Context, address: Address) {
        if self.running.len() < MOST_RUNNING && self.running.iter().all(|(running, _)| *running != address) {
            let (loaded, folders) = (address.clone(), self.folders.clone());
            self.running.push((address, Task::spawn(ctx, move || loaded.load(&folders))));
        }
    }
}

fn is_modest(source: &Source) -> bool {
    source.image.size().area() <= MOST_SPARE_PIXELS
}
