//! The presets, each shown on the open image.

use eframe::egui::{Align2, Button, Label, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use lucide_icons::Icon;

use super::Library;
use crate::chain::Chain;
use crate::store::Preset;
use crate::ui::action::{Action, Trial};
use crate::ui::workspace::Record;
use crate::ui::{theme, widgets};

const NARROWEST: f32 = 86.0;
const CAPTION_HEIGHT: f32 = 20.0;

impl Library<'_> {
    pub(super) fn presets(&mut self, ui: &mut Ui, record: &Record) -> Option<Trial> {
        let columns = ((ui.available_width() / NARROWEST) as usize).max(1);
        let width = (ui.available_width() / columns as f32).floor();
        let cell = vec2(width, (width * 0.66).round() + CAPTION_HEIGHT);
        let (_, all) = ui.allocate_space(cell * vec2(columns as f32, self.presets.len().div_ceil(columns) as f32));
        let own = &record.history.chain;
        let mut trial = None;
        for (index, preset) in self.presets.iter().enumerate() {
            let corner = all.min + cell * vec2((index % columns) as f32, (index / columns) as f32);
            let applied = preset.chain.as_ref().map(|chain| as_preset_on(chain, own));
            let response = self.tile(ui, Rect::from_min_size(corner, cell), index, applied.as_ref() == Ok(own));
            response.context_menu(|ui| self.menu(ui, preset, own));
            match applied {
                Ok(chain) if response.clicked() => self.actions.push(replacement(preset, chain)),
                Ok(chain) if response.hovered() => trial = Some(Trial::new(chain, &preset.name)),
                Err(cause) if response.clicked() => self.actions.push(Action::Fail(anyhow::anyhow!(cause.clone()))),
                _ => {}
            }
        }
        trial
    }

    fn tile(&mut self, ui: &mut Ui, rect: Rect, index: usize, is_current: bool) -> Response {
        let preset = &self.presets[index];
        let response = ui.interact(rect, ui.make_persistent_id(index), Sense::click());
        response.widget_info(|| {
            WidgetInfo::selected(Role::ListBoxOption, true, is_current, format!("Preset {}", preset.name))
        });
        if !ui.is_rect_visible(rect) {
            return response;
        }
        widgets::paint_highlight(ui, &response, is_current);
        let (picture, caption) = rect.split_top_bottom_at_y(rect.bottom() - CAPTION_HEIGHT);
        let picture = picture.shrink(theme::GAP_SMALL).translate(Vec2::Y);
        match (&preset.chain, self.workspace.path()) {
            (Ok(chain), Some(image)) => _ = self.thumbnails.paint(ui, picture, image, Some(index), Some(chain)),
            _ => widgets::paint_icon(ui.painter(), picture.center(), Icon::TriangleAlert, theme::WARNING),
        }
        let name = widgets::caption(&preset.name).color(if is_current { theme::ACCENT } else { theme::TEXT_WEAK });
        let caption =
            Align2::CENTER_TOP.align_size_within_rect(caption.size() - Vec2::splat(theme::GAP_SMALL), caption);
        ui.place(caption, Label::new(name).truncate());
        response
    }

    fn menu(&mut self, ui: &mut Ui, preset: &Preset, own: &Chain) {
        let appended = preset.chain.as_ref().ok().map(|chain| Chain { steps: [&own.steps[..], &chain.steps].concat() });
        let is_clicked = ui.add_enabled(appended.is_some(), Button::new("Add after the current filters")).clicked();
        self.actions.extend(appended.filter(|_| is_clicked).map(|chain| replacement(preset, chain)));
        if let Some(path) = &preset.path
            && ui.button("Delete preset").clicked()
        {
            self.actions.push(Action::Confirm {
                title: "Delete this preset?",
                loss: format!("“{}” cannot be brought back.", preset.name),
                verb: "Delete",
                then: Box::new(Action::DeletePreset(path.clone())),
            });
        }
    }
}

/// A preset that says nothing about geometry leaves the image's own as it is.
fn as_preset_on(preset: &Chain, own: &Chain) -> Chain {
    if preset.has_geometry() { preset.clone() } else { preset.with_geometry_of(own) }
}

fn replacement(preset: &Preset, chain: Chain) -> Action {
    Action::ReplaceChain { chain, label: format!("Preset {}", preset.name) }
}
