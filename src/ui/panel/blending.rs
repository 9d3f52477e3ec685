//! The foot of a card: the step's opacity, blend mode and mask.

use anyhow::Result;
use eframe::egui::{Frame, Label, Ui, vec2};
use lucide_icons::Icon;

use crate::filters::{Blend, Mask, Number, Param, Part, Shape, Stroke, Value};
use crate::ui::action::{Action, Actions};
use crate::ui::controls::{self, Edit};
use crate::ui::inspect::{Dial, Owner, Wish, share_of};
use crate::ui::tools::{Tool, Tools, icon_of};
use crate::ui::{theme, widgets};

const OPACITY: Param =
    Param::number("opacity", Number::range(0.0, 100.0).default(100.0).unit("%"), Blend::OPACITY.help);
const INVERT: Param = Param { name: "invert_mask", ..Mask::INVERT };

pub fn show(ui: &mut Ui, step: usize, blend: &mut Blend, tools: &mut Tools, actions: &mut Actions) {
    ui.separator();
    if let Some(opacity) =
        slider(ui, Dial { step, owner: Owner::Opacity, param: &OPACITY }, 100.0 * blend.opacity, actions)
    {
        blend.opacity = share_of(opacity.as_number());
    }
    if let Some(Value::Choice(mode)) = control(ui, &Blend::MODE, Value::Choice(blend.mode), actions) {
        blend.mode = mode;
    }
    let mask = &mut blend.mask;
    let adders = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = theme::GAP_SMALL;
        for shape in Shape::ALL.into_iter().rev() {
            let name = format!("Add a {}", shape.name().to_lowercase());
            actions.extend(
                widgets::icon_button(ui, icon_of(shape), &name)
                    .clicked()
                    .then_some(Action::AddMaskPart { step, shape }),
            );
        }
    };
    widgets::row(ui, |ui| _ = ui.label("Mask"), adders);

    let mut removed = None;
    for (index, part) in mask.parts.iter_mut().enumerate() {
        let tool = Tool::MaskPart { step, part: index };
        let shown = ui.push_id(index, |ui| show_part(ui, tool, index, part, tools, actions));
        removed = removed.or(shown.inner.then_some(index));
        let (id, is_active) = (ui.make_persistent_id((index, "active")), tools.active() == Some(tool));
        if is_active && !ui.data(|data| data.get_temp(id)).unwrap_or(false) {
            shown.response.scroll_to_me(None);
        }
        ui.data_mut(|data| data.insert_temp(id, is_active));
    }
    if let Some(index) = removed {
        mask.parts.remove(index);
        actions.extend(tools.active().filter(|tool| tool.step() == step).map(|_| Action::UseTool(None)));
    }
    if mask.parts.is_empty() {
        *mask = Mask::default();
        return;
    }
    if let Some(feather) =
        slider(ui, Dial { step, owner: Owner::Feather, param: &Mask::FEATHER }, mask.feather, actions)
    {
        mask.feather = feather.as_number();
    }
    mask.is_inverted ^= control(ui, &INVERT, Value::Flag(mask.is_inverted), actions).is_some();
}

/// A click on a part takes up its tool and unfolds its controls. Returns whether it is to be removed.
fn show_part(ui: &mut Ui, tool: Tool, index: usize, part: &mut Part, tools: &mut Tools, actions: &mut Actions) -> bool {
    let (shape, is_active) = (part.shape(), tools.active() == Some(tool));
    let (name, mut is_removed) = (format!("Mask part {}: {}", index + 1, shape.name()), false);
    let is_inverted = part.is_inverted();
    let notes = [(part.operation() != "add").then(|| part.operation()), is_inverted.then_some("inverted")];
    let title = |ui: &mut Ui| {
        widgets::symbol(ui, icon_of(shape), if is_active { theme::ACCENT } else { theme::TEXT_WEAK });
        ui.label(shape.name());
        ui.add(Label::new(widgets::caption(notes.into_iter().flatten().collect::<Vec<_>>().join(", "))).truncate());
    };
    let remove = |ui: &mut Ui| {
        is_removed = widgets::icon_button(ui, Icon::X, &format!("Remove mask part {}", index + 1)).clicked()
    };
    if widgets::list_row(ui, &name, is_active, title, remove).clicked() {
        actions.push(Action::UseTool((!is_active).then_some(tool)));
    }
    if is_active {
        Frame::new().inner_margin(vec2(theme::GAP, 0.0)).show(ui, |ui| {
            if shape == Shape::Brush {
                show_brush(ui, &mut tools.brush, actions);
            }
            let sweep =
                |param| Action::Inspect(Wish::Sweep(Dial { step: tool.step(), owner: Owner::MaskPart(index), param }));
            actions
                .extend(show_params(ui, part).map_or_else(|error| Some(Action::Fail(error)), |swept| swept.map(sweep)));
        });
        ui.separator();
    }
    is_removed
}

/// Returns the parameter that is to be swept.
fn show_params(ui: &mut Ui, part: &mut Part) -> Result<Option<&'static Param>> {
    // Places are set by the handles, so they stay folded. A colour starts with a click on the image.
    let (places, others): (Vec<_>, Vec<_>) =
        part.settings.iter().filter(|(_, value)| value.is_some()).partition(|(param, _)| param.advanced);
    let mut edit = None;
    let mut show = |ui: &mut Ui, entries: &[(&'static Param, Option<&Value>)]| {
        for &(param, value) in entries {
            edit = ui
                .push_id(param.name, |ui| controls::show_with_menu(ui, param, value))
                .inner
                .map(|made| (param, made))
                .or(edit.take());
        }
    };
    show(ui, &others);
    if !places.is_empty() && controls::more(ui, "mask settings") {
        show(ui, &places);
    }
    match edit {
        Some((param, Edit::Set(value))) => part.settings.set(param.name, Some(value))?,
        Some((param, Edit::Reset)) => part.settings.set(param.name, None)?,
        Some((_, Edit::Refused(error))) => return Err(error),
        Some((param, Edit::Sweep)) => return Ok(Some(param)),
        Some((_, Edit::ChooseFile)) | None => {}
    }
    Ok(None)
}

fn show_brush(ui: &mut Ui, brush: &mut Stroke, actions: &mut Actions) {
    for (param, value) in Stroke::PARAMS.iter().zip(brush.values()) {
        let set = control(ui, param, value, actions).map(|value| brush.set_text(param.name, &value.to_string()));
        actions.extend(set.and_then(Result::err).map(Action::Fail));
    }
}

/// The new value, if the user gave one.
fn control(ui: &mut Ui, param: &Param, value: Value, actions: &mut Actions) -> Option<Value> {
    let edit = ui.push_id(param.name, |ui| controls::show_one(ui, param, Some(&value))).inner?;
    value_after(edit, param, actions)
}

/// A [`control`] that can be swept.
fn slider(ui: &mut Ui, dial: Dial, value: f64, actions: &mut Actions) -> Option<Value> {
    let edit =
        ui.push_id(dial.param.name, |ui| controls::show_with_menu(ui, dial.param, Some(&Value::Number(value)))).inner?;
    actions.extend(matches!(edit, Edit::Sweep).then_some(Action::Inspect(Wish::Sweep(dial))));
    value_after(edit, dial.param, actions)
}

fn value_after(edit: Edit, param: &Param, actions: &mut Actions) -> Option<Value> {
    match edit {
        Edit::Set(value) => return Some(value),
        Edit::Reset => return param.default_value(),
        Edit::Refused(error) => actions.push(Action::Fail(error)),
        Edit::ChooseFile | Edit::Sweep => {}
    }
    None
}
