//! With `HALATION_TRACE` set, the window reports what it shows on stderr, as one JSON object a line.

use std::sync::LazyLock;
use std::time::Instant;

use serde_json::{Value, json};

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
