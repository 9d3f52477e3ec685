//! Offers the step that brings data to 0..1.

use eframe::egui::{Frame, Ui};
use lucide_icons::Icon;

use crate::chain::Chain;
use crate::engine::Rescaling;
use crate::ui::action::{Action, Actions};
use crate::ui::{text, theme, widgets};

pub fn offer(ui: &mut Ui, rescaling: Rescaling, chain: &Chain, actions: &mut Actions) {
    let [low, high] = rescaling.range.map(text::number);
    let advice = match rescaling.bits {
        Some(bits) => {
            format!("These counts fit {bits} bits, but tone filters, thresholds and masks take 65535 as white.")
        }
        None => format!("These values run from {low} to {high}, but tone filters, thresholds and masks take 0 to 1."),
    };
    let contents = |ui: &mut Ui| {
        ui.take_available_width();
        widgets::message(ui, Icon::Info, theme::TEXT_WEAK, &advice);
        widgets::button(ui, Icon::Sigma, "Rescale to 0..1").clicked()
    };
    if theme::card().show(ui, |ui| Frame::new().inner_margin(theme::GAP_SMALL).show(ui, contents).inner).inner {
        let replacement = |chain| Action::ReplaceChain { chain, label: "Rescale to 0..1".to_owned() };
        actions.push(rescaling.added_to(chain).map_or_else(Action::Fail, replacement));
    }
}
