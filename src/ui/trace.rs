//! With `HALATION_TRACE` set, the window reports what it shows on stderr, as one JSON object a line.

use std::sync::LazyLock;
use std::time::Instant;

use serde_json::{Value, json};

use crate::engine::{Patch, Readings, given};

static START: LazyLock<Option<Instant>> = LazyLock::new(|| std::env::var_os("HALATION_TRACE").map(|_| Instant::now()));

pub fn is_on() -> bool {
    START.is_some()
}

/// Times count from the first event.
pub fn event(name: &str, details: impl FnOnce() -> Value) {
    if let Some(start) = *START {
        let line = json!({ "event": name, "ms": start.elapsed().as_millis() as u64, "details": details() }).to_string();
        eprintln!("{line}");
    }
}

/// The main numbers of each answer.
pub fn readings(readings: &Readings) -> serde_json::Value {
    let corner = |patch: &Patch| (patch.area.left, patch.area.top, patch.at(patch.area.left, patch.area.top));
    serde_json::json!({
        "generation": readings.generation,
        "pixel": given(&readings.patch).map(corner),
        "box": given(&readings.statistics).map(|of| (of.area.left, of.area.top, of.area.right, of.area.bottom, of.channels[0].mean)),
        "line_points": given(&readings.profile).map(|profile| profile.channels[0].len()),
        "measures": given(&readings.comparison).map(|comparison| comparison.whole),
        "matches": given(&readings.matches).map(|found| found.matches.len()),
        "sweep": readings.sweep.iter().map(|of| Some(given(&of.comparison)?.whole.psnr)).collect::<Vec<_>>(),
    })
}
