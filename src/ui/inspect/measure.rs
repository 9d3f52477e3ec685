//! A box for statistics, and a line for a profile.

use eframe::egui::{Align2, CursorIcon, Pos2, Role, Sense, Ui, WidgetInfo, lerp, pos2, vec2};
use lucide_icons::Icon;

use super::parts::{self, Corners};
use super::units::brief;
use super::{Subject, Units};
use crate::engine::{Moments, Profile, Statistics, given};
use crate::ui::canvas::Stage;
use crate::ui::{text, theme, widgets};

const PLOT_HEIGHT: f32 = 170.0;

#[derive(Default)]
pub struct MeasureTab {
    draws_line: bool,
    pub corners: Option<Corners>,
    ends: Option<Corners>,
    /// How far along the line the pointer is on the plot.
    pointed: Option<f32>,
}

impl MeasureTab {
    pub fn questions(&self) -> (Option<Corners>, Option<Corners>) {
        (self.corners, self.ends)
    }

    pub fn show(&mut self, ui: &mut Ui, subject: Subject, units: Units) {
        parts::segments(ui, &mut self.draws_line, [(false, "Box".into()), (true, "Line".into())]);
        let advice = if self.draws_line { "a line for its profile" } else { "a box for its statistics" };
        parts::advice(ui, &format!("Drag {advice}. Hold Space to pan."));
        let Subject { readings, is_current, .. } = subject;
        if self.corners.is_some() {
            heading(ui, "Box", &mut self.corners, || Some(statistics_text(given(&readings.statistics)?, units)));
            if let Some(statistics) = parts::answered(ui, &readings.statistics) {
                parts::table(ui, is_current, |ui| show_statistics(ui, statistics, units));
            }
        }
        self.pointed = None;
        if self.ends.is_some() {
            heading(ui, "Line", &mut self.ends, || Some(profile_text(given(&readings.profile)?, units)));
            self.pointed = parts::answered(ui, &readings.profile).and_then(|profile| plot(ui, profile, units));
        }
    }

    pub fn work(&mut self, stage: &Stage) {
        let press = stage.press(CursorIcon::Crosshair);
        let (shape, offset) = if self.draws_line { (&mut self.ends, 0.5) } else { (&mut self.corners, 0.0) };
        *shape = press.and_then(|press| parts::drawn(stage, press, offset)).or(*shape);

        self.corners.inspect(|&corners| parts::paint_box(stage, corners));
        if let Some([from, to]) = self.ends.map(|ends| ends.map(|end| stage.source().to_window(end))) {
            stage.line([from, to], 1.0);
            self.pointed
                .inspect(|&way| _ = stage.painter.circle(from.lerp(to, way), 4.0, theme::ACCENT, (1.5, theme::SHADE)));
        }
        let shapes = [(&mut self.corners, "corner of the box", 0.0), (&mut self.ends, "end of the line", 0.5)];
        for (shape, noun, offset) in shapes {
            for (point, which) in shape.iter_mut().flatten().zip(["First", "Second"]) {
                let moved = stage.handle(&format!("{which} {noun}"), stage.source().to_window(*point));
                if let Some(press) = moved.filter(|press| press.now != press.origin) {
                    *point = parts::snapped(stage, press.now, offset);
                }
            }
        }
    }
}

/// `copied` is the shape's numbers, for a spreadsheet.
fn heading(ui: &mut Ui, name: &str, shape: &mut Option<Corners>, copied: impl FnOnce() -> Option<String>) {
    let noun = name.to_lowercase();
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        shape.take_if(|_| widgets::icon_button(ui, Icon::X, &format!("Remove the {noun}")).clicked());
        if widgets::icon_button(ui, Icon::Copy, &format!("Copy the {noun}'s numbers")).clicked() {
            copied().into_iter().for_each(|text| ui.copy_text(text));
        }
    };
    ui.separator();
    widgets::row(ui, |ui| _ = ui.label(widgets::strong(name)), buttons);
}

type Figure = fn(&Moments) -> f64;

const FIGURES: [(&str, Figure); 4] =
    [("Mean", |of| of.mean), ("Deviation", |of| of.deviation), ("Minimum", |of| of.min), ("Maximum", |of| of.max)];

