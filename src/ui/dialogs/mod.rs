//! Dialogs and lists that lie over the window, one at a time.

pub mod chooser;
pub mod desktop;
mod gpu_memory;
mod help;
pub mod modal;
pub mod path_field;
pub mod picker;
pub mod prompts;
mod search;

use eframe::egui::{Align2, Context, vec2};

use self::chooser::Chooser;
use self::prompts::{Confirmation, NamePrompt};
use self::search::{Item, Outcome, Search};
use super::action::{Action, Actions};
use super::command::{Availability, Command};
use super::theme;
use crate::filters::Filter;
use crate::store::GpuMemory;

pub enum Overlay {
    /// With the width of the panel that it covers.
    Picker(Search<&'static Filter>, f32),
    Palette(Search<Command>),
    Chooser(Chooser),
    Shortcuts,
    GpuMemory(Option<GpuMemory>),
    Name(NamePrompt),
    Confirmation(Confirmation),
}

impl Overlay {
    pub fn palette(ctx: &Context, commands: &Availability) -> Self {
        let item = |command: Command| Item {
            value: command,
            icon: command.spec().icon,
            name: command.spec().name,
            note: command.shortcut_text(ctx),
            summary: "",
            alias: "",
            details: Vec::new(),
        };
        let offered = Command::all().filter(|&command| commands.allows(command) && command != Command::Palette);
        Self::Palette(Search::new(Command::Palette.title(), offered.map(item).collect()))
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, ctx: &Context, actions: &mut Actions) -> bool {
        match self {
            Self::Picker(search, panel_width) => {
                let width = *panel_width - 2.0 * (theme::GAP_LARGE + theme::GAP + 1.0);
                let outcome = search.show(ctx, Align2::RIGHT_TOP, vec2(-theme::GAP_LARGE, 150.0), width);
                finish(outcome, Action::AddFilter, actions)
            }
            Self::Palette(search) => {
                finish(search.show(ctx, Align2::CENTER_TOP, vec2(0.0, 72.0), 440.0), Action::Run, actions)
            }
            Self::Chooser(chooser) => chooser.show(ctx, actions),
            Self::GpuMemory(cap) => gpu_memory::show(ctx, cap, actions),
            Self::Shortcuts => help::show(ctx),
            Self::Name(prompt) => prompt.show(ctx, actions),
            Self::Confirmation(prompt) => prompt.show(ctx, actions),
        }
    }
}

fn finish<T>(outcome: Outcome<T>, action: fn(T) -> Action, actions: &mut Actions) -> bool {
    let stays_open = matches!(outcome, Outcome::Open);
    if let Outcome::Chosen(value) = outcome {
        actions.push(action(value));
    }
    stays_open
}
