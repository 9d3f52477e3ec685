//! Asks for files: through the desktop's dialog, or as a typed path where the desktop has none.

use std::path::{MAIN_SEPARATOR_STR, PathBuf};

use eframe::egui::{Context, Ui};
use lucide_icons::Icon;

use super::desktop::{Asking, Question, Want};
use super::modal;
use super::path_field::PathField;
use crate::ui::action::{Action, Actions};
use crate::ui::background::Task;
use crate::ui::{text, trace, widgets};

pub struct Chooser {
    question: Question,
    native: Option<Asking>,
    typed: PathField,
    then: Box<dyn Fn(Vec<PathBuf>) -> Action>,
}

impl Chooser {
    /// `then` gets one path or more.
    pub fn new(
        ctx: &Context,
        question: Question,
        native: bool,
        then: impl Fn(Vec<PathBuf>) -> Action + 'static,
    ) -> Self {
        let typed = PathField::new(match &question.want {
            Want::NewFile(name) => question.folder.join(name),
            _ => question.folder.join(""),
        });
        let native = native.then(|| question.clone().ask(ctx));
        Self { question, native, typed, then: Box::new(then) }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, ctx: &Context, actions: &mut Actions) -> bool {
        let mut answer = None;
        if let Some(result) = self.native.as_ref().and_then(Task::poll) {
            (self.native, answer) = (None, result.ok().flatten());
            if answer.is_none() {
                trace::event("typing", || self.question.title.into());
            }
        }
        let is_dismissed = modal::show(ctx, self.question.title, 520.0, |ui| {
            let typed = if self.native.is_some() { self.show_waiting(ui) } else { self.show_field(ui) };
            answer = answer.take().or(typed);
        });
        let stays_open = answer.is_none() && !is_dismissed;
        actions.extend(answer.filter(|paths| !paths.is_empty()).map(&self.then));
        stays_open
    }

    fn show_waiting(&mut self, ui: &mut Ui) -> Option<Vec<PathBuf>> {
        ui.label("Choose in the file dialog.");
        modal::buttons(ui, |ui| {
            if ui.button("Type a path instead").clicked() {
                self.native = None;
            }
            ui.button("Cancel").clicked().then(Vec::new)
        })
    }

    fn show_field(&mut self, ui: &mut Ui) -> Option<Vec<PathBuf>> {
        let is_entered = widgets::lead_field(&self.typed.show(ui, "Path"));
        self.typed.restart_at_whole_path();
        let path = self.typed.path();
        let replaced = path.as_ref().filter(|path| matches!(self.question.want, Want::NewFile(_)) && path.is_file());
        match replaced {
            Some(path) => modal::already_exists(ui, &text::file_name(path)),
            None => {
                _ = ui.label(widgets::caption(format!(
                    "Type or paste a path. ~{MAIN_SEPARATOR_STR} is your home folder."
                )))
            }
        }
        let is_entered = is_entered && replaced.is_none();
        let verb = if replaced.is_some() { "Replace" } else { "OK" };
        match modal::accept_or_cancel(ui, Icon::Check, verb, path.is_some()) {
            Some(false) => Some(Vec::new()),
            accepted => path.filter(|_| accepted.is_some() || is_entered).map(|path| vec![path]),
        }
    }
}
