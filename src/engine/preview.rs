//! Makes the frames for one request: a draft where the exact picture would be slow, then the exact one.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::aids::{self, Tint};
use super::executor::{Executor, UNWATCHED, Watch};
use super::inspection::Layered;
use super::lowering::Plan;
use super::overview::{Overviews, is_oversized};
use super::planner::Planner;
use super::readings::{Scene, as_answer};
use super::screen::{self, Screen};
use super::tallies::Tallies;
use super::{DisplayRange, Frame, Histogram, Layer, Request, Rescaling, Tone};
use crate::filters::Files;
use crate::pixels::Size;
use crate::plan::{Kernel, Key, Node, Op, Picture, Surveyor};

/// A frame that takes longer than this is preceded by a draft.
pub const LIVE_MS: f32 = 30.0;
const FIRST_DRAFT_PIXELS: usize = 2_200_000;
const LEAST_DRAFT_PIXELS: usize = 50_000;
/// A draft that does not show the whole image takes its histogram from a copy of about this size.
const HISTOGRAM_PIXELS: usize = 150_000;

pub struct Previewer {
    pub planner: Planner,
    live_ms: f32,
    /// What the last two exact renders of a changed chain took, less uploading and compiling. One slow
    /// frame may be a hiccup, so it takes two to turn to drafts.
    recent_ms: [f32; 2],
    draft_pixels: usize,
    /// Reduced copies of the source, and the latest draft's results.
    reduced: Vec<Node>,
    draft_results: Vec<Node>,
    overviews: Overviews,
    tallies: Tallies,
    /// The last frame's, for the result and the reference.
    tones: Option<[Tone; 2]>,
    /// The last exact frame's outside a drag.
    rescaling: Option<Rescaling>,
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
            planner: Planner::new(files),
            live_ms,
            recent_ms: [0.0; 2],
            draft_pixels: FIRST_DRAFT_PIXELS,
            reduced: Vec::new(),
            draft_results: Vec::new(),
            overviews: Overviews::default(),
            tallies: Tallies::default(),
            tones: None,
            rescaling: None,
            source: None,
        }
    }

    pub fn outline(&mut self, executor: &dyn Executor, request: &Request, is_cuda: bool) -> Result<Outline> {
        let (started, source) = (Instant::now(), Picture::new(&request.image));
        if self.source != Some(source.color.key()) {
            // Until it is measured, take the CPU to manage two megapixels live.
            let guess = if is_cuda && !is_oversized(executor, &source) {
                0.0
            } else {
                LIVE_MS * source.size().area() as f32 / FIRST_DRAFT_PIXELS as f32
            };
            *self = Self { recent_ms: [guess; 2], ..Self::new(self.planner.files.clone(), self.live_ms) };
            executor.retain(&source.nodes());
            executor.keep(&source.nodes(), UNWATCHED)?;
            self.planner.classify(executor, &request.image)?;
            self.source = Some(source.color.key());
        }
        let (plan, is_guess) = self.planner.outline(request)?;
        Ok(Outline { plan, is_guess, started })
    }

    /// Scores have no draft, since a template has one size.
    pub fn needs_draft(&self, executor: &dyn Executor, request: &Request, outline: &Outline) -> bool {
        let can_draft = !matches!(request.inspection.layer, Layer::Scores(..));
        can_draft && self.recent_ms.iter().all(|&ms| ms >= self.live_ms) && !Self::is_ready(executor, request, outline)
    }

    /// The next request is taken as the first for its image.
    pub fn start_over(&mut self) {
        self.source = None;
    }

    /// An exact render took too long to be finished.
    pub fn expect_slowness(&mut self) {
        self.recent_ms = [f32::INFINITY; 2];
    }

    fn is_ready(executor: &dyn Executor, request: &Request, outline: &Outline) -> bool {
        let result = &outline.plan.result;
        let is_at_hand = |node: &Node| executor.is_kept(node) || matches!(node.op(), Op::Source(_));
        let has_overview = || Overviews::is_ready(executor, result, request.view.place(result.size()).scale);
        !outline.is_guess && (result.nodes().iter().all(is_at_hand) || has_overview())
    }

    pub fn exact(
        &mut self,
        executor: &dyn Executor,
        request: &Request,
        outline: Outline,
        watch: Watch,
    ) -> Result<(Frame, Scene)> {
        let (source, was_ready) = (Picture::new(&request.image), Self::is_ready(executor, request, &outline));
        let plan = match outline.is_guess {
            true => self.planner.plan(source.clone(), request, 1.0, &self.planner.surveyor(executor, watch))?,
            false => outline.plan,
        };
        let was_ready = was_ready || self.overviews.has_seen(&plan);
        let planning = outline.started.elapsed();
        let scores = self.scores(executor, request, &plan, watch)?;
        let mut overlays: Vec<Node> = Tint::all(&plan, &request.aids).iter().map(|tint| tint.node().clone()).collect();
        overlays.extend(scores.iter().flat_map(Node::inputs).cloned());
        let roots = [
            plan.result.nodes(),
            plan.before.nodes(),
            overlays.clone(),
            self.overviews.roots(&plan),
            self.reduced.clone(),
            self.draft_results.clone(),
        ]
        .concat();
        executor.retain(&roots);

        executor.keep(&source.nodes(), watch)?;
        let (timer, compile_time) = (Instant::now(), executor.compile_time());
        executor.keep(&plan.checkpoints(), watch)?;
        if request.shows_reference() {
            executor.keep(&plan.before.nodes(), watch)?;
        }
        executor.keep(&overlays, watch)?;
        let tones @ [tone, _] = self.tones(executor, request, &plan, watch)?;
        let layer = layer(request, &plan, scores, tone, &self.planner.surveyor(executor, watch))?;
        if self.planner.is_data && !request.dragging {
            self.rescaling = Rescaling::of(&plan, &request.chain, &self.planner.surveyor(executor, watch))?;
        }
        let time = |output: &Option<Picture>| executor.milliseconds(&output.as_ref()?.color);
        let mut frame = Frame {
            histogram: Some(self.tallies.histogram(executor, &plan.result.color, tone, watch)?),
            input_histograms: self.input_histograms(executor, request, &plan)?,
            scope: self.tallies.scope(executor, request.aids.scope, &plan.result.color, tone, watch)?,
            probed: request.aids.probe.map(|probe| aids::probed(executor, &plan, probe, watch)).transpose()?,
            ..self.frame(executor, request, [&plan, &plan], layer, tones, watch)?
        };
        self.overviews.note(&plan);
        frame.render_ms = milliseconds_since(outline.started);
        frame.step_ms = plan.steps.iter().map(time).collect();
        if !was_ready {
            let steady = timer.elapsed().saturating_sub(executor.compile_time() - compile_time) + planning;
            self.recent_ms = [self.recent_ms[1], 1e3 * steady.as_secs_f32()];
        }
        Ok((
            frame,
            Scene { request: request.clone(), tone, roots: [roots, self.overviews.roots(&plan)].concat(), plan },
        ))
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

        let mut reduced_by = |reduction| reduced_plan(executor, &self.planner, &mut self.reduced, request, reduction);
        let plan = reduced_by(reduction)?;
        let coarse = (!is_whole).then(|| reduced_by(reduction_for(pixels as f64, HISTOGRAM_PIXELS))).transpose()?;
        let kept = coarse.as_ref().unwrap_or(&plan);
        let timer = Instant::now();
        let before = if is_whole && request.shows_reference() { plan.before.nodes() } else { Vec::new() };
        self.draft_results = [kept.result.nodes(), before.clone()].concat();
        executor.retain(
            &[
                outline.plan.result.nodes(),
                outline.plan.before.nodes(),
                self.overviews.roots(&outline.plan),
                self.reduced.clone(),
                self.draft_results.clone(),
            ]
            .concat(),
        );
        executor.keep(&[before, kept.checkpoints()].concat(), UNWATCHED)?;
        let tones @ [tone, _] = self.tones(executor, request, kept, UNWATCHED)?;
        let layer = layer(request, &plan, None, tone, &self.planner.surveyor(executor, UNWATCHED))?;
        let frame = Frame {
            is_draft: true,
            scope: self.tallies.scope(executor, request.aids.scope, &kept.result.color, tone, UNWATCHED)?,
            histogram: Some(self.tallies.histogram(executor, &kept.result.color, tone, UNWATCHED)?),
            input_histograms: self.input_histograms(executor, request, &outline.plan)?,
            ..self.frame(executor, request, [&plan, &outline.plan], layer, tones, UNWATCHED)?
        };

        let milliseconds = milliseconds_since(timer);
        if is_whole && milliseconds * ((reduction * reduction) as f32) < self.live_ms {
            self.recent_ms = [0.0; 2];
        }
        if milliseconds > 1.5 * LIVE_MS {
            self.draft_pixels = (self.draft_pixels / 2).max(LEAST_DRAFT_PIXELS);
        } else if milliseconds < LIVE_MS / 3.0 {
            self.draft_pixels = (self.draft_pixels * 2).min(FIRST_DRAFT_PIXELS);
        }
        Ok(Frame { render_ms: milliseconds_since(outline.started), ..frame })
    }

    /// If they are asked for and can be made. Otherwise the matches say why not.
    fn scores(&self, executor: &dyn Executor, request: &Request, plan: &Plan, watch: Watch) -> Result<Option<Node>> {
        let Layer::Scores(pattern, method) = &request.inspection.layer else { return Ok(None) };
        let template = self.planner.template(executor, pattern, request, watch);
        let scores = as_answer(template.and_then(|template| Layered::score_node(plan, &template, *method)))?;
        Ok(scores.ok().map(Arc::unwrap_or_clone))
    }

    /// For the result and the reference. A measured range stays as it is during a drag, which it would otherwise undo.
    fn tones(&mut self, executor: &dyn Executor, request: &Request, plan: &Plan, watch: Watch) -> Result<[Tone; 2]> {
        let (display, survey) = (request.inspection.display, self.planner.surveyor(executor, watch));
        if let Some(held) = self.tones.filter(|_| request.dragging && !matches!(display.range, DisplayRange::Fixed(_)))
        {
            return Ok(held.map(|tone| Tone { map: display.map, channel: display.channel, ..tone }));
        }
        let tone = |picture| Tone::new(display, picture, self.planner.is_data, &survey);
        let after = tone(&plan.result)?;
        let before = if request.with_before { tone(&plan.before)?.shared_with(after) } else { after };
        Ok(*self.tones.insert([after, before]))
    }

    fn input_histograms(
        &mut self,
        executor: &dyn Executor,
        request: &Request,
        plan: &Plan,
    ) -> Result<Vec<Option<Arc<Histogram>>>> {
        let pixels = plan.result.size().area().max(request.image.size().area());
        let reduction = reduction_for(pixels as f64, HISTOGRAM_PIXELS);
        let coarse = || reduced_plan(executor, &self.planner, &mut self.reduced, request, reduction);
        self.tallies.input_histograms(executor, &request.chain, plan, coarse)
    }

    /// The pixels of `plan`, which stands for `full`.
    fn frame(
        &mut self,
        executor: &dyn Executor,
        request: &Request,
        [plan, full]: [&Plan; 2],
        layer: Layered,
        [tone, before_tone]: [Tone; 2],
        watch: Watch,
    ) -> Result<Frame> {
        let (view, size) = (&request.view, full.result.size());
        // A draft is reduced already.
        let scale = if std::ptr::eq(plan, full) { view.place(size).scale } else { f64::INFINITY };
        let mut pixels = |picture: &Picture, tone: Tone, tints: &[Tint]| {
            let picture = self.overviews.of_picture(executor, picture, scale, watch)?;
            let reduce =
                |tint: &Tint| Ok(tint.with_node(self.overviews.of_marks(executor, tint.node(), scale, watch)?));
            let tints = tints.iter().map(reduce).collect::<Result<Vec<_>>>()?;
            let screen = Screen::new(&picture, size, tone, &tints, view)?;
            executor.frame(&screen.nodes, screen.at, view.viewport, request.route, watch)
        };
        Ok(Frame {
            generation: request.generation,
            viewport: view.viewport,
            size,
            placement: view.place(size),
            after: pixels(&layer.picture, layer.tone, &Tint::all(plan, &request.aids))?,
            before: request.with_before.then(|| pixels(&plan.before, before_tone, &[])).transpose()?,
            before_failure: full.before_failure.clone(),
            extents: full.extents(),
            tone,
            layer_tone: layer.tone,
            is_data: self.planner.is_data,
            rescaling: self.rescaling,
            holds_counts: full.result.holds_counts,
            channels: full.result.color.layout().planes,
            scope: None,
            probed: None,
            is_draft: false,
            histogram: None,
            input_histograms: Vec::new(),
            render_ms: 0.0,
            step_ms: vec![None; plan.steps.len()],
            failure: full.failure.clone(),
        })
    }
}

