//! Levelling by a line, and the four corners of a perspective.

use anyhow::Result;
use eframe::egui::{Align2, CursorIcon, Pos2, Vec2};

use crate::filters::{Role, Settings, Value};
use crate::ui::canvas::{Sheet, Stage};
use crate::ui::{theme, widgets};

const GRID_CELLS: u8 = 8;
const CORNER_NAMES: [&str; 4] = ["Top left corner", "Top right corner", "Bottom right corner", "Bottom left corner"];
const WHOLE: [f64; 8] = [0.0, 0.0, 100.0, 0.0, 100.0, 100.0, 0.0, 100.0];

pub fn level(stage: &Stage, input: Sheet, settings: &mut Settings) -> Result<()> {
    let result = stage.result();
    paint_grid(stage, result, [[0.0; 2], result.sides()], GRID_CELLS, 0.3);
    let Some(press) = stage.press(CursorIcon::Crosshair).filter(|press| press.has_travelled()) else { return Ok(()) };
    let [from, to] = [press.origin, press.now].map(|position| input.to_pixel(position));
    let slope = (to[1] - from[1]).atan2(to[0] - from[0]).to_degrees();
    // Of the angles that make the line level or upright, the one nearest to the angle so far.
    let so_far = settings.get_role(Role::Level).map_or(0.0, Value::as_number);
    let angle = 90.0 * ((so_far + slope) / 90.0).round() - slope;
    let angle = (100.0 * ((angle + 180.0).rem_euclid(360.0) - 180.0)).round() / 100.0;

    stage.line([press.origin, press.now], 1.0);
    let beside = press.now + Vec2::splat(theme::GAP_LARGE);
    widgets::paint_badge(&stage.painter, beside, Align2::LEFT_TOP, &format!("{angle:.2}°"));
    if press.is_last { settings.set_role(Role::Level, Some(Value::Number(angle))) } else { Ok(()) }
}

pub fn corners(stage: &Stage, input: Sheet, grabbed: &Settings, settings: &mut Settings) -> Result<()> {
    let quad_of = |settings: &Settings| {
        let given = if let Some(Value::List(list)) = settings.get_role(Role::Corners) { list.as_array() } else { None };
        let numbers: &[f64; 8] = given.unwrap_or(&WHOLE);
        [0, 1, 2, 3].map(|corner| input.pixel_of([numbers[2 * corner], numbers[2 * corner + 1]]))
    };
    let shown = quad_of(settings).map(|corner| input.to_window(corner));
    stage.line([0, 1, 2, 3, 0].map(|corner| shown[corner]), 1.0);
    for (corner, name) in CORNER_NAMES.into_iter().enumerate() {
        let Some(press) = stage.handle(name, shown[corner]).filter(|press| !press.is_first) else { continue };
        let mut quad = quad_of(grabbed);
        quad[corner] = input.dragged(quad[corner], press);
        let quad = quad.map(|corner| input.percent_of(corner).map(|percent| percent.clamp(0.0, 100.0)));
        let turns_right = |first: usize| {
            let [a, b, c] = [0, 1, 2].map(|next| quad[(first + next) % 4]);
            (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]) > 1.0
        };
        if (0..4).all(turns_right) {
            settings.set_role(Role::Corners, Some(Value::List(quad.as_flattened().to_vec())))?;
        }
    }
    Ok(())
}

/// The inner lines of a grid between two opposite corners.
pub fn paint_grid(stage: &Stage, sheet: Sheet, [low, high]: [[f64; 2]; 2], cells: u8, opacity: f32) {
    let at = |shares: [f64; 2]| -> Pos2 {
        sheet.to_window([0, 1].map(|axis| low[axis] + shares[axis] * (high[axis] - low[axis])))
    };
    for share in (1..cells).map(|line| f64::from(line) / f64::from(cells)) {
        stage.line([at([share, 0.0]), at([share, 1.0])], opacity);
        stage.line([at([0.0, share]), at([1.0, share])], opacity);
    }
}
