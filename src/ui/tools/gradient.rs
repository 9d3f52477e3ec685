//! The handles of linear and radial gradients. Lengths are in the source's pixels.

use std::f64::consts::TAU;

use anyhow::Result;
use eframe::egui::{CursorIcon, Pos2};

use crate::engine::Extent;
use crate::filters::{Kind, Part, Shape, Value};
use crate::pixels::Transform;
use crate::ui::canvas::{Sheet, Stage, tidy};

const ENDS: [[&str; 2]; 2] = [["x1", "y1"], ["x2", "y2"]];
const CENTRE: [&str; 2] = ["x", "y"];
const RADII: [&str; 2] = ["radius_x", "radius_y"];
const ELLIPSE_POINTS: usize = 96;

type Point = [f64; 2];

/// Moves a new gradient from its place in the source to the same place in the result, however that is cut and turned.
pub fn place_in_view(part: &mut Part, extents: &[Extent]) -> Result<()> {
    let (Some(source), Some(result)) = (extents.first(), extents.last()) else { return Ok(()) };
    let percent =
        |extent: &Extent| Transform::scaling(extent.size.width as f64 / 100.0, extent.size.height as f64 / 100.0);
    let to_source = percent(result).then(result.from_source.inverse());
    let places: &[_] = match part.shape() {
        Shape::Linear => &ENDS,
        Shape::Radial => &[CENTRE],
        _ => &[],
    };
    for names in places {
        let place = to_source.then(percent(source).inverse()).apply(names.map(|name| part.settings.number(name)));
        set(part, names.iter().copied().zip(place))?;
    }
    if part.shape() == Shape::Radial {
        let [middle, right, below] = [[50.0, 50.0], [100.0, 50.0], [50.0, 100.0]].map(|place| to_source.apply(place));
        let radius = 0.7 * distance(middle, right).min(distance(middle, below));
        set(part, RADII.map(|name| (name, 100.0 * radius / source.size.width.max(source.size.height) as f64)))?;
    }
    Ok(())
}

pub fn linear(stage: &Stage, grabbed: &Part, part: &mut Part) -> Result<()> {
    let source = stage.source();
    let ends_of = |part: &Part| ENDS.map(|names| place(source, part, names));
    let [from, to] = ends_of(part);
    let (middle, reach) = (halfway(from, to), distance([0.0; 2], source.sides()) / distance(from, to).max(1e-6));
    for (through, opacity) in [(from, 1.0), (middle, 0.35), (to, 0.7)] {
        // In short pieces, since a perspective may send the far ends out of sight.
        let at = |share: f64| [through[0] - share * (to[1] - from[1]), through[1] + share * (to[0] - from[0])];
        let points = (-200..=200).map(|piece| source.to_window(at(reach * f64::from(piece) / 200.0)));
        stage.line(points.filter(|&point| stage.painter.clip_rect().scale_from_center(8.0).contains(point)), opacity);
    }

    let (mut ends, held) = (None, ends_of(grabbed));
    if let Some(press) = stage.press(CursorIcon::Crosshair).filter(|press| press.has_travelled()) {
        ends = Some([press.origin, press.now].map(|position| source.to_pixel(position)));
    }
    let handles = [
        ("Gradient middle", middle, [true; 2]),
        ("Gradient start", from, [true, false]),
        ("Gradient end", to, [false, true]),
    ];
    for (name, at, moves) in handles {
        if let Some(press) = stage.handle(name, source.to_window(at)).filter(|press| !press.is_first) {
            ends = Some([0, 1].map(|end| if moves[end] { source.dragged(held[end], press) } else { held[end] }));
        }
    }
    let places = ends.into_iter().flatten().flat_map(|end| source.percent_of(end));
    set(part, ENDS.into_iter().flatten().zip(places))
}

pub fn radial(stage: &Stage, grabbed: &Part, part: &mut Part) -> Result<()> {
    let source = stage.source();
    let percent = source.sides()[0].max(source.sides()[1]) / 100.0;
    let shape_of = |part: &Part| {
        (
            place(source, part, CENTRE),
            RADII.map(|name| part.settings.number(name) * percent),
            part.settings.number("angle"),
        )
    };
    let ((centre, radii, angle), held) = (shape_of(part), shape_of(grabbed));
    for (share, opacity) in [(1.0, 1.0), (1.0 - part.settings.number("softness"), 0.45)] {
        stage.line(ellipse(source, centre, radii.map(|radius| share * radius), angle), opacity);
    }

    if let Some(press) = stage.press(CursorIcon::Crosshair).filter(|press| press.has_travelled()) {
        let [centre, rim] = [press.origin, press.now].map(|position| source.to_pixel(position));
        set(part, CENTRE.into_iter().zip(source.percent_of(centre)))?;
        set(part, RADII.map(|name| (name, distance(centre, rim) / percent)))?;
    }
    // Each handle on the rim stretches its own axis, and turns the ellipse.
    for (quarter, name) in ["right", "bottom", "left", "top"].into_iter().enumerate() {
        let turns = quarter as f64 / 4.0;
        let at = source.to_window(on_ellipse(centre, radii, angle, turns));
        let Some(press) = stage.handle(&format!("Ellipse {name}"), at).filter(|press| !press.is_first) else {
            continue;
        };
        let rim = source.dragged(on_ellipse(held.0, held.1, held.2, turns), press);
        let angle = (rim[1] - centre[1]).atan2(rim[0] - centre[0]).to_degrees() - 360.0 * turns;
        set(
            part,
            [
                (RADII[quarter % 2], distance(centre, rim) / percent),
                ("angle", (angle + 180.0).rem_euclid(360.0) - 180.0),
            ],
        )?;
    }
    if let Some(press) = stage.handle("Ellipse centre", source.to_window(centre)).filter(|press| !press.is_first) {
        set(part, CENTRE.into_iter().zip(source.percent_of(source.dragged(held.0, press))))?;
    }
    Ok(())
}

pub fn ellipse(sheet: Sheet, centre: Point, radii: [f64; 2], angle: f64) -> impl Iterator<Item = Pos2> {
    let point = move |index| on_ellipse(centre, radii, angle, index as f64 / ELLIPSE_POINTS as f64);
    (0..=ELLIPSE_POINTS).map(move |index| sheet.to_window(point(index)))
}

fn on_ellipse(centre: Point, radii: [f64; 2], angle: f64, turns: f64) -> Point {
    let (sin, cos) = (TAU * turns).sin_cos();
    Transform::rotation(angle)
        .then(Transform::translation(centre[0], centre[1]))
        .apply([radii[0] * cos, radii[1] * sin])
}

fn place(source: Sheet, part: &Part, names: [&str; 2]) -> Point {
    source.pixel_of(names.map(|name| part.settings.number(name)))
}

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn halfway(a: Point, b: Point) -> Point {
    [0, 1].map(|axis| a[axis].midpoint(b[axis]))
}

/// Each number stops at the ends of its range.
fn set<'a>(part: &mut Part, numbers: impl IntoIterator<Item = (&'a str, f64)>) -> Result<()> {
    for (name, number) in numbers {
        let param = part.settings.iter().map(|(param, _)| param).find(|param| param.name == name);
        if let Some(Kind::Number(range)) = param.map(|param| param.kind).filter(|_| number.is_finite()) {
            part.settings.set(name, Some(Value::Number(tidy(number).clamp(range.min, range.max))))?;
        }
    }
    Ok(())
}
