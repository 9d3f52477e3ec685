//! Raw values: under the pointer, and written in each pixel at high zoom.

use eframe::egui::{Align2, FontId, vec2};

use super::{Subject, Units, parts, units};
use crate::engine::{Patch, given};
use crate::pixels::Rect;
use crate::ui::canvas::Stage;
use crate::ui::theme;

/// Values are fetched in whole blocks of this size, so that most moves of the pointer ask for nothing.
const BLOCK: i64 = 32;
/// The least size of a pixel that has room for its values, in points.
const ROOMY: f32 = 30.0;

#[derive(Default)]
pub struct Readout {
    pub wanted: Option<Rect>,
    pointed: Option<[i64; 2]>,
}

/// A draft is not what the values were read from.
fn patch<'a>(subject: Subject<'a>) -> Option<&'a Patch> {
    given(&subject.readings.patch).filter(|_| !subject.frame.is_draft)
}

impl Readout {
    pub fn work(&mut self, stage: &Stage, subject: Subject, units: Units, may_write: bool) {
        let (result, view) = (stage.result(), stage.painter.clip_rect());
        let pixel_at = |position| {
            let [x, y] = result.to_pixel(position).map(|place| place.floor() as i64);
            Rect::new(x..x + 1, y..y + 1)
        };
        let pointer =
            stage.ui.pointer_latest_pos().filter(|&at| stage.response.contains_pointer() && view.contains(at));
        let pointed = pointer.map(pixel_at).filter(|&pixel| result.size.rect().contains(pixel));
        let place = pointed.map(|pixel| [pixel.left, pixel.top]);
        // The status bar has been laid out already.
        if std::mem::replace(&mut self.pointed, place) != place {
            stage.ui.request_repaint();
        }

        let is_roomy = parts::in_window(stage, Rect::new(0..1, 0..1)).width() >= ROOMY;
        let visible = (is_roomy && may_write).then(|| pixel_at(view.min).hull(pixel_at(view.max)));
        let blocks = |span: std::ops::Range<i64>| span.start.div_euclid(BLOCK) * BLOCK..(span.end / BLOCK + 1) * BLOCK;
        self.wanted = visible.or(pointed).map(|area| Rect::new(blocks(area.columns()), blocks(area.rows())));
        if let Some((visible, patch)) = visible.zip(patch(subject)) {
            write_values(stage, patch, visible, units);
        }
    }

    pub fn text(&self, subject: Subject, units: Units) -> Option<String> {
        let [x, y] = self.pointed?;
        let physical = units.physical([x as f64 + 0.5, y as f64 + 0.5]).map(|place| place.map(units::brief));
        let physical = physical.map(|[x, y]| format!(" ({x}, {y} µm)")).unwrap_or_default();
        let values = patch(subject).and_then(|patch| patch.at(x, y)).unwrap_or_default();
        let names = if values.len() < 3 { &["", "A "][..] } else { &["R ", "G ", "B ", "A "] };
        let values = names.iter().zip(values).map(|(name, value)| format!("  {name}{}", units.sample(value)));
        Some(format!("x {x}, y {y}{physical}:{}", values.collect::<String>()))
    }
}

fn write_values(stage: &Stage, patch: &Patch, visible: Rect, units: Units) {
    for (x, y) in visible.rows().flat_map(|y| visible.columns().map(move |x| (x, y))) {
        let Some(values) = patch.at(x, y) else { continue };
        let cell = parts::in_window(stage, Rect::new(x..x + 1, y..y + 1));
        let colors = if values.len() < 3 { &[theme::TEXT_STRONG][..] } else { &theme::CHANNELS };
        let font = FontId::proportional((cell.width() / 4.0).floor().min(theme::small().size));
        let line = font.size + 1.0;
        for (row, (value, &color)) in values.into_iter().zip(colors).enumerate() {
            let galley = stage.painter.layout_no_wrap(units.brief(value), font.clone(), color);
            let centre = cell.center() + vec2(0.0, line * (row as f32 - (colors.len() - 1) as f32 / 2.0));
            let backing = Align2::CENTER_CENTER.anchor_size(centre, vec2(galley.size().x + 3.0, line));
            stage.painter.rect_filled(backing, 2.0, theme::SHADE);
            stage.painter.galley(centre - galley.size() / 2.0, galley, color);
        }
    }
}
