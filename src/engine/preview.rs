//! Makes the frames for one request: a draft where the exact picture would be slow, then the exact one.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::aids::{self, Tint};
use super::executor::{Executor, UNWATCHED, Watch};
use super::lowering::Plan;
use super::screen::{self, Screen};
use super::{Frame, Histogram, Pixels, Reference, Request, ScopeCounts};
use crate::filters::{Context, Files, Kind};
use crate::pixels::Size;
use crate::plan::{Kernel, Key, Node, Op, Picture, Survey};

/// A frame that takes longer than this is preceded by a draft.
pub const LIVE_MS: f32 = 30.0;
const FIRST_DRAFT_PIXELS: usize = 2_200_000;
const LEAST_DRAFT_PIXELS: usize = 50_000;
/// A draft that does not show the whole image takes its histogram from a copy of about this size.
const HISTOGRAM_PIXELS: usize = 150_000;
const REMEMBERED_SURVEYS: usize = 64;

pub struct Previewer {
    files: Arc<dyn Files>,
    live_ms: f32,
    /// What the last two exact renders of a changed chain took, less uploading and compiling. One slow
    /// frame may be a hiccup, so it takes two to turn to drafts.
    recent_ms: [f32; 2],
    draft_pixels: usize,
    /// Reduced copies of the source, and the latest draft's results.
    reduced: Vec<Node>,
    draft_results: Vec<Node>,
    histogram: Option<(Key, Arc<Histogram>)>,
    scope: Option<(Key, Arc<ScopeCounts>)>,
    input_histograms: HashMap<Key, Arc<Histogram>>,
    surveys: RefCell<Vec<(Survey, Vec<f64>)>>,
    source: Option<Key>,
}

/// What a request asks for, planned without computing anything.
pub struct Outline {
    plan: Plan,
    /// A step needs statistics that are not known yet, so the plan has the right size and no more.
    is_guess: bool,
    started: Instant,
}

impl Previewer {
    pub fn new(files: Arc<dyn Files>, live_ms: f32) -> Self {
        Self {
            files,
            live_ms,
            recent_ms: [0.0; 2],
            draft_pixels: FIRST_DRAFT_PIXELS,
            reduced: Vec::new(),
            draft_results: Vec::new(),
            histogram: None,
            scope: None,
            input_histograms: HashMap::new(),
            surveys: RefCell::default(),
            source: None,
        }
    }

    pub fn outline(&mut self, request: &Request, is_cuda: bool) -> Result<Outline> {
        let (started, source) = (Instant::now(), Picture::new(&request.image));
        if self.source != Some(source.color.key()) {
            // Until it is measured, take the CPU to manage two megapixels live.
            let guess = if is_cuda { 0.0 } else { LIVE_MS * source.size().area() as f32 / FIRST_DRAFT_PIXELS as f32 };
            *self = Self {
                source: Some(source.color.key()),
                recent_ms: [guess; 2],
                ..Self::new(self.files.clone(), self.live_ms)
            };
        }
        let is_guess = Cell::new(false);
        let survey = |survey: &Survey| {
            let known = self.surveyed(survey);
            is_guess.set(is_guess.get() || known.is_none());
            Ok(known.unwrap_or_else(|| survey.guess()))
        };
        let plan = plan_for(source, request, &Context { scale: 1.0, files: &*self.files, survey: &survey })?;
        Ok(Outline { plan, is_guess: is_guess.get(), started })
    }

    pub fn needs_draft(&self, executor: &dyn Executor, outline: &Outline) -> bool {
        self.recent_ms.iter().all(|&ms| ms >= self.live_ms) && !Self::is_ready(executor, outline)
    }

    /// An exact render took too long to be finished.
    pub fn expect_slowness(&mut self) {
        self.recent_ms = [f32::INFINITY; 2];
    }

    fn is_ready(executor: &dyn Executor, outline: &Outline) -> bool {
        let is_at_hand = |node: &Node| executor.is_kept(node) || matches!(node.op(), Op::Source(_));
        !outline.is_guess && outline.plan.result.nodes().iter().all(is_at_hand)
    }

