//! Messages: passing ones over the canvas, and lasting banners above it.

use eframe::egui::{Align, Align2, Area, Context, Frame, Id, Label, Layout, Order, Panel, Rect, Ui, vec2};
use lucide_icons::Icon;

use super::{text, theme, trace, widgets};

const SECONDS_SHOWN: f64 = 4.0;
const MOST_SHOWN: usize = 3;
const WIDTH: f32 = 440.0;

#[derive(Default)]
pub struct Notices(Vec<Notice>);

struct Notice {
    text: String,
    kind: Kind,
    first_shown: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Goes by itself.
    News,
    /// Goes with the image that it is about.
    Warning,
    /// Stays until it is dismissed, or its cause is past.
    Error(Cause),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// Something that the user just did. It is past once something else has worked.
    Move,
    /// An export, which may have failed while the user was busy. It is past at the next one.
    Export,
    /// The preferences cannot be read or kept, which lasts.
    Settings,
}

impl Notices {
    pub fn inform(&mut self, text: String) {
        self.drop_errors_of(Cause::Move);
        self.0.retain(|notice| notice.kind != Kind::News);
        self.push(text, Kind::News);
    }

    pub fn warn_about_image(&mut self, warnings: &[String]) {
        self.0.retain(|notice| notice.kind != Kind::Warning);
        warnings.iter().for_each(|warning| self.push(warning.clone(), Kind::Warning));
    }

    pub fn report(&mut self, error: &anyhow::Error, cause: Cause) {
        self.push(format!("{error:#}"), Kind::Error(cause));
    }

    /// An error that has not been on screen yet stays.
    pub fn drop_errors_of(&mut self, cause: Cause) {
        self.0.retain(|notice| notice.kind != Kind::Error(cause) || notice.first_shown.is_none());
    }

    fn push(&mut self, text: String, kind: Kind) {
        trace::event(if matches!(kind, Kind::Error(_)) { "error" } else { "notice" }, || text.as_str().into());
        let text = text::prose(&text);
        self.0.retain(|notice| notice.text != text);
        self.0.push(Notice { text, kind, first_shown: None });
        self.0.drain(..self.0.len().saturating_sub(MOST_SHOWN));
    }

    pub fn show(&mut self, ctx: &Context, over: Rect) {
        let now = ctx.time();
        self.0.retain_mut(|notice| {
            let seconds_left = *notice.first_shown.get_or_insert(now) + SECONDS_SHOWN - now;
            if notice.kind == Kind::News && seconds_left > 0.0 {
                ctx.request_repaint_after_secs(seconds_left as f32);
            }
            notice.kind != Kind::News || seconds_left > 0.0
        });
        if self.0.is_empty() {
            return;
        }
        // They stay clear of the canvas's legend.
        let foot = over.center_bottom() - vec2(0.0, theme::GAP_LARGE + theme::ROW + theme::GAP);
        let area = Area::new(Id::unique("notices")).order(Order::Foreground).pivot(Align2::CENTER_BOTTOM);
        area.fixed_pos(foot).show(ctx, |ui| {
            ui.spacing_mut().item_spacing.y = theme::GAP;
            self.0.retain(|notice| theme::floating(theme::GAP_LARGE).show(ui, |ui| notice.show(ui)).inner);
        });
    }
}

impl Notice {
    /// Returns whether it stays.
    fn show(&self, ui: &mut Ui) -> bool {
        let (icon, color) = match self.kind {
            Kind::News => (Icon::CircleCheck, theme::GOOD),
            Kind::Warning => (Icon::TriangleAlert, theme::WARNING),
            Kind::Error(_) => (Icon::CircleAlert, theme::ERROR),
        };
        ui.spacing_mut().interact_size.y = theme::ICON_SIZE + 1.0;
        let contents = |ui: &mut Ui| {
            widgets::symbol(ui, icon, color);
            ui.vertical(|ui| {
                ui.set_width(WIDTH);
                ui.add(Label::new(&self.text).wrap().selectable(matches!(self.kind, Kind::Error(_))));
            });
            !widgets::icon_button(ui, Icon::X, "Dismiss").clicked()
        };
        ui.horizontal_top(contents).inner
    }
}

/// A warning across the top of `ui`, with `buttons` at its right.
pub fn banner(ui: &mut Ui, id: &str, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().fill(theme::WARNING_WASH).inner_margin(vec2(theme::GAP_LARGE, theme::GAP));
    Panel::top(id).frame(frame).show_separator_line(false).show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::TOP), |ui| {
            buttons(ui);
            ui.vertical(|ui| {
                ui.add_space(theme::GAP_SMALL);
                widgets::message(ui, Icon::TriangleAlert, theme::WARNING, text);
            });
        });
    });
}
