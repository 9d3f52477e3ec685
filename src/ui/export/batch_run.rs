//! A batch that is running or has run: its progress in the status bar, and its report.

use std::sync::Arc;

use anyhow::Result;
use eframe::egui::{Button, Context, Ui};
use lucide_icons::Icon;

use super::{item_list, progress_bar};
use crate::export::{Action as Planned, Batch, Outcome, Running, Status};
use crate::ui::background::{LazyEngine, Task};
use crate::ui::dialogs::modal;
use crate::ui::{text, theme, widgets};

pub struct BatchRun {
    batch: Batch,
    starting: Option<Task<Running>>,
    running: Option<Running>,
    is_cancelled: bool,
    is_announced: bool,
    pub shows_report: bool,
}

/// What the user asks of a run.
pub enum Request {
    Resume,
    Forget,
}

impl BatchRun {
    pub fn start(ctx: &Context, batch: Batch, engine: Arc<LazyEngine>) -> Self {
        let (started, waker) = (batch.clone(), ctx.clone());
        let starting = Task::spawn(ctx, move || Ok(started.start(engine.get()?, move || waker.request_repaint())));
        Self {
            batch,
            starting: Some(starting),
            running: None,
            is_cancelled: false,
            is_announced: false,
            shows_report: false,
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.is_announced
    }

    fn status(&self) -> Status {
        self.running.as_ref().map_or(Status { total: self.batch.items.len(), ..Status::default() }, Running::status)
    }

    /// How the batch ended, once.
    pub fn poll(&mut self) -> Option<Result<Status>> {
        if let Some(started) = self.starting.as_ref().and_then(Task::poll) {
            self.starting = None;
            match started {
                Ok(running) => self.running = Some(running),
                Err(error) => {
                    self.is_announced = true;
                    return Some(Err(error));
                }
            }
        }
        let running = self.running.as_ref().filter(|_| !self.is_announced)?;
        if self.is_cancelled {
            running.cancel();
        }
        let status = running.status();
        self.is_announced = status.is_finished();
        self.is_announced.then_some(Ok(status))
    }

    /// How many files were written with a note.
    pub fn noted(&self) -> usize {
        let outcomes = self.running.iter().flat_map(Running::outcomes);
        outcomes.filter(|(_, outcome)| matches!(outcome, Some(Outcome::Written { notes }) if !notes.is_empty())).count()
    }

    /// The same job, with the same settings, less the files that are done.
    pub fn remainder(&self) -> Batch {
        let mut batch = self.batch.clone();
        for (item, (_, outcome)) in batch.items.iter_mut().zip(self.running.iter().flat_map(Running::outcomes)) {
            if matches!(outcome, Some(Outcome::Written { .. })) {
                item.action = Planned::Skip;
            }
        }
        batch
    }

    fn summary(&self, status: &Status) -> String {
        if !self.is_busy() {
            return status.to_string();
        }
        let left = status.time_left.map(|left| format!(", about {} left", text::duration(left)));
        format!("{} of {}{}", status.done(), status.total, left.unwrap_or_default())
    }

    /// Laid out from the right.
    pub fn show_activity(&mut self, ui: &mut Ui) {
        let status = self.status();
        if self.is_busy() {
            self.is_cancelled |= progress_bar(ui, "Cancel the batch", Some(status.fraction));
        }
        let color = if status.failed > 0 { theme::ERROR } else { theme::TEXT };
        // The bar has room for the counts alone.
        let counts = self.summary(&Status { is_disk_full: false, took_over: false, ..status });
        let link = Button::new(widgets::caption(format!("Batch: {counts}")).color(color));
        self.shows_report |= ui.add(link.frame_when_inactive(false)).on_hover_text("Show the report").clicked();
    }

    pub fn show_report(&mut self, ctx: &Context) -> Option<Request> {
        let (status, mut request, mut is_closed) = (self.status(), None, false);
        let is_dismissed = modal::show(ctx, "Batch report", 640.0, |ui| {
            ui.label(self.summary(&status));
            if let Some(cause) =
                self.running.iter().find_map(|running| running.device().reason).filter(|_| status.took_over)
            {
                widgets::message(ui, Icon::TriangleAlert, theme::WARNING, &format!("On the CPU, since {cause}"));
            }
            item_list::show(ui, &self.batch, self.running.iter().flat_map(Running::outcomes).collect());
            modal::buttons(ui, |ui| {
                if !self.is_busy() && status.written + status.skipped < status.total {
                    let verb = if status.cancelled > 0 { "Resume" } else { "Try the failed again" };
                    request = widgets::primary_button(ui, Icon::RotateCcw, verb).clicked().then_some(Request::Resume);
                }
                is_closed = ui.button("Close").clicked();
                if self.is_busy() {
                    self.is_cancelled |= ui.button("Stop").clicked();
                } else if ui.button("Clear the report").clicked() {
                    request = Some(Request::Forget);
                }
            });
        });
        self.shows_report = !is_closed && !is_dismissed;
        request
    }
}
