//! The control for a list of colours.

use eframe::egui::{Ui, Vec2};

use super::{Edit, list_header, stepper};
use crate::filters::{Param, Value};
use crate::ui::{text, theme};

pub fn show(ui: &mut Ui, param: &Param, colors: &[[u8; 3]]) -> Option<Edit> {
    let mut edited = colors.to_vec();
    let header = list_header(ui, param, |ui| {
        let mut resized = colors.to_vec();
        resized.resize(stepper(ui, param, "colour", colors.len(), Value::MAX_LIST)?, *colors.last()?);
        Some(Value::Colors(resized))
    });
    ui.spacing_mut().item_spacing = Vec2::splat(theme::GAP_SMALL);
    ui.spacing_mut().interact_size.x = theme::ROW_LARGE;
    ui.horizontal_wrapped(|ui| {
        for (index, color) in edited.iter_mut().enumerate() {
            let name = format!("{} {}", text::name_of(param), index + 1);
            let hex = format!("#{}", Value::Colors(vec![*color]));
            ui.color_edit_button_srgb(color).accessible_name(name).on_hover_text(hex);
        }
    });
    header.or((edited != colors).then_some(Edit::Set(Value::Colors(edited))))
}
