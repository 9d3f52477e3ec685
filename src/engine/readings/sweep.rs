//! One parameter at several values: a crop of each result at 100%, and its error against the reference.

use anyhow::{Context, Result, bail};

use super::{Answer, Desk, Memo};
use crate::engine::lowering::Plan;
use crate::engine::screen::Screen;
use crate::engine::{Comparison, Pixels, Request, Route, View, Zoom};
use crate::filters::Value;
use crate::pixels::Size;
use crate::plan::Picture;

#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub step: usize,
    pub param: &'static str,
    pub values: Vec<f64>,
    /// The crops' middle, as a share of each result's width and height.
    pub centre: [f64; 2],
    pub crop: Size,
}

#[derive(Clone)]
pub struct Variant {
    pub value: f64,
    pub crop: Answer<Crop>,
    /// Of the whole result.
    pub comparison: Answer<Comparison>,
}

/// Premultiplied RGBA8 rows, as in a frame.
pub struct Crop {
    pub size: Size,
    pub pixels: Vec<u8>,
}

/// A scene's generation, a step, its parameter and a value.
type Setting = (u64, usize, &'static str, f64);

#[derive(Default)]
pub struct Sweeper(Vec<Slot>);

#[derive(Default)]
struct Slot {
    value: f64,
    crop: Memo<(Setting, [f64; 2], Size), Crop>,
    comparison: Memo<Setting, Comparison>,
}

impl Sweeper {
    /// With a turn, makes one crop or one comparison. Crops are quick, and come first. Returns whether all is done.
    pub fn advance(&mut self, desk: Desk, sweep: Option<&Sweep>, mut has_turn: bool) -> Result<bool> {
        let values = sweep.map_or(&[][..], |sweep| &sweep.values);
        self.0.resize_with(values.len(), Slot::default);
        let Some(sweep) = sweep else { return Ok(true) };
        let setting = |value| (desk.scene.request.generation, sweep.step, sweep.param, value);
        let mut is_done = true;
        for (slot, &value) in self.0.iter_mut().zip(values) {
            if slot.value != value {
                *slot = Slot { value, ..Slot::default() };
            }
            let question = Some((setting(value), sweep.centre, sweep.crop));
            is_done &=
                slot.crop.update(question, &mut has_turn, |_| crop(desk, sweep, &plan(desk, sweep, value)?.result))?;
        }
        for Slot { value, comparison, .. } in &mut self.0 {
            is_done &= comparison.update(Some(setting(*value)), &mut has_turn, |_| {
                let plan = plan(desk, sweep, *value)?;
                let comparison =
                    desk.executor.keep(&plan.result.nodes(), desk.watch).and_then(|()| desk.compare(&plan));
                desk.executor.retain(&desk.scene.roots);
                comparison
            })?;
        }
        Ok(is_done)
    }

    pub fn variants(&self) -> Vec<Variant> {
        let variant =
            |slot: &Slot| Variant { value: slot.value, crop: slot.crop.answer(), comparison: slot.comparison.answer() };
        self.0.iter().map(variant).collect()
    }
}

fn plan(desk: Desk, sweep: &Sweep, value: f64) -> Result<Plan> {
    let mut request: Request = desk.scene.request.clone();
    let step = request.chain.steps.get_mut(sweep.step).context("the step is gone")?;
    step.settings.set(sweep.param, Some(Value::Number(value)))?;
    let survey = desk.planner.surveyor(desk.executor, desk.watch);
    let plan = desk.planner.plan(Picture::new(&request.image), &request, 1.0, &survey)?;
    match plan.failure {
        Some(failure) => bail!(failure.message),
        None => Ok(plan),
    }
}

fn crop(desk: Desk, sweep: &Sweep, result: &Picture) -> Result<Crop> {
    let (size, viewport) = (result.size(), sweep.crop);
    let middle = |share: f64, side: usize, seen: usize| {
        let half = seen.min(side) as f64 / 2.0;
        (share * side as f64).clamp(half, side as f64 - half)
    };
    let [across, down] = sweep.centre;
    let centre = [middle(across, size.width, viewport.width), middle(down, size.height, viewport.height)];
    let view = View { viewport, zoom: Zoom::At { scale: 1.0, centre }, ..desk.scene.request.view.clone() };
    let screen = Screen::new(result, size, desk.scene.tone, &[], &view)?;
    match desk.executor.frame(&screen.nodes, screen.at, viewport, Route::HostCopy)? {
        Pixels::Host(pixels) => Ok(Crop { size: viewport, pixels }),
        Pixels::Device(_) => bail!("the crop stayed on the device"),
    }
}
