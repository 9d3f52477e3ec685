//! The window's side of the worker: asks for frames, and keeps the newest ready to draw.

mod gl_texture;
mod surface;
pub mod trial;

use std::sync::Arc;

use anyhow::Result;
use eframe::egui::{Context, TextureId};

use self::surface::Surface;
use super::trace;
use crate::chain::Chain;
use crate::engine::{
    Aids, Device, DeviceChoice, Event, Extent, Frame, Histogram, Inspection, Pixels, Placement, Probe, Questions,
    Readings, Reference, Request, Rescaling, Route, ScopeCounts, StepError, Tone, View, Worker,
};
use crate::filters::Files;
use crate::pixels::{Image, Size};

pub struct Preview {
    worker: Worker,
    choice: DeviceChoice,
    files: Arc<dyn Files>,
    sent: Option<Request>,
    generation: u64,
    /// The newest generation that has had its exact frame, or has failed.
    answered: u64,
    /// The first generation that asked for the chain, and for the image, that were last sent.
    chain_since: u64,
    image_since: u64,
    surfaces: [Surface; 2],
    pub shown: Option<Shown>,
    pub histogram: Option<Arc<Histogram>>,
    pub input_histograms: Vec<Option<Arc<Histogram>>>,
    pub scope: Option<Arc<ScopeCounts>>,
    /// The colour that the last request's probe found.
    pub probed: Option<(Probe, [f64; 3])>,
    questions: Questions,
    pub readings: Readings,
    pub device: Option<Device>,
    /// Why frames go through the host although CUDA makes them.
    pub interop_failure: Option<String>,
    /// Why the last request gave no frame.
    pub failure: Option<String>,
}

/// A frame whose pixels are in textures.
pub struct Shown {
    pub generation: u64,
    pub after: TextureId,
    pub before: Option<TextureId>,
    pub before_failure: Option<String>,
    pub viewport: Size,
    pub size: Size,
    pub placement: Placement,
    pub route: Route,
    pub is_draft: bool,
    pub render_ms: f32,
    pub tone: Tone,
    pub layer_tone: Tone,
    pub is_data: bool,
    rescaling: Option<Rescaling>,
    pub holds_counts: bool,
    pub channels: usize,
    pub extents: Vec<Extent>,
    step_ms: Vec<Option<f32>>,
    failure: Option<StepError>,
}

/// What the canvas should show.
pub struct Wanted<'a> {
    pub image: &'a Image,
    pub chain: &'a Chain,
    pub view: View,
    pub with_before: bool,
    /// `None` while nothing shows or measures it, since one costs time.
    pub reference: Option<Reference>,
    pub aids: Aids,
    pub inspection: Inspection,
    pub dragging: bool,
}

impl Preview {
    pub fn new(ctx: &Context, choice: DeviceChoice, files: Arc<dyn Files>) -> Self {
        Self {
            worker: spawn_worker(ctx, choice, &files),
            choice,
            files,
            sent: None,
            generation: 0,
            answered: 0,
            chain_since: 0,
            image_since: 0,
            surfaces: Default::default(),
            shown: None,
            histogram: None,
            input_histograms: Vec::new(),
            scope: None,
            probed: None,
            questions: Questions::default(),
            readings: Readings::default(),
            device: None,
            interop_failure: None,
            failure: None,
        }
    }

    /// Starts over with a new worker, which tries CUDA and interop again.
    pub fn restart(&mut self, ctx: &Context) {
        self.release_device();
        let old = std::mem::replace(&mut self.worker, spawn_worker(ctx, self.choice, &self.files));
        std::thread::spawn(move || drop(old));
        (self.sent, self.device, self.interop_failure, self.questions) = Default::default();
    }

    /// Call while the GL context still exists.
    pub fn release_device(&mut self) {
        self.surfaces.iter_mut().for_each(Surface::release_device);
    }

    /// Sends a request, unless the last one already covers what is wanted.
    pub fn request(&mut self, wanted: Wanted, window: &eframe::Frame) {
        let Wanted { image, chain, view, with_before, reference, aids, inspection, dragging } = wanted;
        let can_interop = window.gl().is_some() && self.interop_failure.is_none();
        let route = if can_interop { Route::Interop } else { Route::HostCopy };
        let same_image = self.sent.as_ref().filter(|sent| Arc::ptr_eq(&sent.image.color, &image.color));
        let same_chain = same_image.filter(|sent| sent.chain == *chain);
        if same_chain.is_some_and(|sent| {
            (&sent.view, sent.aids, sent.dragging, sent.route) == (&view, aids, dragging, route)
                && sent.inspection == inspection
                && (sent.with_before || !with_before)
                && reference.as_ref().is_none_or(|wanted| sent.reference == *wanted)
        }) {
            return;
        }
        self.generation += 1;
        let generation = self.generation;
        if same_image.is_none() {
            (self.image_since, self.readings) = (generation, Readings::default());
        }
        // New values keep each step's error and time in its place, so that they do not flicker during a drag.
        if same_image.is_none_or(|sent| sent.chain.filters() != chain.filters()) {
            self.chain_since = generation;
        }
        let request = Request {
            generation,
            image: image.clone(),
            chain: chain.clone(),
            view,
            with_before,
            dragging,
            route,
            reference: reference.unwrap_or_default(),
            aids,
            inspection,
        };
        self.worker.send(request.clone());
        self.sent = Some(request);
    }

