//! Numbers that can be typed, and the control for a parameter that is one.

use std::cell::RefCell;

use anyhow::Result;
use eframe::egui::{Color32, DragValue, Ui};
use lucide_icons::Icon;

use super::slider::{self, Scale};
use super::{Edit, name_label};
use crate::filters::{Kind, Number, Param, Value};
use crate::ui::{text, theme, widgets};

pub fn show(ui: &mut Ui, param: &Param, number: &Number, value: Option<f64>) -> Option<Edit> {
    let name = text::name_of(param);
    let trailing = |ui: &mut Ui| {
        let widgets = &mut ui.visuals_mut().widgets;
        widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
        widgets.inactive.fg_stroke.color = if value.is_some() { theme::TEXT_STRONG } else { theme::TEXT_FAINT };
        ui.spacing_mut().button_padding.x = theme::GAP_SMALL;
        ui.spacing_mut().item_spacing.x = 0.0;
        let typed = field(ui, &format!("{name} value"), param, value).map(|typed| typed.map(Value::Number).into());
        let can_clear = number.default.is_none() && value.is_some();
        let is_cleared = can_clear && widgets::icon_button(ui, Icon::X, &format!("Clear {name}")).clicked();
        if is_cleared { Some(Edit::Reset) } else { typed }
    };
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().interact_size.y = theme::ROW - theme::GAP_SMALL;
    let typed = widgets::row(ui, |ui| name_label(ui, param), trailing).inner;
    let dragged = slider::show(ui, &name, number, value);
    typed.or(dragged)
}

/// A field for a number within `param`'s range. It takes a decimal comma, and says why it refuses a value.
pub fn field(ui: &mut Ui, name: &str, param: &Param, value: Option<f64>) -> Option<Result<f64>> {
    let Kind::Number(number) = param.kind else { return None };
    let shown = value.map_or("Not set".to_owned(), text::number);
    let typed = RefCell::new(None);
    let parse = |text: &str| {
        // Leaving the field as it was must not round the value to what is shown.
        if text != shown {
            let text = text.trim().trim_end_matches(number.unit).replace(',', ".").replace('−', "-");
            *typed.borrow_mut() = Some(param.parse(&text));
        }
        None
    };
    let start = value.unwrap_or(number.slider[0]);
    let mut dragged = start;
    let unit = match number.unit {
        unit if value.is_none() || unit.eq_ignore_ascii_case(param.name) => String::new(),
        unit if unit.starts_with(char::is_alphabetic) => format!(" {unit}"),
        sign => sign.to_owned(),
    };
    let field = DragValue::new(&mut dragged)
        .range(number.min..=number.max)
        .clamp_existing_to_range(false)
        .speed(Scale(&number).step(start))
        .update_while_editing(false)
        .custom_formatter(|_, _| shown.clone())
        .custom_parser(parse)
        .suffix(unit);
    ui.add(field).accessible_name(name);
    match typed.into_inner() {
        Some(Ok(Value::Number(typed))) => Some(Ok(typed)),
        Some(Err(error)) => Some(Err(error)),
        _ => (dragged != start).then(|| Ok(Scale(&number).rounded(dragged, true).clamp(number.min, number.max))),
    }
}
