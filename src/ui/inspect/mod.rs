//! The inspector: ways to see, measure and search the result, none of which changes it. Closed, it asks for nothing.

mod compare;
mod dial;
mod display;
mod find;
mod measure;
mod parts;
mod readout;
mod sweep;
mod units;

use std::path::PathBuf;

use eframe::egui::{Context, Frame, Panel, ScrollArea, Ui};
use lucide_icons::Icon;

use self::compare::Comparing;
pub use self::dial::{Dial, Owner, share_of};
use self::display::DisplayTab;
use self::find::FindTab;
use self::measure::MeasureTab;
use self::readout::Readout;
use self::sweep::SweepDialog;
use self::units::Units;
use super::action::{Action, Actions};
use super::canvas::{Canvas, Compare, Stage, up_to};
use super::command::Command;
use super::panel::Inspected;
use super::preview::Shown;
use super::{theme, widgets};
use crate::chain::{Chain, Version};
use crate::engine::{Inspection, Layer, Pattern, Questions, Readings, Search};
use crate::filters::Filter;
use crate::io::Source;

const WIDTH: f32 = 300.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Display,
    Measure,
    Compare,
    Find,
}

/// What the inspector asks of the app.
pub enum Wish {
    /// Show the output of a step, or the result again if it is shown already.
    ShowStep(usize),
    Sweep(Dial),
    Adopt(Dial, f64),
    /// Bring a point of the result to the middle of the canvas.
    LookAt([f64; 2]),
    ChooseTemplate,
    SetTemplate(PathBuf),
    SetReference(PathBuf),
    ChooseOutput(Output),
    Save(Output, PathBuf),
    ChooseFolder,
}

/// What Find can write.
#[derive(Clone)]
pub enum Output {
    Template,
    Matches,
    MatchesIn(PathBuf),
}

/// What is being looked at.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub source: &'a Source,
    pub chain: &'a Chain,
    pub versions: &'a [Version],
    pub frame: &'a Shown,
    pub readings: &'a Readings,
    /// The readings are about this frame and these questions.
    pub is_current: bool,
}

#[derive(Default)]
pub struct Inspector {
    pub is_open: bool,
    pub tab: Tab,
    /// With the chain's filters at the time, since a step is known by its place.
    shown_step: Option<(usize, Vec<&'static Filter>)>,
    display: DisplayTab,
    measure: MeasureTab,
    comparing: Comparing,
    find: FindTab,
    readout: Readout,
    sweep: Option<SweepDialog>,
}

impl Inspector {
    pub fn toggle(&mut self) {
        (self.is_open, self.shown_step) = (!self.is_open, None);
    }

    fn is_on(&self, tab: Tab) -> bool {
        self.is_open && self.tab == tab
    }

    /// The step whose output is shown in place of the result, for as long as the chain keeps its filters.
    pub fn shown_step(&self, chain: &Chain) -> Option<usize> {
        self.shown_step.as_ref().filter(|(_, filters)| *filters == chain.filters()).map(|(step, _)| *step)
    }

    pub fn show_step(&mut self, step: Option<usize>, chain: &Chain) {
        self.shown_step = step.map(|step| (step, chain.filters()));
    }

    pub fn start_sweep(&mut self, dial: Dial, chain: &Chain, centre: [f64; 2]) {
        self.shown_step.take_if(|(shown, _)| *shown < dial.step);
        self.sweep = SweepDialog::new(dial, self.shown_chain(chain), centre);
    }

    fn shown_chain(&self, chain: &Chain) -> Chain {
        self.shown_step(chain).map_or_else(|| chain.clone(), |step| up_to(chain, step))
    }

    pub fn is_sweeping(&self) -> bool {
        self.sweep.is_some()
    }

    pub fn set_template(&mut self, pattern: Pattern) {
        self.find.set_pattern(pattern);
    }

    pub fn search(&self) -> Option<(Pattern, Search)> {
        self.find.question()
    }

    pub fn inspected(&self, subject: Option<Subject>) -> Inspected {
        let range = |subject: Subject| Some(subject.frame.tone.range?.map(|end| self.units(subject).brief(end)));
        let step = subject.and_then(|subject| self.shown_step(subject.chain));
        Inspected { is_open: self.is_open, step, range: subject.and_then(range) }
    }

