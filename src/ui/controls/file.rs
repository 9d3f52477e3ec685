//! The control for a parameter that names a file.

use std::path::Path;

use eframe::egui::{Button, Ui, vec2};
use lucide_icons::Icon;

use super::{CHOICE_WIDTH, Edit, name_label};
use crate::filters::Param;
use crate::ui::{text, theme, widgets};

pub fn show(ui: &mut Ui, param: &Param, path: Option<&Path>) -> Option<Edit> {
    let name = text::name_of(param);
    let trailing = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = theme::GAP_SMALL;
        let is_cleared = path.is_some() && widgets::icon_button(ui, Icon::X, &format!("Clear {name}")).clicked();
        let shown = path.map_or("Choose…".to_owned(), text::file_name);
        let button = Button::new((widgets::icon(Icon::FolderOpen), shown)).gap(6.0).truncate();
        let response = ui
            .add_sized(vec2(if path.is_some() { 1.25 } else { 1.0 } * CHOICE_WIDTH, theme::ROW), button)
            .accessible_name(format!("Choose {name}"));
        let is_clicked = response.on_hover_text(path.map_or(param.help.to_owned(), text::readable)).clicked();
        is_clicked.then_some(Edit::ChooseFile).or(is_cleared.then_some(Edit::Reset))
    };
    widgets::row(ui, |ui| name_label(ui, param), trailing).inner
}
