//! The thread that makes previews.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, unbounded};

use super::executor::Executor;
use super::preview::{LIVE_MS, Previewer};
use super::{Cancelled, Engine, EngineOptions, Event, Request};
use crate::filters::Files;

/// After a draft, a drag must rest this long before the exact picture is begun.
const DRAG_REST: Duration = Duration::from_millis(150);

/// `None` asks the worker to stop.
type Message = Option<Request>;

pub struct Worker {
    requests: Sender<Message>,
    events: Receiver<Event>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Returns at once; the device starts on the thread. `wake` is called after each event.
    pub fn spawn(options: impl Into<EngineOptions>, files: Arc<dyn Files>, wake: impl Fn() + Send + 'static) -> Self {
        let (options, (requests, inbox), (outbox, events)) = (options.into(), unbounded(), unbounded());
        let thread = std::thread::spawn(move || {
            let send = move |event| {
                outbox.send(event).ok();
                wake();
            };
            // With threads of its own, a preview never queues behind an export.
            match rayon::ThreadPoolBuilder::new().thread_name(|index| format!("preview {index}")).build() {
                Ok(pool) => pool.install(move || serve(options, files, &inbox, &send)),
                Err(_) => serve(options, files, &inbox, &send),
            }
        });
        Self { requests, events, thread: Some(thread) }
    }

    /// Overtakes any request that is waiting or running.
    pub fn send(&self, request: Request) {
        self.requests.send(Some(request)).ok();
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

fn serve(options: EngineOptions, files: Arc<dyn Files>, inbox: &Receiver<Message>, send: &dyn Fn(Event)) {
    let engine = Engine::new(options, files.clone());
    let is_serving = AtomicBool::new(true);
    std::thread::scope(|scope| {
        // Kernels compile beside the first frames, so that no slider has to wait for one.
        if let Ok(engine) = &engine {
            scope.spawn(|| engine.devices.current().1.warm_up(&|| is_serving.load(Ordering::Relaxed)));
        }
        answer_all(&engine, Previewer::new(files, options.live_ms.unwrap_or(LIVE_MS)), inbox, send);
        is_serving.store(false, Ordering::Relaxed);
    });
}

fn answer_all(engine: &Result<Engine>, mut previewer: Previewer, inbox: &Receiver<Message>, send: &dyn Fn(Event)) {
    let mut announced = None;
    let mut announce = || {
        let device = engine.as_ref().ok().map(Engine::device);
        if let Some(device) = device.filter(|device| announced.as_ref() != Some(device)) {
            announced = Some(device.clone());
            send(Event::Device(device));
        }
    };
    announce();
    while let Ok(Some(request)) = inbox.recv().map(|first| inbox.try_iter().last().unwrap_or(first)) {
        let outcome = engine.as_ref().map_err(|error| anyhow!("{error:#}")).and_then(|engine| {
            let mut answer = |executor: &dyn Executor| {
                answer(&mut previewer, executor, engine.device().is_cuda, &request, inbox, send)
            };
            catch_unwind(AssertUnwindSafe(|| engine.devices.run(&mut answer)))
                .unwrap_or_else(|_| Err(anyhow!("the preview failed with an internal error")))
        });
        announce();
        if let Some(error) = outcome.err().filter(|error| !error.is::<Cancelled>()) {
            send(Event::Failed { generation: request.generation, message: format!("{error:#}") });
        }
    }
}

fn answer(
    previewer: &mut Previewer,
    executor: &dyn Executor,
    is_cuda: bool,
    request: &Request,
    inbox: &Receiver<Message>,
    send: &dyn Fn(Event),
) -> Result<()> {
    let mut outline = previewer.outline(request, is_cuda)?;
    let has_draft = previewer.needs_draft(executor, &outline);
    if has_draft {
        send(Event::Frame(Box::new(previewer.draft(executor, request, &outline)?)));
        let mut newer = crossbeam_channel::Select::new();
        newer.recv(inbox);
        if newer.ready_timeout(if request.dragging { DRAG_REST } else { Duration::ZERO }).is_ok() && !inbox.is_empty() {
            return Ok(());
        }
        outline = outline.restarted();
    }
    // Without a draft, a frame is finished even if it is stale, or a steady drag would never show one.
    let started = Instant::now();
    let is_overtaken = || !inbox.is_empty() && (has_draft || 1e3 * started.elapsed().as_secs_f32() > 2.0 * LIVE_MS);
    match previewer.exact(executor, request, outline, &|_| if is_overtaken() { Err(Cancelled.into()) } else { Ok(()) })
    {
        Ok(frame) => send(Event::Frame(Box::new(frame))),
        Err(error) => {
            if error.is::<Cancelled>() {
                previewer.expect_slowness();
            }
            return Err(error);
        }
    }
    Ok(())
}
