//! The dialog that sets up a batch, beside its dry run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use eframe::egui::{Context, Key, Modifiers, Ui};
use lucide_icons::Icon;

use super::{Answer, form, item_list, kind_of};
use crate::chain::Chain;
use crate::export::{Action as Planned, Batch, Existing, Item, Job, NamePattern, Options, Target, USUAL_FOLDER};
use crate::io::Source;
use crate::store::{self, ExportPreferences, Folders};
use crate::ui::action::Actions;
use crate::ui::background::Latest;
use crate::ui::dialogs::modal;
use crate::ui::dialogs::path_field::PathField;
use crate::ui::{text, theme, trace, widgets};

/// Room for the longest form and the longest dry run, so that the dialog keeps its place as they change.
const COLUMN_HEIGHT: f32 = 444.0;

/// What the editor offers to a batch.
pub struct Offer {
    pub files: Vec<PathBuf>,
    /// Otherwise they are all that are open.
    pub is_selection: bool,
    pub folder: PathBuf,
    /// The image on screen, and its chain.
    pub source: Option<Arc<Source>>,
    pub chain: Option<Chain>,
    pub presets: Vec<(String, Chain)>,
    /// Those that the editor knows. The rest are in sidecars.
    pub own_chains: HashMap<PathBuf, Chain>,
    pub folders: Folders,
}