fn show_statistics(ui: &mut Ui, Statistics { area, channels }: &Statistics, units: Units) {
    let size = area.size();
    parts::figures(ui, "Pixels", &[format!("{} × {} at {}, {}", size.width, size.height, area.left, area.top)]);
    if let Some([width, height]) = units.physical([size.width as f64, size.height as f64]) {
        parts::figures(ui, "Size", &[format!("{} × {} µm", brief(width), brief(height))]);
    }
    if channels.len() > 1 {
        parts::figures(ui, "", &parts::CHANNELS.map(String::from));
    }
    for (row, (name, figure)) in FIGURES.into_iter().enumerate() {
        let write = if channels.len() > 1 { Units::brief } else { [Units::amount, Units::sample][row / 2] };
        parts::figures(ui, name, &channels.iter().map(|moments| write(units, figure(moments))).collect::<Vec<_>>());
    }
    let left_out: f64 = channels.iter().map(|moments| size.area() as f64 - moments.count).sum();
    if left_out > 0.0 {
        parts::figures(ui, "Not finite", &[format!("{left_out}, left out")]);
    }
}

fn statistics_text(statistics: &Statistics, units: Units) -> String {
    let row = |(name, figure): (&str, Figure)| {
        statistics.channels.iter().fold(name.to_owned(), |row, moments| row + "\t" + &units.amount(figure(moments)))
            + "\n"
    };
    FIGURES.into_iter().map(row).collect()
}

fn length(Profile { ends: [from, to], .. }: &Profile, units: Units) -> (f64, &'static str) {
    units.length([to[0] - from[0], to[1] - from[1]])
}

fn profile_text(profile: &Profile, units: Units) -> String {
    let ((length, unit), steps) = (length(profile, units), profile.channels[0].len());
    let row = |step: usize| {
        let distance = text::number(length * step as f64 / (steps - 1).max(1) as f64);
        profile.channels.iter().fold(distance, |row, values| row + "\t" + &units.amount(values[step])) + "\n"
    };
    let names = if profile.channels.len() > 1 { "red\tgreen\tblue" } else { "value" };
    format!("{unit}\t{names}\n") + &(0..steps).map(row).collect::<String>()
}

/// Returns how far along the line the pointer is.
fn plot(ui: &mut Ui, profile: &Profile, units: Units) -> Option<f32> {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), PLOT_HEIGHT), Sense::hover());
    let (painter, inner) = (ui.painter_at(rect), rect.shrink2(vec2(theme::GAP, theme::GAP_HUGE)));
    painter.rect_filled(rect, theme::RADIUS_LARGE, theme::WELL);
    let finite = || profile.channels.iter().flatten().copied().filter(|value| value.is_finite());
    let (low, high) = (finite().fold(f64::NAN, f64::min), finite().fold(f64::NAN, f64::max));
    let ((length, unit), last) = (length(profile, units), (profile.channels[0].len() - 1).max(1));
    [inner.top(), inner.bottom()].into_iter().for_each(|y| _ = painter.hline(inner.x_range(), y, (1.0, theme::LINE)));

    let colors = if profile.channels.len() > 1 { &theme::CHANNELS[..] } else { &[theme::ACCENT] };
    for (values, &color) in profile.channels.iter().zip(colors) {
        let point = |(step, value): (usize, &f64)| {
            let height = if high > low { (value - low) / (high - low) } else { 0.5 + 0.0 * value };
            pos2(lerp(inner.x_range(), step as f32 / last as f32), inner.bottom() - inner.height() * height as f32)
        };
        let points: Vec<Pos2> = values.iter().enumerate().map(point).collect();
        points.split(|point| !point.is_finite()).for_each(|run| _ = painter.line(run.to_vec(), (1.0, color)));
    }

    let pointed = response.hover_pos().map(|at| ((at.x - inner.left()) / inner.width()).clamp(0.0, 1.0));
    let reading = pointed.map(|way| {
        painter.vline(lerp(inner.x_range(), way), inner.y_range(), (1.0, theme::TEXT_WEAK));
        let step = (way * last as f32).round() as usize;
        let values: Vec<_> =
            profile.channels.iter().filter_map(|values| Some(units.brief(*values.get(step)?))).collect();
        format!("{} {unit}: {}", brief(length * step as f64 / last as f64), values.join(", "))
    });
    let ([low, high], length) = ([low, high].map(|end| units.brief(end)), format!("{} {unit}", brief(length)));
    let summary = format!("Profile: {length} long, from {low} to {high}");
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &summary));
    let corners = [Align2::LEFT_TOP, Align2::LEFT_BOTTOM, Align2::RIGHT_BOTTOM, Align2::RIGHT_TOP];
    for (corner, text) in corners.into_iter().zip([high, low, length].into_iter().chain(reading)) {
        let at = corner.pos_in_rect(&rect.shrink2(vec2(theme::GAP, 3.0)));
        painter.text(at, corner, text, theme::small(), theme::TEXT_WEAK);
    }
    pointed
}
