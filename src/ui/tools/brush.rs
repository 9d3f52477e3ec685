//! Paints strokes.

use anyhow::Result;
use eframe::egui::{CursorIcon, Event, Key, Modifiers, Pos2, Vec2};
use lucide_icons::Icon;

use super::gradient::ellipse;
use crate::filters::{Kind, Stroke, Strokes};
use crate::ui::canvas::{Stage, tidy};
use crate::ui::{theme, widgets};

const SIZE_STEP: f64 = 1.25;
/// A stroke takes a new point after this share of the brush's radius, and at most one to a point of the screen.
const SPACING: f64 = 0.1;

pub fn work(stage: &Stage, brush: &mut Stroke, strokes: &mut Strokes) -> Result<()> {
    take_keys(stage, brush);
    let source = stage.source();
    let radius = brush.size / 200.0 * source.sides()[0].max(source.sides()[1]);
    let erases = brush.erases != stage.ui.input(|input| input.modifiers.alt);
    let press = stage.press(CursorIcon::Crosshair);
    if let Some(pointer) = press.map(|press| press.now).or(stage.response.hover_pos()) {
        for (share, opacity) in [(1.0, 1.0), (1.0 - brush.softness, 0.45)] {
            stage.line(ellipse(source, source.to_pixel(pointer), [share * radius; 2], 0.0), opacity);
        }
        if erases {
            let above = pointer - Vec2::splat(theme::GAP_LARGE);
            widgets::paint_icon(&stage.painter, above, Icon::Eraser, theme::TEXT_STRONG);
        }
    }

    let Some(press) = press else { return Ok(()) };
    if press.is_first {
        let points = vec![source.percent_of(source.to_pixel(press.origin))];
        return strokes.push(Stroke { points, erases, ..brush.clone() });
    }
    // Every move counts, so that a slow frame cuts no corner.
    let moved = |event: &Event| if let Event::PointerMoved(position) = event { Some(*position) } else { None };
    let path: Vec<Pos2> = stage.ui.input(|input| input.events.iter().filter_map(moved).collect());
    let moves = path.into_iter().map(|position| (position, SPACING * radius));
    for (position, spacing) in moves.chain(press.is_last.then_some((press.now, 0.0))) {
        let Some(&last) = strokes.iter().next_back().and_then(|stroke| stroke.points.last()) else { break };
        let (last, next) = (source.pixel_of(last), source.to_pixel(position));
        if (next[0] - last[0]).hypot(next[1] - last[1]) >= spacing && source.to_window(last).distance(position) >= 1.0 {
            strokes.extend(source.percent_of(next))?;
        }
    }
    Ok(())
}

fn take_keys(stage: &Stage, brush: &mut Stroke) {
    let Kind::Number(sizes) = Stroke::PARAMS[0].kind else { return };
    if stage.ui.text_edit_focused() {
        return;
    }
    let [larger, smaller, swaps] = [Key::CloseBracket, Key::OpenBracket, Key::E]
        .map(|key| stage.ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as i32);
    if larger != smaller {
        brush.size = tidy(brush.size * SIZE_STEP.powi(larger - smaller)).clamp(sizes.min, sizes.max);
    }
    brush.erases ^= swaps % 2 == 1;
    if larger + smaller + swaps > 0 {
        stage.ui.request_repaint();
    }
}
