//! The panel at the left: chains that are one click away. Resting the pointer on one tries it.

mod presets;

use eframe::egui::{
    Event, Frame, Id, Label, Panel, Pos2, Response, RichText, Role, ScrollArea, Sense, Ui, UiBuilder, Vec2, WidgetInfo,
};
use lucide_icons::Icon;

use super::action::{Action, Actions, Trial};
use super::canvas::Before;
use super::command::Command;
use super::thumbnails::Thumbnails;
use super::workspace::{Record, Workspace};
use super::{theme, widgets};
use crate::store::{Layout, Preset};

pub struct Library<'a> {
    pub workspace: &'a Workspace,
    pub presets: &'a [Preset],
    pub before: &'a Before,
    pub thumbnails: &'a mut Thumbnails,
    pub actions: &'a mut Actions,
}

impl Library<'_> {
    /// Returns what the pointer rests on.
    pub fn show(mut self, ui: &mut Ui, layout: &mut Layout) -> Option<Trial> {
        let record = self.workspace.record()?;
        let panel = Panel::left("library").default_size(layout.library_width).size_range(190.0..=400.0);
        let shown = panel.frame(theme::scrolling_panel(theme::GAP + 2.0)).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let [presets, versions] = [0.5, 0.18].map(|share| share * ui.available_height());
            let trials = [
                self.section(ui, "Presets", Some(Command::SavePreset), layout, |library, ui| {
                    scrolled("presets", presets).show(ui, |ui| library.presets(ui, record)).inner
                }),
                self.section(ui, "Versions", Some(Command::SaveVersion), layout, |library, ui| {
                    scrolled("versions", versions).show(ui, |ui| library.versions(ui, record)).inner
                }),
                self.section(ui, "History", None, layout, |library, ui| library.history(ui, record)),
            ];
            trials.into_iter().flatten().next()
        });
        widgets::remember_width(&shown.response, &mut layout.library_width);
        let is_pointing = is_pointing(ui);
        shown.inner.filter(|trial| is_pointing && trial.chain != record.history.chain)
    }

    /// A heading that folds what is under it, with a button for the command that adds to it.
    fn section(
        &mut self,
        ui: &mut Ui,
        title: &str,
        add: Option<Command>,
        layout: &mut Layout,
        contents: impl FnOnce(&mut Self, &mut Ui) -> Option<Trial>,
    ) -> Option<Trial> {
        let is_folded = layout.folded.contains(title);
        let name = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = theme::GAP_SMALL;
            widgets::symbol(ui, if is_folded { Icon::ChevronRight } else { Icon::ChevronDown }, theme::TEXT_FAINT);
            ui.label(widgets::strong(title));
        };
        let button = |ui: &mut Ui| add.filter(|add| widgets::icon_button(ui, Icon::Plus, add.title()).clicked());
        let heading = ui.scope_builder(UiBuilder::new().sense(Sense::click()), |ui| {
            Frame::new().inner_margin(theme::GUTTER).show(ui, |ui| widgets::row(ui, name, button).inner).inner
        });
        heading.response.widget_info(|| WidgetInfo::selected(Role::DisclosureTriangle, true, !is_folded, title));
        self.actions.extend(heading.inner.map(Action::Run));
        if heading.response.clicked() && !layout.folded.remove(title) {
            layout.folded.insert(title.to_owned());
        }
        ui.add_space(theme::GAP_SMALL);
        let trial = if is_folded { None } else { ui.push_id(title, |ui| contents(self, ui)).inner };
        ui.add_space(theme::GAP);
        trial
    }

    fn versions(&mut self, ui: &mut Ui, record: &Record) -> Option<Trial> {
        if record.versions.is_empty() {
            let advice = Label::new(widgets::caption("Name a look, and come back to it.")).wrap();
            Frame::new().inner_margin(Vec2::X * theme::GAP_SMALL).show(ui, |ui| ui.add(advice));
        }
        let mut trial = None;
        for version in &record.versions {
            let (name, is_current) = (&version.name, version.chain == record.history.chain);
            let response = list_row(ui, RichText::new(name), &format!("Version {name}"), is_current, |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                let is_deleted = widgets::icon_button(ui, Icon::X, &format!("Delete version {name}")).clicked();
                self.actions.extend(is_deleted.then(|| Action::Confirm {
                    title: "Delete this version?",
                    loss: format!("“{name}” cannot be brought back."),
                    verb: "Delete",
                    then: Box::new(Action::DeleteVersion(name.clone())),
                }));
                let (own, title) = (Before::Version(name.clone()), format!("Compare with version {name}"));
                let is_before = *self.before == own;
                if widgets::icon_toggle(ui, Command::Split.spec().icon, &title, Some(is_before))
                    .on_hover_text("Use as “before”")
                    .clicked()
                {
                    self.actions.push(Action::SetBefore(if is_before { Before::Original } else { own }));
                }
            });
            if response.clicked() {
                self.actions
                    .push(Action::ReplaceChain { chain: version.chain.clone(), label: format!("Version {name}") });
            }
            trial = trial.or(response.hovered().then(|| Trial::new(version.chain.clone(), name)));
        }
        trial
    }

    /// Newest first.
    fn history(&mut self, ui: &mut Ui, record: &Record) -> Option<Trial> {
        let (entries, position) = (record.history.entries(), record.history.position());
        let list = scrolled("history", ui.available_height() - theme::GAP);
        let rows = |ui: &mut Ui, visible: std::ops::Range<usize>| {
            let mut trial = None;
            for (index, entry) in entries.iter().enumerate().rev().skip(visible.start).take(visible.len()) {
                let text =
                    RichText::new(&entry.label).color(if index > position { theme::TEXT_FAINT } else { theme::TEXT });
                let response =
                    list_row(ui, text, &format!("History {index}: {}", entry.label), index == position, |_| {});
                self.actions.extend(response.clicked().then_some(Action::GoToHistory(index)));
                trial = trial.or(response.hovered().then(|| Trial::new(entry.chain.clone(), &entry.label)));
            }
            trial
        };
        list.show_rows(ui, theme::ROW, entries.len(), rows).inner
    }
}

/// A pointer that has not moved since the last key was only left where it is.
fn is_pointing(ui: &Ui) -> bool {
    let id = Id::unique("pointer at the last key");
    let is_key = |event: &Event| matches!(event, Event::Key { pressed: true, .. } | Event::Text(_));
    let (has_key, pointer) = ui.input(|input| (input.raw.events.iter().any(is_key), input.pointer.latest_pos()));
    ui.data_mut(|data| {
        let left_at = data.get_temp_mut_or_default::<Option<Pos2>>(id);
        let has_stayed = left_at.zip(pointer).is_some_and(|(then, now)| then.distance(now) < theme::GAP_SMALL);
        if !has_stayed {
            *left_at = pointer.filter(|_| has_key);
        }
        left_at.is_none()
    })
}

fn scrolled(id: &str, tallest: f32) -> ScrollArea {
    ScrollArea::vertical()
        .id_salt(id)
        .max_height(tallest)
        .min_scrolled_height(0.0)
        .auto_shrink([false, true])
        .content_margin(theme::GUTTER)
}

fn list_row(ui: &mut Ui, text: RichText, name: &str, is_current: bool, buttons: impl FnOnce(&mut Ui)) -> Response {
    widgets::list_row(ui, name, is_current, |ui| _ = ui.add(Label::new(text).truncate()), buttons)
}
