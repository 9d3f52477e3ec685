//! The dialog that exports the image on screen.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{Context, Ui};
use lucide_icons::Icon;

use super::{Answer, form};
use crate::chain::Chain;
use crate::export::{Format, Options};
use crate::io::{self, Source};
use crate::store::{ExportPreferences, StoredPath};
use crate::ui::action::Actions;
use crate::ui::dialogs::path_field::PathField;
use crate::ui::{text, theme, widgets};

pub struct SingleDialog {
    source: Arc<Source>,
    chain: Chain,
    /// Where exports go unless the user says otherwise.
    usual_folder: PathBuf,
    file: PathField,
    options: Options,
}

pub struct Order {
    pub source: Arc<Source>,
    pub chain: Chain,
    pub options: Options,
    pub destination: PathBuf,
    pub overwrite: bool,
}

impl SingleDialog {
    pub fn new(source: Arc<Source>, chain: Chain, usual_folder: PathBuf, remembered: &ExportPreferences) -> Self {
        let format = remembered.options.format.unwrap_or_else(|| Format::nearest_to(&source.path));
        let mut name = source.path.file_stem().unwrap_or_default().to_owned();
        if source.pages > 1 {
            name.push(format!("-page{}", source.page + 1));
        }
        name.push(format!("-edited.{}", format.extension()));
        let file = PathField::new(remembered.folder.as_ref().map_or(&*usual_folder, StoredPath::path).join(name));
        Self {
            source,
            chain,
            usual_folder,
            file,
            options: Options { format: Some(format), ..remembered.options.clone() },
        }
    }

    pub fn show(&mut self, ctx: &Context, remembered: &mut ExportPreferences, actions: &mut Actions) -> Answer<Order> {
        let mut answer = Answer::Waiting;
        let is_dismissed = widgets::dialog(ctx, "Export image", 560.0, |ui| answer = self.contents(ui, actions));
        if let Answer::Given(order) = &answer {
            remembered.options = order.options.clone();
            let folder = order.destination.parent().filter(|&folder| folder != self.usual_folder);
            remembered.folder = folder.map(StoredPath::new);
        }
        if is_dismissed { Answer::Cancelled } else { answer }
    }

    fn contents(&mut self, ui: &mut Ui, actions: &mut Actions) -> Answer<Order> {
        let is_entered =
            widgets::lead_field(&form::line(ui, "File", |ui| self.file.show_with_dialog(ui, "File", false)));
        // The name's extension and the format follow each other.
        self.options.format = self.file.path().as_deref().and_then(Format::from_path).or(self.options.format);
        if form::list(ui, "Format", &mut self.options.format, form::formats())
            && let Some(renamed) = self.destination()
        {
            self.file.set(renamed);
        }
        form::show(ui, &mut self.options, self.source.image.alpha.is_some(), actions);

        let destination = self.destination();
        let obstacle = destination.as_deref().and_then(|path| self.obstacle(path));
        let overwrite = obstacle.is_none() && destination.as_deref().is_some_and(Path::exists);
        if let Some(obstacle) = obstacle {
            widgets::message(ui, Icon::CircleAlert, theme::ERROR, obstacle);
        } else if let Some(path) = destination.as_deref().filter(|_| overwrite) {
            widgets::already_exists(ui, &text::file_name(path));
        }
        let destination = destination.filter(|_| obstacle.is_none());
        // Replacing a file takes a click.
        let is_entered = is_entered && !overwrite;
        let verb = if overwrite { "Replace" } else { "Export" };
        match (widgets::accept_or_cancel(ui, Icon::Download, verb, destination.is_some()), destination) {
            (Some(false), _) => Answer::Cancelled,
            (accepted, Some(destination)) if accepted.is_some() || is_entered => {
                let (source, chain, options) = (self.source.clone(), self.chain.clone(), self.options.clone());
                Answer::Given(Order { source, chain, options, destination, overwrite })
            }
            _ => Answer::Waiting,
        }
    }

    /// The typed path, with the extension of the chosen format.
    fn destination(&self) -> Option<PathBuf> {
        let (path, format) = (self.file.path()?, self.options.format?);
        Some(match Format::from_path(&path) {
            Some(named) if named == format => path,
            Some(_) => path.with_extension(format.extension()),
            None if path.is_dir() || io::has_image_extension(&path) => path,
            None => path.with_added_extension(format.extension()),
        })
    }

    fn obstacle(&self, destination: &Path) -> Option<&'static str> {
        if destination.is_dir() {
            Some("That is a folder. Add a name for the file.")
        } else if Format::from_path(destination).is_none() {
            Some("That format can be opened, but not written. Choose one from the list.")
        } else {
            let is_source = io::resolve(destination) == io::resolve(&self.source.path);
            is_source.then_some("That is the original, which is never written over.")
        }
    }
}
