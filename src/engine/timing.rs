//! Times work from resident sources to a resident result, warmed up and with no step cached.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Engine;
use super::executor::{Executor, UNWATCHED};
use crate::chain::Chain;
use crate::pixels::Image;
use crate::plan::{self, Measure, Method, Node, Op, Picture};

const LEAST_RUNS: usize = 3;
const MOST_RUNS: usize = 200;

#[derive(Clone, Copy)]
pub enum Rehearsal<'a> {
    /// Planning and running a chain, to a result of the source's depth.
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

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub median_ms: f64,
    pub min_ms: f64,
    pub runs: usize,
}

impl Timing {
    /// Runs `work` once to warm up, then for about `duration`.
    pub fn of(duration: Duration, mut work: impl FnMut() -> Result<()>) -> Result<Self> {
        work()?;
        let (started, mut times) = (Instant::now(), Vec::new());
        while times.len() < LEAST_RUNS || (times.len() < MOST_RUNS && started.elapsed() < duration) {
            let run = Instant::now();
            work()?;
            times.push(1e3 * run.elapsed().as_secs_f64());
        }
        times.sort_by(f64::total_cmp);
        Ok(Self { median_ms: times[times.len() / 2], min_ms: times[0], runs: times.len() })
    }
}

impl Engine {
    pub fn time(&self, image: &Image, rehearsal: Rehearsal, duration: Duration) -> Result<Timing> {
        let source = Node::source(&image.color);
        self.devices.run(|executor| match rehearsal {
            Rehearsal::Chain(chain) => {
                let results =
                    || anyhow::Ok(self.lower(executor, image, chain, UNWATCHED)?.stored_as(image.sample()).nodes());
                with_resident_sources(executor, &[results()?, Picture::new(image).nodes()].concat(), duration, || {
                    executor.rehearse(&results()?)
                })
            }
            Rehearsal::Errors { reference } => {
                let measure = Measure::errors(&source, &Node::source(&reference.color));
                with_resident_sources(executor, std::slice::from_ref(measure.map()), duration, || {
                    executor.measure(&measure, UNWATCHED).map(drop)
                })
            }
            Rehearsal::Scores { template, method } => {
                let scores = [plan::score_map(&source, &template.color, method, false)?];
                with_resident_sources(executor, &scores, duration, || executor.rehearse(&scores))
            }
        })
    }
}

fn with_resident_sources(
    executor: &dyn Executor,
    roots: &[Node],
    duration: Duration,
    work: impl FnMut() -> Result<()>,
) -> Result<Timing> {
    let mut sources = Node::ancestry(roots, &|_| false);
    sources.retain(|node| matches!(node.op(), Op::Source(_)));
    let timing = executor.keep(&sources, UNWATCHED).and_then(|()| Timing::of(duration, work));
    executor.retain(&[]);
    timing
}