    pub fn exact(
        &mut self,
        executor: &dyn Executor,
        request: &Request,
        outline: Outline,
        watch: Watch,
    ) -> Result<Frame> {
        let (source, was_ready) = (Picture::new(&request.image), Self::is_ready(executor, &outline));
        let plan = if outline.is_guess { self.plan(executor, &source, request, 1.0, watch)? } else { outline.plan };
        let planning = outline.started.elapsed();
        let tints: Vec<Node> = Tint::all(&plan, &request.aids).iter().map(|tint| tint.node().clone()).collect();
        executor.retain(
            &[
                plan.result.nodes(),
                plan.before.nodes(),
                tints.clone(),
                self.reduced.clone(),
                self.draft_results.clone(),
            ]
            .concat(),
        );

        executor.keep(&source.nodes(), watch)?;
        let (timer, compile_time) = (Instant::now(), executor.compile_time());
        executor.keep(&plan.checkpoints(), watch)?;
        if request.with_before {
            executor.keep(&plan.before.nodes(), watch)?;
        }
        executor.keep(&tints, watch)?;
        let histogram = self.histogram(executor, &plan.result, watch)?;
        let input_histograms = self.input_histograms(executor, request, &plan)?;
        let mut frame = Frame {
            input_histograms,
            scope: self.scope(executor, request, &plan.result, watch)?,
            probed: request.aids.probe.map(|probe| aids::probed(executor, &plan, probe, watch)).transpose()?,
            ..self.frame(executor, request, &plan, plan.result.size(), histogram, outline.started)?
        };
        let time = |output: &Option<Picture>| executor.milliseconds(&output.as_ref()?.color);
        frame.step_ms = plan.steps.iter().map(time).collect();
        if !was_ready {
            let steady = timer.elapsed().saturating_sub(executor.compile_time() - compile_time) + planning;
            self.recent_ms = [self.recent_ms[1], 1e3 * steady.as_secs_f32()];
        }
        Ok(frame)
    }

    /// Runs the chain on a reduced source, or on the visible part alone.
    pub fn draft(&mut self, executor: &dyn Executor, request: &Request, outline: &Outline) -> Result<Frame> {
        let (size, view) = (outline.plan.result.size(), &request.view);
        let placement = view.place(size);
        let shown = screen::visible(placement, size, view.viewport).size().area() as f64
            / placement.scale.powi(2)
            / size.area() as f64;
        let pixels = size.area().max(request.image.size().area());

        let reduction = reduction_for(shown * pixels as f64, self.draft_pixels);
        let is_whole = pixels / (reduction * reduction) <= self.draft_pixels;

        let plan = self.reduced_plan(executor, request, reduction)?;
        let coarse = (!is_whole)
            .then(|| self.reduced_plan(executor, request, reduction_for(pixels as f64, HISTOGRAM_PIXELS)))
            .transpose()?;
        let kept = coarse.as_ref().unwrap_or(&plan);
        let timer = Instant::now();
        let before = if is_whole && request.with_before { plan.before.nodes() } else { Vec::new() };
        self.draft_results = [kept.result.nodes(), before.clone()].concat();
        executor.retain(
            &[
                outline.plan.result.nodes(),
                outline.plan.before.nodes(),
                self.reduced.clone(),
                self.draft_results.clone(),
            ]
            .concat(),
        );
        executor.keep(&[before, kept.checkpoints()].concat(), UNWATCHED)?;
        let scope = self.scope(executor, request, &kept.result, UNWATCHED)?;
        let histogram = self.histogram(executor, &kept.result, UNWATCHED)?;
        let input_histograms = self.input_histograms(executor, request, &outline.plan)?;
        let frame = self.frame(executor, request, &plan, size, histogram, outline.started)?;

        let milliseconds = 1e3 * timer.elapsed().as_secs_f32();
        if is_whole && milliseconds * ((reduction * reduction) as f32) < self.live_ms {
            self.recent_ms = [0.0; 2];
        }
        if milliseconds > 1.5 * LIVE_MS {
            self.draft_pixels = (self.draft_pixels / 2).max(LEAST_DRAFT_PIXELS);
        } else if milliseconds < LIVE_MS / 3.0 {
            self.draft_pixels = (self.draft_pixels * 2).min(FIRST_DRAFT_PIXELS);
        }
        let (extents, failure) = (outline.plan.extents(), outline.plan.failure.clone());
        Ok(Frame { is_draft: true, input_histograms, scope, extents, failure, ..frame })
    }

    fn reduced_plan(&mut self, executor: &dyn Executor, request: &Request, reduction: usize) -> Result<Plan> {
        let full = request.image.size();
        let size = Size::new(full.width.div_ceil(reduction), full.height.div_ceil(reduction));
        let source =
            Picture::new(&request.image).resized(size, Kernel::Area, true, false).stored_as(request.image.sample());
        executor.keep(&source.nodes(), UNWATCHED)?;
        if self.reduced.iter().all(|node| node.key() != source.color.key()) {
            self.reduced.extend(source.nodes());
        }
        self.plan(executor, &source, request, 1.0 / reduction as f64, UNWATCHED)
    }

    fn plan(
        &self,
        executor: &dyn Executor,
        source: &Picture,
        request: &Request,
        scale: f64,
        watch: Watch,
    ) -> Result<Plan> {
        let survey = |survey: &Survey| self.survey(executor, survey, watch);
        plan_for(source.clone(), request, &Context { scale, files: &*self.files, survey: &survey })
    }

    fn surveyed(&self, survey: &Survey) -> Option<Vec<f64>> {
        self.surveys.borrow().iter().find(|(known, _)| known.key() == survey.key()).map(|(_, answer)| answer.clone())
    }

