//! The images that are open: their list, the one on screen, and the edits of each.

mod history;
mod listing;
mod loader;
mod records;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use eframe::egui::Context;

pub use self::history::{History, Stamp};
use self::listing::Listing;
pub use self::listing::has_extension;
use self::loader::{Address, Loaded, Loader};
pub use self::records::{Direction, Record, Records, Stored};
use super::background::Task;
use crate::io::Source;
use crate::store::Folders;

pub struct Workspace {
    files: Vec<PathBuf>,
    /// The file that was last asked for. If it failed to open, the image before it stays on screen.
    cursor: usize,
    is_going_back: bool,
    /// Places in `files`. With none selected, commands act on the image on screen.
    pub selection: BTreeSet<usize>,
    source: Option<Arc<Source>>,
    pub records: Records,
    opening: Option<Task<(Listing, Result<Loaded>)>>,
    loader: Loader,
    folders: Folders,
}

/// An image has come on screen.
pub struct Arrival {
    /// The file or folder that the user opened, unless they came from a neighbour.
    pub opened: Option<PathBuf>,
}

impl Workspace {
    pub fn new(ctx: &Context, folders: &Folders) -> Self {
        Self {
            files: Vec::new(),
            cursor: 0,
            is_going_back: false,
            selection: BTreeSet::new(),
            source: None,
            records: Records::new(ctx),
            opening: None,
            loader: Loader::new(folders),
            folders: folders.clone(),
        }
    }

    pub fn open(&mut self, ctx: &Context, paths: Vec<PathBuf>) {
        self.loader = Loader::new(&self.folders);
        let folders = self.folders.clone();
        self.opening = Some(Task::spawn(ctx, move || {
            let listing = listing::list(&paths)?;
            let loaded = Address::first_page(&listing.files[listing.first]).load(&folders);
            // A single file that fails to open leaves the list as it was.
            let is_single_file = matches!(&paths[..], [path] if !path.is_dir());
            Ok((listing, if is_single_file { Ok(loaded?) } else { loaded }))
        }));
    }

    pub fn go_to(&mut self, index: usize) {
        let Some(path) = self.files.get(index) else { return };
        (self.is_going_back, self.cursor, self.opening) = (index < self.cursor, index, None);
        self.loader.wanted = (self.path() != Some(path)).then(|| Address::first_page(path));
        self.selection.clear();
    }

    /// The page on screen, or the one that is on its way.
    pub fn page(&self) -> usize {
        let wanted = self.loader.wanted.as_ref().map(|wanted| wanted.page);
        wanted.or(self.source.as_ref().map(|source| source.page)).unwrap_or(0)
    }

    /// The pages of a file share its edits.
    pub fn go_to_page(&mut self, page: usize) {
        let Some(source) = self.source.as_ref().filter(|source| page < source.pages) else { return };
        self.loader.wanted = (page != source.page).then(|| Address { path: source.path.clone(), page });
    }

    /// Takes an image that has finished decoding. Returns `None` while nothing new has arrived.
    pub fn poll(&mut self, ctx: &Context) -> Option<Result<Arrival>> {
        if let Some(opened) = self.opening.as_ref().and_then(Task::poll) {
            self.opening = None;
            return Some(opened.and_then(|(listing, loaded)| {
                (self.files, self.cursor, self.is_going_back) = (listing.files, listing.first, false);
                self.selection.clear();
                self.source = Some(loaded?.admit_to(&mut self.records));
                Ok(Arrival { opened: Some(listing.origin) })
            }));
        }
        Some(self.loader.poll(ctx, &mut self.records)?.map(|source| {
            self.source.replace(source).into_iter().for_each(|old| self.loader.keep(old));
            Arrival { opened: None }
        }))
    }

    pub fn prefetch(&mut self, ctx: &Context) {
        let next = self.cursor.checked_add_signed(if self.is_going_back { -1 } else { 1 });
        let next = next.and_then(|next| self.files.get(next)).filter(|_| self.opening.is_none());
        if let (Some(source), Some(path)) = (&self.source, next) {
            self.loader.prefetch(ctx, source, Address::first_page(path));
        }
    }

    pub fn is_loading(&self) -> bool {
        self.opening.is_some() || self.loader.wanted.is_some()
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// The selected images, or else the one on screen.
    pub fn targets(&self) -> Vec<PathBuf> {
        let selected: Vec<_> = self.selection.iter().map(|&index| self.files[index].clone()).collect();
        if selected.is_empty() { self.path().map(Path::to_owned).into_iter().collect() } else { selected }
    }

    pub fn source(&self) -> Option<&Arc<Source>> {
        self.source.as_ref()
    }

    pub fn path(&self) -> Option<&Path> {
        self.source.as_ref().map(|source| source.path.as_path())
    }

    pub fn record(&self) -> Option<&Record> {
        self.records.get(self.path()?)
    }

    pub fn record_mut(&mut self) -> Option<&mut Record> {
        self.records.get_mut(&self.source.as_ref()?.path)
    }

    pub fn history(&self) -> Option<&History> {
        self.record().map(|record| &record.history)
    }

    pub fn history_mut(&mut self) -> Option<&mut History> {
        self.record_mut().map(|record| &mut record.history)
    }
}
