//! Connects the parts of the window, each of which owns its state.

mod clipboard;
mod commands;
mod device;
mod editing;
mod inspecting;
mod layout;
mod perform;
mod quitting;
mod tooling;

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{Context, Event, RawInput, Ui, ViewportBuilder, ViewportCommand, Visuals};
use eframe::glow;

pub use self::clipboard::Paste;
use self::quitting::Quitting;
use super::action::{Action, Actions, Trial};
use super::background::{Sweeper, Task};
use super::canvas::{Canvas, Compare};
use super::command::{BEFORE_KEYS, Command};
use super::dialogs::Overlay;
use super::export::Exports;
use super::filmstrip::Filmstrip;
use super::input_queue::InputQueue;
use super::inspect::Inspector;
use super::memory::Memory;
use super::notices::{Cause, Notices};
use super::panel::ChainPanel;
use super::preview::{Preview, Wanted};
use super::thumbnails::Thumbnails;
use super::tools::Tools;
use super::welcome::Welcome;
use super::workspace::{Arrival, History, Workspace};
use super::{Setup, text, theme, trace};
use crate::chain::Chain;
use crate::engine::Device;
use crate::io::FileCache;
use crate::store::Preset;

pub struct App {
    ctx: Context,
    setup: Setup,
    memory: Memory,
    workspace: Workspace,
    presets: Vec<Preset>,
    preview: Preview,
    thumbnails: Thumbnails,
    sweeper: Sweeper,
    canvas: Canvas,
    tools: Tools,
    /// The place in the history at which a step was added for the active tool.
    tool_added_step: Option<usize>,
    inspector: Inspector,
    panel: ChainPanel,
    filmstrip: Filmstrip,
    exports: Exports,
    welcome: Welcome,
    notices: Notices,
    overlay: Option<Overlay>,
    input: InputQueue,
    /// Small jobs on other threads, each of which ends in an action.
    errands: Vec<Task<Action>>,
    /// Whether the edits that are about to be pasted bring their geometry.
    pastes_geometry: bool,
    quitting: Quitting,
    /// The fault of the device that the user has seen and closed.
    dismissed_fault: Option<String>,
}

impl App {
    /// Starts the device and opens `paths`. It needs no window yet.
    pub fn new(ctx: &Context, setup: Setup, paths: Vec<PathBuf>) -> Self {
        let files = Arc::new(FileCache::default());
        let mut app = Self {
            ctx: ctx.clone(),
            memory: Memory::load(ctx, &setup.folders),
            workspace: Workspace::new(ctx, &setup.folders),
            presets: Vec::new(),
            preview: Preview::new(ctx, setup.device, files.clone()),
            thumbnails: Thumbnails::new(files.clone(), &setup.folders),
            sweeper: Sweeper::default(),
            canvas: Canvas::new(ctx),
            tools: Tools::default(),
            tool_added_step: None,
            inspector: Inspector::default(),
            panel: ChainPanel::default(),
            filmstrip: Filmstrip::default(),
            exports: Exports::new(setup.device, files),
            welcome: Welcome::default(),
            notices: Notices::default(),
            overlay: None,
            input: InputQueue::default(),
            errands: Vec::new(),
            pastes_geometry: true,
            quitting: Quitting::No,
            dismissed_fault: None,
            setup,
        };
        let open = (!paths.is_empty()).then_some(Action::Open(paths));
        let monitor = app.memory.preferences.monitor_profile.as_ref().map(|stored| stored.path().to_owned());
        app.perform(open.into_iter().chain(monitor.map(Action::LoadMonitorProfile)).collect());
        app.update_presets(|_| Ok(()));
        theme::install(ctx);
        app
    }

    /// A window of the size that it had when it last closed.
    pub fn viewport(&self) -> ViewportBuilder {
        let layout = &self.memory.preferences.layout;
        ViewportBuilder::default().with_inner_size(layout.window_size).with_maximized(layout.is_maximized)
    }

    /// The chain of the image on screen.
    pub fn chain(&self) -> Option<&Chain> {
        self.workspace.history().map(|history| &history.chain)
    }

