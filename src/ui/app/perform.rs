//! Carries out actions.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use eframe::egui::ViewportCommand;

use super::{App, Quitting};
use crate::chain::Chain;
use crate::pixels::ColorSpace;
use crate::store::{Preset, StoredPath};
use crate::ui::action::{Action, Actions};
use crate::ui::background::Task;
use crate::ui::dialogs::Overlay;
use crate::ui::dialogs::prompts::Confirmation;
use crate::ui::notices::Cause;
use crate::ui::text;
use crate::ui::workspace::has_extension;

impl App {
    pub(super) fn perform(&mut self, actions: Actions) {
        for action in actions {
            if let Err(error) = self.perform_one(action) {
                self.notices.report(&error, Cause::Move);
            }
            self.ctx.request_repaint();
        }
    }

    fn perform_one(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Run(command) => self.run(command)?,
            Action::Open(paths) => self.open(paths)?,
            Action::GoToPage(page) => self.workspace.go_to_page(page),

            Action::AddFilter(filter) => self.add_filter(filter)?,
            Action::ChooseFile { step, param } => self.choose_file(step, param),
            Action::SetFile { step, param, path } => self.set_file(step, param, path)?,
            Action::ReplaceChain { chain, label } => self.replace_chain(chain, label)?,
            Action::UseTool(tool) => self.use_tool(tool),
            Action::AddMaskPart { step, shape } => self.add_mask_part(step, shape)?,
            Action::Inspect(wish) => self.grant(wish)?,
            Action::SetBefore(before) => self.canvas.compare_with(before),
            Action::GoToHistory(position) => {
                self.workspace.history_mut().into_iter().for_each(|history| history.go_to(position))
            }
            Action::AskForEdits { with_geometry } => self.ask_for_edits(with_geometry),
            Action::PasteText(text) => self.prepare_paste(&text)?,
            Action::Paste(paste) => self.finish_paste(paste)?,

            Action::LoadChain(path) => self.errand(move || {
                Ok(Action::ReplaceChain {
                    chain: Chain::load(&path)?,
                    label: format!("Load {}", text::file_name(&path)),
                })
            }),
            Action::SaveChain(path) => self.save_chain(path),
            Action::ExportCube(path) => self.export_cube(path),
            Action::SaveVersion(name) => self.save_version(name),
            Action::DeleteVersion(name) => {
                self.workspace
                    .record_mut()
                    .into_iter()
                    .for_each(|record| record.versions.retain(|kept| kept.name != name));
            }
            Action::SavePreset(name) => {
                let chain = self.chain().cloned().unwrap_or_default();
                self.update_presets(move |folders| Preset::save(folders, &name, &chain));
            }
            Action::DeletePreset(path) => self.update_presets(move |_| Preset::delete(&path)),
            Action::SetPresets(presets) => self.presets = presets,
            Action::SaveRegardless => {
                self.workspace
                    .path()
                    .map(Path::to_owned)
                    .inspect(|image| self.workspace.records.save_regardless(image));
            }

            Action::LoadMonitorProfile(path) => self.errand(move || {
                let read = || ColorSpace::from_icc(&std::fs::read(&path)?);
                let space = read().with_context(|| format!("cannot use {} for the monitor", text::readable(&path)))?;
                Ok(Action::SetMonitor { space, path: Some(path) })
            }),
            Action::SetMonitor { space, path } => self.set_monitor(space, path),
            Action::SetGpuMemory(cap) => self.cap_gpu_memory(cap),
            Action::Confirm { title, loss, verb, then } => {
                self.overlay = Some(Overlay::Confirmation(Confirmation { title, loss, verb, then: Some(*then) }));
            }
            Action::QuitAnyway => {
                self.quitting = Quitting::Confirmed;
                self.ctx.send_viewport_cmd(ViewportCommand::Close);
            }
            Action::Inform(text) => self.notices.inform(text),
            Action::Fail(error) => return Err(error),
        }
        Ok(())
    }

    pub(super) fn errand(&mut self, work: impl FnOnce() -> Result<Action> + Send + 'static) {
        self.errands.push(Task::spawn(&self.ctx, work));
    }

    fn open(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        if let [path] = &paths[..]
            && has_extension(path, &[Chain::EXTENSION])
        {
            ensure!(self.chain().is_some(), "{} is a chain: open an image for it first", text::file_name(path));
            return self.perform_one(Action::LoadChain(path.clone()));
        }
        self.notices.drop_errors_of(Cause::Move);
        self.workspace.open(&self.ctx, paths);
        Ok(())
    }

    pub(super) fn set_monitor(&mut self, space: ColorSpace, path: Option<PathBuf>) {
        self.thumbnails.set_monitor(&space);
        self.canvas.camera.monitor = space;
        self.memory.preferences.monitor_profile = path.as_deref().map(StoredPath::new);
    }
}
