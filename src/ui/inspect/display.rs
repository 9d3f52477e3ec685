//! The display range, colour map and channel, and their legend on the canvas.

use eframe::egui::{Align2, Color32, Rect, Ui, vec2};

use super::parts::{self, CHANNELS};
use super::{Subject, Units, units};
use crate::engine::{ColorMap, Display, DisplayRange, Tone};
use crate::filters::{Number, Param};
use crate::io::Source;
use crate::pixels::Sample;
use crate::ui::action::Actions;
use crate::ui::canvas::Stage;
use crate::ui::preview::Shown;
use crate::ui::{theme, widgets};

const RAMP_STEPS: u8 = 64;
/// Counts of up to 14 bits stay below this share of the 16-bit scale.
const LEAST_RATIO: f64 = 0.3;

#[derive(Default)]
pub struct DisplayTab {
    pub display: Display,
    /// `None` leaves only 8-bit results rounded.
    is_unrounded: Option<bool>,
    /// `None` reads counts, until a step such as a division by a flat field has made ratios of them.
    shows_codes: Option<bool>,
    /// The range that was last measured, which the sliders lie around and return to.
    home: Option<[f64; 2]>,
}

impl DisplayTab {
    /// The frame's range, or under a fixed one the last that was measured.
    fn home(&self, frame: &Shown) -> [f64; 2] {
        self.home.filter(|_| matches!(self.display.range, DisplayRange::Fixed(_))).unwrap_or(frame.tone.ends())
    }

    pub fn shows_codes(&self, frame: &Shown) -> bool {
        self.shows_codes.unwrap_or(!frame.is_data || self.home(frame)[1] < LEAST_RATIO)
    }

    pub fn is_unrounded(&self, source: &Source) -> bool {
        self.is_unrounded.unwrap_or(source.image.sample() != Sample::U8)
    }

    pub fn show(&mut self, ui: &mut Ui, subject: Subject, units: Units, actions: &mut Actions) {
        let (image, shown) = (&subject.source.image, subject.frame.tone.ends());
        let (home @ [low, high], mut shows_codes) = (self.home(subject.frame), self.shows_codes(subject.frame));
        self.home = Some(home);
        let Display { range, map, channel } = &mut self.display;
        let ends = if let DisplayRange::Fixed(ends) = *range { ends } else { shown };
        let by_hand = (ends != [0.0, 1.0]).then_some((DisplayRange::Fixed(ends), "Fixed"));
        let ranges = [
            (DisplayRange::Automatic, "Automatic"),
            (DisplayRange::Stretched, "Stretch to the values"),
            (DisplayRange::Fixed([0.0, 1.0]), "Full scale"),
        ];
        parts::list(ui, "Range", range, ranges.into_iter().chain(by_hand));

        let margin = if home == [0.0, 1.0] { 0.0 } else { 0.5 * (high - low) };
        let track = Number::range(-1e30, 1e30).slider((low - margin) * units.white, (high + margin) * units.white);
        for (end, name, help) in
            [(0, "black", "Values up to this are black."), (1, "white", "Values from this are white.")]
        {
            let param = Param::number(name, track.default(units.read(home[end])), help);
            if let Some(value) = parts::slider(ui, &param, units.read(ends[end]), actions) {
                let mut moved = ends;
                moved[end] = value / units.white;
                if moved[0] != moved[1] {
                    *range = DisplayRange::Fixed(moved);
                }
            }
        }

        let maps = ColorMap::ALL.map(|map| (Some(map), map.name()));
        parts::list(ui, "Colour map", map, [(None, "None")].into_iter().chain(maps));
        if subject.frame.channels > 1 {
            parts::list(ui, "Channel", channel, [(None, "All")].into_iter().chain((0..).map(Some).zip(CHANNELS)));
        }
        if image.sample() != Sample::F32 {
            if parts::list(ui, "Read values", &mut shows_codes, [(true, "In counts"), (false, "From 0 to 1")]) {
                self.shows_codes = Some(shows_codes);
            }
            if !subject.frame.is_data {
                let mut is_unrounded = self.is_unrounded(subject.source);
                let hint =
                    format!("As a float export holds it. Otherwise it is rounded and clipped to {}.", image.sample());
                if ui.checkbox(&mut is_unrounded, "Leave the result unrounded").on_hover_text(hint).changed() {
                    self.is_unrounded = Some(is_unrounded);
                }
            }
        }
        parts::advice(ui, "These change the screen alone, and never the data or an export.");
        parts::advice(ui, "Click a filter's name to see its output. Zoom in far to read each pixel.");
    }
}

/// Says what black and white stand for, whenever the screen is not what an export shows.
pub fn paint_legend(stage: &Stage, frame: &Shown, units: Units, shows_scores: bool) {
    let tone @ Tone { range, map, channel, .. } = frame.layer_tone;
    let channel = channel.filter(|_| frame.channels > 1 && !shows_scores);
    if (range, map, channel) == (None, None, None) {
        return;
    }
    let painter = &stage.painter;
    let [low, high] = tone.ends().map(|end| if shows_scores { units::brief(end) } else { units.brief(end) });
    let low = channel.map_or(low.clone(), |channel| format!("{}  {low}", CHANNELS[channel]));
    let [low, high] = [low, high].map(|text| painter.layout_no_wrap(text, theme::small(), theme::TEXT_STRONG));

    let ramp = vec2(1.5 * f32::from(RAMP_STEPS), theme::GAP);
    let size = vec2(low.size().x + ramp.x + high.size().x + 4.0 * theme::GAP, theme::ROW);
    let pill = Align2::LEFT_BOTTOM.align_size_within_rect(size, painter.clip_rect().shrink(theme::GAP_LARGE));
    painter.rect_filled(pill, theme::RADIUS, theme::SHADE);
    let inner = pill.shrink2(vec2(theme::GAP, 0.0));
    let start = inner.left_center() + vec2(low.size().x + theme::GAP, -ramp.y / 2.0);
    for step in 0..RAMP_STEPS {
        let level = (255 * u32::from(step) / u32::from(RAMP_STEPS - 1)) as u8;
        let [red, green, blue] = map.map_or([level; 3], |map| map.color(level));
        let strip = Rect::from_min_size(start + vec2(1.5 * f32::from(step), 0.0), vec2(2.5, ramp.y));
        painter.rect_filled(strip, 0.0, Color32::from_rgb(red, green, blue));
    }
    for (galley, side) in [(low, Align2::LEFT_CENTER), (high, Align2::RIGHT_CENTER)] {
        painter.galley(side.align_size_within_rect(galley.size(), inner).min, galley, theme::TEXT_STRONG);
    }
    let [low, high] = tone.ends().map(|end| units.brief(end));
    widgets::describe(stage.ui, pill, "legend", &format!("Shown from {low} to {high}"));
}
