//! Template matching: the template, the search's settings, and the matches as a list and on the canvas.

use eframe::egui::{
    Align2, CursorIcon, Frame, Label, Role, ScrollArea, Sense, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2,
};
use lucide_icons::Icon;

use super::parts::{self, Corners};
use super::{Output, Subject, Wish};
use crate::engine::{Found, Layer, Match, Pattern, Search, given};
use crate::filters::{Number, Param};
use crate::pixels::Rect;
use crate::plan::Method;
use crate::ui::action::{Action, Actions};
use crate::ui::canvas::Stage;
use crate::ui::{text, theme, widgets};

const OVERLAP: Param = Param::number(
    "overlap",
    Number::range(0.0, 1.0).default(0.5),
    "The largest share of its area that a match may have in common with a better one.",
);

pub struct FindTab {
    pattern: Option<Pattern>,
    search: Search,
    shows_scores: bool,
    /// A drag on the canvas makes the template.
    pub is_drawing: bool,
    /// The top left of the match that was clicked in the list.
    chosen: Option<(usize, usize)>,
}

impl Default for FindTab {
    fn default() -> Self {
        let method = Method::default();
        let search =
            Search { method, count: Search::USUAL_LIMIT, threshold: usual_threshold(method), max_overlap: 0.5 };
        Self { pattern: None, search, shows_scores: false, is_drawing: true, chosen: None }
    }
}

fn threshold(method: Method) -> Param {
    let range = match method {
        Method::Ccoeff => Number::range(-1.0, 1.0).slider(0.0, 1.0).default(0.7),
        Method::Ccorr => Number::range(-1.0, 1.0).slider(0.9, 0.9999).default(0.99),
        Method::Sqdiff => Number::range(0.0, 1e6).slider(1e-4, 1.0).logarithmic().default(0.02),
    };
    Param::number("threshold", range, "The worst score that is still a match.")
}

fn usual_threshold(method: Method) -> Option<f32> {
    threshold(method).default_value().map(|usual| usual.as_number() as f32)
}

impl FindTab {
    pub fn set_pattern(&mut self, pattern: Pattern) {
        (self.pattern, self.is_drawing) = (Some(pattern), false);
    }

    pub fn question(&self) -> Option<(Pattern, Search)> {
        Some((self.pattern.clone()?, self.search))
    }

    pub fn layer(&self) -> Option<Layer> {
        self.pattern.clone().filter(|_| self.shows_scores).map(|pattern| Layer::Scores(pattern, self.search.method))
    }

    /// `measured` is the box that was drawn for statistics.
    pub fn show(&mut self, ui: &mut Ui, subject: Subject, measured: Option<Corners>, actions: &mut Actions) {
        self.show_sources(ui, subject, measured, actions);
        if self.is_drawing {
            parts::advice(ui, "Drag a box around one example. The template follows the filters.");
        }
        if self.pattern.is_none() {
            return;
        }
        let Search { method, threshold: least, max_overlap, .. } = &mut self.search;
        let methods = [
            (Method::Ccoeff, "Correlation"),
            (Method::Ccorr, "Correlation, with mean"),
            (Method::Sqdiff, "Squared difference"),
        ];
        if parts::list(ui, "Score", method, methods) {
            *least = usual_threshold(*method);
        }
        let moved = parts::slider(ui, &threshold(*method), least.unwrap_or_default().into(), actions);
        *least = moved.map(|moved| moved as f32).or(*least);
        *max_overlap = parts::slider(ui, &OVERLAP, *max_overlap, actions).unwrap_or(*max_overlap);
        ui.checkbox(&mut self.shows_scores, "Show the score map");
        ui.separator();
        if let Some(found) = parts::answered(ui, &subject.readings.matches) {
            ui.add_enabled_ui(subject.is_current, |ui| show_outputs(ui, found, actions));
            parts::table(ui, subject.is_current, |ui| self.show_list(ui, found, actions));
        }
    }

