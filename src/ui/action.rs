//! What the parts of the window, and work that has finished, ask the app to do.

use std::path::PathBuf;

use super::app::Paste;
use super::background::Task;
use super::canvas::Before;
use super::command::Command;
use super::inspect::Wish;
use super::tools::Tool;
use crate::chain::Chain;
use crate::filters::{Filter, Param, Shape};
use crate::pixels::ColorSpace;
use crate::store::{GpuMemory, Preset};

pub type Actions = Vec<Action>;

pub enum Action {
    Run(Command),
    Open(Vec<PathBuf>),
    GoToPage(usize),

    AddFilter(&'static Filter),
    ChooseFile { step: usize, param: &'static Param },
    SetFile { step: usize, param: &'static Param, path: PathBuf },
    ReplaceChain { chain: Chain, label: String },
    UseTool(Option<Tool>),
    AddMaskPart { step: usize, shape: Shape },
    SetBefore(Before),
    Inspect(Wish),
    GoToHistory(usize),
    AskForEdits { with_geometry: bool },
    PasteText(String),
    Paste(Paste),

    LoadChain(PathBuf),
    SaveChain(PathBuf),
    ExportCube(PathBuf),
    SaveVersion(String),
    DeleteVersion(String),
    SavePreset(String),
    DeletePreset(PathBuf),
    SetPresets(Vec<Preset>),
    SaveRegardless,

    LoadMonitorProfile(PathBuf),
    SetMonitor { space: ColorSpace, path: Option<PathBuf> },
    SetGpuMemory(Option<GpuMemory>),
    Confirm { title: &'static str, loss: String, verb: &'static str, then: Box<Action> },
    QuitAnyway,
    Inform(String),
    Fail(anyhow::Error),
}

/// A chain that is shown on the image without becoming an edit.
pub struct Trial {
    pub chain: Chain,
    pub tag: String,
}

impl Trial {
    pub fn new(chain: Chain, name: &str) -> Self {
        Self { chain, tag: format!("Preview: {name}") }
    }
}

impl Task<Action> {
    /// Passes on the task's action, or its error. Returns whether it has ended.
    pub fn deliver(&self, actions: &mut Actions) -> bool {
        self.poll().map(|ended| actions.push(ended.unwrap_or_else(Action::Fail))).is_some()
    }
}
