//! The crop frame, its handles and its aspect ratios. Lengths are in pixels of the step's input.

use anyhow::Result;
use eframe::egui::{Align2, CursorIcon, Key, Mesh, Modifiers, Rect, Ui, Vec2};
use lucide_icons::Icon;

use super::geometry::paint_grid;
use crate::engine::Extent;
use crate::filters::{Role, Settings, Value};
use crate::pixels::Size;
use crate::ui::canvas::{Press, Sheet, Stage};
use crate::ui::{theme, widgets};

const RATIOS: [(&str, f64); 4] = [("1:1", 1.0), ("4:5", 0.8), ("3:2", 1.5), ("16:9", 16.0 / 9.0)];
/// Below this many points of free width, the ratios are a list.
const ROW_OF_RATIOS: f32 = 360.0;
const LEAST_SIDE: f64 = 1.0;

/// The least and the greatest corner.
type Area = [[f64; 2]; 2];
/// For each axis, the end that a handle moves.
type Ends = [Option<usize>; 2];

const HANDLES: [(&str, Ends); 8] = [
    ("left", [Some(0), None]),
    ("top", [None, Some(0)]),
    ("right", [Some(1), None]),
    ("bottom", [None, Some(1)]),
    ("top left", [Some(0), Some(0)]),
    ("top right", [Some(1), Some(0)]),
    ("bottom right", [Some(1), Some(1)]),
    ("bottom left", [Some(0), Some(1)]),
];

pub fn work(stage: &Stage, input: Sheet, grabbed: &Settings, settings: &mut Settings) -> Result<()> {
    let (area, held, aspect) = (area_of(settings, input.size), area_of(grabbed, input.size), aspect_of(settings));
    paint(stage, input, area);

    let is_inside = |position| {
        let pixel = input.to_pixel(position);
        (0..2).all(|axis| (held[0][axis]..held[1][axis]).contains(&pixel[axis]))
    };
    let can_move = held != [[0.0; 2], input.sides()];
    let pointer = stage.ui.input(|input| input.pointer.press_origin().or(input.pointer.hover_pos()));
    let cursor = if can_move && pointer.is_some_and(is_inside) { CursorIcon::Move } else { CursorIcon::Crosshair };
    let mut changed = stage.press(cursor).filter(|press| !press.is_first).and_then(|press| {
        if can_move && is_inside(press.origin) {
            return Some(moved(held, input, press));
        }
        let start = [0, 1].map(|axis| input.to_pixel(press.origin)[axis].clamp(0.0, input.sides()[axis]));
        let now = input.to_pixel(press.now);
        let ends = [0, 1].map(|axis| Some(usize::from(now[axis] > start[axis])));
        press.has_travelled().then(|| stretched([start; 2], ends, now, aspect, input.sides()))
    });
    for (name, ends) in HANDLES {
        let spot = |area: Area| {
            [0, 1].map(|axis| ends[axis].map_or(area[0][axis].midpoint(area[1][axis]), |end| area[end][axis]))
        };
        if let Some(press) =
            stage.handle(&format!("Crop {name}"), input.to_window(spot(area))).filter(|press| !press.is_first)
        {
            changed = Some(stretched(held, ends, input.dragged(spot(held), press), aspect, input.sides()));
        }
    }
    changed.filter(|&changed| changed != area).map_or(Ok(()), |area| keep(settings, area, input.size, aspect))
}

