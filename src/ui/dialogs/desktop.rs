//! The desktop's own file dialog.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use eframe::egui::Context;

use crate::ui::background::Task;
use crate::ui::text;

/// A missing dialog answers as Cancel does, only sooner than a person can.
const QUICKEST_CANCEL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub enum Want {
    File,
    Files,
    Folder,
    /// A file to write, with the name to suggest.
    NewFile(PathBuf),
}

#[derive(Clone)]
pub struct Question {
    pub title: &'static str,
    pub want: Want,
    pub folder: PathBuf,
    /// Empty for any file.
    pub extensions: Vec<&'static str>,
}

/// Its result is `None` if the desktop has no dialog, and an empty list for Cancel.
pub type Asking = Task<Option<Vec<PathBuf>>>;

impl Question {
    pub fn ask(self, ctx: &Context) -> Asking {
        Task::spawn(ctx, move || Ok(show(&self)))
    }
}

fn show(question: &Question) -> Option<Vec<PathBuf>> {
    let mut dialog = rfd::FileDialog::new().set_title(question.title).set_directory(&question.folder);
    if !question.extensions.is_empty() {
        // Cameras write extensions in capitals, and some dialogs mind.
        let both_cases =
            question.extensions.iter().flat_map(|&extension| [extension.to_owned(), extension.to_uppercase()]);
        dialog = dialog.add_filter("Suitable files", &both_cases.collect::<Vec<_>>()).add_filter("All files", &["*"]);
    }
    let start = Instant::now();
    let chosen = match &question.want {
        Want::File => dialog.pick_file().map(|path| vec![path]),
        Want::Files => dialog.pick_files(),
        Want::Folder => dialog.pick_folder().map(|path| vec![path]),
        Want::NewFile(name) => dialog.set_file_name(text::readable(name)).save_file().map(|path| vec![path]),
    };
    chosen.or_else(|| (start.elapsed() > QUICKEST_CANCEL).then(Vec::new))
}
