//! A grid of 100% crops across a slider's range, each with its error. A click adopts one.

use std::sync::Arc;

use eframe::egui::{
    Align2, Color32, ColorImage, Context, Rect, Role, Sense, StrokeKind, TextureHandle, TextureOptions, Ui, Vec2,
    WidgetInfo, emath::GuiRounding, pos2, vec2,
};
use lucide_icons::Icon;

use super::{Dial, Subject, Wish, compare};
use crate::chain::Chain;
use crate::engine::{Crop, Measures, Sweep, Variant};
use crate::filters::{Kind, Number};
use crate::pixels::Size;
use crate::ui::action::{Action, Actions};
use crate::ui::canvas::Before;
use crate::ui::controls::{number, slider::Scale};
use crate::ui::dialogs::modal;
use crate::ui::{text, theme, widgets};

const COLUMNS: usize = 3;
const CELLS: usize = 9;
/// What the dialog needs besides the grid.
const SURROUND: Vec2 = vec2(160.0, 230.0);

pub struct SweepDialog {
    dial: Dial,
    /// What is shown, with the dial as it stands.
    chain: Chain,
    /// Its slider is what is swept.
    range: Number,
    centre: [f64; 2],
    /// Known once the grid has been laid out.
    crop: Option<Size>,
    textures: [Option<(Arc<Crop>, TextureHandle)>; CELLS],
}

impl SweepDialog {
    pub fn new(dial: Dial, chain: Chain, centre: [f64; 2]) -> Option<Self> {
        let Kind::Number(range) = dial.param.kind else { return None };
        Some(Self { dial, chain, range, centre, crop: None, textures: Default::default() })
    }

    /// Each cell's value and chain.
    fn cells(&self) -> Vec<(f64, Chain)> {
        let at = |cell| Scale(&self.range).value(cell as f64 / (CELLS - 1) as f64, false);
        let mut values: Vec<f64> = (0..CELLS).map(at).collect();
        values.dedup();
        let cell = |value| {
            let mut chain = self.chain.clone();
            self.dial.set(&mut chain, value).ok().map(|()| (value, chain))
        };
        values.into_iter().filter_map(cell).collect()
    }

    pub fn question(&self) -> Option<Sweep> {
        let chains = self.cells().into_iter().map(|(_, chain)| chain).collect();
        Some(Sweep { chains, centre: self.centre, crop: self.crop? })
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, ctx: &Context, subject: Subject, before: &mut Before, actions: &mut Actions) -> bool {
        let Some(step) = self.chain.steps.get(self.dial.step) else { return false };
        let title = format!("Sweep {}: {}", step.settings.filter().name, text::name_of(self.dial.param));
        let grid = (ctx.content_rect().size() - SURROUND).min(vec2(1200.0, 780.0));
        let (mut adopted, mut is_closed) = (None, false);
        let is_dismissed = modal::show(ctx, &title, grid.x, |ui| {
            let reference = |ui: &mut Ui| {
                ui.allocate_ui(vec2(260.0, theme::ROW), |ui| compare::choose_reference(ui, subject, before, false));
            };
            widgets::row(ui, |ui| self.show_ends(ui, actions), reference);
            let rescaled_by = compare::change_of_scale(subject, &self.chain, before);
            adopted = self.show_grid(ui, subject, grid, rescaled_by.is_none());
            let advice = |ui: &mut Ui| match rescaled_by {
                Some(step) => {
                    widgets::symbol(ui, Icon::TriangleAlert, theme::WARNING);
                    ui.colored_label(theme::WARNING, compare::scale_warning(step));
                    compare::offer_step(ui, subject, step, before);
                }
                None => {
                    let advice =
                        "Click a crop to adopt its value, and drag to look around. Errors are of the whole image.";
                    ui.label(widgets::caption(advice));
                }
            };
            is_closed = widgets::row(ui, advice, |ui| ui.button("Close").clicked()).inner;
        });

        actions.extend(adopted.map(|value| Action::Inspect(Wish::Adopt(self.dial, value))));
        !(is_dismissed || is_closed || adopted.is_some())
    }

    fn show_ends(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.spacing_mut().interact_size.x = 2.0 * theme::ROW;
        for (end, label, name) in [(0, "From", "First value"), (1, "to", "Last value")] {
            ui.label(label);
            let mut ends = self.range.slider;
            match number::field(ui, name, self.dial.param, Some(ends[end])) {
                Some(Ok(typed)) => {
                    ends[end] = typed;
                    self.range.slider = [ends[0].min(ends[1]), ends[0].max(ends[1])];
                }
                Some(Err(error)) => actions.push(Action::Fail(error)),
                None => {}
            }
        }
    }

