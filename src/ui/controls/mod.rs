//! A step's controls, made from its filter's parameter table.

mod colors;
mod curve;
mod file;
mod formula;
mod kernel;
pub mod number;
pub mod slider;

use anyhow::Result;
use eframe::egui::{Button, Label, Popup, Response, SetOpenCommand, TextEdit, Ui};
use lucide_icons::Icon;

use super::{text, theme, widgets};
use crate::engine::Histogram;
use crate::filters::{Kind, Param, Role, Settings, Value};

const CHOICE_WIDTH: f32 = 140.0;

/// What the user did to a control.
pub enum Edit {
    Set(Value),
    /// Back to the default, which may be to have no value.
    Reset,
    Refused(anyhow::Error),
    ChooseFile,
    Sweep,
}

impl From<Result<Value>> for Edit {
    fn from(value: Result<Value>) -> Self {
        value.map_or_else(Self::Refused, Self::Set)
    }
}

pub fn show(ui: &mut Ui, settings: &Settings, histogram: Option<&Histogram>) -> Option<(&'static Param, Edit)> {
    let is_curve = |param: &Param| matches!(param.kind, Kind::Curve);
    let (curves, others): (Vec<_>, Vec<_>) =
        settings.iter().filter(|(param, _)| settings.applies(param)).partition(|(param, _)| is_curve(param));
    let mut edit = if curves.is_empty() { None } else { curve::show(ui, &curves, histogram) };

    let (advanced, plain): (Vec<_>, Vec<_>) = others.into_iter().partition(|(param, _)| param.advanced);
    let mut control = |ui: &mut Ui, (param, value): (&'static Param, Option<&Value>)| {
        let replacement = settings.replacement(param);
        let shown = ui
            .push_id(param.name, |ui| ui.add_enabled_ui(replacement.is_none(), |ui| show_with_menu(ui, param, value)))
            .inner;

        if let Some(name) = replacement {
            shown.response.on_disabled_hover_text(format!("{} is set, and takes its place.", text::label(name)));
        }
        if let Some(made) = shown.inner {
            edit = Some((param, made));
        }
    };
    for entry in plain {
        control(ui, entry);
    }
    let is_unfolded = is_unfolded(ui);
    let is_dragging = ui.input(|input| input.pointer.any_down());
    let mut has_foldable = false;
    for (param, value) in advanced {
        // A control that passes its default during a drag must not vanish under the pointer.
        let shown_id = ui.make_persistent_id((param.name, "shown"));
        let is_held = is_dragging && ui.data(|data| data.get_temp(shown_id)).unwrap_or(false);
        let is_set = is_held || value != param.default_value().as_ref();
        ui.data_mut(|data| data.insert_temp(shown_id, is_set));
        has_foldable |= !is_set;
        if is_set || is_unfolded {
            control(ui, (param, value));
        }
    }
    if has_foldable {
        more(ui, "settings");
    }
    edit
}

/// The control for a part of the chain. A right-click anywhere on a slider opens its menu.
pub fn show_with_menu(ui: &mut Ui, param: &Param, value: Option<&Value>) -> Option<Edit> {
    let shown = ui.scope(|ui| show_one(ui, param, value));
    let has_menu = matches!(param.kind, Kind::Number(_)) && ui.is_enabled();
    has_menu.then(|| slider_menu(&shown.response)).flatten().or(shown.inner)
}

fn slider_menu(control: &Response) -> Option<Edit> {
    let is_asked = control.contains_pointer() && control.ctx.input(|input| input.pointer.secondary_clicked());
    let menu = Popup::menu(control).open_memory(is_asked.then_some(SetOpenCommand::Bool(true))).at_pointer_fixed();
    let items = |ui: &mut Ui| {
        let sweep = ui.button("Sweep…").on_hover_text("See the result across this slider's range");
        let is_reset = ui.button("Reset").clicked();
        sweep.clicked().then_some(Edit::Sweep).or(is_reset.then_some(Edit::Reset))
    };
    menu.show(items)?.inner
}

fn is_unfolded(ui: &Ui) -> bool {
    let id = ui.make_persistent_id("unfolded");
    ui.data(|data| data.get_temp(id)).unwrap_or(false)
}

/// The button that unfolds what is seldom needed. Returns whether that is unfolded.
pub fn more(ui: &mut Ui, noun: &str) -> bool {
    let (id, is_unfolded) = (ui.make_persistent_id("unfolded"), is_unfolded(ui));
    let (icon, name) = if is_unfolded { (Icon::ChevronUp, "Fewer") } else { (Icon::ChevronDown, "More") };
    let fold = Button::new((widgets::caption(name), widgets::icon(icon).size(12.0).weak())).frame(false);
    if ui.add(fold).accessible_name(format!("{name} {noun}")).clicked() {
        ui.data_mut(|data| data.insert_temp(id, !is_unfolded));
    }
    is_unfolded
}

