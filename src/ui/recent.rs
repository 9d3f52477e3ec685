//! The files and folders that were opened last.

use eframe::egui::{Button, Ui};

use super::action::{Action, Actions};
use super::{text, theme, widgets};
use crate::store::StoredPath;

/// A button for each, with its folder's name to tell it from others.
pub fn show(ui: &mut Ui, recent: &[StoredPath], actions: &mut Actions) {
    for path in recent.iter().map(StoredPath::path) {
        let name = text::file_name(path);
        let folder = path.parent().map(text::file_name).unwrap_or_default();
        let folder = widgets::caption(folder.chars().take(16).collect::<String>()).color(theme::TEXT_FAINT);
        let button = Button::new(name.as_str()).right_text(folder).truncate().frame_when_inactive(false);
        if ui.add(button).accessible_name(format!("Open {name}")).on_hover_text(text::readable(path)).clicked() {
            actions.push(Action::Open(vec![path.to_owned()]));
        }
    }
}
