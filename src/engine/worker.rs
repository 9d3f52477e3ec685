//! The thread that makes previews, and reads them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Select, Sender, unbounded};

use super::executor::Executor;
use super::preview::{LIVE_MS, Previewer, milliseconds_since};
use super::readings::{Desk, Reader, Scene};
use super::{Cancelled, Device, Engine, EngineOptions, Event, Questions, Request};
use crate::filters::Files;

/// A drag must rest this long before slow work on it is begun.
const DRAG_REST: Duration = Duration::from_millis(150);
/// Painting overtakes each of its frames, so only a brush that takes longer than this to draw is given up.
const BRUSH_GRACE_MS: f32 = 500.0;

/// `None` asks the worker to stop.
type Message = Option<Request>;

pub struct Worker {
    requests: Sender<Message>,
    questions: Sender<Questions>,
    events: Receiver<Event>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Returns at once; the device starts on the thread. `wake` is called after each event.
    pub fn spawn(options: impl Into<EngineOptions>, files: Arc<dyn Files>, wake: impl Fn() + Send + 'static) -> Self {
        let (options, (requests, inbox), (questions, asked), (outbox, events)) =
            (options.into(), unbounded(), unbounded(), unbounded());
        let thread = std::thread::spawn(move || {
            let send = move |event| {
                outbox.send(event).ok();
                wake();
            };
            let serve = move || serve(options, files, Line { inbox: &inbox, asked: &asked, send: &send });
            // With threads of its own, a preview never queues behind an export.
            match rayon::ThreadPoolBuilder::new().thread_name(|index| format!("preview {index}")).build() {
                Ok(pool) => pool.install(serve),
                Err(_) => serve(),
            }
        });
        Self { requests, questions, events, thread: Some(thread) }
    }

    /// Overtakes any request that is waiting or running.
    pub fn send(&self, request: Request) {
        self.requests.send(Some(request)).ok();
    }

    /// They are answered about the last exact frame, and again after each new one. Asking draws and cancels nothing.
    pub fn ask(&self, questions: Questions) {
        self.questions.send(questions).ok();
    }

    pub fn events(&self) -> &Receiver<Event> {
        &self.events
    }
}

impl Drop for Worker {
    /// Waits, since a process that exits while a thread is inside the CUDA driver can crash.
    fn drop(&mut self) {
        self.requests.send(None).ok();
        self.thread.take().map(JoinHandle::join);
    }
}

/// The worker's end of its channels.
#[derive(Clone, Copy)]
struct Line<'a> {
    inbox: &'a Receiver<Message>,
    asked: &'a Receiver<Questions>,
    send: &'a dyn Fn(Event),
}

impl Line<'_> {
    /// Waits up to `patience`, and returns whether a newer request has come.
    fn is_overtaken_within(self, patience: Duration) -> bool {
        let mut newer = Select::new();
        newer.recv(self.inbox);
        newer.ready_timeout(patience).is_ok() && !self.inbox.is_empty()
    }

    /// Cancels work once a newer request waits and `grace_ms` have passed.
    fn watch(self, grace_ms: f32) -> impl Fn(f32) -> Result<()> + Sync {
        let (started, inbox) = (Instant::now(), self.inbox.clone());
        move |_| if inbox.is_empty() || milliseconds_since(started) < grace_ms { Ok(()) } else { Err(Cancelled.into()) }
    }
}

fn serve(options: EngineOptions, files: Arc<dyn Files>, line: Line) {
    let engine = Engine::new(options, files.clone());
    let is_serving = AtomicBool::new(true);
    std::thread::scope(|scope| {
        // Kernels compile beside the first frames, so that no slider has to wait for one.
        if let Ok(engine) = &engine {
            let warm_up = || {
                engine.devices.current().1.warm_up(&|| is_serving.load(Ordering::Relaxed));
                Ok(())
            };
            // What fails here fails again where it is needed, and is dealt with there.
            scope.spawn(move || crate::io::without_panic(warm_up).ok());
        }
        let previewer = Previewer::new(files, options.live_ms.unwrap_or(LIVE_MS));
        let (reader, questions) = Default::default();
        let clerk = Clerk { line, previewer, reader, questions, scene: None, reading_ms: 0.0, announced: None };
        clerk.answer_all(&engine);
        is_serving.store(false, Ordering::Relaxed);
    });
}

struct Clerk<'a> {
    line: Line<'a>,
    previewer: Previewer,
    reader: Reader,
    questions: Questions,
    /// What the last request showed, once its exact frame is made.
    scene: Option<Scene>,
    /// What the last full round of readings took, less compiling.
    reading_ms: f32,
    announced: Option<Device>,
}

