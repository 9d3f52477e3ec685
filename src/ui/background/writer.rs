//! Saves small files on one thread, in the order in which they were handed over.

use std::thread::JoinHandle;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use eframe::egui::Context;

use crate::io::without_panic;

type Job<T> = Box<dyn FnOnce() -> Result<T> + Send>;

/// Dropping it waits for what is queued, so that quitting loses nothing.
pub struct Writer<T> {
    jobs: Option<Sender<Job<T>>>,
    results: Receiver<Result<T>>,
    thread: Option<JoinHandle<()>>,
    unanswered: usize,
}

impl<T: Send + 'static> Writer<T> {
    pub fn new(ctx: &Context) -> Self {
        let (jobs, queue) = crossbeam_channel::unbounded::<Job<T>>();
        let (answers, results) = crossbeam_channel::unbounded();
        let ctx = ctx.clone();
        let thread = std::thread::spawn(move || {
            for job in queue {
                answers.send(without_panic(job)).ok();
                ctx.request_repaint();
            }
        });
        Self { jobs: Some(jobs), results, thread: Some(thread), unanswered: 0 }
    }

    pub fn queue(&mut self, job: impl FnOnce() -> Result<T> + Send + 'static) {
        self.unanswered += usize::from(self.jobs.as_ref().is_some_and(|jobs| jobs.send(Box::new(job)).is_ok()));
    }

    pub fn poll(&mut self) -> Vec<Result<T>> {
        let results: Vec<_> = self.results.try_iter().collect();
        self.unanswered -= results.len();
        results
    }

    pub fn is_busy(&self) -> bool {
        self.unanswered > 0
    }
}

impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        self.jobs = None;
        self.thread.take().map(JoinHandle::join);
    }
}
