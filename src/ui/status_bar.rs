//! The foot of the window: what the image is, and what renders it.

use eframe::egui::{Label, Panel, Ui};
use lucide_icons::Icon;

use super::action::{Action, Actions};
use super::command::Command;
use super::controls::number;
use super::preview::Preview;
use super::{text, theme, widgets};
use crate::engine::Route;
use crate::filters::{Number, Param};
use crate::io::Source;
use crate::pixels::{ColorSpace, Size};

pub struct StatusBar<'a> {
    pub source: Option<&'a Source>,
    pub page: usize,
    pub monitor: &'a ColorSpace,
    pub preview: &'a Preview,
    /// The pixel under the pointer, which takes the place of the image's summary.
    pub readout: Option<String>,
}

impl StatusBar<'_> {
    /// `activity` shows work in progress.
    pub fn show(&self, ui: &mut Ui, actions: &mut Actions, activity: impl FnOnce(&mut Ui)) {
        Panel::bottom("status bar").frame(theme::panel(theme::GAP_LARGE, 2.0)).show(ui, |ui| {
            widgets::row(
                ui,
                |ui| self.image(ui, actions),
                |ui| {
                    device(ui, self.preview);
                    ui.add_space(theme::GAP);
                    activity(ui);
                },
            );
        });
    }

    fn image(&self, ui: &mut Ui, actions: &mut Actions) {
        let Some(source) = self.source else { return };
        if source.pages > 1 {
            ui.scope(|ui| self.page_chooser(ui, source.pages, actions));
        }
        if let Some(readout) = &self.readout {
            ui.add(Label::new(widgets::caption(readout).color(theme::TEXT_STRONG)).truncate());
            return;
        }
        let mut summary = image_summary(source, self.preview.shown.as_ref().map(|frame| frame.size));
        if *self.monitor != ColorSpace::srgb() {
            summary += &format!(", shown on {}", self.monitor.name());
        }
        ui.add(Label::new(widgets::caption(summary)).truncate());
    }

    fn page_chooser(&self, ui: &mut Ui, pages: usize, actions: &mut Actions) {
        let turn = |ui: &mut Ui, command: Command| {
            widgets::icon_button(ui, command.spec().icon, command.title()).clicked().then_some(Action::Run(command))
        };
        ui.spacing_mut().item_spacing.x = theme::GAP_SMALL;
        actions.extend(turn(ui, Command::PreviousPage));
        ui.label(widgets::caption("Page"));
        let param = Param::number("page", Number::range(1.0, pages as f64).whole(), "");
        let typed = number::field(ui, "Page", &param, Some(self.page as f64 + 1.0));
        actions.extend(typed.map(|typed| typed.map_or_else(Action::Fail, |page| Action::GoToPage(page as usize - 1))));
        ui.label(widgets::caption(format!("of {pages}")));
        actions.extend(turn(ui, Command::NextPage));
    }
}

fn image_summary(source: &Source, result: Option<Size>) -> String {
    let image = &source.image;
    let sides = |size: Size| format!("{} × {}", size.width, size.height);
    let resized = result.filter(|&size| size != image.size()).map(|size| format!(" → {}", sides(size)));
    let channels = if image.is_grey() { "grey" } else { "RGB" };
    let alpha = if image.alpha.is_some() { " with alpha" } else { "" };
    let size = sides(image.size()) + &resized.unwrap_or_default();
    format!("{size}  ·  {} {channels}{alpha}  ·  {}", image.sample(), image.space.name())
}

/// Such as `CUDA · NVIDIA H100 · interop`.
pub fn device_summary(preview: &Preview) -> String {
    let Some(device) = &preview.device else {
        return if preview.failure.is_some() { "No device" } else { "Starting…" }.to_owned();
    };
    let route = preview.shown.as_ref().map(|frame| match frame.route {
        Route::Interop => " · interop",
        Route::HostCopy => " · host copy",
    });
    format!("{} · {}{}", if device.is_cuda { "CUDA" } else { "CPU" }, device.name, route.unwrap_or_default())
}

/// Laid out from the right.
fn device(ui: &mut Ui, preview: &Preview) {
    if let Some(frame) = &preview.shown {
        let time = Label::new(widgets::caption(text::milliseconds(frame.render_ms)));
        ui.add_sized([52.0, theme::ROW], time).on_hover_text("From the last change to its finished frame");
    }
    let is_cuda = preview.device.as_ref().is_some_and(|device| device.is_cuda);
    let reason = match &preview.interop_failure {
        Some(cause) if is_cuda => Some(format!("Interop failed: {cause}")),
        _ => preview.device.as_ref().and_then(|device| device.reason.clone()),
    };
    if let Some(reason) = reason {
        ui.scope(|ui| {
            ui.set_max_width(ui.available_width() / 4.0);
            ui.add(Label::new(widgets::caption(format!("({reason})"))).truncate());
        });
    }
    ui.label(widgets::caption(device_summary(preview)));
    let (icon, color) = if is_cuda { (Icon::Zap, theme::GOOD) } else { (Icon::Cpu, theme::TEXT_WEAK) };
    widgets::symbol(ui, icon, color);
}
