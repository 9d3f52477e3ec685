//! What each command does, and when it can.

use std::path::{Path, PathBuf};

use anyhow::Result;
use eframe::egui::ViewportCommand;

use super::App;
use crate::chain::Chain;
use crate::filters::Role;
use crate::io;
use crate::pixels::ColorSpace;
use crate::ui::action::Action;
use crate::ui::canvas::Compare;
use crate::ui::command::{Availability, Command, Needs};
use crate::ui::dialogs::Overlay;
use crate::ui::dialogs::chooser::Chooser;
use crate::ui::dialogs::desktop::{Question, Want};
use crate::ui::dialogs::picker;
use crate::ui::dialogs::prompts::NamePrompt;
use crate::ui::export::Offer;
use crate::ui::inspect::Wish;
use crate::ui::notices::Cause;
use crate::ui::tools::Handling;
use crate::ui::workspace::Direction;
use crate::ui::{branding, trace};

impl App {
    pub(super) fn availability(&self) -> Availability {
        let history = self.workspace.history();
        let can_step =
            |direction| self.workspace.path().and_then(|path| self.workspace.records.next(path, direction)).is_some();
        let preferences = &self.memory.preferences;
        let needs = [
            (Needs::Nothing, true),
            (Needs::Image, history.is_some()),
            (Needs::Edits, history.is_some_and(|history| !history.chain.steps.is_empty())),
            (Needs::Mask, self.last_masked_step().is_some()),
            (Needs::Undo, can_step(Direction::Undo)),
            (Needs::Redo, can_step(Direction::Redo)),
            (Needs::Neighbours, self.workspace.files().len() > 1),
            (Needs::Pages, self.workspace.source().is_some_and(|source| source.pages > 1)),
            (Needs::MonitorProfile, preferences.monitor_profile.is_some()),
            (Needs::DeviceFault, self.device_fault().is_some()),
            (Needs::Recent, !preferences.recent.is_empty()),
        ];
        let camera = &self.canvas.camera;
        let switches = [
            (Command::Fit, camera.is_fitted()),
            (Command::ActualSize, !camera.is_fitted() && camera.placement().scale == 1.0),
            (Command::Split, self.canvas.compare == Compare::Split),
            (Command::SideBySide, self.canvas.compare == Compare::SideBySide),
            (Command::Difference, self.canvas.compare == Compare::Difference),
            (Command::Flicker, self.canvas.compare == Compare::Flicker),
            (Command::Inspector, self.inspector.is_open),
            (Command::Clipping, self.canvas.shows_clipping),
            (Command::MaskOverlay, self.tools.mask_on_show().is_some()),
            (Command::Crop, self.is_handling(Handling::Crop)),
            (Command::Straighten, self.is_handling(Handling::Level)),
            (Command::Perspective, self.is_handling(Handling::Corners)),
            (Command::PickGrey, self.is_handling(Handling::Neutral)),
            (Command::Library, preferences.layout.shows_library && !self.inspector.is_open),
            (Command::Filmstrip, preferences.layout.shows_filmstrip),
        ];
        Availability { met: those_true(needs), lit: those_true(switches) }
    }

