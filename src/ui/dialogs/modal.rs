//! The frame and the buttons that every dialog has.

use eframe::egui::{Context, Id, LayerId, Modal, Rect, RichText, ScrollArea, Ui, UiBuilder, vec2};
use lucide_icons::Icon;

use crate::ui::{theme, widgets};

const TWO_BUTTONS: f32 = 190.0;

/// A modal dialog. Returns whether Escape, or a click outside, asks to close it.
pub fn show(ctx: &Context, title: &str, width: f32, contents: impl FnOnce(&mut Ui)) -> bool {
    let modal = Modal::new(Id::unique(title)).backdrop_color(theme::SHADE).frame(theme::floating(theme::GAP_HUGE));
    let shown = modal.show(ctx, |ui| {
        ui.set_width(width);
        ui.spacing_mut().item_spacing.y = theme::GAP;
        ui.label(RichText::new(title).font(theme::heading()).color(theme::TEXT_STRONG));
        ui.add_space(theme::GAP_SMALL);
        let tallest = ctx.content_rect().height() - 5.0 * theme::GAP_HUGE;
        ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest).show(ui, contents);
    });
    if ctx.any_popup_open() {
        raise_popups(ctx, shown.response.layer_id);
    }
    shown.should_close()
}

/// A tap that fits into one frame raises both the dialog and the list that it opens, and the dialog may end on top.
fn raise_popups(ctx: &Context, dialog: LayerId) {
    let layers = ctx.memory(|memory| memory.areas().visible_layer_ids());
    layers
        .into_iter()
        .filter(|layer| layer.order == dialog.order && *layer != dialog)
        .for_each(|layer| ctx.move_to_top(layer));
}

/// The buttons at the foot of a dialog, from right to left.
pub fn buttons<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(theme::GAP);
    ui.spacing_mut().interact_size.y = theme::ROW_LARGE;
    ui.spacing_mut().button_padding.x = theme::GAP_LARGE;
    widgets::row(ui, |_| {}, contents).inner
}

/// A dialog's two buttons. Gives true if the first is clicked, and false for Cancel.
pub fn accept_or_cancel(ui: &mut Ui, symbol: Icon, verb: &str, can_accept: bool) -> Option<bool> {
    buttons(ui, |ui| {
        let is_accepted = ui.add_enabled_ui(can_accept, |ui| widgets::primary_button(ui, symbol, verb)).inner.clicked();
        (ui.button("Cancel").clicked() || is_accepted).then_some(is_accepted)
    })
}

/// Messages to the left of the two buttons in `foot`. They take no room, so one that comes late moves no control.
pub fn remarks(ui: &mut Ui, foot: Rect, contents: impl FnOnce(&mut Ui)) {
    let room = Rect::from_min_max(foot.min + vec2(0.0, theme::GAP_SMALL), foot.max - vec2(TWO_BUTTONS, 0.0));
    let mut beside = ui.new_child(UiBuilder::new().max_rect(room));
    beside.spacing_mut().item_spacing.y = 0.0;
    beside.spacing_mut().interact_size.y = 0.0;
    contents(&mut beside);
}

pub fn already_exists(ui: &mut Ui, name: &str) {
    widgets::message(ui, Icon::TriangleAlert, theme::WARNING, &format!("{name} already exists."));
}
