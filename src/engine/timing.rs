//! Times work from resident sources to a resident result, warmed up and with no step cached.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Engine;
use super::executor::{Executor, UNWATCHED};
use crate::chain::Chain;
use crate::pixels::Image;
use crate::plan::{self, Measure, Method, Node, Op, Survey};

const LEAST_RUNS: usize = 3;
const MOST_RUNS: usize = 200;

#[derive(Clone, Copy)]
pub enum Rehearsal<'a> {
    /// A chain, to a result of the source's depth.
    Chain(&'a Chain),
    /// All the error measures but SSIM.
    Errors {
        reference: &'a Image,
    },
    Scores {
        template: &'a Image,
        method: Method,
    },
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Timing {
    pub median_ms: f64,
    pub min_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    pub runs: usize,
}

impl Timing {
    /// `times` is not empty.
    pub fn of(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        let at = |share: f64| times[((share * times.len() as f64).ceil() as usize).max(1) - 1];
        Self { median_ms: at(0.5), min_ms: at(0.0), p99_ms: at(0.99), max_ms: at(1.0), runs: times.len() }
    }
}

impl Engine {
    /// Repeats the work for about `duration`.
    pub fn time(&self, image: &Image, rehearsal: Rehearsal, duration: Duration) -> Result<Timing> {
        let source = Node::source(&image.color);
        self.devices.run(|executor| match rehearsal {
            Rehearsal::Chain(chain) => {
                let needs_statistics = Cell::new(false);
                let survey = |survey: &Survey| {
                    needs_statistics.set(true);
                    executor.survey(survey, UNWATCHED)
                };
                let plan = || anyhow::Ok(self.lower(image, chain, &survey)?.stored_as(image.sample()).nodes());
                let results = plan()?;
                // Statistics are computed while planning, so then that is part of the work.
                repeat(executor, &results, duration, || match needs_statistics.get() {
                    true => by_the_clock(|| executor.rehearse(&plan()?)),
                    false => executor.rehearse(&results),
                })
            }
            Rehearsal::Errors { reference } => {
                let measure = Measure::errors(&source, &Node::source(&reference.color))?;
                repeat(executor, std::slice::from_ref(measure.map()), duration, || {
                    by_the_clock(|| executor.measure(&measure, UNWATCHED))
                })
            }
            Rehearsal::Scores { template, method } => {
                let scores = [plan::score_map(&source, &template.color, method, false)?];
                repeat(executor, &scores, duration, || executor.rehearse(&scores))
            }
        })
    }
}

fn by_the_clock<T>(work: impl FnOnce() -> Result<T>) -> Result<f32> {
    let started = Instant::now();
    work().map(|_| 1e3 * started.elapsed().as_secs_f32())
}

fn repeat(
    executor: &dyn Executor,
    roots: &[Node],
    duration: Duration,
    work: impl Fn() -> Result<f32>,
) -> Result<Timing> {
    let mut sources = Node::ancestry(roots, &|_| false);
    sources.retain(|node| matches!(node.op(), Op::Source(_)));
    executor.keep(&sources, UNWATCHED)?;
    work()?;
    let (started, mut times) = (Instant::now(), Vec::new());
    while times.len() < LEAST_RUNS || (times.len() < MOST_RUNS && started.elapsed() < duration) {
        times.push(work()?.into());
    }
    executor.retain(&[]);
    Ok(Timing::of(times))
}
