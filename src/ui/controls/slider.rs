//! A slider's track, and how positions on it map to numbers.

use eframe::egui::accesskit::{Action, ActionData};
use eframe::egui::{EventFilter, Key, Rangef, Rect, Response, Sense, Ui, WidgetInfo, lerp, pos2, vec2};

use super::Edit;
use crate::filters::{Number, Value};
use crate::ui::theme;

const HEIGHT: f32 = 16.0;
const KNOB_RADIUS: f32 = 6.0;
/// How much slower a drag is with Shift.
const FINE: f64 = 10.0;

/// Positions run from 0 to 1.
pub struct Scale<'a>(pub &'a Number);

impl Scale<'_> {
    /// A logarithmic scale that includes zero is moved up, so that it starts at 1.
    fn lift(&self) -> f64 {
        if self.0.slider[0] > 0.0 { 0.0 } else { 1.0 - self.0.slider[0] }
    }

    fn warp(&self, value: f64) -> f64 {
        if self.0.logarithmic { (value + self.lift()).ln() } else { value }
    }

    fn position(&self, value: f64) -> f64 {
        let [min, max] = self.0.slider;
        (self.warp(value.clamp(min, max)) - self.warp(min)) / (self.warp(max) - self.warp(min))
    }

    pub fn value(&self, position: f64, is_fine: bool) -> f64 {
        let [min, max] = self.0.slider;
        let warped = lerp(self.warp(min)..=self.warp(max), position.clamp(0.0, 1.0));
        let exact = if self.0.logarithmic { warped.exp() - self.lift() } else { warped };
        self.rounded(exact, is_fine).clamp(min, max)
    }

    /// The decimal places that tell neighbouring positions apart near `value`.
    fn decimals(&self, value: f64, is_fine: bool) -> i32 {
        let span = if self.0.logarithmic { value.abs() + self.lift() } else { self.0.slider[1] - self.0.slider[0] };
        if self.0.whole { 0 } else { (2 - span.max(1e-12).log10().floor() as i32).max(0) + i32::from(is_fine) }
    }

    pub fn step(&self, value: f64) -> f64 {
        0.1_f64.powi(self.decimals(value, false))
    }

    pub fn rounded(&self, value: f64, is_fine: bool) -> f64 {
        let factor = 10_f64.powi(self.decimals(value, is_fine));
        (value * factor).round() / factor
    }
}

/// A drag in progress.
#[derive(Clone, Copy)]
struct Grip {
    position: f64,
    pointer_x: f32,
}

pub fn show(ui: &mut Ui, name: &str, number: &Number, value: Option<f64>) -> Option<Edit> {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::click_and_drag());
    let (scale, track) = (Scale(number), rect.x_range().shrink(KNOB_RADIUS));
    let start = value.unwrap_or(number.slider[0]);
    let moved = drag(ui, &response, &scale, track, value).or_else(|| nudge(ui, &response, &scale, start));
    paint(ui, &response, &scale, track, moved.or(value));

    response.widget_info(|| WidgetInfo::slider(ui.is_enabled(), start, name));
    ui.ctx().accesskit_node_builder(response.id, |node| {
        node.set_min_numeric_value(number.min);
        node.set_max_numeric_value(number.max);
        [Action::SetValue, Action::Increment, Action::Decrement].into_iter().for_each(|action| node.add_action(action));
    });
    if response.double_clicked() { Some(Edit::Reset) } else { moved.map(|value| Edit::Set(Value::Number(value))) }
}

/// A press on the knob holds it where it is, and a press elsewhere brings it to the pointer.
fn drag(ui: &Ui, response: &Response, scale: &Scale, track: Rangef, value: Option<f64>) -> Option<f64> {
    let (is_down, is_released, is_fine, origin) = ui.input(|input| {
        let pointer = &input.pointer;
        (pointer.primary_down(), pointer.primary_released(), input.modifiers.shift, pointer.press_origin())
    });
    let held = ui.data_mut(|data| data.remove_temp::<Option<Grip>>(response.id)).flatten();
    let pointer_x = response.interact_pointer_pos().filter(|_| is_down || is_released)?.x;
    let to_position = |points: f32| f64::from(points / track.span());

    let mut has_jumped = false;
    let grip = held.unwrap_or_else(|| {
        let pointer_x = origin.map_or(pointer_x, |origin| origin.x);
        let pressed = to_position(pointer_x - track.min);
        let knob = value.map(|value| scale.position(value));
        let knob = knob.filter(|knob| is_fine || (knob - pressed).abs() <= to_position(KNOB_RADIUS + 2.0));
        has_jumped = knob.is_none();
        Grip { position: knob.unwrap_or(pressed), pointer_x }
    });
    let position = grip.position + to_position(pointer_x - grip.pointer_x) / if is_fine { FINE } else { 1.0 };
    if is_down {
        ui.data_mut(|data| data.insert_temp(response.id, Some(Grip { position, pointer_x })));
    }
    (has_jumped || pointer_x != grip.pointer_x).then(|| scale.value(position, is_fine))
}

/// Arrow keys, and requests from a screen reader.
fn nudge(ui: &Ui, response: &Response, scale: &Scale, value: f64) -> Option<f64> {
    let (id, has_focus) = (response.id, response.has_focus());
    if has_focus {
        let filter = EventFilter { horizontal_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(id, filter));
    }
    let wanted = ui.input(|input| {
        let count = |key, action| {
            (usize::from(has_focus) * input.num_presses(key) + input.num_accesskit_action_requests(id, action)) as f64
        };
        let steps = count(Key::ArrowRight, Action::Increment) - count(Key::ArrowLeft, Action::Decrement);
        let requested = input.accesskit_action_requests(id, Action::SetValue).find_map(|request| match request.data {
            Some(ActionData::NumericValue(value)) => Some(value),
            _ => None,
        });
        requested.or((steps != 0.0).then(|| value + steps * scale.step(value)))
    });
    wanted.map(|value| scale.rounded(value, true).clamp(scale.0.min, scale.0.max))
}

fn paint(ui: &Ui, response: &Response, scale: &Scale, track: Rangef, value: Option<f64>) {
    let (painter, y) = (ui.painter(), response.rect.center().y);
    let rail = |span: Rangef, color| {
        painter.rect_filled(Rect::from_x_y_ranges(span.as_positive(), Rangef::point(y).expand(1.5)), 2.0, color);
    };
    rail(response.rect.x_range(), if value.is_some() { theme::HOVER } else { theme::CONTROL });
    let Some(value) = value else { return };

    let x = |value| lerp(track, scale.position(value) as f32);
    // The fill starts at a neutral middle, at zero where the track has both signs, or else at its left end.
    let neutral = scale.0.default.filter(|&default| scale.position(default) == 0.5);
    let from = neutral.or((scale.0.slider[0] < 0.0).then_some(0.0)).map_or(response.rect.left(), x);
    let is_default = scale.0.default == Some(value);
    rail(Rangef::new(from, x(value)), if is_default { theme::TEXT_FAINT } else { theme::ACCENT });
    let is_active = response.hovered() || response.is_pointer_button_down_on() || response.has_focus();
    let (radius, fill) = if is_active { (KNOB_RADIUS + 1.0, theme::TEXT_STRONG) } else { (KNOB_RADIUS, theme::TEXT) };
    let ring = if response.has_focus() { theme::ACCENT } else { theme::CARD };
    painter.circle(pos2(x(value), y), radius, fill, (1.5, ring));
}