fn paint(stage: &Stage, input: Sheet, area: Area) {
    let corners =
        |[low, high]: Area| [low, [high[0], low[1]], high, [low[0], high[1]]].map(|corner| input.to_window(corner));
    let (outer, inner) = (corners([[0.0; 2], input.sides()]), corners(area));
    let mut surround = Mesh::default();
    outer.into_iter().chain(inner).for_each(|corner| surround.colored_vertex(corner, theme::SHADE));
    for (side, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        surround.add_triangle(side, next, side + 4);
        surround.add_triangle(next, next + 4, side + 4);
    }
    stage.painter.add(surround);
    paint_grid(stage, input, area, 3, 0.4);
    stage.line([0, 1, 2, 3, 0].map(|corner| inner[corner]), 1.0);

    let (mut sides, frame) = ([0, 1].map(|axis| area[1][axis] - area[0][axis]), Rect::from_points(&inner));
    if (frame.width() > frame.height()) != (sides[0] > sides[1]) {
        sides.reverse();
    }
    let foot = frame.intersect(stage.painter.clip_rect()).center_bottom() - Vec2::Y * theme::GAP_HUGE;
    widgets::paint_badge(&stage.painter, foot, Align2::CENTER_BOTTOM, &format!("{} × {}", sides[0], sides[1]));
}

fn moved(area: Area, input: Sheet, press: Press) -> Area {
    let [from, to] = [press.origin, press.now].map(|position| input.to_pixel(position));
    let by =
        [0, 1].map(|axis| (to[axis] - from[axis]).round().clamp(-area[0][axis], input.sides()[axis] - area[1][axis]));
    area.map(|corner| [corner[0] + by[0], corner[1] + by[1]])
}

/// Brings the `ends` of an area as near to `to` as the aspect and the image's `sides` allow.
fn stretched(area: Area, ends: Ends, to: [f64; 2], aspect: Option<f64>, sides: [f64; 2]) -> Area {
    // For each axis: the place that stays, the share of the length that lies before it, the length, and its limit.
    let [x, y] = [0, 1].map(|axis| match (ends[axis], area[0][axis], area[1][axis]) {
        (Some(0), _, high) => (high, 1.0, high - to[axis], high),
        (Some(_), low, _) => (low, 0.0, to[axis] - low, sides[axis] - low),
        (None, low, high) => (low.midpoint(high), 0.5, if aspect.is_some() { 0.0 } else { high - low }, sides[axis]),
    });
    let lengths = aspect.map_or([x.2.min(x.3), y.2.min(y.3)], |aspect| {
        let width = x.2.max(y.2 * aspect).min(x.3).min(y.3 * aspect);
        [width, width / aspect]
    });
    placed([x.0, y.0], [x.1, y.1], lengths, sides)
}

/// An area of these `lengths` with a share of each before `anchor`, pushed inside the image.
fn placed(anchor: [f64; 2], shares: [f64; 2], lengths: [f64; 2], sides: [f64; 2]) -> Area {
    let lengths = [0, 1].map(|axis| lengths[axis].clamp(LEAST_SIDE, sides[axis]));
    let low = [0, 1].map(|axis| (anchor[axis] - shares[axis] * lengths[axis]).clamp(0.0, sides[axis] - lengths[axis]));
    [low, [low[0] + lengths[0], low[1] + lengths[1]]]
}

