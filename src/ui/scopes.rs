//! The histogram, the waveform and the vectorscope, as tabs.

use std::sync::Arc;

use eframe::egui::{
    Color32, ColorImage, Painter, Pos2, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, Vec2, WidgetInfo, lerp,
    pos2, vec2,
};

use super::action::{Action, Actions};
use super::command::Command;
use super::preview::Preview;
use super::{histogram, theme, widgets};
use crate::engine::{Scope, ScopeCounts};
use crate::filters::CHROMA;
use crate::store::Plot;

const TABS: [(Plot, &str); 3] =
    [(Plot::Histogram, "Histogram"), (Plot::Waveform, "Waveform"), (Plot::Vectorscope, "Vectorscope")];
const WAVEFORM_HEIGHT: f32 = 136.0;
const VECTORSCOPE_HEIGHT: f32 = 180.0;
/// The vectorscope marks red, yellow, green, cyan, blue and magenta at this strength.
const TARGETS: f64 = 0.75;
/// Skin of any tone lies near this many degrees from the Cb axis.
const SKIN_ANGLE: f32 = 123.0;

#[derive(Default)]
pub struct Scopes {
    drawn: Option<(Arc<ScopeCounts>, TextureHandle)>,
}

/// What the engine has to count for a plot.
pub fn scope_of(plot: Plot) -> Option<Scope> {
    match plot {
        Plot::Histogram => None,
        Plot::Waveform => Some(Scope::Waveform),
        Plot::Vectorscope => Some(Scope::Vectorscope),
    }
}

impl Scopes {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        plot: &mut Plot,
        preview: &Preview,
        range: Option<&[String; 2]>,
        actions: &mut Actions,
    ) {
        let tabs = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for (tab, name) in TABS {
                let text = widgets::caption(name).color(if tab == *plot { theme::ACCENT } else { theme::TEXT_WEAK });
                ui.selectable_value(plot, tab, text);
            }
        };
        let (command, is_on) = (Command::Clipping, preview.sent().is_some_and(|request| request.aids.clipping));
        let toggle = |ui: &mut Ui| {
            widgets::icon_toggle(ui, command.spec().icon, command.title(), Some(is_on))
                .on_hover_text(command.tooltip(ui))
        };
        ui.spacing_mut().item_spacing.y = theme::GAP_SMALL;
        actions.extend(widgets::row(ui, tabs, toggle).inner.clicked().then_some(Action::Run(command)));
        match scope_of(*plot) {
            None => histogram::show(ui, preview.histogram.as_deref(), range),
            Some(scope) => self.show_scope(ui, scope, preview.scope.as_ref().filter(|counts| counts.scope == scope)),
        }
    }

    fn show_scope(&mut self, ui: &mut Ui, scope: Scope, counts: Option<&Arc<ScopeCounts>>) {
        let (height, name) = match scope {
            Scope::Waveform => (WAVEFORM_HEIGHT, "Waveform of the result"),
            Scope::Vectorscope => (VECTORSCOPE_HEIGHT, "Vectorscope of the result"),
        };
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        let (painter, mut plot) = (ui.painter(), rect.shrink(theme::GAP_SMALL));
        painter.rect_filled(rect, theme::RADIUS_LARGE, theme::WELL);
        if scope == Scope::Waveform {
            (0..=4u8).for_each(|line| {
                _ = painter.hline(plot.x_range(), lerp(plot.y_range(), f32::from(line) / 4.0), (1.0, theme::LINE))
            });
        } else {
            plot = Rect::from_center_size(plot.center(), Vec2::splat(plot.height()));
            paint_graticule(painter, plot);
        }
        let Some(counts) = counts else { return };
        let drawn = self.drawn.take().filter(|(drawn, _)| Arc::ptr_eq(drawn, counts));
        let draw = || (counts.clone(), ui.load_texture("scope", trace(counts), TextureOptions::LINEAR));
        let (_, texture) = self.drawn.insert(drawn.unwrap_or_else(draw));
        painter.image(texture.id(), plot, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
    }
}

fn paint_graticule(painter: &Painter, plot: Rect) {
    let (centre, radius, line) = (plot.center(), plot.height() / 2.0, (1.0, theme::LINE));
    painter.circle_stroke(centre, radius, line);
    painter.circle_stroke(centre, radius / 2.0, line);
    painter.hline(plot.x_range(), centre.y, line);
    painter.vline(centre.x, plot.y_range(), line);
    painter.line_segment([centre, centre + radius * Vec2::angled(-SKIN_ANGLE.to_radians())], (1.0, theme::HOVER));
    for bits in 1..7_u8 {
        let rgb = [0, 1, 2].map(|channel| bits >> channel & 1);
        let [cb, cr] = CHROMA.map(|axis| (0..3).map(|c| TARGETS * axis[c] * f64::from(rgb[c])).sum::<f64>() as f32);
        let [red, green, blue] = rgb.map(|bit| 70 + 150 * bit);
        painter.circle_stroke(centre + 2.0 * radius * vec2(cb, -cr), 3.0, (1.0, Color32::from_rgb(red, green, blue)));
    }
}

/// Light that adds to the well, and never quite saturates. The rarest values still show.
fn trace(counts: &ScopeCounts) -> ColorImage {
    let ScopeCounts { scope, size, counts } = counts;
    let filled = counts.iter().filter(|&&count| count > 0.0).count().max(1);
    let usual = counts.iter().sum::<f64>() / filled as f64;
    let glow = |plane: usize, x: usize, y: usize| {
        let count = counts[(plane * size.area() + x * size.height + size.height - 1 - y) % counts.len()];
        if count > 0.0 { 0.1 + 0.9 * (count / (count + 2.5 * usual)).powf(0.7) } else { 0.0 }
    };
    let pixel = |index: usize| {
        let (x, y) = (index % size.width, index / size.width);
        let [red, green, blue] = match scope {
            Scope::Waveform => {
                let light = [0, 1, 2].map(|plane| glow(plane, x, y));
                light.map(|own| 0.7 * own + 0.1 * light.iter().sum::<f64>())
            }
            Scope::Vectorscope => {
                let [cb, cr] = [x as f64 / size.width as f64 - 0.5, 0.5 - y as f64 / size.height as f64];
                let lean = [1.6 * cr, -0.2 * cb - 0.5 * cr, 1.9 * cb];
                lean.map(|lean| (0.9 + 2.0 * lean).clamp(0.15, 1.0) * glow(0, x, y).sqrt())
            }
        }
        .map(|light| (230.0 * light) as u8);
        Color32::from_rgb_additive(red, green, blue)
    };
    ColorImage::new([size.width, size.height], (0..size.area()).map(pixel).collect())
}
