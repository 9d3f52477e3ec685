//! Runs a batch in a terminal: a line for each file, a bar with the time left, and Ctrl+C.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::engine::Engine;
use crate::export::{Batch, Item, Outcome, Status};

const ERASE_LINE: &str = "\r\x1b[K";

/// Prints each file that is written, in the inputs' order, and at the end each failure. Returns whether all went well.
pub fn follow(batch: Batch, engine: Arc<Engine>) -> Result<bool> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends the process at once.
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupted))?;
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let is_several = batch.items.len() > 1;
    let has_bar = is_several && std::io::stderr().is_terminal();
    let this_thread = std::thread::current();
    let running = batch.start(Arc::clone(&engine), move || this_thread.unpark());

    let mut reported = 0;
    let status = loop {
        if interrupted.load(Ordering::Relaxed) {
            running.cancel();
        }
        let status = running.status();
        if has_bar {
            eprint!("{ERASE_LINE}");
        }
        for (item, outcome) in running.outcomes().skip(reported).map_while(|(item, outcome)| Some((item, outcome?))) {
            reported += 1;
            if let Outcome::Written { notes } = outcome {
                notes.iter().for_each(|note| eprintln!("note: {}: {note}", item.source.display()));
                super::print(item.destination.display())?;
            }
        }
        if status.is_finished() {
            break status;
        }
        if has_bar {
            eprint!("{}", bar(&status));
        }
        std::thread::park_timeout(Duration::from_millis(100));
    };

    let device = engine.device();
    if device.took_over {
        eprintln!("note: the GPU failed, and the CPU took over: {}", device.reason.unwrap_or_default());
    }
    for (item, outcome) in running.outcomes() {
        if let Some(Outcome::Failed(reason)) = outcome {
            eprintln!("error: {}", with_source(item, reason));
        }
    }
    if is_several || status.skipped + status.cancelled > 0 {
        let advice = if status.cancelled > 0 { "; run it again with --skip-existing to go on" } else { "" };
        eprintln!("{status}{advice}");
    }
    Ok(status.failed + status.cancelled == 0)
}

fn with_source(item: &Item, reason: &str) -> String {
    let source = item.source.display().to_string();
    let advice = if reason.ends_with("already exists") { "; use --overwrite or --skip-existing" } else { "" };
    if reason.contains(&source) { format!("{reason}{advice}") } else { format!("{source}: {reason}{advice}") }
}

fn bar(status: &Status) -> String {
    const WIDTH: usize = 30;
    let filled = "#".repeat((status.fraction * WIDTH as f32) as usize);
    let left = status.time_left.map(|left| format!(", {}:{:02} left", left.as_secs() / 60, left.as_secs() % 60));
    format!("[{filled:-<WIDTH$}] {} of {}{}", status.done(), status.total, left.unwrap_or_default())
}
