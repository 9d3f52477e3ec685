//! The strip above the canvas, which names the active tool and holds its options.

use eframe::egui::{Key, Label, Modifiers, Panel, Ui};
use lucide_icons::Icon;

use super::{Handling, Tool, Tools, crop, icon_of};
use crate::chain::Chain;
use crate::engine::Extent;
use crate::filters::Shape;
use crate::ui::action::{Action, Actions};
use crate::ui::command::Command;
use crate::ui::{theme, widgets};

impl Tools {
    /// `extents` are those of the frame on screen. Enter and Escape close the tool if `takes_keys`.
    pub fn show_bar(
        &mut self,
        ui: &mut Ui,
        chain: &mut Chain,
        extents: Option<&[Extent]>,
        takes_keys: bool,
        actions: &mut Actions,
    ) {
        self.follow(chain);
        let Some(tool) = self.active() else { return };
        let filter = chain.steps[tool.step()].settings.filter();
        let (icon, name, advice) = match (tool, tool.part(chain).map(|part| part.shape())) {
            (Tool::Step(_, handling), _) => (handling.spec().1, filter.name, handling.spec().3),
            (_, Some(shape)) => (icon_of(shape), shape.name(), advice_for(shape)),
            (_, None) => return,
        };
        let (mut is_done, mut toggles_overlay) = (false, false);
        let trailing = |ui: &mut Ui| {
            is_done = widgets::button(ui, Icon::Check, "Done").on_hover_text("Enter or Escape").clicked();
            if matches!(tool, Tool::MaskPart { .. }) {
                let (command, is_on) = (Command::MaskOverlay, self.shows_mask);
                let toggle = ui.selectable_label(is_on, "Overlay").accessible_name(command.title());
                toggles_overlay = toggle.on_hover_text(command.tooltip(ui)).clicked();
            }
        };
        let leading = |ui: &mut Ui| {
            widgets::symbol(ui, icon, theme::ACCENT);
            ui.label(widgets::strong(name));
            if let (Tool::Step(step, Handling::Crop), Some(extents)) = (tool, extents) {
                actions.extend(
                    crop::show_ratios(ui, &extents[step.min(extents.len() - 1)..], &mut chain.steps[step].settings)
                        .err()
                        .map(Action::Fail),
                );
            } else {
                ui.add(Label::new(widgets::caption(advice)).truncate());
            }
        };
        Panel::top("tool")
            .frame(theme::panel(theme::GAP_LARGE, theme::GAP_SMALL))
            .show(ui, |ui| widgets::row(ui, leading, trailing));
        self.shows_mask ^= toggles_overlay;
        let is_pressed = |key| takes_keys && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        if is_done || [Key::Enter, Key::Escape].into_iter().any(is_pressed) {
            actions.push(Action::UseTool(None));
        }
    }
}

fn advice_for(shape: Shape) -> &'static str {
    match shape {
        Shape::Linear => "Drag from where the effect is full to where it ends.",
        Shape::Radial => "Drag outward from the centre, or move the handles.",
        Shape::Luminance => "Click a tone. Shift+click widens the range.",
        Shape::Color => "Click a colour. Shift+click adds another.",
        Shape::Brush => "Drag to paint. E or Alt erases, and [ ] change the size.",
    }
}
