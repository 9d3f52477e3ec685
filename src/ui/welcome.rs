//! What the window shows while no image is open.

use eframe::egui::{Align, ColorImage, Image, Layout, RichText, TextureHandle, TextureOptions, Ui, Vec2, vec2};

use super::action::{Action, Actions};
use super::command::Command;
use super::{branding, recent, theme, widgets};
use crate::store::StoredPath;

const ICON_SIDE: f32 = 96.0;
const MOST_RECENT: usize = 5;
const HEIGHT: f32 = 422.0;
const BUTTON: Vec2 = vec2(220.0, 34.0);

#[derive(Default)]
pub struct Welcome {
    icon: Option<TextureHandle>,
}

impl Welcome {
    pub fn show(&mut self, ui: &mut Ui, recent: &[StoredPath], actions: &mut Actions) {
        let icon = self.icon.get_or_insert_with(|| {
            let icon = branding::icon();
            let image = ColorImage::from_rgba_unmultiplied([icon.width as usize, icon.height as usize], &icon.rgba);
            ui.load_texture("icon", image, TextureOptions::LINEAR)
        });
        let recent = &recent[..recent.len().min(MOST_RECENT)];
        ui.add_space(((ui.available_height() - HEIGHT - theme::ROW * recent.len() as f32) / 2.0).max(0.0));
        ui.vertical_centered(|ui| {
            ui.spacing_mut().item_spacing.y = theme::GAP;
            ui.add(Image::new((icon.id(), Vec2::splat(ICON_SIDE))).alt_text("Halation's icon"));
            ui.label(RichText::new("Halation").font(theme::title()).color(theme::TEXT_STRONG));
            ui.label(RichText::new("Drop images or a folder here. Your originals are never changed.").weak());
            ui.add_space(theme::GAP_HUGE);
            for command in [Command::Open, Command::OpenFolder, Command::ExportMany, Command::OpenSample] {
                let button = if command == Command::Open { widgets::primary_button } else { widgets::button };
                let add = |ui: &mut Ui| button(ui, command.spec().icon, command.spec().name);
                if ui.add_sized(BUTTON, add).clicked() {
                    actions.push(Action::Run(command));
                }
            }
            ui.add_space(theme::GAP);
            ui.allocate_ui_with_layout(vec2(BUTTON.x + 80.0, 0.0), Layout::top_down_justified(Align::LEFT), |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                if !recent.is_empty() {
                    ui.vertical_centered(|ui| ui.label(widgets::caption("Opened recently")));
                    ui.separator();
                }
                recent::show(ui, recent, actions);
            });
        });
    }
}