/// `extents` run from the step's input to the result.
pub fn show_ratios(ui: &mut Ui, extents: &[Extent], settings: &mut Settings) -> Result<()> {
    let (input, result) = (extents[0], extents[extents.len() - 1]);
    // Ratios are named as they look after any later quarter turn.
    let [[along, _, _], [across, _, _], _] = input.from_source.inverse().then(result.from_source).0;
    let as_seen = |ratio: f64| if along.abs() < across.abs() { ratio.recip() } else { ratio };
    let original = ("Original", Some(input.size.width as f64 / input.size.height as f64));
    let options: Vec<_> = [("Free", None), original]
        .into_iter()
        .chain(RATIOS.map(|(name, ratio)| (name, Some(as_seen(ratio)))))
        .collect();

    let aspect = aspect_of(settings);
    let is_current = |ratio: Option<f64>| match (ratio, aspect) {
        (Some(ratio), Some(aspect)) => (ratio.ln().abs() - aspect.ln().abs()).abs() < 1e-4,
        _ => ratio == aspect,
    };
    // An image whose own shape is a listed one lights only that.
    let mut current = options.iter().rposition(|&(_, ratio)| is_current(ratio)).unwrap_or(usize::MAX);
    let mut is_chosen = false;
    ui.spacing_mut().item_spacing.x = 2.0;
    if ui.available_width() < ROW_OF_RATIOS {
        let names = options.iter().map(|(name, _)| (*name).to_owned()).enumerate();
        is_chosen = widgets::choice(ui, "Aspect ratio", 90.0, &mut current, names);
    } else {
        for (index, (name, _)) in options.iter().enumerate() {
            is_chosen |= ui.selectable_value(&mut current, index, *name).clicked();
        }
    }
    let swap = widgets::icon_toggle(ui, Icon::Ratio, "Swap width and height", None)
        .on_hover_text("Swap width and height  (X)");
    let is_swapped =
        swap.clicked() || (!ui.text_edit_focused() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::X)));

    let area = area_of(settings, input.size);
    let shape = (area[1][0] - area[0][0]) / (area[1][1] - area[0][1]);
    if is_swapped {
        keep(settings, reshaped(area, aspect.unwrap_or(shape).recip(), input.size), input.size, aspect.map(f64::recip))
    } else if is_chosen {
        let aspect = options[current].1;
        keep(settings, aspect.map_or(area, |aspect| reshaped(area, aspect, input.size)), input.size, aspect)
    } else {
        Ok(())
    }
}

/// Another shape around the same centre, at the same share of the largest size that the image allows.
fn reshaped([low, high]: Area, aspect: f64, size: Size) -> Area {
    let sides = [size.width as f64, size.height as f64];
    let share = ((high[0] - low[0]) / sides[0]).max((high[1] - low[1]) / sides[1]);
    let width = share * sides[0].min(sides[1] * aspect);
    placed([0, 1].map(|axis| low[axis].midpoint(high[axis])), [0.5; 2], [width, width / aspect], sides)
}

fn area_of(settings: &Settings, size: Size) -> Area {
    let kept = settings.kept_area(size, 1.0).unwrap_or(size.rect());
    [[kept.left, kept.top], [kept.right, kept.bottom]].map(|corner| corner.map(|pixels| pixels as f64))
}

fn aspect_of(settings: &Settings) -> Option<f64> {
    settings.get_role(Role::Aspect).map(Value::as_number)
}

/// Grows an area around its centre until it takes the same share of both sides, as far as the edges allow. Its
/// aspect cuts it back, so on an image of another shape it is as large again.
fn widened([low, high]: Area, size: Size) -> Area {
    let sides = [size.width as f64, size.height as f64];
    let share = ((high[0] - low[0]) / sides[0]).max((high[1] - low[1]) / sides[1]);
    let by = [0, 1].map(|axis| {
        ((share * sides[axis] - (high[axis] - low[axis])) / 2.0).min(low[axis]).min(sides[axis] - high[axis])
    });
    [[low[0] - by[0], low[1] - by[1]], [high[0] + by[0], high[1] + by[1]]]
}

/// Stores an area as trims, which suit other images too.
fn keep(settings: &mut Settings, area: Area, size: Size, aspect: Option<f64>) -> Result<()> {
    let area = if aspect.is_some() { widened(area, size) } else { area };
    // Enough decimals to name a pixel.
    let precision = 10_f64.powi(size.width.max(size.height).ilog10().max(2) as i32);
    settings.set_role(Role::Aspect, aspect.map(|aspect| Value::Number(aspect.clamp(0.01, 100.0))))?;
    for side in 0..4 {
        let share = area[side / 2][side % 2] / [size.width, size.height][side % 2] as f64;
        let trim = (100.0 * precision * if side < 2 { share } else { 1.0 - share }).round() / precision;
        settings.set_role(Role::Span(side), None)?;
        settings.set_role(Role::Trim(side), Some(Value::Number(trim.clamp(0.0, 100.0) + 0.0)))?;
    }
    Ok(())
}