    /// Whether anything that was asked for is still to arrive, or to be written.
    pub fn is_busy(&self) -> bool {
        let is_reading = self.workspace.is_loading() || self.preview.is_pending() || self.thumbnails.is_busy();
        let is_writing = self.exports.is_busy() || self.memory.is_busy() || self.workspace.records.is_saving();
        is_reading || is_writing || self.preview.is_reading() || !self.errands.is_empty()
    }

    /// How many frames have been asked of the worker.
    pub fn requests_sent(&self) -> u64 {
        self.preview.sent().map_or(0, |request| request.generation)
    }

    /// Takes the worker's word on which device is in use.
    pub fn set_device(&mut self, device: Device) {
        trace::event("device", || serde_json::json!({ "is_cuda": device.is_cuda, "reason": device.reason }));
        self.preview.device = Some(device);
    }

    fn has_dialog(&self) -> bool {
        self.overlay.is_some() || self.exports.is_asking() || self.inspector.is_sweeping()
    }

    /// Takes in the work of other threads.
    fn collect(&mut self, window: &mut eframe::Frame, actions: &mut Actions) {
        if let Some(device) = self.preview.receive(&self.ctx, window) {
            self.set_device(device);
        }
        // An image that arrives waits for an open dialog or a drag, which are about the image before it.
        if !self.has_dialog() && !self.workspace.history().is_some_and(History::is_dragging) {
            match self.workspace.poll(&self.ctx) {
                Some(Ok(arrival)) => self.greet(arrival),
                Some(Err(error)) => actions.push(Action::Fail(error)),
                None => {}
            }
        }
        self.errands.retain(|errand| !errand.deliver(actions));
        let mut ended = Actions::new();
        self.exports.poll(&mut ended);
        for action in ended {
            match action {
                Action::Fail(error) => self.notices.report(&error, Cause::Export),
                news => actions.push(news),
            }
        }
        if let (Some((probe, color)), Some(history)) = (self.preview.probed.take(), self.workspace.history_mut()) {
            actions.extend(self.tools.take_probed(probe, color, &mut history.chain).err().map(Action::Fail));
        }
    }

    fn greet(&mut self, arrival: Arrival) {
        let Some(source) = self.workspace.source() else { return };
        trace::event("image", || text::readable(&source.path).into());
        self.canvas.camera.image = source.image.size();
        // Neighbours and pages keep the zoom, so that they can be compared.
        if let Some(opened) = arrival.opened {
            self.canvas.camera.fit();
            self.memory.preferences.note_recent(&opened);
            self.thumbnails.forget();
        } else {
            self.notices.drop_errors_of(Cause::Move);
        }
        self.sweeper.note_image();
        self.tools.put_down();
        self.tool_added_step = None;
        self.notices.warn_about_image(&source.warnings);
        self.ctx.send_viewport_cmd(ViewportCommand::Title(format!("{} – Halation", text::file_name(&source.path))));
    }

    /// Takes the input that belongs to no part.
    fn listen(&mut self, actions: &mut Actions) {
        let ctx = &self.ctx;
        let is_free = !self.has_dialog();
        let holds_key =
            ctx.input(|input| !input.modifiers.command && BEFORE_KEYS.iter().any(|&key| input.key_down(key)));
        self.canvas.is_peeking = is_free && holds_key && !ctx.text_edit_focused();
        self.route_clipboard(is_free, actions);
        if is_free && !ctx.egui_is_using_pointer() {
            actions.extend(Command::pressed(ctx).map(Action::Run));
            let dropped: Vec<_> =
                ctx.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
            actions.extend((!dropped.is_empty()).then_some(Action::Open(dropped)));
        }
        if ctx.input(|input| input.events.contains(&Event::WindowFocused(true))) {
            self.preview.refresh();
        }
    }

