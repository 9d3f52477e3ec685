//! `halation bench`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::ChainArgs;
use crate::chain::Chain;
use crate::engine::{Device, DeviceChoice, Event, Questions, Rehearsal, Request, Route, Timing, Worker};
use crate::filters::{Kind, Value};
use crate::io::{self, FileCache};
use crate::pixels::{Image, Size};
use crate::plan::Method;

const DURATION: Duration = Duration::from_secs(1);
const DRAG_VIEWPORT: Size = Size::new(3840, 2160);
const DRAG_FRAMES: usize = 300;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("work").args(["drag", "errors", "template"])))]
pub struct Bench {
    image: PathBuf,
    #[command(flatten)]
    chain: ChainArgs,
    /// Time the editor's answer to a slider, such as 1:radius, from the request to a 3840x2160 frame with
    /// its histogram. The slider crosses its whole range, or goes round the values given: '1:radius=2 3'
    #[arg(long, value_name = "STEP:NAME[=VALUES]")]
    drag: Option<String>,
    /// With --drag, also wait for the live error measures against the original, SSIM included
    #[arg(long, requires = "drag")]
    measures: bool,
    /// Time the error measures against this reference, without SSIM
    #[arg(long, value_name = "REFERENCE", conflicts_with_all = ["chain", "steps"])]
    errors: Option<PathBuf>,
    /// Time the score map of this template
    #[arg(long = "match", value_name = "TEMPLATE", conflicts_with_all = ["chain", "steps"])]
    template: Option<PathBuf>,
    /// The score that --match times
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    method: Method,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub fn run(self, choice: DeviceChoice) -> Result<ExitCode> {
        let chain = self.chain.load()?;
        let dragged =
            self.drag.as_deref().map(|drag| dragged_chains(&chain, drag)).transpose().map_err(super::usage)?;
        let image = io::open(&self.image)?.image;
        let (device, timing, drafts) = if let Some(chains) = dragged {
            drag(choice, &image, chain, chains, self.measures)?
        } else {
            let other = self.errors.as_ref().or(self.template.as_ref()).map(|path| io::open(path)).transpose()?;
            let rehearsal = match &other {
                Some(other) if self.errors.is_some() => Rehearsal::Errors { reference: &other.image },
                Some(other) => Rehearsal::Scores { template: &other.image, method: self.method },
                None => Rehearsal::Chain(&chain),
            };
            let engine = super::engine(choice)?;
            let timing = engine.time(&image, rehearsal, DURATION)?;
            (engine.device(), timing, 0)
        };

        let (Timing { median_ms, min_ms, p99_ms, max_ms, runs }, kind, size) =
            (timing, if device.is_cuda { "cuda" } else { "cpu" }, image.size());
        super::print(if self.json {
            let report = json!({
                "device": kind, "device_name": device.name, "width": size.width, "height": size.height,
                "median_ms": median_ms, "min_ms": min_ms, "p99_ms": p99_ms, "max_ms": max_ms, "runs": runs, "drafts": drafts,
            });
            format!("{report:#}")
        } else {
            let drafts = if drafts > 0 { format!(", {drafts} of them drafts") } else { String::new() };
            format!(
                "{size} on {kind} ({}): median {median_ms:.3} ms, best {min_ms:.3}, 99th percentile {p99_ms:.3}, of {runs} runs{drafts}",
                device.name
            )
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The chain at each position of the slider.
fn dragged_chains(chain: &Chain, drag: &str) -> Result<Vec<Chain>> {
    let (step, rest) =
        drag.split_once(':').context("--drag takes a step's number and a parameter, such as 1:radius")?;
    let index = step
        .parse::<usize>()
        .ok()
        .filter(|number| (1..=chain.steps.len()).contains(number))
        .with_context(|| format!("the chain has no step {step}"))?
        - 1;
    let (name, listed) = rest.split_once('=').unwrap_or((rest, ""));
    let (_, param) = chain.steps[index].settings.filter().param(name)?;
    let mut values: Vec<Value> = listed.split_whitespace().map(|text| param.parse(text)).collect::<Result<_>>()?;
    if let (true, Kind::Number(number)) = (values.is_empty(), param.kind) {
        let at = |frame: usize| {
            number.slider[0] + (number.slider[1] - number.slider[0]) * frame as f64 / (DRAG_FRAMES - 1) as f64
        };
        values = (0..DRAG_FRAMES)
            .map(|frame| Value::Number(if number.whole { at(frame).round() } else { at(frame).min(number.max) }))
            .collect();
    } else {
        values = values.iter().cycle().take(DRAG_FRAMES).cloned().collect();
    }
    values.dedup();
    ensure!(values.len() > 1, "--drag needs two or more values for `{name}`");
    let with_value = |value| {
        let mut chain = chain.clone();
        chain.steps[index].settings.set(name, Some(value)).map(|()| chain)
    };
    values.into_iter().map(with_value).collect()
}

/// Shows `first` exactly, then times the first frame for each of `chains`, and counts the drafts among them. With
/// `measures`, it times each until its exact frame has been measured.
fn drag(
    choice: DeviceChoice,
    image: &Image,
    first: Chain,
    chains: Vec<Chain>,
    measures: bool,
) -> Result<(Device, Timing, usize)> {
    let worker = Worker::spawn(choice, Arc::new(FileCache::default()), || {});
    worker.ask(Questions { comparison: measures, ..Questions::default() });
    let (mut device, mut times, mut drafts) = (None, Vec::new(), 0);
    for (generation, chain) in (0..).zip(std::iter::once(first).chain(chains)) {
        let (dragging, started) = (generation > 0, Instant::now());
        worker.send(Request {
            generation,
            chain,
            dragging,
            route: Route::Interop,
            ..Request::new(image, DRAG_VIEWPORT)
        });
        loop {
            match worker.events().recv()? {
                Event::Device(current) => device = Some(current),
                Event::Failed { message, .. } => bail!(message),
                Event::Frame(frame) if frame.generation == generation => {
                    if let Some(failure) = &frame.failure {
                        bail!("step {}: {}", failure.step + 1, failure.message);
                    }
                    drafts += usize::from(dragging && frame.is_draft);
                    if !measures && (dragging || !frame.is_draft) {
                        break;
                    }
                }
                Event::Readings(readings) if readings.generation == generation && readings.is_complete => {
                    readings.comparison.context("nothing was measured")?.map_err(anyhow::Error::msg)?;
                    break;
                }
                Event::Frame(_) | Event::Readings(_) => {}
            }
        }
        if dragging {
            times.push(1e3 * started.elapsed().as_secs_f64());
        }
    }
    Ok((device.context("the worker named no device")?, Timing::of(times), drafts))
}
