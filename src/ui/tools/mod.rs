//! Tools on the canvas. One is active at a time. It takes the primary button, and Space or the middle button pans.
//!
//! A new tool is a variant of [`Tool`], and a function that is given the [`Stage`] in each frame.

mod bar;
mod brush;
mod crop;
mod geometry;
mod gradient;

use anyhow::Result;
use eframe::egui::CursorIcon;
use lucide_icons::Icon;

pub use self::gradient::place_in_view;
use super::canvas::{Press, Stage};
use crate::chain::{Chain, Step};
use crate::engine::Probe;
use crate::filters::{Filter, LUMA, Part, Role, Settings, Shape, Stroke, Value};

/// A picked tone is covered this far to either side.
const PICKED_TONES: f64 = 0.08;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// Sets the parameters of a step that have the handling's roles.
    Step(usize, Handling),
    MaskPart {
        step: usize,
        part: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling {
    Crop,
    Level,
    Corners,
    Neutral,
}

impl Handling {
    pub const ALL: [Self; 4] = [Self::Crop, Self::Level, Self::Corners, Self::Neutral];

    /// The role that calls for it, then its icon, its button's name and its advice.
    pub fn spec(self) -> (Role, Icon, &'static str, &'static str) {
        match self {
            Self::Crop => (Role::Trim(0), Icon::Crop, "Crop on the image", ""),
            Self::Level => {
                (Role::Level, Icon::Ruler, "Draw a level line", "Drag along something that should be level or upright.")
            }
            Self::Corners => (
                Role::Corners,
                Icon::Scan,
                "Place the corners",
                "Drag the corners onto something that should be a rectangle.",
            ),
            Self::Neutral => {
                (Role::Neutral, Icon::Pipette, "Pick a grey", "Click something that should be grey or white.")
            }
        }
    }
}

impl Tool {
    pub fn step(self) -> usize {
        let (Self::Step(step, _) | Self::MaskPart { step, .. }) = self;
        step
    }

    fn part(self, chain: &Chain) -> Option<&Part> {
        let Self::MaskPart { step, part } = self else { return None };
        chain.steps.get(step)?.blend.mask.parts.get(part)
    }
}

#[derive(Default)]
pub struct Tools {
    /// With the chain's filters at the time, since a tool knows its step by its place.
    active: Option<(Tool, Vec<&'static Filter>)>,
    /// The next stroke, with no points yet.
    pub brush: Stroke,
    pub shows_mask: bool,
    /// A click whose colour is on its way, and whether that joins the colours that are there.
    pick: Option<(Probe, bool)>,
    /// The step as it was when the drag in progress began.
    grabbed: Option<Step>,
}

impl Tools {
    pub fn active(&self) -> Option<Tool> {
        self.active.as_ref().map(|(tool, _)| *tool)
    }

    pub fn take_up(&mut self, tool: Tool, chain: &Chain) {
        (self.active, self.pick) = (Some((tool, chain.filters())), None);
    }

    pub fn put_down(&mut self) {
        *self = Self { brush: self.brush.clone(), ..Self::default() };
    }

    /// Puts down a tool whose step or part has moved or gone.
    pub fn follow(&mut self, chain: &Chain) {
        let is_stale = |(tool, filters): &(Tool, _)| {
            *filters != chain.filters() || (matches!(tool, Tool::MaskPart { .. }) && tool.part(chain).is_none())
        };
        if self.active.as_ref().is_some_and(is_stale) {
            self.put_down();
        }
    }

    /// The chain to show in place of `chain`, for a tool that needs to see what its step cuts away.
    pub fn uncut(&self, chain: &Chain) -> Option<Chain> {
        let Tool::Step(step, Handling::Crop | Handling::Corners) = self.active()? else { return None };
        let mut uncut = chain.clone();
        let step = uncut.steps.get_mut(step)?;
        (step.enabled, step.settings) = (false, Settings::defaults(step.settings.filter()));
        Some(uncut)
    }

    /// The step whose mask tints the picture.
    pub fn mask_on_show(&self) -> Option<usize> {
        self.active().filter(|tool| self.shows_mask && matches!(tool, Tool::MaskPart { .. })).map(Tool::step)
    }

    pub fn probe(&self) -> Option<Probe> {
        self.pick.map(|(probe, _)| probe)
    }

    pub fn work(&mut self, stage: &Stage, chain: &mut Chain) -> Result<()> {
        self.follow(chain);
        let Some(tool) = self.active() else { return Ok(()) };
        let (index, step) = (tool.step(), &mut chain.steps[tool.step()]);
        let grabbed = self.grabbed.take().unwrap_or_else(|| step.clone());
        let outcome = match tool {
            Tool::Step(_, Handling::Crop) => {
                crop::work(stage, stage.input_of(index), &grabbed.settings, &mut step.settings)
            }
            Tool::Step(_, Handling::Level) => geometry::level(stage, stage.input_of(index), &mut step.settings),
            Tool::Step(_, Handling::Corners) => {
                geometry::corners(stage, stage.input_of(index), &grabbed.settings, &mut step.settings)
            }
            Tool::Step(_, Handling::Neutral) => self.pick(stage, index),
            Tool::MaskPart { part, .. } => {
                let (grabbed, part) = (grabbed.blend.mask.parts.get(part), &mut step.blend.mask.parts[part]);
                let grabbed = grabbed.filter(|grabbed| grabbed.shape() == part.shape()).unwrap_or(part).clone();
                match part.shape() {
                    Shape::Linear => gradient::linear(stage, &grabbed, part),
                    Shape::Radial => gradient::radial(stage, &grabbed, part),
                    Shape::Luminance | Shape::Color => self.pick(stage, index),
                    Shape::Brush => brush::work(stage, &mut self.brush, &mut part.strokes),
                }
            }
        };
        self.grabbed = stage.ui.input(|input| input.pointer.primary_down()).then_some(grabbed);
        outcome
    }

    fn pick(&mut self, stage: &Stage, step: usize) -> Result<()> {
        if let Some(Press { now, is_last: true, .. }) = stage.press(CursorIcon::Crosshair) {
            let (result, at) = (stage.result(), stage.result().to_pixel(now));
            if (0..2).all(|axis| (0.0..result.sides()[axis]).contains(&at[axis])) {
                let probe = Probe { step, at: stage.source().to_pixel(now) };
                self.pick = Some((probe, stage.ui.input(|input| input.modifiers.shift)));
            }
        }
        Ok(())
    }

    /// Takes the sRGB colour that was found at a probe.
    pub fn take_probed(&mut self, probe: Probe, color: [f64; 3], chain: &mut Chain) -> Result<()> {
        self.follow(chain);
        let (Some(tool), Some((_, joins))) = (self.active(), self.pick.take_if(|(asked, _)| *asked == probe)) else {
            return Ok(());
        };
        let picked = |color: [f64; 3], earlier: Option<&Value>| {
            let mut colors =
                if let (Some(Value::Colors(colors)), true) = (earlier, joins) { colors.clone() } else { Vec::new() };
            colors.push(color.map(|v| (255.0 * v).round() as u8));
            Some(Value::Colors(colors))
        };
        let step = &mut chain.steps[tool.step()];
        let Tool::MaskPart { part, .. } = tool else {
            // A grey that an earlier step took past white keeps its cast.
            let excess = color.into_iter().fold(1.0, f64::max);
            let neutral = picked(color.map(|v| v / excess), step.settings.get_role(Role::Neutral));
            return step.settings.set_role(Role::Neutral, neutral);
        };
        let part = &mut step.blend.mask.parts[part];
        if part.shape() == Shape::Color {
            return part.settings.set("color", picked(color, part.settings.get("color")));
        }
        let tone = (100.0 * (0..3).map(|channel| LUMA[channel] * color[channel]).sum::<f64>()).round() / 100.0;
        for (name, end, widest) in
            [("low", tone - PICKED_TONES, f64::min as fn(_, _) -> _), ("high", tone + PICKED_TONES, f64::max)]
        {
            let end = if joins { widest(end, part.settings.number(name)) } else { end };
            part.settings.set(name, Some(Value::Number(super::canvas::tidy(end).clamp(0.0, 1.0))))?;
        }
        Ok(())
    }
}

pub fn icon_of(shape: Shape) -> Icon {
    match shape {
        Shape::Linear => Icon::Rows3,
        Shape::Radial => Icon::CircleDot,
        Shape::Luminance => Icon::SunMedium,
        Shape::Color => Icon::Palette,
        Shape::Brush => Icon::Brush,
    }
}
