//! A batch's files, each with what is planned for it or what became of it.

use eframe::egui::{Color32, Frame, Label, ScrollArea, Ui};
use lucide_icons::Icon;

use crate::export::{Action, Batch, Item, Outcome, Target};
use crate::ui::{text, theme, widgets};

const HEIGHT: f32 = 372.0;
const LINE: f32 = 17.0;

/// What needs attention comes first.
pub fn show(ui: &mut Ui, batch: &Batch, items: Vec<(&Item, Option<&Outcome>)>) {
    let mut rows: Vec<_> = items.into_iter().map(|(item, outcome)| (item, Remark::new(item, outcome))).collect();
    rows.sort_by_key(|(_, remark)| (remark.color != theme::ERROR, remark.color != theme::WARNING));
    let (Target::Folder { folder, .. } | Target::File(folder)) = &batch.job.target;

    Frame::new().fill(theme::WELL).corner_radius(theme::RADIUS).inner_margin(theme::GAP).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = LINE;
        let list = ScrollArea::vertical().auto_shrink(false).max_height(HEIGHT).min_scrolled_height(HEIGHT);
        list.content_margin(theme::GUTTER).show_rows(ui, 2.0 * LINE + theme::GAP_SMALL, rows.len(), |ui, visible| {
            for (item, remark) in &rows[visible] {
                let output = text::readable(item.destination.strip_prefix(folder).unwrap_or(&item.destination));
                ui.horizontal(|ui| {
                    widgets::symbol(ui, remark.icon, remark.color);
                    ui.add(Label::new(format!("{} → {output}", text::file_name(&item.source))).truncate());
                });
                ui.horizontal(|ui| {
                    ui.add_space(theme::ROW);
                    ui.add(Label::new(widgets::caption(remark.text_for(item))).truncate());
                });
                ui.add_space(theme::GAP_SMALL);
            }
        });
    });
}

struct Remark<'a> {
    icon: Icon,
    color: Color32,
    text: std::borrow::Cow<'a, str>,
}

impl<'a> Remark<'a> {
    fn new(item: &'a Item, outcome: Option<&'a Outcome>) -> Self {
        let (icon, color, text) = match (outcome, &item.action) {
            (Some(Outcome::Failed(reason)), _) | (None, Action::Refuse(reason)) => {
                (Icon::CircleAlert, theme::ERROR, reason.into())
            }
            (Some(Outcome::Written { notes }), _) if notes.is_empty() => {
                (Icon::CircleCheck, theme::GOOD, "written".into())
            }
            (Some(Outcome::Written { notes }), _) => (Icon::CircleCheck, theme::WARNING, notes.join("; ").into()),
            (Some(Outcome::Cancelled), _) => (Icon::Ban, theme::TEXT_WEAK, "cancelled".into()),
            (Some(Outcome::Skipped), _) | (None, Action::Skip) => {
                (Icon::Minus, theme::TEXT_WEAK, "exists, so it is skipped".into())
            }
            (None, Action::Replace) => (Icon::TriangleAlert, theme::WARNING, "replaces a file".into()),
            (None, Action::Write) if item.renamed => (Icon::Info, theme::WARNING, "renamed to avoid a clash".into()),
            (None, Action::Write) => (Icon::Plus, theme::TEXT_WEAK, "new file".into()),
        };
        Self { icon, color, text }
    }

    /// The row already names both files, so a reason need not start with either.
    fn text_for(&self, item: &Item) -> String {
        let starts = [("open", &item.source), ("write", &item.destination)];
        let cause = starts
            .iter()
            .find_map(|(verb, path)| self.text.strip_prefix(&format!("cannot {verb} {}: ", path.display())));
        text::prose(cause.unwrap_or(&self.text))
    }
}
