//! The preferences, which save themselves when they change.

use anyhow::Error;
use eframe::egui::Context;

use super::background::Writer;
use crate::store::{Folders, Preferences};

pub struct Memory {
    pub preferences: Preferences,
    /// `None` if the file could not be read, in which case it is not replaced either.
    saved: Option<Preferences>,
    folders: Folders,
    writer: Writer<()>,
    problem: Option<Error>,
}

impl Memory {
    pub fn load(ctx: &Context, folders: &Folders) -> Self {
        let loaded = Preferences::load(folders);
        let saved = loaded.as_ref().ok().cloned();
        let preferences = saved.clone().unwrap_or_default();
        Self { preferences, saved, folders: folders.clone(), writer: Writer::new(ctx), problem: loaded.err() }
    }

    /// Returns, once, why preferences cannot be kept.
    pub fn save_changes(&mut self) -> Option<Error> {
        if let Some(saved) = self.saved.as_mut().filter(|saved| **saved != self.preferences) {
            saved.clone_from(&self.preferences);
            let (preferences, folders) = (saved.clone(), self.folders.clone());
            self.writer.queue(move || preferences.save(&folders));
        }
        let problem = self.writer.poll().into_iter().find_map(Result::err).or(self.problem.take())?;
        self.saved = None;
        Some(problem.context("settings will not be remembered"))
    }

    pub fn note_window(&mut self, ctx: &Context) {
        let layout = &mut self.preferences.layout;
        layout.is_maximized = ctx.input(|input| input.viewport().maximized).unwrap_or(false);
        if !layout.is_maximized {
            layout.window_size = ctx.content_rect().size().round().into();
        }
    }

    pub fn is_busy(&self) -> bool {
        self.writer.is_busy()
    }
}