    pub(super) fn run(&mut self, command: Command) -> Result<()> {
        if !self.availability().allows(command) {
            return Ok(());
        }
        trace::event("command", || command.title().into());
        let first = |action: fn(PathBuf) -> Action| move |mut paths: Vec<PathBuf>| action(paths.swap_remove(0));
        let (camera, cursor) = (&mut self.canvas.camera, self.workspace.cursor());
        match command {
            Command::Open => self.ask(command.title(), Want::Files, io::EXTENSIONS, Action::Open),
            Command::OpenFolder => self.ask(command.title(), Want::Folder, &[], Action::Open),
            Command::OpenTyped => {
                let question = self.question(command.title(), Want::File, &[]);
                self.overlay = Some(Overlay::Chooser(Chooser::new(&self.ctx, question, false, Action::Open)));
            }
            Command::OpenSample => {
                let folders = self.setup.folders.clone();
                self.errand(move || Ok(Action::Open(vec![branding::sample_file(&folders)?])));
            }
            Command::ForgetRecent => self.memory.preferences.recent.clear(),
            Command::LoadChain => self.ask(command.title(), Want::File, &[Chain::EXTENSION], first(Action::LoadChain)),
            Command::SaveChain => self.ask_where_to_save(command, Chain::EXTENSION, Action::SaveChain),
            Command::ExportCube => self.ask_where_to_save(command, io::cube::EXTENSION, Action::ExportCube),
            Command::Export | Command::CopyImage => self.export(command),
            Command::ExportMany => self.export_many()?,
            Command::GpuMemory => self.overlay = Some(Overlay::GpuMemory(self.memory.preferences.gpu_memory)),
            Command::RetryDevice => self.restart_device(),
            Command::Quit => self.ctx.send_viewport_cmd(ViewportCommand::Close),

            Command::Undo => self.step_history(Direction::Undo),
            Command::Redo => self.step_history(Direction::Redo),
            Command::SelectAll => self.workspace.selection = (0..self.workspace.files().len()).collect(),
            Command::SelectNone => self.workspace.selection.clear(),
            Command::CopyEdits => self.copy_edits(),
            Command::Paste => self.paste(),
            Command::PasteLook => self.ask_for_edits(false),
            Command::AddFilter => {
                self.overlay = Some(Overlay::Picker(picker::new(), self.memory.preferences.layout.chain_width))
            }
            Command::ClearChain => self.replace_chain(Chain::default(), command.title().to_owned())?,
            Command::SaveVersion => {
                let versions = self.workspace.record().into_iter().flat_map(|record| &record.versions);
                self.ask_for_name(command, versions.map(|version| version.name.clone()).collect(), Action::SaveVersion);
            }
            Command::SavePreset => {
                let own = self.presets.iter().filter(|preset| preset.path.is_some());
                self.ask_for_name(command, own.map(|preset| preset.name.clone()).collect(), Action::SavePreset);
            }

            Command::Crop => self.handle(Handling::Crop)?,
            Command::Straighten => self.handle(Handling::Level)?,
            Command::Perspective => self.handle(Handling::Corners)?,
            Command::TurnLeft => self.orient(Role::QuarterTurns, 2, command.title())?,
            Command::TurnRight => self.orient(Role::QuarterTurns, 0, command.title())?,
            Command::FlipHorizontally => self.orient(Role::Mirror, 0, command.title())?,
            Command::FlipVertically => self.orient(Role::Mirror, 1, command.title())?,
            Command::PickGrey => self.handle(Handling::Neutral)?,

            Command::Fit => camera.fit(),
            Command::ActualSize => camera.zoom_to(1.0, None),
            Command::ZoomIn => camera.step(1.0),
            Command::ZoomOut => camera.step(-1.0),
            Command::Split => self.canvas.toggle(Compare::Split),
            Command::SideBySide => self.canvas.toggle(Compare::SideBySide),
            Command::Difference => self.canvas.toggle(Compare::Difference),
            Command::Flicker => self.canvas.toggle(Compare::Flicker),
            Command::CompareWithFile => self.ask_for(command.title(), Want::File, io::EXTENSIONS, Wish::SetReference),
            Command::Inspector => self.inspector.toggle(),
            Command::Clipping => self.canvas.shows_clipping ^= true,
            Command::MaskOverlay => self.toggle_mask_overlay(),
            Command::PreviousImage => self.workspace.go_to(cursor.saturating_sub(1)),
            Command::NextImage => self.workspace.go_to(cursor + 1),
            Command::PreviousPage => self.workspace.go_to_page(self.workspace.page().saturating_sub(1)),
            Command::NextPage => self.workspace.go_to_page(self.workspace.page() + 1),
            Command::Library if self.inspector.is_open => {
                self.inspector.toggle();
                self.memory.preferences.layout.shows_library = true;
            }
            Command::Library => self.memory.preferences.layout.shows_library ^= true,
            Command::Filmstrip => self.memory.preferences.layout.shows_filmstrip ^= true,
            Command::MonitorProfile => {
                self.ask(command.title(), Want::File, &["icc", "icm"], first(Action::LoadMonitorProfile));
            }
            Command::SrgbMonitor => self.set_monitor(ColorSpace::srgb(), None),

            Command::Palette => self.overlay = Some(Overlay::palette(&self.ctx, &self.availability())),
            Command::Shortcuts => self.overlay = Some(Overlay::Shortcuts),
        }
        Ok(())
    }

