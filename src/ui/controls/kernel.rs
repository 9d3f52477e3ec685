//! The controls for a row of taps and for a grid of them.

use anyhow::Result;
use eframe::egui::{Align, Layout, Rect, ScrollArea, Ui, UiBuilder, Vec2, vec2};

use super::{Edit, list_header, number, stepper};
use crate::filters::{Number, Param, Value};
use crate::ui::{text, theme, widgets};

const NARROWEST_CELL: f32 = 52.0;
const TALLEST: f32 = 200.0;
const TAPS_IN_A_ROW: usize = 5;

pub fn identity() -> Value {
    Value::Grid(vec![vec![0.0; 3], vec![0.0, 1.0, 0.0], vec![0.0; 3]])
}

pub fn show_taps(ui: &mut Ui, param: &Param, taps: &[f64]) -> Option<Edit> {
    let header = list_header(ui, param, |ui| {
        Some(Value::List(resized(taps, stepper(ui, param, "tap", taps.len(), Value::MAX_LIST)?, 0.0)))
    });
    let edited = cells(ui, param, taps, TAPS_IN_A_ROW, |index| (index + 1).to_string());
    header.or(edited.map(|taps| taps.map(Value::List).into()))
}

pub fn show_grid(ui: &mut Ui, param: &Param, rows: &[Vec<f64>]) -> Option<Edit> {
    let (width, taps) = (rows[0].len(), rows.concat());
    let header = list_header(ui, param, |ui| {
        ui.label(widgets::caption(format!("Sum {}", text::number(taps.iter().sum()))));
        None
    });
    let steppers = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let taller = stepper(ui, param, "row", rows.len(), Value::MAX_GRID);
        ui.add_space(theme::GAP_LARGE);
        let wider = stepper(ui, param, "column", width, Value::MAX_GRID);
        let widened = wider.map(|width| rows.iter().map(|row| resized(row, width, 0.0)).collect());
        widened.or(taller.map(|height| resized(rows, height, vec![0.0; width])))
    };
    let reshaped = widgets::row(ui, |_| {}, steppers).inner;
    let place = |index| format!("row {}, column {}", index / width + 1, index % width + 1);
    let edited = cells(ui, param, &taps, width, place);
    let edited = edited.map(|taps| taps.map(|taps| taps.chunks(width).map(<[f64]>::to_vec).collect()));
    header.or(reshaped.map(Ok).or(edited).map(|rows| rows.map(Value::Grid).into()))
}

/// Grows or shrinks by one, at the end that keeps the middle tap in the middle.
fn resized<T: Clone>(items: &[T], length: usize, blank: T) -> Vec<T> {
    let at_front = length / 2 != items.len() / 2;
    match (length > items.len(), at_front) {
        (true, true) => [&[blank], items].concat(),
        (true, false) => [items, &[blank]].concat(),
        (false, _) => items[usize::from(at_front)..][..length].to_vec(),
    }
}

/// Fields for `taps`, `columns` to a row. Only those in view are laid out.
fn cells(
    ui: &mut Ui,
    param: &Param,
    taps: &[f64],
    columns: usize,
    place: impl Fn(usize) -> String,
) -> Option<Result<Vec<f64>>> {
    let any = Number::range(f32::MIN.into(), f32::MAX.into()).slider(-5.0, 5.0);
    let tap = Param::number(param.name, any, param.help);
    let gap = Vec2::splat(theme::GAP_SMALL / 2.0);
    let pitch = vec2((ui.available_width() / columns as f32).floor().max(NARROWEST_CELL), theme::ROW + gap.y);
    let mut edited = None;
    ScrollArea::both().max_height(TALLEST).min_scrolled_height(TALLEST).show(ui, |ui| {
        ui.visuals_mut().widgets.inactive.weak_bg_fill = theme::WELL;
        ui.spacing_mut().button_padding.x = 0.0;
        let (_, all) = ui.allocate_space(pitch * vec2(columns as f32, taps.len().div_ceil(columns) as f32));
        for (index, &value) in taps.iter().enumerate() {
            let corner = all.min + pitch * vec2((index % columns) as f32, (index / columns) as f32);
            let rect = Rect::from_min_size(corner, pitch - gap);
            if !ui.is_rect_visible(rect) {
                continue;
            }
            let layout = Layout::top_down_justified(Align::Center);
            let id = ui.make_persistent_id(index);
            let mut cell = ui.new_child(UiBuilder::new().scope_id(id).max_rect(rect).layout(layout));
            cell.shrink_clip_rect(rect.expand(1.0));
            let name = format!("{} {}", text::name_of(param), place(index));
            if let Some(typed) = number::field(&mut cell, &name, &tap, Some(value)) {
                edited = Some(typed.map(|typed| [&taps[..index], &[typed], &taps[index + 1..]].concat()));
            }
        }
    });
    edited
}