    pub fn ask(&mut self, questions: Questions) {
        if questions == Questions::default() {
            self.readings = Readings::default();
        }
        if questions != self.questions {
            self.worker.ask(questions.clone());
            self.questions = questions;
        }
    }

    /// Whether the readings are about the last request and the last questions, the pixels under the pointer aside.
    pub fn has_current_readings(&self) -> bool {
        let Readings { generation, questions, is_complete, .. } = &self.readings;
        *is_complete
            && *generation == self.generation
            && Questions { patch: self.questions.patch, ..questions.clone() } == self.questions
    }

    /// Whether an answer is still to come.
    pub fn is_reading(&self) -> bool {
        let is_answered = self.has_current_readings() && self.readings.questions.patch == self.questions.patch;
        self.questions != Questions::default() && self.failure.is_none() && !is_answered
    }

    /// Has the next request sent even if nothing changed, since a file that a step names may have.
    pub fn refresh(&mut self) {
        if let Some(sent) = &mut self.sent {
            sent.dragging = true;
        }
    }

    /// Takes what the worker has sent. Returns the device if that changed.
    pub fn receive(&mut self, ctx: &Context, window: &mut eframe::Frame) -> Option<Device> {
        let (mut device, mut newest) = (None, None);
        for event in self.worker.events().try_iter() {
            match event {
                Event::Device(changed) => device = Some(changed),
                Event::Frame(frame) => {
                    self.histogram = frame.histogram.clone().or(self.histogram.take());
                    self.input_histograms = frame.input_histograms.clone();
                    self.scope = frame.scope.clone();
                    let asked = self.sent.as_ref().filter(|sent| sent.generation == frame.generation);
                    self.probed = asked.and_then(|sent| sent.aids.probe.zip(frame.probed));
                    self.failure = None;
                    newest = Some(frame);
                }
                Event::Readings(readings) if readings.generation >= self.image_since => {
                    self.readings = *readings;
                    if self.has_current_readings() {
                        trace::event("readings", || trace::readings(&self.readings));
                    }
                }
                Event::Readings(_) => {}
                Event::Failed { generation, message } => (self.answered, self.failure) = (generation, Some(message)),
            }
        }
        if let Some(frame) = newest.filter(|frame| frame.generation >= self.image_since) {
            match self.load(ctx, window, *frame) {
                Ok(shown) => {
                    self.answered = self.answered.max(if shown.is_draft { 0 } else { shown.generation });
                    self.shown = Some(shown);
                }
                Err(error) => {
                    self.release_device();
                    (self.shown, self.interop_failure) = (None, Some(format!("{error:#}")));
                }
            }
        }
        device
    }

    fn load(&mut self, ctx: &Context, window: &mut eframe::Frame, frame: Frame) -> Result<Shown> {
        let route = if matches!(frame.after, Pixels::Device(_)) { Route::Interop } else { Route::HostCopy };
        let after = self.surfaces[0].load(ctx, window, &frame.after, frame.viewport)?;
        let before =
            frame.before.map(|pixels| self.surfaces[1].load(ctx, window, &pixels, frame.viewport)).transpose()?;
        Ok(Shown {
            after,
            before,
            route,
            generation: frame.generation,
            before_failure: frame.before_failure,
            viewport: frame.viewport,
            size: frame.size,
            placement: frame.placement,
            is_draft: frame.is_draft,
            render_ms: frame.render_ms,
            tone: frame.tone,
            layer_tone: frame.layer_tone,
            is_data: frame.is_data,
            rescaling: frame.rescaling,
            holds_counts: frame.holds_counts,
            channels: frame.channels,
            extents: frame.extents,
            step_ms: frame.step_ms,
            failure: frame.failure,
        })
    }

    /// The last request.
    pub fn sent(&self) -> Option<&Request> {
        self.sent.as_ref()
    }

    /// Whether an exact frame for the last request is still to come.
    pub fn is_pending(&self) -> bool {
        self.answered < self.generation
    }

    pub fn step_ms(&self, step: usize) -> Option<f32> {
        *self.shown_for_chain()?.step_ms.get(step)?
    }

    /// Those of each step's input, then that of the result.
    pub fn extents(&self) -> Option<&[Extent]> {
        Some(&self.shown_for_chain()?.extents)
    }

    pub fn rescaling(&self) -> Option<Rescaling> {
        self.shown_for_chain()?.rescaling
    }

    pub fn step_failure(&self) -> Option<&StepError> {
        self.shown_for_chain()?.failure.as_ref()
    }

    fn shown_for_chain(&self) -> Option<&Shown> {
        self.shown.as_ref().filter(|shown| shown.generation >= self.chain_since)
    }
}

fn spawn_worker(ctx: &Context, choice: DeviceChoice, files: &Arc<dyn Files>) -> Worker {
    let ctx = ctx.clone();
    Worker::spawn(choice, files.clone(), move || ctx.request_repaint())
}