pub fn show_one(ui: &mut Ui, param: &Param, value: Option<&Value>) -> Option<Edit> {
    let name = text::name_of(param);
    match (param.kind, value) {
        (Kind::Number(number), Some(&Value::Number(value))) => number::show(ui, param, &number, Some(value)),
        (Kind::Number(number), _) => number::show(ui, param, &number, None),
        (Kind::Flag { .. }, _) => {
            let mut is_on = value == Some(&Value::Flag(true));
            ui.checkbox(&mut is_on, name)
                .on_hover_text(text::prose(param.help))
                .changed()
                .then_some(Edit::Set(Value::Flag(is_on)))
        }
        (Kind::Choice(options), _) => {
            let mut chosen = if let Some(&Value::Choice(chosen)) = value { chosen } else { options[0] };
            let options = options.iter().map(|&option| (option, text::label(option)));
            let list = |ui: &mut Ui| widgets::choice(ui, &name, CHOICE_WIDTH, &mut chosen, options);
            let is_changed = widgets::row(ui, |ui| name_label(ui, param), list).inner;
            is_changed.then_some(Edit::Set(Value::Choice(chosen)))
        }
        (Kind::File { .. }, Some(Value::File(path))) => file::show(ui, param, Some(path)),
        (Kind::File { .. }, _) => file::show(ui, param, None),
        (Kind::Formula { .. }, _) => formula::show(ui, param, &value?.to_string()),
        (_, Some(Value::List(taps))) => kernel::show_taps(ui, param, taps),
        (_, Some(Value::Grid(rows))) => kernel::show_grid(ui, param, rows),
        (_, Some(Value::Colors(colors))) => colors::show(ui, param, colors),
        (Kind::Grid, _) => offer(ui, param, kernel::identity()),
        (Kind::Colors, _) if param.role == Some(Role::Neutral) => None,
        (Kind::Colors, _) => offer(ui, param, Value::Colors(vec![[0; 3], [255; 3]])),
        (Kind::List { .. } | Kind::Curve, _) => ask_for_numbers(ui, param),
    }
}

fn name_label(ui: &mut Ui, param: &Param) {
    ui.add(Label::new(text::name_of(param)).truncate()).on_hover_text(text::prose(param.help));
}

/// The row of a list that has no value yet.
fn offer(ui: &mut Ui, param: &Param, first: Value) -> Option<Edit> {
    let name = format!("Set {}", text::name_of(param));
    let set = |ui: &mut Ui| widgets::button(ui, Icon::Plus, "Set").accessible_name(name).clicked();
    widgets::row(ui, |ui| name_label(ui, param), set).inner.then_some(Edit::Set(first))
}

/// The row of a list of numbers that has no value yet. No start would suit them all, so it is typed or pasted.
fn ask_for_numbers(ui: &mut Ui, param: &Param) -> Option<Edit> {
    let id = ui.make_persistent_id("numbers");
    let mut typed: String = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    let field = TextEdit::singleline(&mut typed).hint_text("Type numbers").desired_width(CHOICE_WIDTH - theme::GAP);
    let field =
        widgets::row(ui, |ui| name_label(ui, param), |ui| ui.add(field)).inner.accessible_name(text::name_of(param));
    let edit = (field.lost_focus() && !typed.trim().is_empty()).then(|| param.parse(&typed.replace(", ", " ")).into());
    if !matches!(edit, Some(Edit::Set(_))) {
        ui.data_mut(|data| data.insert_temp(id, typed));
    }
    edit
}

/// The row above a list: its name, `tools`, and a button that restores the default.
fn list_header(ui: &mut Ui, param: &Param, tools: impl FnOnce(&mut Ui) -> Option<Value>) -> Option<Edit> {
    let trailing = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let is_cleared = widgets::icon_button(ui, Icon::X, &format!("Clear {}", text::name_of(param))).clicked();
        ui.add_space(theme::GAP_SMALL);
        tools(ui).map(Edit::Set).or(is_cleared.then_some(Edit::Reset))
    };
    widgets::row(ui, |ui| name_label(ui, param), trailing).inner
}

/// Minus, a count and plus, for a layout from the right. Returns the new count.
fn stepper(ui: &mut Ui, param: &Param, noun: &str, count: usize, most: usize) -> Option<usize> {
    let button = |ui: &mut Ui, icon, verb: &str, is_enabled| {
        let name = format!("{}: {verb} a {noun}", text::name_of(param));
        ui.add_enabled_ui(is_enabled, |ui| widgets::icon_button(ui, icon, &name).clicked()).inner
    };
    let more = button(ui, Icon::Plus, "add", count < most);
    ui.label(widgets::caption(text::count(count, noun)));
    let fewer = button(ui, Icon::Minus, "remove", count > 1);
    (more != fewer).then(|| count + usize::from(more) - usize::from(fewer))
}
