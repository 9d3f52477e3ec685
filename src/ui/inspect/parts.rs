//! Pieces that the inspector's tabs share.

use eframe::egui::{Align, Button, Label, Layout, Pos2, Rect, Response, RichText, Role, Ui, WidgetInfo, vec2};
use lucide_icons::Icon;

use crate::engine::Answer;
use crate::filters::{Kind, Param, Value};
use crate::ui::action::{Action, Actions};
use crate::ui::canvas::{Press, Stage};
use crate::ui::controls::{Edit, number};
use crate::ui::{text, theme, widgets};

pub const CHANNELS: [&str; 3] = ["Red", "Green", "Blue"];
const LIST_WIDTH: f32 = 176.0;

/// Two points of the source.
pub type Corners = [[f64; 2]; 2];

/// A row of equal buttons, of which one is lit.
pub fn segments<T: PartialEq, const N: usize>(ui: &mut Ui, chosen: &mut T, options: [(T, String); N]) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = 0.0;
        let size = vec2(((ui.available_width() + 2.0) / N as f32).floor() - 2.0, theme::ROW);
        for (option, name) in options {
            if ui.add_sized(size, Button::new(name).selected(option == *chosen)).clicked() {
                *chosen = option;
            }
        }
    });
}

/// A name and a drop-down list. Returns whether the choice changed.
pub fn list<T: PartialEq, Text: Into<String>>(
    ui: &mut Ui,
    name: &str,
    chosen: &mut T,
    options: impl IntoIterator<Item = (T, Text)>,
) -> bool {
    let options = options.into_iter().map(|(option, text)| (option, text.into()));
    widgets::row(ui, |ui| _ = ui.label(name), |ui| widgets::choice(ui, name, LIST_WIDTH, chosen, options)).inner
}

/// A slider with its field. Returns the new value.
pub fn slider(ui: &mut Ui, param: &Param, value: f64, actions: &mut Actions) -> Option<f64> {
    let Kind::Number(range) = param.kind else { return None };
    match ui.push_id(param.name, |ui| number::show(ui, param, &range, Some(value))).inner? {
        Edit::Set(Value::Number(value)) => Some(value),
        Edit::Refused(error) => {
            actions.push(Action::Fail(error));
            None
        }
        _ => range.default,
    }
}

/// A name, and values in equal columns to its right. A screen reader hears the whole row.
pub fn figures(ui: &mut Ui, name: &str, values: &[String]) -> Response {
    let columns = |ui: &mut Ui| {
        let size = vec2(if values.len() > 1 { 58.0 } else { 170.0 }, ui.spacing().interact_size.y);
        for value in values.iter().rev() {
            ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
                ui.set_min_size(size);
                ui.add(Label::new(RichText::new(value).color(theme::TEXT_STRONG)).extend());
            });
        }
    };
    let row = widgets::row(ui, |ui| _ = ui.weak(name), columns).response;
    row.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {}", values.join(", "))));
    row
}

/// Rows of figures, which are dim while they are out of date.
pub fn table(ui: &mut Ui, is_current: bool, rows: impl FnOnce(&mut Ui)) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = theme::ROW - theme::GAP_SMALL;
        // Fading slowly hides the moments between a frame and its readings.
        let age = ui.animate_bool_with_time(ui.next_auto_id(), !is_current, 0.4);
        ui.multiply_opacity(1.0 - 0.5 * age * age);
        rows(ui);
    });
}

/// The answer, or else a word on why there is none.
pub fn answered<'a, T>(ui: &mut Ui, answer: &'a Answer<T>) -> Option<&'a T> {
    match answer {
        Some(Ok(answer)) => return Some(answer),
        Some(Err(reason)) => widgets::message(ui, Icon::CircleAlert, theme::ERROR, &text::prose(reason)),
        None => _ = ui.label(widgets::caption("Measuring…")),
    }
    None
}

pub fn advice(ui: &mut Ui, text: &str) {
    ui.add(Label::new(widgets::caption(text)).wrap());
}

/// The point of the source at `position`, moved into the result and onto its grid: a pixel's corner for an `offset`
/// of 0, and its centre for 0.5.
pub fn snapped(stage: &Stage, position: Pos2, offset: f64) -> [f64; 2] {
    let (result, extent) = (stage.result(), stage.result_extent());
    let (pixel, sides) = (result.to_pixel(position), result.sides());
    let on_grid = [0, 1].map(|axis| ((pixel[axis] - offset).round() + offset).clamp(offset, sides[axis] - offset));
    extent.from_source.inverse().apply(on_grid)
}

/// What a press spans, once it is more than a click.
pub fn drawn(stage: &Stage, press: Press, offset: f64) -> Option<Corners> {
    press.has_travelled().then(|| [press.origin, press.now].map(|end| snapped(stage, end, offset)))
}

/// Where pixels of the result are in the window.
pub fn in_window(stage: &Stage, area: crate::pixels::Rect) -> Rect {
    let corner = |x: i64, y: i64| stage.result().to_window([x as f64, y as f64]);
    Rect::from_two_pos(corner(area.left, area.top), corner(area.right, area.bottom))
}

pub fn paint_box(stage: &Stage, corners: Corners) {
    let area = stage.result_extent().area(corners);
    if !area.is_empty() {
        let rect = in_window(stage, area);
        stage.line([rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom(), rect.left_top()], 1.0);
    }
}