    fn units(&self, subject: Subject) -> Units {
        Units::new(subject, self.display.shows_codes(subject.frame))
    }

    pub fn inspection(&self, source: &Source, compare: Compare) -> Inspection {
        let layer = match self.find.layer().filter(|_| self.is_on(Tab::Find)) {
            Some(scores) => scores,
            None if compare == Compare::Difference => Layer::Difference { gain: self.comparing.gain },
            None => Layer::Result,
        };
        let is_unrounded = self.is_open && self.display.is_unrounded(source);
        Inspection { display: self.display.display, layer, is_unrounded }
    }

    pub fn questions(&self) -> Questions {
        let (statistics, profile) = if self.is_on(Tab::Measure) { self.measure.questions() } else { (None, None) };
        Questions {
            patch: self.readout.wanted,
            statistics,
            profile,
            comparison: self.is_on(Tab::Compare),
            matches: self.search().filter(|_| self.is_on(Tab::Find)),
            sweep: self.sweep.as_ref().and_then(SweepDialog::question),
        }
    }

    /// Whether a drag on the canvas draws, and does not pan.
    pub fn has_tool(&self) -> bool {
        self.is_on(Tab::Measure) || (self.is_on(Tab::Find) && self.find.is_drawing)
    }

    pub fn show(&mut self, ui: &mut Ui, subject: Option<Subject>, canvas: &mut Canvas, actions: &mut Actions) {
        let panel = Panel::left("inspector").default_size(WIDTH).size_range(WIDTH..=520.0);
        panel.frame(theme::scrolling_panel(theme::GAP_LARGE)).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = theme::GAP;
            Frame::new().inner_margin(theme::GUTTER).show(ui, |ui| {
                let close = |ui: &mut Ui| widgets::icon_button(ui, Icon::X, "Close the inspector").clicked();
                if widgets::row(ui, |ui| _ = ui.label(widgets::strong("Inspector")), close).inner {
                    actions.push(Action::Run(Command::Inspector));
                }
                let tabs = [Tab::Display, Tab::Measure, Tab::Compare, Tab::Find];
                parts::segments(ui, &mut self.tab, tabs.map(|tab| (tab, format!("{tab:?}"))));
            });
            let Some(subject) = subject else { return };
            let units = self.units(subject);
            let scrolled = ScrollArea::vertical().id_salt(self.tab as u8).auto_shrink(false);
            scrolled.content_margin(theme::GUTTER).show(ui, |ui| match self.tab {
                Tab::Display => self.display.show(ui, subject, units, actions),
                Tab::Measure => self.measure.show(ui, subject, units),
                Tab::Compare => {
                    self.comparing.show(ui, subject, &self.shown_chain(subject.chain), units, canvas, actions)
                }
                Tab::Find => self.find.show(ui, subject, self.measure.corners, actions),
            });
        });
    }

    /// Paints on the canvas, and takes the pointer if `is_free`. `is_plain` says that only the result is on show.
    pub fn work(&mut self, stage: &Stage, subject: Subject, is_free: bool, is_plain: bool) {
        let units = self.units(subject);
        let is_layer = subject.frame.layer_tone != subject.frame.tone;
        if self.is_open || subject.frame.is_data {
            self.readout.work(stage, subject, units, is_plain && !is_layer);
        } else {
            self.readout = Readout::default();
        }
        if is_free && self.is_on(Tab::Measure) {
            self.measure.work(stage);
        } else if is_free && self.is_on(Tab::Find) {
            self.find.work(stage, subject);
        }
        display::paint_legend(
            stage,
            subject.frame,
            units,
            is_layer && self.is_on(Tab::Find) && self.find.layer().is_some(),
        );
    }

    /// The pixel under the pointer, for the status bar.
    pub fn readout(&self, subject: Subject) -> Option<String> {
        self.readout.text(subject, self.units(subject))
    }

    pub fn show_sweep(&mut self, ctx: &Context, subject: Subject, canvas: &mut Canvas, actions: &mut Actions) {
        if self.sweep.take_if(|sweep| !sweep.show(ctx, subject, &mut canvas.before, actions)).is_some() {
            ctx.request_repaint();
        }
    }
}
