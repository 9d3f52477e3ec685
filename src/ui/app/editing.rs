//! Actions that change edits, or keep them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::App;
use crate::chain::{Chain, Step, Version};
use crate::engine::Engine;
use crate::filters::{Filter, Kind, Param, Value};
use crate::io::{self, cube};
use crate::store::{Folders, Preset};
use crate::ui::action::Action;
use crate::ui::dialogs::desktop::Want;
use crate::ui::notices::Cause;
use crate::ui::text;
use crate::ui::workspace::{Direction, Stamp, has_extension};

pub(super) fn check_length(steps: usize) -> Result<()> {
    ensure!(steps <= Chain::MAX_STEPS, "a chain holds at most {} filters", Chain::MAX_STEPS);
    Ok(())
}

impl App {
    pub(super) fn add_filter(&mut self, filter: &'static Filter) -> Result<()> {
        let Some(history) = self.workspace.history_mut() else { return Ok(()) };
        let steps = &mut history.chain.steps;
        check_length(steps.len() + 1)?;
        self.panel.reveal(steps.len());
        steps.push(Step::new(filter));
        Ok(())
    }

    pub(super) fn choose_file(&mut self, step: usize, param: &'static Param) {
        let Kind::File { extensions } = param.kind else { return };
        let extensions = if extensions.is_empty() { io::EXTENSIONS } else { extensions };
        let set = move |mut paths: Vec<PathBuf>| Action::SetFile { step, param, path: paths.swap_remove(0) };
        self.ask("Choose a file", Want::File, extensions, set);
    }

    pub(super) fn set_file(&mut self, step: usize, param: &Param, path: PathBuf) -> Result<()> {
        self.preview.refresh();
        let step = self.workspace.history_mut().and_then(|history| history.chain.steps.get_mut(step));
        step.map_or(Ok(()), |step| step.settings.set(param.name, Some(Value::File(path))))
    }

    pub(super) fn replace_chain(&mut self, chain: Chain, label: String) -> Result<()> {
        check_length(chain.steps.len())?;
        if let Some(history) = self.workspace.history_mut() {
            history.replace(chain, label, Stamp::next(false));
            self.notices.drop_errors_of(Cause::Move);
        }
        Ok(())
    }

    pub(super) fn step_history(&mut self, direction: Direction) {
        let Some(current) = self.workspace.path().map(Path::to_owned) else { return };
        let before = self.chain().cloned().unwrap_or_default().steps;
        let shared = self.workspace.records.step(&current, direction);
        // A step that comes back may lie outside the panel's view.
        if let Some(after) = self.chain().map(|chain| &chain.steps).filter(|after| after.len() == before.len() + 1) {
            self.panel.reveal(before.iter().zip(after).take_while(|(before, after)| before == after).count());
        }
        if let Some(count) = shared {
            let verb = if direction == Direction::Undo { "Undid" } else { "Redid" };
            self.notices.inform(format!("{verb} the paste on {}", text::count(count, "image")));
        }
    }

    pub(super) fn save_chain(&mut self, chosen: PathBuf) {
        let Some(chain) = self.chain().cloned() else { return };
        self.errand(move || {
            let path = with_extension(chosen, Chain::EXTENSION)?;
            chain.save(&path)?;
            Ok(Action::Inform(format!("Saved {}", text::readable(path))))
        });
    }

    pub(super) fn save_version(&mut self, name: String) {
        let Some(record) = self.workspace.record_mut() else { return };
        let chain = record.history.chain.clone();
        match record.versions.iter_mut().find(|version| version.name == name) {
            Some(version) => version.chain = chain,
            None => record.versions.push(Version { name, chain }),
        }
    }

    /// Makes a `change` to the user's presets, and reads them all again.
    pub(super) fn update_presets(&mut self, change: impl FnOnce(&Folders) -> Result<()> + Send + 'static) {
        let folders = self.setup.folders.clone();
        self.errand(move || change(&folders).map(|()| Action::SetPresets(Preset::all(&folders))));
    }

    pub(super) fn export_cube(&mut self, chosen: PathBuf) {
        let (Some(chain), engine) = (self.chain().cloned(), self.exports.engine()) else { return };
        self.errand(move || {
            let path = with_extension(chosen, cube::EXTENSION)?;
            crate::export::check_destination(&path, true, chain.files())?;
            cube::save(&path, &engine.get()?.bake(&chain, Engine::USUAL_CUBE_SIZE)?, true)?;
            Ok(Action::Inform(format!("Saved {}", text::readable(path))))
        });
    }
}

/// With its own extension, a file can never take the place of an image.
pub(super) fn with_extension(chosen: PathBuf, extension: &str) -> Result<PathBuf> {
    if has_extension(&chosen, &[extension]) {
        return Ok(chosen);
    }
    let path = chosen.with_added_extension(extension);
    ensure!(!path.exists(), "{} exists; name it in full to replace it", text::readable(&path));
    Ok(path)
}
