//! Where each part goes in the window.

use std::sync::Arc;

use eframe::egui::{Align2, CentralPanel, Frame, Rect, Ui};
use lucide_icons::Icon;

use super::App;
use super::inspecting::subject;
use crate::chain::Step;
use crate::ui::action::{Action, Actions, Trial};
use crate::ui::canvas::Labels;
use crate::ui::dialogs::Overlay;
use crate::ui::library::Library;
use crate::ui::status_bar::StatusBar;
use crate::ui::top_bar::TopBar;
use crate::ui::{notices, text, theme, widgets};

impl App {
    /// Returns the area of the canvas, and what is being tried on it.
    pub(super) fn lay_out(&mut self, ui: &mut Ui, actions: &mut Actions) -> (Rect, Option<Trial>) {
        // Read before any field or menu can give up the focus for the same key.
        let tool_takes_keys =
            !self.has_dialog() && !ui.text_edit_focused() && !ui.any_popup_open() && !ui.egui_is_using_pointer();
        self.show_bars(ui, actions);
        let mut trial = self.filter_on_trial();
        let (layout, subject) = (&mut self.memory.preferences.layout, subject(&self.workspace, &self.preview));
        self.panel.inspected = self.inspector.inspected(subject);
        if self.inspector.is_open {
            self.inspector.show(ui, subject, &mut self.canvas, actions);
        } else if layout.shows_library {
            let (workspace, thumbnails) = (&self.workspace, &mut self.thumbnails);
            trial = trial.or(Library {
                workspace,
                presets: &self.presets,
                before: &self.canvas.before,
                thumbnails,
                actions,
            }
            .show(ui, layout));
        }
        if let Some(history) = self.workspace.history_mut() {
            let panel = self.panel.show(ui, &mut history.chain, &self.preview, &mut self.tools, layout, actions);
            widgets::remember_width(&panel, &mut layout.chain_width);
        }
        if layout.shows_filmstrip && self.workspace.files().len() > 1 {
            self.filmstrip.show(ui, &mut self.workspace, &mut self.thumbnails);
        }
        self.show_banners(ui, actions);
        if let Some(history) = self.workspace.history_mut() {
            self.tools.show_bar(ui, &mut history.chain, self.preview.extents(), tool_takes_keys, actions);
        }

        let centre = CentralPanel::default().frame(Frame::new().fill(theme::CANVAS)).show(ui, |ui| {
            if self.workspace.source().is_some() {
                self.show_canvas(ui, trial.as_ref(), actions);
            } else if !self.workspace.is_loading() {
                self.welcome.show(ui, &self.memory.preferences.recent, actions);
            }
            if ui.input(|input| !input.raw.hovered_files.is_empty()) {
                ui.painter().rect_filled(ui.max_rect(), 0.0, theme::SHADE);
                widgets::paint_badge(ui.painter(), ui.max_rect().center(), Align2::CENTER_CENTER, "Drop to open");
            }
        });
        (centre.response.rect, trial)
    }

    fn show_canvas(&mut self, ui: &mut Ui, trial: Option<&Trial>, actions: &mut Actions) {
        let before_name = self.chain().and_then(|chain| self.canvas.before.name(chain, self.versions()));
        let (tag, has_dialog) =
            (trial.map(|trial| trial.tag.clone()).or_else(|| self.shown_step_tag()), self.has_dialog());
        let labels = Labels { trial: tag.as_deref(), before: before_name.as_deref() };
        let is_in_hand = self.tools.active().is_some();
        let Some(stage) = self.canvas.show(ui, &self.preview, labels, is_in_hand || self.inspector.has_tool()) else {
            return;
        };
        if let Some(subject) = subject(&self.workspace, &self.preview) {
            self.inspector.work(&stage, subject, !is_in_hand, !self.canvas.needs_before());
        }
        if let Some(history) = self.workspace.history_mut().filter(|_| trial.is_none() && !has_dialog) {
            actions.extend(self.tools.work(&stage, &mut history.chain).err().map(Action::Fail));
        }
    }

    fn show_bars(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let top = TopBar {
            commands: &self.availability(),
            name: self.workspace.path().map(text::file_name),
            camera: &self.canvas.camera,
            recent: &self.memory.preferences.recent,
        };
        top.show(ui, actions);
        let status = StatusBar {
            source: self.workspace.source().map(Arc::as_ref),
            page: self.workspace.page(),
            monitor: &self.canvas.camera.monitor,
            preview: &self.preview,
            readout: subject(&self.workspace, &self.preview).and_then(|subject| self.inspector.readout(subject)),
        };
        status.show(ui, actions, |ui| {
            self.exports.show_activity(ui);
            if self.workspace.is_loading() {
                ui.label(widgets::caption("Opening…"));
            } else if !self.workspace.selection.is_empty() {
                ui.label(widgets::caption(format!("{} selected", self.workspace.selection.len())).color(theme::ACCENT));
            }
        });
    }

    fn show_banners(&mut self, ui: &mut Ui, actions: &mut Actions) {
        self.show_device_fault(ui, actions);
        if let Some(problem) = self.workspace.record().and_then(|record| record.problem.as_ref()) {
            notices::banner(
                ui,
                "sidecar",
                &text::prose(&format!("Edits to this image are not being saved: {problem}")),
                |ui| {
                    let save = widgets::button(ui, Icon::Save, "Save anyway");
                    let is_clicked = save.on_hover_text("A file that is in the way is kept, as .bak").clicked();
                    actions.extend(is_clicked.then_some(Action::SaveRegardless));
                },
            );
        }
    }

    fn filter_on_trial(&self) -> Option<Trial> {
        let Some(Overlay::Picker(picker, _)) = &self.overlay else { return None };
        let filter = picker.considered()?;
        let mut chain = self.chain()?.clone();
        chain.steps.push(Step::new(filter));
        Some(Trial::new(chain, filter.name))
    }
}