    fn export(&mut self, command: Command) {
        let (Some(source), Some(chain)) = (self.workspace.source().cloned(), self.chain().cloned()) else { return };
        self.notices.drop_errors_of(Cause::Export);
        let (folder, remembered) = (self.working_folder(), &self.memory.preferences.export);
        match command {
            Command::CopyImage => self.exports.copy_to_clipboard(&self.ctx, source, chain),
            _ => self.exports.ask(source, chain, self.canvas.camera.monitor.clone(), folder, remembered),
        }
    }

    fn export_many(&mut self) -> Result<()> {
        self.notices.drop_errors_of(Cause::Export);
        let is_selection = !self.workspace.selection.is_empty();
        let presets = self.presets.iter().filter_map(|preset| Some((preset.name.clone(), preset.chain.clone().ok()?)));
        let offer = Offer {
            files: if is_selection { self.workspace.targets() } else { self.workspace.files().to_vec() },
            is_selection,
            folder: self.working_folder(),
            source: self.workspace.source().cloned(),
            chain: self.chain().cloned(),
            own_chains: self.workspace.records.chains(),
            presets: presets.collect(),
            folders: self.setup.folders.clone(),
        };
        self.exports.ask_for_batch(offer, &self.memory.preferences.export)
    }

    fn ask_where_to_save(&mut self, command: Command, extension: &'static str, then: fn(PathBuf) -> Action) {
        let stem = self.workspace.path().and_then(Path::file_stem).unwrap_or_default();
        let name = Path::new(stem).with_added_extension(extension);
        self.ask(command.title(), Want::NewFile(name), &[extension], move |mut paths| then(paths.swap_remove(0)));
    }

    fn ask_for_name(&mut self, command: Command, taken: Vec<String>, then: fn(String) -> Action) {
        self.overlay = Some(Overlay::Name(NamePrompt { title: command.title(), name: String::new(), taken, then }));
    }

    /// Asks for files, and acts on the answer.
    pub(super) fn ask(
        &mut self,
        title: &'static str,
        want: Want,
        extensions: &[&'static str],
        then: impl Fn(Vec<PathBuf>) -> Action + 'static,
    ) {
        let question = self.question(title, want, extensions);
        self.overlay = Some(Overlay::Chooser(Chooser::new(&self.ctx, question, self.setup.uses_desktop, then)));
    }

    fn question(&self, title: &'static str, want: Want, extensions: &[&'static str]) -> Question {
        Question { title, want, folder: self.working_folder(), extensions: extensions.to_vec() }
    }

    /// The open image's folder, unless that is one of the program's own.
    fn working_folder(&self) -> PathBuf {
        let beside = self.workspace.path().and_then(Path::parent);
        let beside = beside.filter(|folder| !folder.starts_with(&self.setup.folders.data)).map(Path::to_owned);
        beside.or_else(std::env::home_dir).unwrap_or_default()
    }
}

fn those_true<T>(flagged: impl IntoIterator<Item = (T, bool)>) -> Vec<T> {
    flagged.into_iter().filter_map(|(item, flag)| flag.then_some(item)).collect()
}
