//! The dialog that exports the image on screen.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{Align, Context, Layout, Ui, vec2};
use lucide_icons::Icon;

use super::proof::{Proof, Subject};
use super::{Answer, form, kind_of};
use crate::chain::Chain;
use crate::export::{Format, Options, USUAL_FOLDER};
use crate::io::{self, Source};
use crate::store::{ExportPreferences, StoredPath};
use crate::ui::action::Actions;
use crate::ui::background::Latest;
use crate::ui::dialogs::modal;
use crate::ui::dialogs::path_field::PathField;
use crate::ui::{text, theme, widgets};

const FORM_WIDTH: f32 = 360.0;
const WIDEST: f32 = 1060.0;

pub struct SingleDialog {
    proof: Proof,
    /// Where exports go unless the user says otherwise.
    usual_folder: PathBuf,
    file: PathField,
    options: Options,
    place: Latest<(PathBuf, Format), Place>,
    /// The user has asked to export to this path, and whether to replace it. It waits for `place`.
    accepted: Option<(PathBuf, bool)>,
}

pub struct Order {
    pub source: Arc<Source>,
    pub chain: Chain,
    pub options: Options,
    pub destination: PathBuf,
    pub overwrite: bool,
}

/// What is at the typed path.
enum Place {
    Free(PathBuf),
    Taken(PathBuf),
    Folder,
    Refused(&'static str),
}

impl SingleDialog {
    pub fn new(subject: Subject, beside: PathBuf, remembered: &ExportPreferences) -> Self {
        let source = &subject.source;
        let usual_folder = if beside.ends_with(USUAL_FOLDER) { beside } else { beside.join(USUAL_FOLDER) };
        let options = remembered.options_for(&kind_of(source));
        let format = options.format.unwrap_or_else(|| Format::nearest_to(&source.path));
        let mut name = source.path.file_stem().unwrap_or_default().to_owned();
        if source.pages > 1 {
            name.push(format!("-page{}", source.page + 1));
        }
        name.push(format!("-edited.{}", format.extension()));
        let file = PathField::new(remembered.folder.as_ref().map_or(&*usual_folder, StoredPath::path).join(name));
        Self {
            proof: Proof::new(subject),
            usual_folder,
            file,
            options: Options { format: Some(format), ..options },
            place: Latest::default(),
            accepted: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.place.is_busy() || self.proof.is_busy()
    }

    pub fn show(&mut self, ctx: &Context, remembered: &mut ExportPreferences, actions: &mut Actions) -> Answer<Order> {
        let (mut answer, width) = (Answer::Waiting, WIDEST.min(ctx.content_rect().width() - 4.0 * theme::GAP_HUGE));
        let is_dismissed = modal::show(ctx, "Export image", width, |ui| answer = self.contents(ui, actions));
        if let Answer::Given(order) = &answer {
            remembered.remember(&kind_of(&order.source), order.options.clone());
            let folder = order.destination.parent().filter(|&folder| folder != self.usual_folder);
            remembered.folder = folder.map(StoredPath::new);
        }
        if is_dismissed { Answer::Cancelled } else { answer }
    }

    fn contents(&mut self, ui: &mut Ui, actions: &mut Actions) -> Answer<Order> {
        let is_entered =
            widgets::lead_field(&form::line(ui, "File", |ui| self.file.show_with_dialog(ui, "File", false)));
        ui.horizontal_top(|ui| {
            let column = Layout::top_down(Align::Min);
            ui.allocate_ui_with_layout(vec2(FORM_WIDTH, 0.0), column, |ui| self.settings(ui, actions));
            ui.add_space(theme::GAP_LARGE);
            ui.with_layout(column, |ui| self.proof.show(ui, &self.options));
        });

        let typed = self.file.path();
        match typed.clone().zip(self.options.format) {
            Some(question) => {
                let source = self.proof.subject().source.clone();
                self.place.ask(ui, &question, move |(path, format), _| Ok(Place::of(&path, format, &source.path)));
            }
            None => self.place = Latest::default(),
        }
        let place = self.place.answer().and_then(|place| place.as_ref().ok());

        let is_taken = matches!(place, Some(Place::Taken(_)));
        let can_accept = matches!(place, Some(Place::Free(_) | Place::Taken(_)));
        let verb = if is_taken { "Replace" } else { "Export" };
        let buttons = ui.scope(|ui| modal::accept_or_cancel(ui, Icon::Download, verb, can_accept));
        modal::remarks(ui, buttons.response.rect, |ui| {
            self.proof.warning().inspect(|warning| widgets::message(ui, Icon::TriangleAlert, theme::WARNING, warning));
            place.inspect(|place| place.show(ui));
        });
        match buttons.inner {
            Some(false) => return Answer::Cancelled,
            // Replacing a file takes a click, on a button that speaks of that file.
            Some(true) => self.accepted = typed.clone().map(|path| (path, is_taken && !self.place.is_busy())),
            None if is_entered => self.accepted = typed.clone().map(|path| (path, false)),
            None => {}
        }

        let accepted =
            self.accepted.take_if(|_| !self.place.is_busy()).filter(|(path, _)| Some(path) == typed.as_ref());
        match (accepted, place) {
            (Some((_, overwrite)), Some(Place::Free(path)))
            | (Some((_, overwrite @ true)), Some(Place::Taken(path))) => {
                let Subject { source, chain, .. } = self.proof.subject();
                let (source, chain, options) = (source.clone(), chain.clone(), self.options.clone());
                Answer::Given(Order { source, chain, options, destination: path.clone(), overwrite })
            }
            _ => Answer::Waiting,
        }
    }

    fn settings(&mut self, ui: &mut Ui, actions: &mut Actions) {
        // The name's extension and the format follow each other.
        self.options.format = self.file.path().as_deref().and_then(Format::from_path).or(self.options.format);
        if form::list(ui, "Format", &mut self.options.format, form::formats())
            && !matches!(self.place.answer(), Some(Ok(Place::Folder)))
            && let Some((path, format)) = self.file.path().zip(self.options.format)
        {
            self.file.set(named_for(&path, format));
        }
        form::show(ui, &mut self.options, self.proof.subject().source.image.alpha.is_some(), actions);
    }
}

/// The path with the extension of `format`.
fn named_for(path: &Path, format: Format) -> PathBuf {
    match Format::from_path(path) {
        Some(named) if named != format => path.with_extension(format.extension()),
        _ if io::has_image_extension(path) => path.to_owned(),
        _ => path.with_added_extension(format.extension()),
    }
}

impl Place {
    /// It reads the disk, which may be slow.
    fn of(typed: &Path, format: Format, source: &Path) -> Self {
        let destination = named_for(typed, format);
        if typed.is_dir() || destination.is_dir() {
            Self::Folder
        } else if Format::from_path(&destination).is_none() {
            Self::Refused("That format can be opened, but not written. Choose one from the list.")
        } else if io::resolve(&destination) == io::resolve(source) {
            Self::Refused("That is the original, which is never written over.")
        } else if destination.exists() {
            Self::Taken(destination)
        } else {
            Self::Free(destination)
        }
    }

    fn show(&self, ui: &mut Ui) {
        let refuse = |ui: &mut Ui, reason| widgets::message(ui, Icon::CircleAlert, theme::ERROR, reason);
        match self {
            Self::Free(_) => {}
            Self::Taken(path) => modal::already_exists(ui, &text::file_name(path)),
            Self::Folder => refuse(ui, "That is a folder. Add a name for the file."),
            Self::Refused(reason) => refuse(ui, reason),
        }
    }
}