    /// Records and saves what this frame changed. Returns whether the controls made an edit.
    fn keep_changes(&mut self) -> bool {
        let (is_down, now) = (self.ctx.input(|input| input.pointer.any_down()), self.ctx.time());
        let is_edited = self.workspace.history_mut().is_some_and(|history| history.settle(is_down, now));
        if is_edited {
            self.notices.drop_errors_of(Cause::Move);
            self.ctx.request_repaint();
        }
        self.workspace.records.save_changes();
        if let Some(problem) = self.memory.save_changes() {
            self.notices.report(&problem, Cause::Settings);
            self.ctx.request_repaint();
        }
        is_edited
    }

    /// The picture comes first. Thumbnails and the next image use the time when it is done.
    fn request_pictures(&mut self, trial: Option<Trial>, window: &eframe::Frame) {
        let dragging = self.workspace.history().is_some_and(History::is_dragging);
        if let (Some(source), Some(history)) = (self.workspace.source(), self.workspace.history()) {
            self.tools.follow(&history.chain);
            let uncut = self.tools.uncut(&history.chain).or_else(|| self.inspected_chain());
            let (canvas, questions) = (&self.canvas, self.inspector.questions());
            let has_reference = canvas.is_peeking
                || canvas.compare != Compare::Off
                || questions.comparison
                || questions.sweep.is_some();
            let wanted = Wanted {
                image: &source.image,
                chain: trial.as_ref().map(|trial| &trial.chain).or(uncut.as_ref()).unwrap_or(&history.chain),
                view: self.canvas.camera.view(),
                with_before: self.canvas.needs_before(),
                reference: has_reference.then(|| canvas.before.reference(&history.chain, self.versions())),
                inspection: self.inspector.inspection(source, canvas.compare),
                aids: self.aids(trial.is_some()),
                dragging,
            };
            self.preview.request(wanted, window);
            self.preview.ask(questions);
        }
        let is_idle = !self.preview.is_pending() && !dragging && !self.workspace.is_loading();
        if is_idle {
            self.workspace.prefetch(&self.ctx);
        }
        self.thumbnails.advance(&self.ctx, &mut self.workspace, is_idle);
    }
}

impl eframe::App for App {
    /// Runs even while the window is hidden.
    fn logic(&mut self, _: &Context, _: &mut eframe::Frame) {
        self.workspace.records.save_changes();
        self.guard_closing();
    }

    fn ui(&mut self, ui: &mut Ui, window: &mut eframe::Frame) {
        let had_dialog = self.has_dialog();
        let mut actions = Actions::new();
        self.collect(window, &mut actions);
        self.listen(&mut actions);
        self.perform(std::mem::take(&mut actions));

        let (canvas, trial) = self.lay_out(ui, &mut actions);
        self.exports.show(ui, &mut self.memory.preferences.export, &mut actions);
        if let Some(subject) = inspecting::subject(&self.workspace, &self.preview) {
            self.inspector.show_sweep(ui, subject, &mut self.canvas, &mut actions);
        }
        if self.overlay.take_if(|overlay| !overlay.show(ui, &mut actions)).is_some() {
            ui.request_repaint();
        }
        self.notices.show(ui, canvas);
        // What was on trial may just have been chosen, or given up.
        let trial = trial.filter(|_| actions.is_empty());
        self.perform(actions);
        if had_dialog && !self.has_dialog() {
            // Its field would keep the focus for one more frame, and swallow a shortcut.
            ui.memory_mut(|memory| memory.stop_text_input());
        }

        let is_edited = self.keep_changes();
        self.request_pictures(trial, window);
        if is_edited {
            trace::event("edit", || serde_json::json!({ "generation": self.requests_sent() }));
        }
    }

    fn raw_input_hook(&mut self, ctx: &Context, input: &mut RawInput) {
        self.input.pace(ctx, &mut input.events);
    }

    fn clear_color(&self, _: &Visuals) -> [f32; 4] {
        theme::CANVAS.to_normalized_gamma_f32()
    }

    fn on_exit(&mut self, _: Option<&glow::Context>) {
        self.preview.release_device();
        self.exports.abandon();
        self.memory.note_window(&self.ctx);
        self.memory.save_changes();
    }
}
