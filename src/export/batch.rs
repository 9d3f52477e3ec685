//! Runs a batch on background threads. Each takes a file from decoding to writing, so the stages of different files overlap.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::budget::Budget;
use super::one::export_one;
use super::protected::Protected;
use super::{Action, Batch, Item, Options};
use crate::engine::{Device, Engine, Progress};
use crate::io::{self, Format};

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The notes say what was in the source but is not in the output.
    Written {
        notes: Vec<String>,
    },
    Skipped,
    Failed(String),
    Cancelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Status {
    pub total: usize,
    pub written: usize,
    pub skipped: usize,
    pub failed: usize,
    pub cancelled: usize,
    /// From 0 to 1, over the files that need work, weighted by their sizes.
    pub fraction: f32,
    /// Known once a file is finished.
    pub time_left: Option<Duration>,
    /// Some of the failures are for lack of space.
    pub is_disk_full: bool,
    /// The GPU has failed, and the CPU does the rest.
    pub took_over: bool,
}

impl Status {
    pub fn done(&self) -> usize {
        self.written + self.skipped + self.failed + self.cancelled
    }

    pub fn is_finished(&self) -> bool {
        self.done() == self.total
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} written", self.written)?;
        let others = [(self.skipped, "skipped"), (self.failed, "failed"), (self.cancelled, "cancelled")];
        others.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| write!(f, ", {count} {what}"))?;
        let events =
            [(self.is_disk_full, "the disk is full"), (self.took_over, "the GPU failed, and the CPU took over")];
        events.iter().filter(|(happened, _)| *happened).try_for_each(|(_, what)| write!(f, "; {what}"))
    }
}

/// Dropping it cancels the batch, and waits until no partial file is left.
pub struct Running {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    batch: Batch,
    slots: Vec<Slot>,
    started: Instant,
    engine: Arc<Engine>,
    is_disk_full: AtomicBool,
}

#[derive(Default)]
struct Slot {
    progress: Progress,
    weight: OnceLock<f64>,
    outcome: OnceLock<Outcome>,
}

impl Batch {
    /// Returns at once. `wake` is called after each file.
    pub fn start(self, engine: Arc<Engine>, wake: impl Fn() + Send + Sync + 'static) -> Running {
        let slots = self.items.iter().map(|_| Slot::default()).collect();
        let shared =
            Arc::new(Shared { batch: self, slots, started: Instant::now(), engine, is_disk_full: false.into() });
        let for_thread = Arc::clone(&shared);
        Running { shared, thread: Some(std::thread::spawn(move || for_thread.run(&wake))) }
    }
}

impl Running {
    pub fn items(&self) -> &[Item] {
        &self.shared.batch.items
    }

    /// Each item, with its outcome once it has one.
    pub fn outcomes(&self) -> impl Iterator<Item = (&Item, Option<&Outcome>)> {
        self.items().iter().zip(self.shared.slots.iter().map(|slot| slot.outcome.get()))
    }

    pub fn status(&self) -> Status {
        let mut status = Status { total: self.shared.slots.len(), ..Status::default() };
        let (mut whole, mut done) = (0.0, 0.0);
        for slot in &self.shared.slots {
            let (weight, outcome) = (slot.weight.get().copied().unwrap_or(0.0), slot.outcome.get());
            match outcome {
                Some(Outcome::Written { .. }) => status.written += 1,
                Some(Outcome::Skipped) => status.skipped += 1,
                Some(Outcome::Failed(_)) => status.failed += 1,
                Some(Outcome::Cancelled) => status.cancelled += 1,
                None => {}
            }
            whole += weight;
            // Progress covers filtering, which is about half of a file's time.
            done += weight * outcome.map_or(f64::from(slot.progress.fraction()) / 2.0, |_| 1.0);
        }
        status.is_disk_full = self.shared.is_disk_full.load(Ordering::Relaxed);
        status.took_over = self.device().took_over;
        status.fraction = if whole > 0.0 { (done / whole) as f32 } else { f32::from(status.is_finished()) };
        status.time_left = (status.written > 0 && done > 0.0)
            .then(|| self.shared.started.elapsed().mul_f64(((whole - done) / done).max(0.0)));
        status
    }

