//! A list that narrows as the user types. It finds filters, and commands.

use eframe::egui::{
    Align2, Color32, Context, Frame, Id, Key, Label, Modal, Modifiers, Role, ScrollArea, Sense, TextEdit, Ui,
    UiBuilder, Vec2, WidgetInfo,
};
use lucide_icons::Icon;

use crate::ui::{theme, widgets};

const TALLEST: f32 = 420.0;

pub struct Item<T> {
    pub value: T,
    pub icon: Icon,
    pub name: &'static str,
    /// Shown at the right.
    pub note: String,
    /// Shown under the list while the item is highlighted.
    pub summary: &'static str,
    /// Another name that finds it.
    pub alias: &'static str,
    /// More text that finds it, the more telling first.
    pub details: Vec<String>,
}

pub struct Search<T> {
    items: Vec<Item<T>>,
    hint: &'static str,
    query: String,
    highlighted: usize,
    /// The user has pointed, typed or used the arrows, so the highlight is their own.
    has_moved: bool,
}

pub enum Outcome<T> {
    Open,
    Chosen(T),
    Closed,
}

impl<T> Item<T> {
    /// Lower is better, and `None` is no match.
    fn rank(&self, query: &str) -> Option<usize> {
        let (names, query) = (plain(&format!("{} {}", self.name, self.alias)), plain(query));
        let is_exact = plain(self.name) == query || (!query.is_empty() && plain(self.alias) == query);
        let has_words = |text: &str| query.split_whitespace().all(|word| text.contains(word));
        let more = [&self.note, self.summary].into_iter().chain(self.details.iter().map(String::as_str));
        let widening = more.scan(names.clone(), |text, more| {
            *text += &format!(" {}", plain(more));
            Some(has_words(text))
        });
        [is_exact, names.starts_with(&query), has_words(&names)].into_iter().chain(widening).position(|passed| passed)
    }
}

/// In lower case, and one spelling.
fn plain(text: &str) -> String {
    text.to_lowercase().replace("color", "colour").replace("gray", "grey").replace("iz", "is")
}

impl<T: Copy> Search<T> {
    pub fn new(hint: &'static str, items: Vec<Item<T>>) -> Self {
        Self { items, hint, query: String::new(), highlighted: 0, has_moved: false }
    }

    fn matches(&self) -> Vec<&Item<T>> {
        let query = self.query.trim();
        let mut ranked: Vec<_> = self.items.iter().filter_map(|item| Some((item.rank(query)?, item))).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, item)| item).collect()
    }

    /// The item that the user is considering.
    pub fn considered(&self) -> Option<T> {
        self.matches().get(self.highlighted).filter(|_| self.has_moved).map(|item| item.value)
    }

    /// Leaves the window undimmed, so that the image can be judged.
    pub fn show(&mut self, ctx: &Context, anchor: Align2, offset: Vec2, width: f32) -> Outcome<T> {
        let id = Id::unique(self.hint);
        let modal = Modal::new(id).area(Modal::default_area(id).anchor(anchor, offset));
        let shown = modal.backdrop_color(Color32::TRANSPARENT).frame(theme::floating(theme::GAP)).show(ctx, |ui| {
            ui.set_width(width);
            let has_stepped = self.read_keys(ui);
            let clicked = self.list(ui, has_stepped);
            let entered = ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
            clicked.or_else(|| self.matches().get(self.highlighted).filter(|_| entered).map(|item| item.value))
        });
        match shown.inner {
            Some(value) => Outcome::Chosen(value),
            None if shown.should_close() => Outcome::Closed,
            None => Outcome::Open,
        }
    }

    /// Shows the text field. Returns whether the keyboard moved the highlight.
    fn read_keys(&mut self, ui: &mut Ui) -> bool {
        let count = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        let steps = count(Key::ArrowDown) - count(Key::ArrowUp);
        let field = TextEdit::singleline(&mut self.query).hint_text(self.hint).return_key(None);
        let field = field.frame(Frame::new().fill(theme::WELL).corner_radius(theme::RADIUS).inner_margin(theme::GAP));
        let response = ui.add(field.desired_width(f32::INFINITY)).accessible_name(self.hint);
        if !response.has_focus() {
            response.request_focus();
        }
        let from = if response.changed() { 0 } else { self.highlighted as isize };
        self.highlighted = (from + steps).rem_euclid(self.matches().len().max(1) as isize) as usize;
        let has_stepped = response.changed() || steps != 0;
        self.has_moved |= has_stepped;
        has_stepped
    }

    fn list(&mut self, ui: &mut Ui, has_stepped: bool) -> Option<T> {
        let matches = self.matches();
        let (mut clicked, mut pointed) = (None, None);
        let tallest = TALLEST.min(ui.ctx().content_rect().height() / 2.0);
        ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest).content_margin(theme::GUTTER).show(
            ui,
            |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.spacing_mut().interact_size.y = theme::ROW_LARGE;
                for (index, item) in matches.iter().enumerate() {
                    let is_highlighted = index == self.highlighted;
                    let row = UiBuilder::new().scope_id(Id::unique((self.hint, item.name))).sense(Sense::CLICK);
                    let response = ui.scope_builder(row, |ui| item.show(ui, is_highlighted)).response;
                    response.widget_info(|| WidgetInfo::selected(Role::ListBoxOption, true, is_highlighted, item.name));
                    if is_highlighted && has_stepped {
                        response.scroll_to_me(None);
                    }
                    if response.hovered() && ui.input(|input| input.pointer.delta() != Vec2::ZERO) {
                        pointed = Some(index);
                    }
                    clicked = clicked.or(response.clicked().then_some(item.value));
                }
            },
        );
        let summary = matches.get(self.highlighted).map_or("Nothing matches.", |item| item.summary);
        if !summary.is_empty() {
            ui.separator();
            Frame::new()
                .inner_margin(theme::GAP_SMALL)
                .show(ui, |ui| ui.add(Label::new(widgets::caption(summary)).wrap()));
        }
        if let Some(index) = pointed.filter(|&index| index != self.highlighted || !self.has_moved) {
            (self.highlighted, self.has_moved) = (index, true);
            ui.request_repaint();
        }
        clicked
    }
}

impl<T> Item<T> {
    fn show(&self, ui: &mut Ui, is_highlighted: bool) {
        let fill = if is_highlighted { theme::HOVER } else { Color32::TRANSPARENT };
        Frame::new().fill(fill).corner_radius(theme::RADIUS).inner_margin(Vec2::X * theme::GAP).show(ui, |ui| {
            let name = |ui: &mut Ui| {
                widgets::symbol(ui, self.icon, if is_highlighted { theme::ACCENT } else { theme::TEXT_WEAK });
                ui.add(Label::new(self.name).truncate());
            };
            widgets::row(ui, name, |ui| ui.label(widgets::caption(&self.note)));
        });
    }
}
