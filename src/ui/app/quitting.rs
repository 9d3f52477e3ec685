//! Closing the window without losing anything.

use eframe::egui::ViewportCommand;

use super::App;
use crate::ui::action::Action;
use crate::ui::text;

#[derive(Clone, Copy, PartialEq)]
pub enum Quitting {
    No,
    /// The window closes once the last sidecar is written, unless that fails.
    AfterSaving,
    Confirmed,
}

impl App {
    pub(super) fn guard_closing(&mut self) {
        let is_saving = self.workspace.records.is_saving();
        if self.quitting == Quitting::AfterSaving && !is_saving {
            self.quitting = Quitting::No;
            self.ctx.send_viewport_cmd(ViewportCommand::Close);
        }
        if self.quitting == Quitting::Confirmed || !self.ctx.input(|input| input.viewport().close_requested()) {
            return;
        }
        if is_saving {
            self.quitting = Quitting::AfterSaving;
        } else if let Some(loss) = self.loss_on_quitting() {
            let then = Box::new(Action::QuitAnyway);
            self.perform(vec![Action::Confirm { title: "Quit Halation?", loss, verb: "Quit anyway", then }]);
            self.ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
        } else {
            return;
        }
        self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
    }

    fn loss_on_quitting(&self) -> Option<String> {
        let unsaved = match self.workspace.records.unsaved()[..] {
            [] => None,
            [only] => Some(text::file_name(only)),
            [first, ref others @ ..] => {
                Some(format!("{} and {}", text::file_name(first), text::count(others.len(), "other image")))
            }
        };
        let unsaved = unsaved.map(|names| format!("The edits to {names} are not saved."));
        let exporting = self.exports.is_exporting().then(|| "An export is still running.".to_owned());
        unsaved.into_iter().chain(exporting).reduce(|first, second| format!("{first}\n{second}"))
    }
}