    pub fn device(&self) -> Device {
        self.shared.engine.device()
    }

    /// Files that are finished stay, and those under way leave nothing behind.
    pub fn cancel(&self) {
        self.shared.slots.iter().for_each(|slot| slot.progress.cancel());
    }

    pub fn wait(&mut self) -> Status {
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
        self.status()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel();
        self.wait();
    }
}

impl Shared {
    fn run(&self, wake: &(dyn Fn() + Sync)) {
        let Batch { job, items, memory_bytes, .. } = &self.batch;
        for (item, slot) in items.iter().zip(&self.slots) {
            // Even a tiny file costs a little.
            let bytes = || item.source.metadata().map_or(0, |file| file.len()) as f64 + 50e3;
            slot.weight
                .get_or_init(|| if matches!(item.action, Action::Write | Action::Replace) { bytes() } else { 0.0 });
        }
        let named =
            items.iter().filter_map(|item| item.chain.as_ref()).chain([&job.chain]).flat_map(|chain| chain.files());
        let protected = Protected::of(items.iter().map(|item| item.source.as_path()).chain(named));
        let folders: BTreeSet<_> = items.iter().filter_map(|item| item.destination.parent()).collect();
        folders.into_iter().for_each(|folder| io::atomic::remove_leftovers(&io::resolve(&Path::new(".").join(folder))));
        let (budget, next) = (Budget::new(*memory_bytes), AtomicUsize::new(0));

        let work = || {
            while let Some((item, slot)) = items.iter().zip(&self.slots).nth(next.fetch_add(1, Ordering::Relaxed)) {
                let export = || {
                    protected.check(&item.destination)?;
                    self.export(item, &slot.progress, &budget)
                };
                slot.outcome.get_or_init(|| match &item.action {
                    Action::Skip => Outcome::Skipped,
                    Action::Refuse(reason) => Outcome::Failed(reason.clone()),
                    Action::Write | Action::Replace => match io::without_panic(export) {
                        Ok(notes) => Outcome::Written { notes },
                        Err(_) if slot.progress.check().is_err() => Outcome::Cancelled,
                        Err(error) => {
                            self.is_disk_full.fetch_or(io::atomic::is_disk_full(&error), Ordering::Relaxed);
                            Outcome::Failed(format!("{error:#}"))
                        }
                    },
                });
                wake();
            }
        };
        // One more thread than cores keeps them busy while another waits for the disk.
        let threads = items.len().min(rayon::current_num_threads() + 1);
        std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    }

    fn export(&self, item: &Item, progress: &Progress, budget: &Budget) -> Result<Vec<String>> {
        progress.check()?;
        // A file is read before its image's size is known, so large ones are read one at a time.
        let is_large = item.source.metadata().is_ok_and(|file| file.len() as usize > self.batch.memory_bytes / 64);
        let (turn, share) = (Cell::new(is_large.then(|| budget.wait_for_turn())), OnceCell::new());
        let copies = copies_in_flight(&self.batch.job.options, &item.destination);
        let source = io::open_admitted(&item.source, item.page, &|bytes| {
            share.get_or_init(|| turn.take().unwrap_or_else(|| budget.wait_for_turn()).take(bytes * copies));
            Ok(progress.check()?)
        })?;
        let (job, overwrite) = (&self.batch.job, item.action == Action::Replace);
        let chain = item.chain.as_ref().unwrap_or(&job.chain);
        let mut notes = source.warnings.clone();
        if source.pages > 1 {
            notes.push(format!("only page {} of {} is exported", source.page + 1, source.pages));
        }
        notes.extend(export_one(&self.engine, source, chain, &job.options, &item.destination, overwrite, progress)?);
        Ok(notes)
    }
}

/// The memory that a file takes at its peak, in copies of its decoded image.
fn copies_in_flight(options: &Options, destination: &Path) -> usize {
    match options.format_for(destination) {
        Ok(Format::WebP) if options.lossless => 8,
        Ok(Format::Avif) => 9,
        _ => 3,
    }
}