impl Offer {
    fn kind(&self) -> String {
        self.source.as_deref().map_or("batch".to_owned(), |source| format!("batch of {}", kind_of(source)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Edits {
    OnScreen,
    EachImages,
    Preset(usize),
    None,
}

/// Everything that the plan depends on.
#[derive(Clone, PartialEq)]
struct Choices {
    /// Search `input` instead of taking the open images.
    searches: bool,
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    edits: Edits,
    options: Options,
    remembered: ExportPreferences,
}

pub struct BatchDialog {
    offer: Arc<Offer>,
    input: PathField,
    output: PathField,
    choices: Choices,
    plan: Latest<Choices, Batch>,
}

impl BatchDialog {
    pub fn new(offer: Offer, remembered: &ExportPreferences) -> Self {
        let remembered = remembered.clone();
        // One image's crop must not land unasked on others that were edited by themselves.
        let is_own = |file| {
            offer
                .own_chains
                .get(file)
                .is_some_and(|own: &Chain| !own.steps.is_empty() && Some(own) != offer.chain.as_ref())
        };
        let edits =
            if offer.chain.is_none() || offer.files.iter().any(is_own) { Edits::EachImages } else { Edits::OnScreen };
        // With nothing open, the home folder is not searched unasked.
        let searches = offer.files.is_empty();
        let [input, output] = [offer.folder.clone(), offer.folder.join(USUAL_FOLDER)];
        Self {
            input: PathField::new(if searches { PathBuf::new() } else { input }),
            output: PathField::new(output),
            choices: Choices {
                searches,
                input: None,
                output: None,
                edits,
                options: remembered.options_for(&offer.kind()),
                remembered,
            },
            offer: Arc::new(offer),
            plan: Latest::default(),
        }
    }

    pub fn is_planning(&self) -> bool {
        self.plan.is_busy()
    }

    pub fn show(&mut self, ctx: &Context, remembered: &mut ExportPreferences, actions: &mut Actions) -> Answer<Batch> {
        let mut accepted = None;
        let is_dismissed = modal::show(ctx, "Export many images", 840.0, |ui| {
            ui.spacing_mut().item_spacing.x = theme::GAP_HUGE;
            ui.columns_const(|[settings, dry_run]| {
                settings.spacing_mut().item_spacing = [theme::GAP, theme::GAP_SMALL].into();
                dry_run.spacing_mut().item_spacing.x = theme::GAP;
                self.settings(settings, actions);
                let offer = self.offer.clone();
                self.plan.ask(ctx, &self.choices, move |choices, _| plan(choices, &offer));
                dry_run.set_min_height(COLUMN_HEIGHT);
                self.dry_run(dry_run);
            });
            ui.spacing_mut().item_spacing.x = theme::GAP;
            let count = self.count(|action| matches!(action, Planned::Write | Planned::Replace));
            let verb = format!("Export {}", text::count(count, "image"));
            let is_ready = count > 0 && !self.is_planning();
            is_ready.then(|| trace::event("dry run", || count.into()));
            // Enter alone only ends the typing in a field.
            let is_entered = is_ready && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
            accepted = modal::accept_or_cancel(ui, Icon::Download, &verb, is_ready).or(is_entered.then_some(true));
        });
        match (accepted == Some(true)).then(|| self.plan.take()).flatten() {
            Some(Ok(batch)) => {
                remembered.clone_from(&self.choices.remembered);
                remembered.remember(&self.offer.kind(), self.choices.options.clone());
                // Replacing files is decided anew each time.
                if remembered.batch_existing == Existing::Overwrite {
                    remembered.batch_existing = Existing::Skip;
                }
                Answer::Given(batch)
            }
            _ if is_dismissed || accepted.is_some() => Answer::Cancelled,
            _ => Answer::Waiting,
        }
    }

    fn settings(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let Choices { searches, input, output, edits, options, remembered } = &mut self.choices;
        let noun = if self.offer.is_selection { "selected image" } else { "open image" };
        let open = format!("The {}", text::count(self.offer.files.len(), noun));
        let open = (!self.offer.files.is_empty()).then_some((false, &*open));
        form::list(ui, "Images", searches, open.into_iter().chain([(true, "A folder, with its subfolders")]));
        if *searches {
            form::line(ui, "From", |ui| self.input.show_with_dialog(ui, "Input folder", true));
        }
        let on_screen = self.offer.chain.as_ref().map(|_| (Edits::OnScreen, "This image's, for all"));
        let plain = on_screen.into_iter().chain([(Edits::EachImages, "Each image's own"), (Edits::None, "None")]);
        let presets = self.offer.presets.iter().enumerate();
        let presets = presets.map(|(index, (name, _))| (Edits::Preset(index), format!("Preset: {name}")));
        form::list(ui, "Edits", edits, plain.map(|(edits, name)| (edits, name.to_owned())).chain(presets));
        form::line(ui, "To", |ui| self.output.show_with_dialog(ui, "Output folder", true));
        form::line(ui, "Names", |ui| widgets::text_field(ui, "Names", &mut remembered.batch_names))
            .on_hover_text(NamePattern::HELP);
        let policies =
            [(Existing::Skip, "Skip it"), (Existing::Fail, "Count it as failed"), (Existing::Overwrite, "Replace it")];
        form::list(ui, "If a file exists", &mut remembered.batch_existing, policies);
        ui.separator();
        let formats = [(None, "As each source")].into_iter().chain(form::formats());
        form::list(ui, "Format", &mut options.format, formats);
        form::show(ui, options, true, actions);
        (*input, *output) = (self.input.path(), self.output.path());
    }

    fn items(&self) -> impl Iterator<Item = &Item> {
        self.plan.answer().into_iter().flatten().flat_map(|batch| &batch.items)
    }

    fn count(&self, test: impl Fn(&Planned) -> bool) -> usize {
        self.items().filter(|item| test(&item.action)).count()
    }

    fn dry_run(&self, ui: &mut Ui) {
        let counts = [
            (self.count(|action| *action == Planned::Write), "new"),
            (self.count(|action| *action == Planned::Replace), "to replace"),
            (self.count(|action| *action == Planned::Skip), "to skip"),
            (self.count(|action| matches!(action, Planned::Refuse(_))), "will fail"),
            (self.items().filter(|item| item.renamed).count(), "renamed"),
        ];
        let counts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        widgets::row(
            ui,
            |ui| _ = ui.label(widgets::strong("Dry run")),
            |ui| ui.label(widgets::caption(counts.join(", "))),
        );
        if self.plan.answer().into_iter().flatten().any(|batch| !batch.exports.is_empty()) {
            ui.label(widgets::caption(format!("Subfolders named “{USUAL_FOLDER}” are passed over.")));
        }
        match self.plan.answer() {
            _ if self.choices.searches && self.choices.input.is_none() => _ = ui.weak("Choose a folder of images."),
            Some(Ok(batch)) if batch.items.is_empty() => _ = ui.weak("There are no images there."),
            Some(Ok(batch)) => item_list::show(ui, batch, batch.items.iter().map(|item| (item, None)).collect()),
            Some(Err(error)) => {
                widgets::message(ui, Icon::CircleAlert, theme::ERROR, &text::prose(&format!("{error:#}")))
            }
            None => _ = ui.weak("Looking…"),
        }
    }
}

fn plan(choices: Choices, offer: &Offer) -> Result<Batch> {
    let Choices { searches, input, output, edits, options, remembered } = choices;
    let inputs = if searches { vec![input.context("name a folder of images")?] } else { offer.files.clone() };
    let target = Target::Folder {
        folder: output.context("name a folder to export to")?,
        pattern: remembered.batch_names.parse()?,
    };
    let chain = match edits {
        Edits::OnScreen => offer.chain.clone().unwrap_or_default(),
        Edits::Preset(index) => offer.presets[index].1.clone(),
        Edits::EachImages | Edits::None => Chain::default(),
    };
    let mut batch = Batch::plan(Job { inputs, target, chain, options, existing: remembered.batch_existing })?;
    if edits == Edits::EachImages {
        batch.items.iter_mut().for_each(|item| item.chain = offer.own_chains.get(&item.source).cloned());
        store::use_sidecars(&mut batch, &offer.folders);
    }
    Ok(batch)
}
