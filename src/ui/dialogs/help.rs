//! The list of keys and gestures.

use eframe::egui::{Context, Ui};

use super::modal;
use crate::ui::command::Command;
use crate::ui::{theme, widgets};

const GESTURES: &[(&str, &str)] = &[
    ("Show the image before its edits", "Hold \\ or B"),
    ("Zoom at the pointer", "Wheel"),
    ("Pan", "Drag"),
    ("Pan while a tool is in use", "Space+drag"),
    ("Put a tool down", "Enter, Escape"),
    ("Swap a crop's width and height", "X"),
    ("Make the brush smaller, or larger", "[, ]"),
    ("Erase with the brush", "E, or hold Alt"),
    ("Switch between fit and 100%", "Double-click"),
    ("Reset a slider", "Double-click"),
    ("Move a slider finely", "Shift+drag"),
    ("Sweep a slider", "Right-click"),
    ("Reorder filters", "Drag a header"),
    ("Select images in the filmstrip", "Ctrl+click, Shift+click"),
    ("Duplicate a filter", "Right-click a header"),
];

/// Returns whether it stays open.
pub fn show(ctx: &Context) -> bool {
    let keys =
        Command::all().map(|command| (command.title(), command.shortcut_texts(ctx).collect::<Vec<_>>().join(", ")));
    let gestures = GESTURES.iter().map(|&(effect, gesture)| (effect, gesture.to_owned()));
    let lines: Vec<_> = keys.filter(|(_, keys)| !keys.is_empty()).chain(gestures).collect();
    let mut is_closed = false;
    let is_dismissed = modal::show(ctx, Command::Shortcuts.title(), 700.0, |ui| {
        ui.spacing_mut().item_spacing = [2.0 * theme::GAP_HUGE, 0.0].into();
        ui.columns(2, |columns| {
            columns.iter_mut().for_each(|ui| ui.spacing_mut().interact_size.y = theme::ROW - 6.0);
            for (ui, lines) in columns.iter_mut().zip(lines.chunks(lines.len().div_ceil(2))) {
                for (effect, keys) in lines {
                    widgets::row(ui, |ui| _ = ui.label(*effect), |ui: &mut Ui| ui.label(widgets::caption(keys)));
                }
            }
        });
        is_closed = modal::buttons(ui, |ui| ui.button("Close").clicked());
    });
    !is_closed && !is_dismissed
}
