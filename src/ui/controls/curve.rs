//! The curve editor: points to drag over the histogram, with a tab for each of a step's curves.

use eframe::egui::{
    Button, Color32, CursorIcon, Painter, Pos2, Rect, Response, RichText, Role, Sense, Ui, WidgetInfo, lerp, pos2, vec2,
};
use lucide_icons::Icon;

use super::{Edit, number};
use crate::engine::Histogram;
use crate::filters::pchip::Pchip;
use crate::filters::{Number, Param, Value};
use crate::ui::{histogram, text, theme, widgets};

const HEIGHT: f32 = 210.0;
const REACH: f32 = 10.0;
/// How close two points may come along the input axis.
const CLOSEST: f64 = 0.004;

type Point = [f64; 2];

#[derive(Clone, Copy, Default)]
struct State {
    tab: usize,
    selected: Option<usize>,
    /// Where the pointer was in the last frame of a drag.
    held_at: Option<Pos2>,
}

pub fn show(
    ui: &mut Ui,
    curves: &[(&'static Param, Option<&Value>)],
    histogram: Option<&Histogram>,
) -> Option<(&'static Param, Edit)> {
    let id = ui.make_persistent_id("curve");
    let mut state: State = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let is_reset = tabs(ui, curves, &mut state);
    let (param, value) = curves[state.tab];
    let original = points_of(value);
    let mut points = original.clone();
    state.selected = state.selected.filter(|&index| index < points.len());

    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, format!("{} curve", text::name_of(param))));
    let plot = Plot(rect.shrink(theme::GAP));
    interact(ui, &response, plot, &mut points, &mut state);

    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, theme::RADIUS, theme::WELL);
    if let Some(histogram) = histogram {
        histogram::paint(&painter, plot.0, histogram, channel(param), 0.35);
    }
    plot.paint_grid(&painter);
    for (other, value) in curves.iter().filter(|(other, value)| other.name != param.name && is_edited(other, *value)) {
        plot.paint_curve(&painter, &points_of(*value), color(other).gamma_multiply(0.4));
    }
    plot.paint_curve(&painter, &points, color(param));
    for (index, &point) in points.iter().enumerate() {
        let fill = if state.selected == Some(index) { color(param) } else { theme::WELL };
        painter.circle(plot.to_window(point), 4.0, fill, (1.5, color(param)));
    }

    let refusal = coordinates(ui, &mut points, state.selected);
    ui.data_mut(|data| data.insert_temp(id, state));
    let moved = (points != original).then(|| Edit::Set(Value::List(points.concat())));
    refusal.or(moved).or(is_reset.then_some(Edit::Reset)).map(|edit| (param, edit))
}

/// Returns whether the open curve is to be reset.
fn tabs(ui: &mut Ui, curves: &[(&Param, Option<&Value>)], state: &mut State) -> bool {
    let names = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.visuals_mut().selection.bg_fill = theme::CONTROL;
        for (tab, &(param, value)) in curves.iter().enumerate() {
            let is_open = state.tab == tab;
            let tint = if is_open || is_edited(param, value) { color(param) } else { theme::TEXT_WEAK };
            let button = Button::selectable(is_open, RichText::new(text::name_of(param)).color(tint));
            if ui.add(button).clicked() {
                *state = State { tab, ..State::default() };
            }
        }
    };
    widgets::row(ui, names, |ui| widgets::icon_button(ui, Icon::Eraser, "Reset this curve").clicked()).inner
}