    /// Returns the value that was clicked.
    fn show_grid(&mut self, ui: &mut Ui, subject: Subject, grid: Vec2, can_rank: bool) -> Option<f64> {
        let ((_, whole), scale) = (ui.allocate_space(grid), ui.pixels_per_point());
        let pitch = (grid + Vec2::splat(theme::GAP)) / vec2(COLUMNS as f32, (CELLS / COLUMNS) as f32);
        let pixels = ((pitch - Vec2::splat(theme::GAP)) * scale).floor().max(Vec2::splat(1.0));
        self.crop = Some(Size::new(pixels.x as usize, pixels.y as usize));
        let (variants, asked) = (&subject.readings.sweep, subject.readings.questions.sweep.as_ref());
        let best = variants.iter().filter_map(measures).map(|of| of.rmse).fold(f64::NAN, f64::min);

        let mut adopted = None;
        for (cell, (value, chain)) in self.cells().into_iter().enumerate() {
            let corner = whole.min + pitch * vec2((cell % COLUMNS) as f32, (cell / COLUMNS) as f32);
            let rect = Rect::from_min_size(corner.round_to_pixels(scale), pixels / scale);
            let response = ui.interact(rect, ui.make_persistent_id(cell), Sense::click_and_drag());
            let variant = variants.get(cell).filter(|_| asked.and_then(|asked| asked.chains.get(cell)) == Some(&chain));
            self.paint_crop(ui, rect, cell, variant);

            let name = format!("{} {}", text::number(value), self.range.unit).trim_end().to_owned();
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Adopt {name}")));
            let (painter, inner) = (ui.painter_at(rect), rect.shrink(theme::GAP));
            let tag = if chain == self.chain { format!("{name}, as now") } else { name };
            widgets::paint_badge(&painter, inner.left_top(), Align2::LEFT_TOP, &tag);
            let is_best = can_rank && variant.and_then(measures).is_some_and(|of| of.rmse == best);
            let verdict = match variant.and_then(|variant| variant.comparison.as_ref()) {
                Some(Ok(of)) => {
                    let lead = if is_best { "Closest · " } else { "" };
                    format!("{lead}{} · SSIM {}", compare::psnr(&of.whole), compare::ssim(&of.whole))
                }
                Some(Err(reason)) => text::prose(reason),
                None => "Measuring…".to_owned(),
            };
            widgets::paint_badge(&painter, inner.left_bottom(), Align2::LEFT_BOTTOM, &verdict);
            widgets::describe(ui, rect.with_min_y(inner.bottom()), cell, &format!("{tag}: {verdict}"));
            let is_lit = response.hovered() || response.has_focus();
            if is_lit || is_best {
                painter.rect_stroke(
                    rect,
                    0.0,
                    (2.0, if is_lit { theme::ACCENT } else { theme::GOOD }),
                    StrokeKind::Inside,
                );
            }
            self.pan(response.drag_delta() * scale, pixels, subject.frame.size);
            adopted = adopted.or(response.clicked().then_some(value));
        }
        adopted
    }

    fn paint_crop(&mut self, ui: &Ui, rect: Rect, cell: usize, variant: Option<&Variant>) {
        ui.painter().rect_filled(rect, 0.0, theme::WELL);
        let Some(Ok(crop)) = variant.and_then(|variant| variant.crop.as_ref()) else { return };
        self.textures[cell].take_if(|(loaded, _)| !Arc::ptr_eq(loaded, crop));
        let (_, texture) = self.textures[cell].get_or_insert_with(|| {
            let image = ColorImage::from_rgba_premultiplied([crop.size.width, crop.size.height], &crop.pixels);
            (crop.clone(), ui.load_texture("sweep", image, TextureOptions::NEAREST))
        });
        ui.painter().image(texture.id(), rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
    }

    fn pan(&mut self, by: Vec2, seen: Vec2, image: Size) {
        for (axis, side) in [image.width, image.height].into_iter().enumerate() {
            let half = (f64::from(seen[axis]) / side as f64 / 2.0).min(0.5);
            self.centre[axis] = (self.centre[axis] - f64::from(by[axis]) / side as f64).clamp(half, 1.0 - half);
        }
    }
}

fn measures(variant: &Variant) -> Option<Measures> {
    Some(variant.comparison.as_ref()?.as_ref().ok()?.whole)
}
