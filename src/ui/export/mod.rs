//! Exports: their dialogs, and the jobs that run while editing goes on.

mod batch_dialog;
mod batch_run;
mod form;
mod item_list;

mod proof;
mod single;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use eframe::egui::{Context, Label, ProgressBar, Ui, vec2};
use lucide_icons::Icon;

use self::batch_dialog::BatchDialog;
pub use self::batch_dialog::Offer;
use self::batch_run::{BatchRun, Request};
use self::proof::Subject;
use self::single::{Order, SingleDialog};
use super::action::{Action, Actions};
use super::background::{LazyEngine, Task};
use super::{text, theme, widgets};
use crate::chain::Chain;
use crate::engine::{DeviceChoice, Engine, Progress};
use crate::export;
use crate::filters::Files;
use crate::io::Source;
use crate::pixels::ColorSpace;
use crate::store::ExportPreferences;

pub struct Exports {
    engine: Arc<LazyEngine>,
    dialog: Option<Dialog>,
    jobs: Vec<Job>,
    batch: Option<BatchRun>,
}

enum Dialog {
    Single(Box<SingleDialog>),
    Batch(Box<BatchDialog>),
}

enum Answer<T> {
    Waiting,
    Given(T),
    Cancelled,
}

struct Job {
    activity: String,
    progress: Arc<Progress>,
    task: Task<Action>,
}

impl Exports {
    pub fn new(choice: DeviceChoice, files: Arc<dyn Files>) -> Self {
        Self { engine: LazyEngine::new(choice, files), dialog: None, jobs: Vec::new(), batch: None }
    }

    pub fn engine(&self) -> Arc<LazyEngine> {
        self.engine.clone()
    }

    /// Later exports try the device afresh.
    pub fn restart_engine(&mut self) {
        self.engine = self.engine.renewed();
    }

    pub fn ask(
        &mut self,
        source: Arc<Source>,
        chain: Chain,
        monitor: ColorSpace,
        folder: PathBuf,
        remembered: &ExportPreferences,
    ) {
        let subject = Subject { source, chain, engine: self.engine(), monitor };
        self.dialog = Some(Dialog::Single(Box::new(SingleDialog::new(subject, folder, remembered))));
    }

    pub fn ask_for_batch(&mut self, offer: Offer, remembered: &ExportPreferences) -> Result<()> {
        ensure!(!self.batch.as_ref().is_some_and(BatchRun::is_busy), "a batch is running; wait for it, or cancel it");
        self.dialog = Some(Dialog::Batch(Box::new(BatchDialog::new(offer, remembered))));
        Ok(())
    }

    pub fn copy_to_clipboard(&mut self, ctx: &Context, source: Arc<Source>, chain: Chain) {
        self.start(ctx, "Copying the image".to_owned(), move |engine, progress| {
            export::copy_to_clipboard(engine, &source.image, &chain, progress)?;
            Ok("Copied the image, as 8-bit sRGB".to_owned())
        });
    }

    fn start_export(&mut self, ctx: &Context, order: Order) {
        let Order { source, chain, options, destination, overwrite } = order;
        self.start(ctx, format!("Exporting {}", text::file_name(&destination)), move |engine, progress| {
            let notes = export::export_one(engine, source, &chain, &options, &destination, overwrite, progress)
                .map_err(|error| error.context(format!("{} was not exported", text::file_name(&destination))))?;
            let notes = notes.iter().map(|note| format!("\n{}.", text::prose(note)));
            Ok(format!("Exported {}{}", text::readable(&destination), notes.collect::<String>()))
        });
    }

    /// `work` returns the news of its success.
    pub fn start(
        &mut self,
        ctx: &Context,
        activity: String,
        work: impl FnOnce(&Engine, &Progress) -> Result<String> + Send + 'static,
    ) {
        let (engine, progress) = (self.engine(), Arc::new(Progress::default()));
        let shared = progress.clone();
        let task = Task::spawn(ctx, move || match work(&*engine.get()?, &shared) {
            Err(_) if shared.check().is_err() => Ok(Action::Inform("Cancelled. Nothing was written.".to_owned())),
            news => news.map(Action::Inform),
        });
        self.jobs.push(Job { activity, progress, task });
    }