    fn show_sources(&mut self, ui: &mut Ui, subject: Subject, measured: Option<Corners>, actions: &mut Actions) {
        let size = given(&subject.readings.matches)
            .map(|found| found.template.size())
            .map(|size| format!("{} × {}", size.width, size.height));
        let file = if let Some(Pattern::File(path)) = &self.pattern { text::file_name(path) } else { String::new() };
        let name = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = theme::GAP;
            ui.label("Template");
            ui.add(Label::new(widgets::caption(format!("{} {file}", size.unwrap_or_default()))).truncate());
        };
        let buttons = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            if self.pattern.is_some() && widgets::icon_button(ui, Icon::Save, "Save the template…").clicked() {
                actions.push(Action::Inspect(Wish::ChooseOutput(Output::Template)));
            }
            if widgets::icon_button(ui, Icon::FolderOpen, "Load a template…").clicked() {
                actions.push(Action::Inspect(Wish::ChooseTemplate));
            }
            let draw = widgets::icon_toggle(ui, Icon::SquareDashed, "Draw a template", Some(self.is_drawing));
            self.is_drawing ^= draw.on_hover_text("Draw a template").clicked();
        };
        widgets::row(ui, name, buttons);
        if let Some(corners) = measured.filter(|_| self.is_drawing)
            && ui.button("Use the measured box").clicked()
        {
            self.set_pattern(Pattern::Cut { image: subject.source.image.clone(), corners });
        }
    }

    fn show_list(&mut self, ui: &mut Ui, found: &Found, actions: &mut Actions) {
        let (height, size) = (ui.spacing().interact_size.y, found.template.size());
        let cells = |ui: &mut Ui, rank: &str, values: [String; 3]| {
            Frame::new().inner_margin(vec2(theme::GAP, 0.0)).show(ui, |ui| parts::figures(ui, rank, &values));
        };
        cells(ui, "Rank", ["x", "y", "Score"].map(String::from));
        let list =
            ScrollArea::vertical().id_salt("matches").auto_shrink([false, true]).min_scrolled_height(5.0 * height);
        list.show_rows(ui, height, found.matches.len(), |ui, rows| {
            for (rank, &Match { x, y, score }) in (rows.start + 1..).zip(&found.matches[rows]) {
                let is_chosen = self.chosen == Some((x, y));
                let row = ui.scope_builder(UiBuilder::new().sense(Sense::click()), |ui| {
                    widgets::paint_highlight(ui, &ui.response(), is_chosen);
                    cells(ui, &rank.to_string(), [x.to_string(), y.to_string(), format!("{score:.4}")]);
                });
                let name = format!("Match {rank} at {x}, {y}");
                row.response.widget_info(|| WidgetInfo::selected(Role::ListBoxOption, true, is_chosen, &name));
                if row.response.clicked() {
                    self.chosen = Some((x, y));
                    let centre = [x as f64 + size.width as f64 / 2.0, y as f64 + size.height as f64 / 2.0];
                    actions.push(Action::Inspect(Wish::LookAt(centre)));
                }
            }
        });
    }

    pub fn work(&mut self, stage: &Stage, subject: Subject) {
        if let Some(found) = given(&subject.readings.matches).filter(|found| found.extent == stage.result_extent()) {
            self.paint_matches(stage, found);
        }
        let press = self.is_drawing.then(|| stage.press(CursorIcon::Crosshair)).flatten();
        if let Some((press, corners)) = press.and_then(|press| Some((press, parts::drawn(stage, press, 0.0)?))) {
            parts::paint_box(stage, corners);
            if press.is_last {
                self.set_pattern(Pattern::Cut { image: subject.source.image.clone(), corners });
            }
        }
    }

    fn paint_matches(&self, stage: &Stage, found: &Found) {
        let (painter, window) = (&stage.painter, found.template.size().rect());
        for (rank, &Match { x, y, .. }) in (1..).zip(&found.matches) {
            let rect = parts::in_window(stage, Rect::translated(window, x as i64, y as i64));
            if painter.clip_rect().intersects(rect) {
                let (width, color) =
                    if self.chosen == Some((x, y)) { (2.5, theme::ACCENT) } else { (1.0, theme::GOOD) };
                painter.rect_stroke(rect, 0.0, (width + 1.0, theme::SHADE), StrokeKind::Outside);
                painter.rect_stroke(rect, 0.0, (width, color), StrokeKind::Outside);
                if rect.width() >= theme::ROW {
                    widgets::paint_figure(painter, rect.left_top() - vec2(0.0, 2.0), Align2::LEFT_BOTTOM, rank, color);
                }
            }
        }
    }
}

fn show_outputs(ui: &mut Ui, found: &Found, actions: &mut Actions) {
    let count = match found.matches.len() {
        1 => "1 match".to_owned(),
        Search::USUAL_LIMIT => format!("Best {}", Search::USUAL_LIMIT),
        count => format!("{count} matches"),
    };
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = theme::GAP_SMALL;
        let folder = ui.button("Folder…").accessible_name("Search a folder");
        let folder =
            folder.on_hover_text("Runs these filters and this search on each image in a folder, into one CSV file");
        let csv = widgets::button(ui, Icon::Download, "CSV…").accessible_name("Save the matches");
        csv.clicked().then_some(Wish::ChooseOutput(Output::Matches)).or(folder.clicked().then_some(Wish::ChooseFolder))
    };
    actions.extend(widgets::row(ui, |ui| _ = ui.label(widgets::strong(count)), buttons).inner.map(Action::Inspect));
}
