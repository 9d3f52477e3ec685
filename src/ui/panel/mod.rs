//! The panel at the right: the scopes, and the chain as a list of cards.

mod blending;
mod card;
mod rescaling;

use std::collections::HashSet;

use eframe::egui::{CursorIcon, Frame, Label, Panel, Rect, Response, RichText, ScrollArea, Ui, UiBuilder, vec2};
use lucide_icons::Icon;

use self::card::{Card, CardAction};
use super::action::{Action, Actions};
use super::canvas::up_to;
use super::command::Command;
use super::inspect::Wish;
use super::preview::Preview;
use super::scopes::Scopes;
use super::tools::Tools;
use super::{theme, widgets};
use crate::chain::{Chain, Step};
use crate::store::Layout;

/// A step's filter, and how many earlier steps have the same one. It outlasts most reordering.
type StepKey = (&'static str, usize);

/// What the panel knows of the inspector.
#[derive(Default)]
pub struct Inspected {
    pub is_open: bool,
    /// The step whose output is on show.
    pub step: Option<usize>,
    /// What the histogram's ends stand for, unless they are black and white.
    pub range: Option<[String; 2]>,
}

#[derive(Default)]
pub struct ChainPanel {
    pub inspected: Inspected,
    scopes: Scopes,
    folded: HashSet<StepKey>,
    /// A step that is to be unfolded and scrolled to.
    revealed: Option<usize>,
}

impl ChainPanel {
    pub fn reveal(&mut self, step: usize) {
        self.revealed = Some(step);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        chain: &mut Chain,
        preview: &Preview,
        tools: &mut Tools,
        layout: &mut Layout,
        actions: &mut Actions,
    ) -> Response {
        let panel = Panel::right("chain").default_size(layout.chain_width).size_range(300.0..=520.0);
        let shown = panel.frame(theme::scrolling_panel(theme::GAP_LARGE)).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = theme::GAP;
            Frame::new().inner_margin(theme::GUTTER).show(ui, |ui| {
                ui.scope(|ui| self.scopes.show(ui, &mut layout.plot, preview, self.inspected.range.as_ref(), actions));
                let add = |ui: &mut Ui| widgets::button(ui, Icon::Plus, Command::AddFilter.title()).clicked();
                if widgets::row(ui, |ui| _ = ui.label(widgets::strong("Filters")), add).inner {
                    actions.push(Action::Run(Command::AddFilter));
                }
            });
            ScrollArea::vertical().auto_shrink(false).content_margin(theme::GUTTER).show(ui, |ui| {
                self.cards(ui, chain, preview, tools, actions);
                if chain.steps.is_empty() {
                    show_advice(ui);
                }
            });
        });
        shown.response
    }

    fn cards(&mut self, ui: &mut Ui, chain: &mut Chain, preview: &Preview, tools: &mut Tools, actions: &mut Actions) {
        // Errors and times belong here only while the preview shows this chain, and not one on trial.
        let shown = self.inspected.step.map(|step| up_to(chain, step));
        let is_current = preview.sent().is_some_and(|request| request.chain == *shown.as_ref().unwrap_or(chain));
        let (mut rects, mut acted) = (Vec::new(), None);
        let (count, revealed) = (chain.steps.len(), self.revealed.take());
        for (index, key) in keys(chain).into_iter().enumerate() {
            if revealed == Some(index) {
                self.folded.remove(&key);
            }
            let failure = preview.step_failure().filter(|failure| is_current && failure.step == index);
            let card = Card {
                index,
                count,
                is_folded: self.folded.contains(&key),
                milliseconds: preview.step_ms(index).filter(|_| is_current),
                failure: failure.map(|failure| failure.message.as_str()),
                histogram: preview.input_histograms.get(index).and_then(Option::as_deref),
                inspected: &self.inspected,
            };
            let scope = UiBuilder::new().scope_id(ui.make_persistent_id(key));
            let shown = ui.scope_builder(scope, |ui| card.show(ui, &mut chain.steps[index], tools, actions));
            if revealed == Some(index) {
                ui.scroll_to_rect(shown.response.rect, None);
            }
            rects.push(shown.response.rect);
            acted = acted.or(shown.inner.map(|action| (index, key, action)));
        }
        if let Some(rescaling) = preview.rescaling().filter(|_| is_current && self.inspected.step.is_none()) {
            rescaling::offer(ui, rescaling, chain, actions);
        }
        let Some((index, key, action)) = acted else { return };
        let steps = &mut chain.steps;
        match action {
            CardAction::Fold => _ = self.folded.remove(&key) || self.folded.insert(key),
            CardAction::ShowOutput => actions.push(Action::Inspect(Wish::ShowStep(index))),
            CardAction::Remove => _ = steps.remove(index),
            CardAction::Duplicate => steps.insert(index + 1, steps[index].clone()),
            CardAction::MoveTo(target) => move_step(steps, index, target),
            CardAction::Drag => _ = drop_target(ui, &rects, index),
            CardAction::Drop => move_step(steps, index, drop_target(ui, &rects, index)),
        }
    }
}

fn keys(chain: &Chain) -> Vec<StepKey> {
    let ids: Vec<_> = chain.steps.iter().map(|step| step.settings.filter().id).collect();
    ids.iter().enumerate().map(|(index, id)| (*id, ids[..index].iter().filter(|other| *other == id).count())).collect()
}

fn move_step(steps: &mut Vec<Step>, from: usize, to: usize) {
    let step = steps.remove(from);
    steps.insert(to, step);
}

/// Marks where the dragged card would land, and returns its index there.
fn drop_target(ui: &Ui, cards: &[Rect], dragged: usize) -> usize {
    let Some(pointer) = ui.pointer_latest_pos() else { return dragged };
    let gap = cards.iter().take_while(|card| card.center().y < pointer.y).count();
    let target = if gap > dragged { gap - 1 } else { gap };
    ui.set_cursor_icon(CursorIcon::Grabbing);
    ui.painter().rect_filled(cards[dragged], theme::RADIUS_LARGE, theme::PANEL.gamma_multiply(0.6));
    if target != dragged {
        let y = if target > dragged { cards[target].bottom() + 3.0 } else { cards[target].top() - 3.0 };
        ui.painter().hline(cards[target].x_range(), y.max(cards[0].top() + 1.0), (2.0, theme::ACCENT));
    }
    let calm = ui.clip_rect().y_range().shrink(theme::ROW);
    let overshoot = pointer.y - calm.clamp(pointer.y);
    if overshoot != 0.0 {
        ui.scroll_with_delta(vec2(0.0, -overshoot.clamp(-40.0, 40.0) / 4.0));
        ui.request_repaint();
    }
    target
}

fn show_advice(ui: &mut Ui) {
    ui.add_space(2.0 * theme::GAP_HUGE);
    ui.vertical_centered(|ui| {
        ui.label(widgets::icon(Icon::SlidersHorizontal).size(28.0).color(theme::TEXT_FAINT));
        ui.label(RichText::new("No filters yet").color(theme::TEXT));
        ui.add(Label::new(widgets::caption("Press / to find one. They run from top to\nbottom, and stay editable.")));
    });
}
