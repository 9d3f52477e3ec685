//! Other chains on the same image: a crop of each result at 100%, and its error against the reference.

use anyhow::{Result, bail};

use super::{Answer, Desk, Memo};
use crate::chain::Chain;
use crate::engine::lowering::Plan;
use crate::engine::screen::Screen;
use crate::engine::{Comparison, Pixels, Request, Route, View, Zoom};
use crate::pixels::Size;
use crate::plan::Picture;

#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub chains: Vec<Chain>,
    /// The crops' middle, as a share of each result's width and height.
    pub centre: [f64; 2],
    pub crop: Size,
}

#[derive(Clone)]
pub struct Variant {
    pub crop: Answer<Crop>,
    /// Of the whole result.
    pub comparison: Answer<Comparison>,
}

/// Premultiplied RGBA8 rows, as in a frame.
pub struct Crop {
    pub size: Size,
    pub pixels: Vec<u8>,
}

#[derive(Default)]
pub struct Sweeper(Vec<Slot>);

/// Its answers hold for one generation of the scene.
#[derive(Default)]
struct Slot {
    chain: Chain,
    crop: Memo<(u64, [f64; 2], Size), Crop>,
    comparison: Memo<u64, Comparison>,
}

impl Sweeper {
    /// With a turn, makes one crop or one comparison. Crops are quick, and come first. Returns whether all is done.
    pub fn advance(&mut self, desk: Desk, sweep: Option<&Sweep>, mut has_turn: bool) -> Result<bool> {
        self.0.resize_with(sweep.map_or(0, |sweep| sweep.chains.len()), Slot::default);
        let Some(sweep) = sweep else { return Ok(true) };
        let (generation, mut is_done) = (desk.scene.request.generation, true);
        for (slot, chain) in self.0.iter_mut().zip(&sweep.chains) {
            if slot.chain != *chain {
                *slot = Slot { chain: chain.clone(), ..Slot::default() };
            }
            let question = Some((generation, sweep.centre, sweep.crop));
            is_done &= slot.crop.update(question, &mut has_turn, |_| crop(desk, sweep, &plan(desk, chain)?.result))?;
        }
        for Slot { chain, comparison, .. } in &mut self.0 {
            is_done &= comparison.update(Some(generation), &mut has_turn, |_| {
                let plan = plan(desk, chain)?;
                let comparison =
                    desk.executor.keep(&plan.result.nodes(), desk.watch).and_then(|()| desk.compare(&plan));
                desk.executor.retain(&desk.scene.roots);
                comparison
            })?;
        }
        Ok(is_done)
    }

    pub fn variants(&self) -> Vec<Variant> {
        let variant = |slot: &Slot| Variant { crop: slot.crop.answer(), comparison: slot.comparison.answer() };
        self.0.iter().map(variant).collect()
    }
}

fn plan(desk: Desk, chain: &Chain) -> Result<Plan> {
    let request = Request { chain: chain.clone(), ..desk.scene.request.clone() };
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
    match desk.executor.frame(&screen.nodes, screen.at, viewport, Route::HostCopy, desk.watch)? {
        Pixels::Host(pixels) => Ok(Crop { size: viewport, pixels }),
        Pixels::Device(_) => bail!("the crop stayed on the device"),
    }
}
