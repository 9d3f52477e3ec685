//! Small pieces that every part of the window shares.

use eframe::egui::{
    Align, Align2, Button, Color32, ComboBox, InnerResponse, Key, Label, Layout, Painter, Pos2, Rect, Response,
    RichText, Role, Sense, StrokeKind, TextEdit, Ui, UiBuilder, Vec2, WidgetInfo, vec2,
};
use lucide_icons::Icon;

use super::theme;

const NARROWEST_BADGE: f32 = 160.0;

pub fn icon(icon: Icon) -> RichText {
    RichText::new(icon.unicode()).font(theme::icons(theme::ICON_SIZE))
}

pub fn paint_icon(painter: &Painter, centre: Pos2, icon: Icon, color: Color32) {
    painter.text(centre, Align2::CENTER_CENTER, icon.unicode(), theme::icons(theme::ICON_SIZE), color);
}

/// An icon that is only looked at.
pub fn symbol(ui: &mut Ui, icon: Icon, color: Color32) {
    let (_, rect) = ui.allocate_space(Vec2::splat(theme::ICON_SIZE + 1.0));
    paint_icon(ui.painter(), rect.center(), icon, color);
}

/// A square button, whose name is also its tooltip.
pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    icon_toggle(ui, icon, name, None).on_hover_text(name)
}

/// A square button with no tooltip, lit while `selected`.
pub fn icon_toggle(ui: &mut Ui, icon: Icon, name: &str, selected: Option<bool>) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(ui.spacing().interact_size.y), Sense::click());
    response.widget_info(|| WidgetInfo { selected, ..WidgetInfo::labeled(Role::Button, ui.is_enabled(), name) });
    let is_lit = selected == Some(true);
    paint_highlight(ui, &response, is_lit);
    let resting = if response.hovered() { theme::TEXT_STRONG } else { theme::TEXT_WEAK };
    paint_icon(ui.painter(), rect.center(), icon, if is_lit { theme::ACCENT } else { resting });
    response
}

/// The background of a frameless control that is selected, hovered or focused.
pub fn paint_highlight(ui: &Ui, response: &Response, selected: bool) {
    if selected || response.hovered() {
        let fill = if selected { theme::ACCENT_WASH } else { theme::CONTROL };
        ui.painter().rect_filled(response.rect, theme::RADIUS, fill);
    }
    if response.has_focus() {
        ui.painter().rect_stroke(response.rect, theme::RADIUS, (1.0, theme::ACCENT), StrokeKind::Inside);
    }
}

pub fn button(ui: &mut Ui, symbol: Icon, text: &str) -> Response {
    ui.add(Button::new((icon(symbol), text)).gap(6.0)).accessible_name(text)
}

/// The one button that a screen leads to.
pub fn primary_button(ui: &mut Ui, symbol: Icon, text: &str) -> Response {
    let label = RichText::new(text).font(theme::strong()).color(theme::ON_ACCENT);
    let button = Button::new((icon(symbol).color(theme::ON_ACCENT), label)).gap(6.0).fill(theme::ACCENT);
    ui.add(button).accessible_name(text)
}

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::strong()).color(theme::TEXT_STRONG)
}

pub fn caption(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::small()).color(theme::TEXT_WEAK)
}

/// Wrapped text after an icon, both in `color`.
pub fn message(ui: &mut Ui, symbol: Icon, color: Color32, text: &str) {
    ui.horizontal_top(|ui| {
        self::symbol(ui, symbol, color);
        ui.add(Label::new(RichText::new(text).color(color)).wrap());
    });
}

/// A row whose `trailing` part is laid out from the right, and whose `leading` part gets what is left.
pub fn row<R>(ui: &mut Ui, leading: impl FnOnce(&mut Ui), trailing: impl FnOnce(&mut Ui) -> R) -> InnerResponse<R> {
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let inner = trailing(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.take_available_width();
            leading(ui);
        });
        inner
    })
}

