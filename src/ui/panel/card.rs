//! One step in the panel: its header, its error and its controls.

use eframe::egui::{Button, Frame, Label, Popup, Role, Sense, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2};
use lucide_icons::Icon;

use super::{Inspected, blending};
use crate::chain::{Chain, Step};
use crate::engine::Histogram;
use crate::filters::Settings;
use crate::ui::action::{Action, Actions};
use crate::ui::controls::{self, Edit};
use crate::ui::inspect::{Dial, Owner, Wish};
use crate::ui::tools::{Handling, Tool, Tools};
use crate::ui::{text, theme, widgets};

pub struct Card<'a> {
    pub index: usize,
    /// How many steps the chain has.
    pub count: usize,
    pub is_folded: bool,
    pub milliseconds: Option<f32>,
    pub failure: Option<&'a str>,
    pub histogram: Option<&'a Histogram>,
    pub inspected: &'a Inspected,
}

/// What a card asks of the list.
#[derive(Clone, Copy)]
pub enum CardAction {
    Fold,
    ShowOutput,
    Remove,
    Duplicate,
    MoveTo(usize),
    Drag,
    Drop,
}

impl Card<'_> {
    pub fn show(&self, ui: &mut Ui, step: &mut Step, tools: &mut Tools, actions: &mut Actions) -> Option<CardAction> {
        let (is_shown, is_later) =
            self.inspected.step.map_or((false, false), |shown| (self.index == shown, self.index > shown));
        ui.multiply_opacity(if is_later { 0.45 } else { 1.0 });
        let shown = theme::card().show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = theme::GAP_SMALL;
            // Blending unfolds by itself where it is in use, and then stays until it is folded.
            let blending_id = ui.make_persistent_id("blending");
            let is_in_hand = matches!(tools.active(), Some(Tool::MaskPart { step, .. }) if step == self.index);
            let was_blending =
                is_in_hand || ui.data(|data| data.get_temp(blending_id)).unwrap_or(!step.blend.is_plain());
            let mut is_blending = was_blending && !self.is_folded;
            let mut action = self.header(ui, step, &mut is_blending);
            if is_blending || (was_blending && !self.is_folded) {
                ui.data_mut(|data| data.insert_temp(blending_id, is_blending));
                actions.extend((is_in_hand && !is_blending).then_some(Action::UseTool(None)));
                action = action.or(self.is_folded.then_some(CardAction::Fold));
            }
            let body = Frame::new().inner_margin(vec2(theme::GAP_SMALL, 2.0));
            if step.enabled && step.settings.missing_file().is_some() {
                body.show(ui, |ui| {
                    widgets::message(ui, Icon::Info, theme::TEXT_WEAK, "Choose a file, and this filter runs.")
                });
            } else if let Some(failure) = self.failure {
                body.show(ui, |ui| widgets::message(ui, Icon::CircleAlert, theme::ERROR, &text::prose(failure)));
            }
            if !self.is_folded && !step.settings.filter().params.is_empty() {
                // The id is fixed, so that a control keeps its drag when an error appears above it.
                ui.scope_builder(UiBuilder::new().scope_id(ui.make_persistent_id("controls")), |ui| {
                    ui.multiply_opacity(if step.enabled { 1.0 } else { 0.45 });
                    body.show(ui, |ui| {
                        self.tool_buttons(ui, &step.settings, tools, actions);
                        self.controls(ui, &mut step.settings, actions);
                    });
                    ui.add_space(2.0);
                });
            }
            if is_blending && !step.is_geometry() {
                let shown = ui.scope_builder(UiBuilder::new().scope_id(blending_id), |ui| {
                    ui.multiply_opacity(if step.enabled { 1.0 } else { 0.45 });
                    body.show(ui, |ui| blending::show(ui, self.index, &mut step.blend, tools, actions));
                });
                if !was_blending {
                    shown.response.scroll_to_me(None);
                }
            }
            action
        });
        if is_shown {
            ui.painter().rect_stroke(
                shown.response.rect,
                theme::RADIUS_LARGE,
                (1.0, theme::ACCENT),
                StrokeKind::Inside,
            );
        }
        shown.inner
    }

    fn tool_buttons(&self, ui: &mut Ui, settings: &Settings, tools: &Tools, actions: &mut Actions) {
        for handling in Handling::ALL {
            let (tool, (role, icon, name, _)) = (Tool::Step(self.index, handling), handling.spec());
            let is_active = tools.active() == Some(tool);
            let button = Button::new((widgets::icon(icon), name)).gap(6.0).selected(is_active);
            if settings.filter().playing(role).is_some() && ui.add(button).accessible_name(name).clicked() {
                actions.push(Action::UseTool((!is_active).then_some(tool)));
            }
        }
    }

    fn controls(&self, ui: &mut Ui, settings: &mut Settings, actions: &mut Actions) {
        let Some((param, edit)) = controls::show(ui, settings, self.histogram) else { return };
        let outcome = match edit {
            Edit::Set(value) => settings.set(param.name, Some(value)),
            Edit::Reset => settings.set(param.name, None),
            Edit::Refused(error) => Err(error.context(settings.filter().name)),
            Edit::Sweep => {
                return actions.push(Action::Inspect(Wish::Sweep(Dial {
                    step: self.index,
                    owner: Owner::Filter,
                    param,
                })));
            }
            Edit::ChooseFile => return actions.push(Action::ChooseFile { step: self.index, param }),
        };
        actions.extend(outcome.err().map(Action::Fail));
    }

    /// A drag on the header moves the card, and a click folds it. Beside the inspector, a click past the arrow shows its output.
    fn header(&self, ui: &mut Ui, step: &mut Step, is_blending: &mut bool) -> Option<CardAction> {
        let filter = step.settings.filter();
        let is_enabled = step.enabled;
        let title = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = theme::GAP_SMALL;
            let fold = if self.is_folded { Icon::ChevronRight } else { Icon::ChevronDown };
            widgets::symbol(ui, if filter.params.is_empty() { Icon::GripVertical } else { fold }, theme::TEXT_FAINT);
            let color = if is_enabled { theme::TEXT_STRONG } else { theme::TEXT_FAINT };
            ui.add(Label::new(widgets::strong(filter.name).color(color)).truncate());
            if let Some(ms) =
                self.milliseconds.filter(|_| is_enabled && ui.available_width() > theme::ROW_LARGE + theme::GAP)
            {
                ui.add(Label::new(widgets::caption(text::milliseconds(ms)).color(theme::TEXT_FAINT)).truncate());
            }
        };
        let scope = UiBuilder::new().sense(Sense::click_and_drag());
        let shown = ui.scope_builder(scope, |ui| widgets::row(ui, title, |ui| buttons(ui, step, is_blending)).inner);
        let (response, name) = (shown.response, format!("Step {}: {}", self.index + 1, filter.name));
        response.widget_info(|| WidgetInfo::selected(Role::DisclosureTriangle, true, !self.is_folded, &name));
        let chosen = Popup::context_menu(&response).show(|ui| self.menu(ui)).and_then(|menu| menu.inner);
        let time = self.milliseconds.map(|ms| format!(" It took {}.", text::milliseconds(ms))).unwrap_or_default();
        let response = response.on_hover_text(format!("{}{time}", filter.summary));
        let is_past_arrow =
            response.interact_pointer_pos().is_none_or(|at| at.x > response.rect.left() + theme::GAP_HUGE);
        let gestures = [
            (shown.inner, CardAction::Remove),
            (response.clicked() && self.inspected.is_open && is_past_arrow, CardAction::ShowOutput),
            (response.clicked(), CardAction::Fold),
            (response.drag_stopped(), CardAction::Drop),
            (response.dragged(), CardAction::Drag),
        ];
        chosen.or(gestures.into_iter().find(|(is_made, _)| *is_made).map(|(_, action)| action))
    }

    fn menu(&self, ui: &mut Ui) -> Option<CardAction> {
        let items = [
            ("Show its output", (self.inspected.step != Some(self.index)).then_some(CardAction::ShowOutput)),
            ("Move up", self.index.checked_sub(1).map(CardAction::MoveTo)),
            ("Move down", (self.index + 1 < self.count).then_some(CardAction::MoveTo(self.index + 1))),
            ("Duplicate", (self.count < Chain::MAX_STEPS).then_some(CardAction::Duplicate)),
        ];
        let clicked = items.map(|(name, action)| {
            let is_clicked = ui.add_enabled(action.is_some(), Button::new(name)).clicked();
            action.filter(|_| is_clicked)
        });
        clicked.into_iter().flatten().next()
    }
}

/// Laid out from the right. Returns whether the step is to be removed.
fn buttons(ui: &mut Ui, step: &mut Step, is_blending: &mut bool) -> bool {
    let filter = step.settings.filter();
    let button = |ui: &mut Ui, icon, verb: &str| widgets::icon_button(ui, icon, &format!("{verb} {}", filter.name));
    ui.spacing_mut().item_spacing.x = 0.0;
    let is_removed = button(ui, Icon::X, "Remove").clicked();
    let (icon, verb) = if step.enabled { (Icon::Eye, "Switch off") } else { (Icon::EyeOff, "Switch on") };
    step.enabled ^= button(ui, icon, verb).clicked();
    let defaults = Settings::defaults(filter);
    if ui.add_enabled_ui(step.settings != defaults, |ui| button(ui, Icon::RotateCcw, "Reset")).inner.clicked() {
        step.settings = defaults;
    }
    if !step.is_geometry() {
        let (name, is_lit) = (format!("Blend and mask {}", filter.name), *is_blending || !step.blend.is_plain());
        *is_blending ^= widgets::icon_toggle(ui, Icon::Blend, &name, Some(is_lit))
            .on_hover_text("Opacity, blend mode and mask")
            .clicked();
    }
    is_removed
}
