//! The reference, the ways to see it beside the result, and the error measures between them.

use eframe::egui::{RichText, Role, Ui, WidgetInfo};
use lucide_icons::Icon;

use super::{Subject, Units, parts};
use crate::chain::Chain;
use crate::engine::{Comparison, Measures, Reference};
use crate::filters::{Number, Param};
use crate::ui::action::{Action, Actions};
use crate::ui::canvas::{Before, Canvas, Compare};
use crate::ui::command::Command;
use crate::ui::{text, theme, widgets};

const USUAL_GAIN: f64 = 10.0;
const GAIN: Param = Param::number(
    "gain",
    Number::range(0.01, 1e9).slider(1.0, 1000.0).logarithmic().default(USUAL_GAIN).unit("×"),
    "A difference of the display range divided by this is white.",
);

pub struct Comparing {
    pub gain: f64,
}

impl Default for Comparing {
    fn default() -> Self {
        Self { gain: USUAL_GAIN }
    }
}

impl Comparing {
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        subject: Subject,
        shown: &Chain,
        units: Units,
        canvas: &mut Canvas,
        actions: &mut Actions,
    ) {
        if choose_reference(ui, subject, &mut canvas.before, true) {
            actions.push(Action::Run(Command::CompareWithFile));
        }
        let views = [
            (Compare::Off, "Result alone"),
            (Compare::Split, "Split"),
            (Compare::SideBySide, "Side by side"),
            (Compare::Difference, "Difference"),
            (Compare::Flicker, "Flicker"),
        ];
        parts::list(ui, "Show", &mut canvas.compare, views);
        if canvas.compare == Compare::Difference {
            self.gain = parts::slider(ui, &GAIN, self.gain, actions).unwrap_or(self.gain);
        }
        ui.separator();
        if let Some(step) = change_of_scale(subject, shown, &canvas.before) {
            widgets::message(ui, Icon::TriangleAlert, theme::WARNING, &scale_warning(step));
            offer_step(ui, subject, step, &mut canvas.before);
        }
        if let Some(comparison) = parts::answered(ui, &subject.readings.comparison) {
            parts::table(ui, subject.is_current, |ui| show_measures(ui, comparison, units));
        }
    }
}

/// Returns whether the user wants to choose a file, which is offered if `offers_files`.
pub fn choose_reference(ui: &mut Ui, subject: Subject, before: &mut Before, offers_files: bool) -> bool {
    let steps = (0..subject.chain.steps.len()).map(Before::Step);
    let versions = subject.versions.iter().map(|version| Before::Version(version.name.clone()));
    let file = matches!(before, Before::File(_)).then(|| before.clone());
    let named = |before: Before| {
        let name = before.name(subject.chain, subject.versions)?;
        Some((Some(before), name))
    };
    let options = [(Some(Before::Original), "The original".to_owned())]
        .into_iter()
        .chain(steps.chain(versions).chain(file).filter_map(named))
        .chain(offers_files.then(|| (None, "A file…".to_owned())));
    let mut chosen = Some(named(before.clone()).and_then(|(known, _)| known).unwrap_or(Before::Original));
    if parts::list(ui, "Reference", &mut chosen, options) {
        chosen.clone().into_iter().for_each(|chosen| *before = chosen);
    }
    chosen.is_none()
}

/// The step since which the result is on another scale than the reference, so that errors between them mean nothing.
pub fn change_of_scale(subject: Subject, shown: &Chain, before: &Before) -> Option<usize> {
    let last = shown.last_change_of_scale()?;
    let is_earlier = match before.reference(subject.chain, subject.versions) {
        Reference::Original => true,
        Reference::Chain(other) => scale_changes(&other) < scale_changes(shown),
        Reference::File(_) => false,
    };
    is_earlier.then_some(last)
}

fn scale_changes(chain: &Chain) -> usize {
    chain.steps_on().filter(|step| step.settings.filter().changes_scale()).count()
}

pub fn scale_warning(step: usize) -> String {
    format!("Since step {}, the values are on another scale than the reference's.", step + 1)
}

/// A button that makes a step's output the reference, if there are later steps to judge.
pub fn offer_step(ui: &mut Ui, subject: Subject, step: usize, before: &mut Before) {
    if step + 1 < subject.chain.steps.len() && ui.button(format!("Compare with step {}", step + 1)).clicked() {
        *before = Before::Step(step);
    }
}

pub fn psnr(measures: &Measures) -> String {
    if measures.max_abs == 0.0 { "Identical".to_owned() } else { format!("{:.2} dB", measures.psnr) }
}

pub fn ssim(measures: &Measures) -> String {
    measures.ssim.map_or("Too small".to_owned(), |ssim| format!("{ssim:.5}"))
}

type Writer<'a> = &'a dyn Fn(&Measures) -> String;

fn show_measures(ui: &mut Ui, Comparison { whole, channels }: &Comparison, units: Units) {
    let by_channel = |write: Writer| {
        let each = parts::CHANNELS.iter().zip(channels).map(|(name, of)| format!("\n{name}: {}", write(of)));
        each.filter(|_| channels.len() > 1).collect::<String>()
    };
    ui.columns_const(|[left, right]| {
        for (ui, name, write) in [(left, "PSNR", psnr as fn(&Measures) -> String), (right, "SSIM", ssim)] {
            ui.label(widgets::caption(name));
            let value = ui.label(RichText::new(write(whole)).font(theme::heading()).color(theme::TEXT_STRONG));
            value.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {}", write(whole))));
            value.on_hover_text(format!("{name}, on the 0..1 scale{}", by_channel(&write)));
        }
    });
    ui.add_space(theme::GAP);
    let error = |value: f64| units.amount(value) + if units.white > 1.0 { " counts" } else { "" };
    let rows: [(&str, &str, Writer); 7] = [
        ("Largest error", "max_abs", &|of| error(of.max_abs)),
        ("Mean error", "mean_abs", &|of| error(of.mean_abs)),
        ("RMS error", "rmse", &|of| error(of.rmse)),
        ("Relative L1", "rel_l1", &|of| text::number(of.rel_l1)),
        ("Relative L2", "rel_l2", &|of| text::number(of.rel_l2)),
        ("Mean relative", "mean_rel", &|of| text::number(of.mean_rel)),
        ("Largest relative", "max_rel", &|of| text::number(of.max_rel)),
    ];
    for (name, key, write) in rows {
        parts::figures(ui, name, &[write(whole)]).on_hover_text(format!("{key}{}", by_channel(write)));
    }
}