    fn survey(&self, executor: &dyn Executor, survey: &Survey, watch: Watch) -> Result<Vec<f64>> {
        if let Some(answer) = self.surveyed(survey) {
            return Ok(answer);
        }
        let answer = executor.survey(survey, watch)?;
        let mut surveys = self.surveys.borrow_mut();
        surveys.insert(0, (survey.clone(), answer.clone()));
        surveys.truncate(REMEMBERED_SURVEYS);
        Ok(answer)
    }

    fn histogram(&mut self, executor: &dyn Executor, picture: &Picture, watch: Watch) -> Result<Arc<Histogram>> {
        let histogram = match self.histogram.take() {
            Some((key, histogram)) if key == picture.color.key() => histogram,
            _ => Arc::new(Histogram { channels: executor.histogram(&picture.color, watch)? }),
        };
        self.histogram = Some((picture.color.key(), histogram.clone()));
        Ok(histogram)
    }

    fn scope(
        &mut self,
        executor: &dyn Executor,
        request: &Request,
        picture: &Picture,
        watch: Watch,
    ) -> Result<Option<Arc<ScopeCounts>>> {
        let Some(scope) = request.aids.scope else { return Ok(None) };
        let counts = match self.scope.take() {
            Some((key, counts)) if (key, counts.scope) == (picture.color.key(), scope) => counts,
            _ => Arc::new(scope.count(executor, &picture.color, watch)?),
        };
        self.scope = Some((picture.color.key(), counts.clone()));
        Ok(Some(counts))
    }

    fn input_histograms(
        &mut self,
        executor: &dyn Executor,
        request: &Request,
        plan: &Plan,
    ) -> Result<Vec<Option<Arc<Histogram>>>> {
        let has_curve =
            |step: usize| request.chain.steps[step].settings.iter().any(|(param, _)| matches!(param.kind, Kind::Curve));
        let keys: Vec<Option<Key>> =
            (0..plan.steps.len()).map(|step| has_curve(step).then(|| plan.input_of(step).color.key())).collect();
        self.input_histograms.retain(|key, _| keys.contains(&Some(*key)));
        let missing: Vec<(usize, Key)> = keys
            .iter()
            .enumerate()
            .filter_map(|(step, key)| Some((step, key.filter(|key| !self.input_histograms.contains_key(key))?)))
            .collect();
        if !missing.is_empty() {
            let pixels = plan.result.size().area().max(request.image.size().area());
            let coarse = self.reduced_plan(executor, request, reduction_for(pixels as f64, HISTOGRAM_PIXELS))?;
            for (step, key) in missing {
                let channels = executor.histogram(&coarse.input_of(step).color, UNWATCHED)?;
                self.input_histograms.insert(key, Arc::new(Histogram { channels }));
            }
        }
        Ok(keys.iter().map(|key| self.input_histograms.get(key.as_ref()?).cloned()).collect())
    }

    fn frame(
        &self,
        executor: &dyn Executor,
        request: &Request,
        plan: &Plan,
        size: Size,
        histogram: Arc<Histogram>,
        started: Instant,
    ) -> Result<Frame> {
        let view = &request.view;
        let pixels = |picture: &Picture, tints: &[Tint]| -> Result<Pixels> {
            // Counts are shown from the source's least to its greatest.
            let range = picture
                .holds_counts
                .then(|| self.survey(executor, &Survey::Range(Node::source(&request.image.color)), UNWATCHED))
                .transpose()?
                .map(|ends| [ends[0], ends[1]]);
            let screen = Screen::new(picture, size, range, tints, view)?;
            executor.frame(&screen.nodes, screen.at, view.viewport, request.route)
        };
        Ok(Frame {
            generation: request.generation,
            viewport: view.viewport,
            size,
            placement: view.place(size),
            after: pixels(&plan.result, &Tint::all(plan, &request.aids))?,
            before: request.with_before.then(|| pixels(&plan.before, &[])).transpose()?,
            before_failure: plan.before_failure.clone(),
            extents: plan.extents(),
            scope: None,
            probed: None,
            is_draft: false,
            histogram: Some(histogram),
            input_histograms: Vec::new(),
            render_ms: 1e3 * started.elapsed().as_secs_f32(),
            step_ms: vec![None; plan.steps.len()],
            failure: plan.failure.clone(),
        })
    }
}

fn plan_for(source: Picture, request: &Request, context: &Context) -> Result<Plan> {
    let mut plan = Plan::new(source, &request.chain, context)?;
    match &request.reference {
        Reference::Original => {}
        Reference::Chain(other) => plan.compare_with(other, &request.chain, context)?,
    }
    if let Some(step) = request.aids.mask {
        plan.show_mask(step, &request.chain, context)?;
    }
    Ok(plan.for_preview())
}

/// The power of two that shrinks each side of an image until it has no more than `budget` pixels.
fn reduction_for(pixels: f64, budget: usize) -> usize {
    ((pixels / budget as f64).sqrt().ceil() as usize).next_power_of_two()
}

impl Outline {
    /// Leaves the time of a draft, and of the wait after it, out of the exact frame's.
    pub fn restarted(self) -> Self {
        Self { started: Instant::now(), ..self }
    }
}