    pub fn poll(&mut self, actions: &mut Actions) {
        self.jobs.retain(|job| !job.task.deliver(actions));
        let Some(batch) = &mut self.batch else { return };
        actions.extend(batch.poll().map(|ended| match ended {
            Ok(status) if status.failed == 0 && batch.noted() > 0 => Action::Inform(format!(
                "Batch finished: {status}. Its report, in the status bar, has notes on {}.",
                text::count(batch.noted(), "image")
            )),
            Ok(status) if status.failed == 0 && status.cancelled > 0 => {
                Action::Inform(format!("Batch stopped: {status}. Click it in the status bar to resume"))
            }
            Ok(status) if status.failed == 0 => Action::Inform(format!("Batch finished: {status}")),
            Ok(status) => Action::Fail(anyhow!("batch finished: {status}. Click it in the status bar for the reasons")),
            Err(error) => Action::Fail(error),
        }));
    }

    /// Whether one of its dialogs is open.
    pub fn is_asking(&self) -> bool {
        self.dialog.is_some() || self.batch.as_ref().is_some_and(|batch| batch.shows_report)
    }

    pub fn is_exporting(&self) -> bool {
        !self.jobs.is_empty() || self.batch.as_ref().is_some_and(BatchRun::is_busy)
    }

    pub fn is_busy(&self) -> bool {
        let is_preparing = |dialog: &Dialog| match dialog {
            Dialog::Single(dialog) => dialog.is_busy(),
            Dialog::Batch(dialog) => dialog.is_planning(),
        };
        self.is_exporting() || self.dialog.as_ref().is_some_and(is_preparing)
    }

    pub fn show(&mut self, ctx: &Context, remembered: &mut ExportPreferences, actions: &mut Actions) {
        match self.dialog.take() {
            Some(Dialog::Single(mut dialog)) => match dialog.show(ctx, remembered, actions) {
                Answer::Waiting => self.dialog = Some(Dialog::Single(dialog)),
                Answer::Given(order) => self.start_export(ctx, order),
                Answer::Cancelled => {}
            },
            Some(Dialog::Batch(mut dialog)) => match dialog.show(ctx, remembered, actions) {
                Answer::Waiting => self.dialog = Some(Dialog::Batch(dialog)),
                Answer::Given(batch) => self.batch = Some(BatchRun::start(ctx, batch, self.engine())),
                Answer::Cancelled => {}
            },
            None => {}
        }
        let Some(batch) = self.batch.as_mut().filter(|batch| batch.shows_report) else { return };
        match batch.show_report(ctx) {
            Some(Request::Resume) => *batch = BatchRun::start(ctx, batch.remainder(), self.engine.clone()),
            Some(Request::Forget) => self.batch = None,
            None => {}
        }
    }

    /// Laid out from the right.
    pub fn show_activity(&mut self, ui: &mut Ui) {
        if let Some(batch) = &mut self.batch {
            batch.show_activity(ui);
        }
        let Some(job) = self.jobs.first() else { return };
        // Progress covers filtering. Encoders do not say how far they are.
        if progress_bar(ui, "Cancel the export", Some(job.progress.fraction()).filter(|&done| done < 1.0)) {
            job.progress.cancel();
        }
        let waiting = (self.jobs.len() > 1).then(|| format!(" and {} more", self.jobs.len() - 1));
        ui.add(Label::new(widgets::caption(job.activity.clone() + &waiting.unwrap_or_default())).truncate());
    }

    /// Cancels every job, and waits until none has a partial file.
    pub fn abandon(&mut self) {
        self.jobs.iter().for_each(|job| job.progress.cancel());
        self.batch = None;
        self.jobs.drain(..).for_each(|job| job.task.wait());
    }
}

/// Settings that suit one kind of source may ruin another.
fn kind_of(source: &Source) -> String {
    format!("{}, {}", source.format, source.image.sample())
}

/// Laid out from the right. With no fraction, it sweeps to and fro. Returns whether its cancel button was clicked.
fn progress_bar(ui: &mut Ui, cancel: &str, fraction: Option<f32>) -> bool {
    let is_cancelled = widgets::icon_button(ui, Icon::X, cancel).clicked();
    let bar = ProgressBar::new(fraction.unwrap_or(0.0)).desired_width(100.0).desired_height(theme::GAP_SMALL);
    let track = ui.add(bar.fill(if fraction.is_some() { theme::ACCENT } else { theme::WELL })).rect;
    if fraction.is_none() {
        let way = (3.0 * ui.time()).sin() as f32;
        let runner = track.scale_from_center2(vec2(0.3, 1.0)).translate(vec2(0.35 * track.width() * way, 0.0));
        ui.painter().rect_filled(runner, theme::RADIUS, theme::ACCENT);
    }
    ui.request_repaint_after(Duration::from_millis(if fraction.is_some() { 200 } else { 50 }));
    is_cancelled
}
