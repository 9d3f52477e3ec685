//! The dialog that sets up a batch, beside its dry run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use eframe::egui::{Context, Ui};
use lucide_icons::Icon;

use super::{Answer, form, item_list};
use crate::chain::Chain;
use crate::export::{Action as Planned, Batch, Existing, Job, NamePattern, Target};
use crate::store::{self, ExportPreferences, Folders};
use crate::ui::action::Actions;
use crate::ui::background::Latest;

use crate::ui::dialogs::path_field::PathField;
use crate::ui::{text, theme, widgets};

/// What the editor offers to a batch.
pub struct Offer {
    pub files: Vec<PathBuf>,
    /// Otherwise they are all that are open.
    pub is_selection: bool,
    pub folder: PathBuf,
    /// The chain of the image on screen.
    pub chain: Chain,
    /// Those that the editor knows. The rest are in sidecars.
    pub own_chains: HashMap<PathBuf, Chain>,
    pub folders: Folders,
}

/// Everything that the plan depends on.
#[derive(Clone, PartialEq)]
struct Choices {
    /// Search `input` instead of taking the open images.
    searches: bool,
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    uses_own_edits: bool,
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
        let is_own =
            |file| offer.own_chains.get(file).is_some_and(|own: &Chain| !own.steps.is_empty() && *own != offer.chain);
        let uses_own_edits = offer.files.iter().any(is_own);
        Self {
            input: PathField::new(&offer.folder),
            output: PathField::new(offer.folder.join("exported")),
            choices: Choices { searches: false, input: None, output: None, uses_own_edits, remembered },
            offer: Arc::new(offer),
            plan: Latest::default(),
        }
    }

    pub fn is_planning(&self) -> bool {
        self.plan.is_busy()
    }

    pub fn show(&mut self, ctx: &Context, remembered: &mut ExportPreferences, actions: &mut Actions) -> Answer<Batch> {
        let mut accepted = None;
        let is_dismissed = widgets::dialog(ctx, "Export many images", 840.0, |ui| {
            ui.spacing_mut().item_spacing.x = theme::GAP_HUGE;
            ui.columns_const(|[settings, dry_run]| {
                settings.spacing_mut().item_spacing = [theme::GAP, theme::GAP_SMALL].into();
                dry_run.spacing_mut().item_spacing.x = theme::GAP;
                self.settings(settings, actions);
                let offer = self.offer.clone();
                self.plan.ask(ctx, &self.choices, move |choices, _| plan(choices, &offer));
                self.dry_run(dry_run);
            });
            ui.spacing_mut().item_spacing.x = theme::GAP;
            let count = self.count(|action| matches!(action, Planned::Write | Planned::Replace));
            let verb = format!("Export {}", text::count(count, "image"));
            accepted = widgets::accept_or_cancel(ui, Icon::Download, &verb, count > 0 && !self.is_planning());
        });
        match (accepted == Some(true)).then(|| self.plan.take()).flatten() {
            Some(Ok(batch)) => {
                remembered.clone_from(&self.choices.remembered);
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
        let Choices { searches, input, output, uses_own_edits, remembered } = &mut self.choices;
        let noun = if self.offer.is_selection { "selected image" } else { "open image" };
        let open = format!("The {}", text::count(self.offer.files.len(), noun));
        form::list(ui, "Images", searches, [(false, &*open), (true, "A folder, with its subfolders")]);
        if *searches {
            form::line(ui, "From", |ui| self.input.show_with_dialog(ui, "Input folder", true));
        }
        form::list(ui, "Edits", uses_own_edits, [(false, "This image's, for all"), (true, "Each image's own")]);
        form::line(ui, "To", |ui| self.output.show_with_dialog(ui, "Output folder", true));
        form::line(ui, "Names", |ui| widgets::text_field(ui, "Names", &mut remembered.batch_names))
            .on_hover_text(NamePattern::HELP);
        let policies =
            [(Existing::Skip, "Skip it"), (Existing::Fail, "Count it as failed"), (Existing::Overwrite, "Replace it")];
        form::list(ui, "If a file exists", &mut remembered.batch_existing, policies);
        ui.separator();
        let formats = [(None, "As each source")].into_iter().chain(form::formats());
        form::list(ui, "Format", &mut remembered.options.format, formats);
        form::show(ui, &mut remembered.options, true, actions);
        (*input, *output) = (self.input.path(), self.output.path());
    }

    fn count(&self, test: impl Fn(&Planned) -> bool) -> usize {
        self.plan
            .answer()
            .into_iter()
            .flatten()
            .flat_map(|batch| &batch.items)
            .filter(|item| test(&item.action))
            .count()
    }

    fn dry_run(&self, ui: &mut Ui) {
        let counts = [
            (self.count(|action| *action == Planned::Write), "new"),
            (self.count(|action| *action == Planned::Replace), "to replace"),
            (self.count(|action| *action == Planned::Skip), "to skip"),
            (self.count(|action| matches!(action, Planned::Refuse(_))), "will fail"),
        ];
        let counts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        widgets::row(
            ui,
            |ui| _ = ui.label(widgets::strong("Dry run")),
            |ui| ui.label(widgets::caption(counts.join(", "))),
        );
        match self.plan.answer() {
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
    let Choices { searches, input, output, uses_own_edits, remembered } = choices;
    let inputs = if searches { vec![input.context("name a folder of images")?] } else { offer.files.clone() };
    let target = Target::Folder {
        folder: output.context("name a folder to export to")?,
        pattern: remembered.batch_names.parse()?,
    };
    let chain = if uses_own_edits { Chain::default() } else { offer.chain.clone() };
    let mut batch =
        Batch::plan(Job { inputs, target, chain, options: remembered.options, existing: remembered.batch_existing })?;
    if uses_own_edits {
        batch.items.iter_mut().for_each(|item| item.chain = offer.own_chains.get(&item.source).cloned());
        store::use_sidecars(&mut batch, &offer.folders);
    }
    Ok(batch)
}