/// A press takes the nearest point, or makes one. A double-click or a right-click removes it.
fn interact(ui: &Ui, response: &Response, plot: Plot, points: &mut Vec<Point>, state: &mut State) {
    let nearest = |points: &[Point], pointer: Pos2| {
        let distances = points.iter().map(|&point| plot.to_window(point).distance(pointer)).enumerate();
        distances.filter(|(_, distance)| *distance <= REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    };
    if let Some(pointer) = response.hover_pos() {
        ui.set_cursor_icon(if nearest(points, pointer).is_some() { CursorIcon::Grab } else { CursorIcon::Crosshair });
    }
    let held_at = state.held_at.take();
    let Some(pointer) = response.interact_pointer_pos() else { return };
    if response.double_clicked() || response.secondary_clicked() {
        if let Some(index) = nearest(points, pointer).filter(|_| points.len() > 2) {
            points.remove(index);
            state.selected = None;
        }
        return;
    }
    let input = ui.input(|input| (input.pointer.primary_down(), input.modifiers.shift, input.pointer.press_origin()));
    let (is_down, is_fine, origin) = input;
    if !is_down && !response.clicked() && held_at.is_none() {
        return;
    }
    let last = held_at.unwrap_or_else(|| {
        let pressed = origin.unwrap_or(pointer);
        state.selected = nearest(points, pressed).or_else(|| insert(points, plot.to_curve(pressed)));
        pressed
    });
    state.held_at = is_down.then_some(pointer);
    if let Some(index) = state.selected.filter(|_| pointer != last) {
        let target = if is_fine { plot.to_window(points[index]) + (pointer - last) / 5.0 } else { pointer };
        place(points, index, plot.to_curve(target));
    }
}

fn insert(points: &mut Vec<Point>, point: Point) -> Option<usize> {
    let has_room = points.iter().all(|other| (other[0] - point[0]).abs() >= CLOSEST);
    let index = points.partition_point(|other| other[0] < point[0]);
    has_room.then(|| points.insert(index, point)).map(|()| index)
}

/// Moves a point as far as its neighbours allow.
fn place(points: &mut [Point], index: usize, [x, y]: Point) {
    let least = index.checked_sub(1).map_or(f64::MIN, |before| points[before][0] + CLOSEST);
    let most = points.get(index + 1).map_or(f64::MAX, |after| after[0] - CLOSEST);
    points[index] = [if least <= most { x.clamp(least, most) } else { points[index][0] }, y];
}

/// Fields for the selected point. Returns the refusal of a typed value.
fn coordinates(ui: &mut Ui, points: &mut [Point], selected: Option<usize>) -> Option<Edit> {
    let mut refusal = None;
    ui.horizontal(|ui| {
        let Some(index) = selected else {
            ui.label(widgets::caption("Click to add a point, double-click to remove it"));
            return;
        };
        ui.spacing_mut().interact_size.x = 2.0 * theme::ROW;
        for (axis, name) in ["Input", "Output"].into_iter().enumerate() {
            ui.label(widgets::caption(name));
            let mut point = points[index];
            let param = Param::number(name, Number::range(0.0, 1.0), "");
            match number::field(ui, &format!("{name} of the point"), &param, Some(point[axis])) {
                Some(Ok(typed)) => {
                    point[axis] = typed;
                    place(points, index, point);
                }
                Some(Err(error)) => refusal = Some(Edit::Refused(error)),
                None => {}
            }
        }
    });
    refusal
}

/// In order of input.
fn points_of(value: Option<&Value>) -> Vec<Point> {
    let Some(Value::List(list)) = value else { return vec![[0.0; 2], [1.0; 2]] };
    let mut points = list.as_chunks().0.to_vec();
    points.sort_by(|a: &Point, b| a[0].total_cmp(&b[0]));
    points
}

fn is_edited(param: &Param, value: Option<&Value>) -> bool {
    value != param.default_value().as_ref()
}

/// A curve that is named after a channel takes its colour and its histogram.
fn channel(param: &Param) -> Option<usize> {
    ["red", "green", "blue"].iter().position(|&name| name == param.name)
}

fn color(param: &Param) -> Color32 {
    channel(param).map_or(theme::TEXT_STRONG, |channel| theme::CHANNELS[channel])
}

/// The part of the window that shows 0..1 on both axes.
#[derive(Clone, Copy)]
struct Plot(Rect);

impl Plot {
    fn to_window(self, [x, y]: Point) -> Pos2 {
        self.0.lerp_inside(vec2(x as f32, 1.0 - y as f32))
    }

    fn to_curve(self, position: Pos2) -> Point {
        let share = (position - self.0.min) / self.0.size();
        [share.x, 1.0 - share.y].map(|share| (f64::from(share).clamp(0.0, 1.0) * 1000.0).round() / 1000.0)
    }

    fn paint_grid(self, painter: &Painter) {
        let stroke = (1.0, theme::TEXT_FAINT.gamma_multiply(0.25));
        for quarter in [0.0, 0.25, 0.5, 0.75, 1.0] {
            painter.vline(lerp(self.0.x_range(), quarter), self.0.y_range(), stroke);
            painter.hline(self.0.x_range(), lerp(self.0.y_range(), quarter), stroke);
        }
        painter.line_segment([pos2(self.0.left(), self.0.bottom()), self.0.right_top()], stroke);
    }

    fn paint_curve(self, painter: &Painter, points: &[Point], color: Color32) {
        let curve = Pchip::new(&points.concat());
        let line = (0..=256).map(|step| f64::from(step) / 256.0).map(|x| self.to_window([x, curve.value(x)]));
        painter.line(line.collect(), (1.5, color));
    }
}