/// A [`row`] that can be clicked, and is lit while it is the current one of its list.
pub fn list_row(
    ui: &mut Ui,
    name: &str,
    is_current: bool,
    leading: impl FnOnce(&mut Ui),
    buttons: impl FnOnce(&mut Ui),
) -> Response {
    let shown = ui.scope_builder(UiBuilder::new().sense(Sense::click()), |ui| {
        paint_highlight(ui, &ui.response(), is_current);
        let indented = |ui: &mut Ui| {
            ui.add_space(theme::GAP);
            leading(ui);
        };
        row(ui, indented, buttons);
    });
    shown.response.widget_info(|| WidgetInfo::selected(Role::ListBoxOption, true, is_current, name));
    shown.response
}

/// A drop-down list. Returns whether the choice changed.
pub fn choice<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    width: f32,
    chosen: &mut T,
    options: impl IntoIterator<Item = (T, String)>,
) -> bool {
    let options: Vec<_> = options.into_iter().collect();
    let current = options.iter().find(|(option, _)| option == chosen).map_or("", |(_, text)| text).to_owned();
    let list = ComboBox::from_id_salt(name).width(width).selected_text(current).truncate();
    let list = list.icon(|ui, rect, visuals, _| {
        paint_icon(ui.painter(), rect.center(), Icon::ChevronDown, visuals.text_color());
    });
    let shown = list.show_ui(ui, |ui| {
        let mut changed = false;
        for (option, text) in options {
            changed |= ui.selectable_value(chosen, option, text).changed();
        }
        changed
    });
    shown.response.accessible_name(name);
    shown.inner.unwrap_or(false)
}

pub fn text_field(ui: &mut Ui, name: &str, text: &mut String) -> Response {
    let field = TextEdit::singleline(text).id_salt(name).desired_width(f32::INFINITY);
    ui.add(field.margin(vec2(theme::GAP, theme::GAP_SMALL))).accessible_name(name)
}

/// Makes `field` the one that takes typing when nothing else has the focus. Returns whether Enter was pressed in it.
pub fn lead_field(field: &Response) -> bool {
    let is_entered = field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter));
    if field.ctx.memory(|memory| memory.focused().is_none()) && !field.ctx.any_popup_open() {
        field.request_focus();
    }
    is_entered
}

/// Notes the width of a panel, once the user has stopped dragging its edge.
pub fn remember_width(panel: &Response, width: &mut f32) {
    if !panel.ctx.input(|input| input.pointer.any_down()) && (panel.rect.width() - *width).abs() > 2.0 {
        *width = panel.rect.width().round();
    }
}

/// Tells a screen reader what is painted in `rect`.
pub fn describe(ui: &Ui, rect: Rect, salt: impl std::hash::Hash + std::fmt::Debug, text: &str) {
    let response = ui.interact(rect, ui.make_persistent_id(("described", salt)), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
}

/// Words on a dark pill, for use over the image. They wrap where they would be cut off.
pub fn paint_badge(painter: &Painter, anchor: Pos2, align: Align2, text: &str) {
    let padding = vec2(theme::GAP, theme::GAP_SMALL);
    let room = (painter.clip_rect().width() - 2.0 * (padding.x + theme::GAP_LARGE)).max(NARROWEST_BADGE);
    let galley = painter.layout(text.to_owned(), theme::small(), theme::TEXT_STRONG, room);
    let rect: Rect = align.anchor_size(anchor, galley.size() + 2.0 * padding);
    painter.rect_filled(rect, theme::RADIUS, theme::SHADE);
    painter.galley(rect.min + padding, galley, theme::TEXT_STRONG);
}

/// A small figure that can be read over anything.
pub fn paint_figure(painter: &Painter, anchor: Pos2, align: Align2, text: impl ToString, color: Color32) {
    let galley = painter.layout_no_wrap(text.to_string(), theme::small(), color);
    let rect = align.anchor_size(anchor, galley.size());
    painter.rect_filled(rect.expand2(vec2(2.0, 0.0)), 2.0, theme::SHADE);
    painter.galley(rect.min, galley, color);
}
