//! A text field for a path.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use eframe::egui::{Align, Layout, Response, Ui, vec2};
use lucide_icons::Icon;

use super::desktop::{Asking, Question, Want};
use crate::ui::{text, theme, widgets};

pub struct PathField {
    text: String,
    /// The path that the text started from. It may hold bytes that text cannot.
    original: PathBuf,
    has_dialog: bool,
    asking: Option<Asking>,
}

impl PathField {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let original = path.into();
        Self { text: text::readable(&original), original, has_dialog: true, asking: None }
    }

    /// `None` while the field is empty. `~` is the home folder.
    pub fn path(&self) -> Option<PathBuf> {
        let typed = Path::new(self.text.trim());
        if typed.as_os_str().is_empty() {
            return None;
        }
        let kept = self.original.ancestors().filter(|part| !part.as_os_str().is_empty());
        let home = std::env::home_dir().map(|home| ("~".to_owned(), home));
        let mut starts = kept.map(|part| (text::readable(part), part.to_owned())).chain(home);
        let resolved = starts.find_map(|(shown, mut real)| {
            real.extend(typed.strip_prefix(shown).ok()?);
            Some(real)
        });
        std::path::absolute(resolved.as_deref().unwrap_or(typed)).ok()
    }

    pub fn set(&mut self, path: PathBuf) {
        (self.text, self.original) = (text::readable(&path), path);
    }

    /// For a field that starts at a suggestion: a whole path that is typed after it takes its place.
    pub fn restart_at_whole_path(&mut self) {
        let added = self.text.strip_prefix(&text::readable(&self.original)).map(str::trim_start);
        if let Some(whole) =
            added.filter(|added| Path::new(added).is_absolute() || added.starts_with(&format!("~{MAIN_SEPARATOR}")))
        {
            self.text = whole.to_owned();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, name: &str) -> Response {
        let field = widgets::text_field(ui, name, &mut self.text);
        let width = ui.painter().layout_no_wrap(self.text.clone(), theme::body(), theme::TEXT).size().x;
        if width + 2.0 * theme::GAP > field.rect.width() { field.on_hover_text(&self.text) } else { field }
    }

    /// With a button for the desktop's dialog, until it turns out that there is none.
    pub fn show_with_dialog(&mut self, ui: &mut Ui, name: &'static str, is_folder: bool) -> Response {
        if let Some(answer) = self.asking.as_ref().and_then(Asking::poll) {
            let answer = answer.ok().flatten();
            (self.asking, self.has_dialog) = (None, answer.is_some());
            answer.into_iter().flatten().for_each(|path| self.set(path));
        }
        let size = vec2(ui.available_width(), theme::ROW);
        let contents = |ui: &mut Ui| {
            let browse = |ui: &mut Ui| widgets::icon_button(ui, Icon::FolderOpen, &format!("Browse: {name}"));
            let button = ui.add_enabled_ui(self.has_dialog && self.asking.is_none(), browse).inner;
            if button.on_disabled_hover_text("No file dialog is available, so type the path").clicked() {
                let path = self.path().unwrap_or_default();
                let want =
                    if is_folder { Want::Folder } else { Want::NewFile(path.file_name().unwrap_or_default().into()) };
                let folder = path.parent().unwrap_or(&path).to_owned();
                self.asking = Some(Question { title: name, want, folder, extensions: Vec::new() }.ask(ui));
            }
            self.show(ui, name)
        };
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), contents).inner
    }
}
