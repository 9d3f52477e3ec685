//! Two small questions: a name, and whether to go ahead with a loss.

use eframe::egui::Context;
use lucide_icons::Icon;

use super::modal;
use crate::ui::action::{Action, Actions};
use crate::ui::{theme, widgets};

const WIDTH: f32 = 420.0;

pub struct NamePrompt {
    pub title: &'static str,
    pub name: String,
    /// Names that would be replaced.
    pub taken: Vec<String>,
    pub then: fn(String) -> Action,
}

impl NamePrompt {
    /// Returns whether it stays open.
    pub fn show(&mut self, ctx: &Context, actions: &mut Actions) -> bool {
        let mut answer = None;
        let is_dismissed = modal::show(ctx, self.title, WIDTH, |ui| {
            let is_entered = widgets::lead_field(&widgets::text_field(ui, "Name", &mut self.name));
            let name = self.name.trim();
            let taken = self.taken.iter().find(|taken| taken.to_lowercase() == name.to_lowercase());
            taken.inspect(|taken| modal::already_exists(ui, taken));
            let verb = if taken.is_some() { "Replace" } else { "Save" };
            let is_entered = is_entered && taken.is_none() && !name.is_empty();
            answer = modal::accept_or_cancel(ui, Icon::Check, verb, !name.is_empty()).or(is_entered.then_some(true));
            actions.extend((answer == Some(true)).then(|| (self.then)(taken.map_or(name, |taken| taken).to_owned())));
        });
        answer.is_none() && !is_dismissed
    }
}

pub struct Confirmation {
    pub title: &'static str,
    pub loss: String,
    pub verb: &'static str,
    pub then: Option<Action>,
}

impl Confirmation {
    /// Returns whether it stays open.
    pub fn show(&mut self, ctx: &Context, actions: &mut Actions) -> bool {
        let mut is_answered = false;
        let is_dismissed = modal::show(ctx, self.title, WIDTH, |ui| {
            widgets::message(ui, Icon::TriangleAlert, theme::WARNING, &self.loss);
            modal::buttons(ui, |ui| {
                is_answered = widgets::primary_button(ui, Icon::Undo2, "Go back").clicked();
                if ui.button(self.verb).clicked() {
                    actions.extend(self.then.take());
                    is_answered = true;
                }
            });
        });
        !is_answered && !is_dismissed
    }
}