impl Clerk<'_> {
    fn answer_all(mut self, engine: &Result<Engine>) {
        let Line { inbox, asked, .. } = self.line;
        engine.iter().for_each(|engine| self.announce(engine.device()));
        loop {
            let mut any = Select::new();
            any.recv(inbox);
            any.recv(asked);
            any.ready();
            match inbox.try_iter().last() {
                Some(None) => return,
                Some(Some(request)) => {
                    self.scene = None;
                    self.attempt(engine, request.generation, |clerk, executor, is_cuda| {
                        clerk.draw(executor, is_cuda, &request)
                    });
                }
                None => {}
            }
            self.take_questions();
            let generation = self.scene.as_ref().map(|scene| scene.request.generation);
            if let Some(generation) = generation.filter(|_| self.questions != Questions::default()) {
                self.attempt(engine, generation, |clerk, executor, _| clerk.read(executor));
            }
        }
    }

    fn take_questions(&mut self) {
        if let Some(questions) = self.line.asked.try_iter().last() {
            self.questions = questions;
        }
        if self.questions == Questions::default() {
            self.reader = Reader::default();
        }
    }

    fn announce(&mut self, device: Device) {
        if self.announced.as_ref() != Some(&device) {
            // What was learnt about speed is not true of another device.
            self.previewer.start_over();
            self.announced = Some(device.clone());
            (self.line.send)(Event::Device(device));
        }
    }

    /// Reports a failure, and a change of device. `work` hears whether the device is CUDA.
    fn attempt(
        &mut self,
        engine: &Result<Engine>,
        generation: u64,
        work: impl Fn(&mut Self, &dyn Executor, bool) -> Result<()>,
    ) {
        let outcome = engine.as_ref().map_err(|error| anyhow!("{error:#}")).and_then(|engine| {
            engine.devices.run(|executor| {
                self.announce(engine.device());
                work(self, executor, engine.device().is_cuda)
            })
        });
        if let Some(error) = outcome.err().filter(|error| !error.is::<Cancelled>()) {
            (self.line.send)(Event::Failed { generation, message: format!("{error:#}") });
        }
    }

    fn draw(&mut self, executor: &dyn Executor, is_cuda: bool, request: &Request) -> Result<()> {
        let (line, previewer) = (self.line, &mut self.previewer);
        let watch = line.watch(BRUSH_GRACE_MS);
        request.chains().try_for_each(|chain| chain.draw_brushes(request.image.size(), &|| watch(0.0)))?;
        let mut outline = previewer.outline(executor, request, is_cuda)?;
        let has_draft = previewer.needs_draft(executor, request, &outline);
        if has_draft {
            (line.send)(Event::Frame(Box::new(previewer.draft(executor, request, &outline)?)));
            if line.is_overtaken_within(if request.dragging { DRAG_REST } else { Duration::ZERO }) {
                return Ok(());
            }
            outline = outline.restarted();
        }
        // Without a draft, a frame is finished even if it is stale, or a steady drag would never show one.
        let exact =
            previewer.exact(executor, request, outline, &line.watch(if has_draft { 0.0 } else { 2.0 * LIVE_MS }));
        if exact.as_ref().is_err_and(|error| error.is::<Cancelled>()) {
            previewer.expect_slowness();
        }
        let (frame, scene) = exact?;
        (line.send)(Event::Frame(Box::new(frame)));
        self.scene = Some(scene);
        Ok(())
    }

    /// Readings that keep up with a drag are finished for each frame. Slower ones wait until it rests.
    fn read(&mut self, executor: &dyn Executor) -> Result<()> {
        let (line, is_live) = (self.line, self.reading_ms < LIVE_MS);
        let (watch, mut may_be_slow) = (line.watch(if is_live { LIVE_MS } else { 0.0 }), is_live);
        let (mut spent_ms, mut has_slow_work) = (0.0, false);
        while let Some(scene) = &self.scene {
            let (started, compile_time) = (Instant::now(), executor.compile_time());
            let desk = Desk { executor, planner: &self.previewer.planner, scene, watch: &watch };
            let readings = self.reader.advance(desk, &self.questions, may_be_slow);
            spent_ms += milliseconds_since(started) - 1e3 * (executor.compile_time() - compile_time).as_secs_f32();
            has_slow_work |= may_be_slow;
            let is_complete = readings.as_ref().is_ok_and(|readings| readings.is_complete);
            if has_slow_work {
                self.reading_ms = if is_complete { spent_ms } else { spent_ms.max(self.reading_ms) };
            }
            (line.send)(Event::Readings(Box::new(readings?)));
            let must_rest = !std::mem::replace(&mut may_be_slow, true) && scene.request.dragging;
            if is_complete || (must_rest && line.is_overtaken_within(DRAG_REST)) {
                break;
            }
            watch(0.0)?;
            self.take_questions();
        }
        Ok(())
    }
}
