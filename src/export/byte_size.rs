//! A file's size as people type and read it.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByteSize(pub u64);

impl std::str::FromStr for ByteSize {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let number = lower.trim_end_matches(char::is_alphabetic);
        let unit = match lower[number.len()..].trim_end_matches("bytes").trim_end_matches('b') {
            "" => 1.0,
            "k" => 1e3,
            "m" => 1e6,
            "g" => 1e9,
            "ki" => 1024.0,
            "mi" => 1024.0 * 1024.0,
            _ => f64::NAN,
        };
        let bytes = number.trim().parse::<f64>().ok().map(|number| (number * unit).round());
        let bytes = bytes.filter(|bytes| (1.0..1e15).contains(bytes));
        Ok(Self(bytes.with_context(|| format!("`{text}` is not a size such as 250000, 250kB or 1.5MB"))? as u64))
    }
}

impl std::fmt::Display for ByteSize {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0 {
            bytes @ ..10_000 => write!(f, "{bytes} bytes"),
            bytes @ ..1_000_000 => write!(f, "{:.1} kB", bytes as f64 / 1e3),
            bytes => write!(f, "{:.2} MB", bytes as f64 / 1e6),
        }
    }
}