/// What takes the result's place on screen.
fn layer(request: &Request, plan: &Plan, scores: Option<Node>, tone: Tone, survey: Surveyor) -> Result<Layered> {
    Ok(match (&request.inspection.layer, scores) {
        (Layer::Difference { gain }, _) if plan.before_failure.is_none() => Layered::difference(plan, *gain, tone),
        (Layer::Scores(_, method), Some(scores)) => Layered::scores(plan, scores, *method, tone, survey)?,
        _ => Layered { picture: plan.result.clone(), tone },
    })
}

/// `reduced` lists the reduced sources that are kept.
fn reduced_plan(
    executor: &dyn Executor,
    planner: &Planner,
    reduced: &mut Vec<Node>,
    request: &Request,
    reduction: usize,
) -> Result<Plan> {
    let full = request.image.size();
    let size = Size::new(full.width.div_ceil(reduction), full.height.div_ceil(reduction));
    let source =
        Picture::new(&request.image).resized(size, Kernel::Area, true, false).stored_as(request.image.sample());
    executor.keep(&source.nodes(), UNWATCHED)?;
    if reduced.iter().all(|node| node.key() != source.color.key()) {
        reduced.extend(source.nodes());
    }
    planner.plan(source, request, 1.0 / reduction as f64, &planner.surveyor(executor, UNWATCHED))
}

/// The power of two that shrinks each side of an image until it has no more than `budget` pixels.
fn reduction_for(pixels: f64, budget: usize) -> usize {
    ((pixels / budget as f64).sqrt().ceil() as usize).next_power_of_two()
}

pub fn milliseconds_since(start: Instant) -> f32 {
    1e3 * start.elapsed().as_secs_f32()
}

impl Outline {
    /// Leaves the time of a draft, and of the wait after it, out of the exact frame's.
    pub fn restarted(self) -> Self {
        Self { started: Instant::now(), ..self }
    }
}
