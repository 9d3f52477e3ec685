//! A file's size as people type and read it.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByteSize(pub u64);

impl ByteSize {
    /// The bytes in a size such as `1.5MB`, where a bare number counts `bare` bytes and a kB has `kilo`.
    pub fn read(text: &str, bare: f64, kilo: f64) -> Option<f64> {
        let lower = text.trim().to_ascii_lowercase();
        let number = lower.trim_end_matches(char::is_alphabetic);
        let power =
            |prefix: &str| ["", "k", "m", "g"].iter().position(|known| *known == prefix).map(|power| power as i32);
        let unit = match &lower[number.len()..] {
            "" => bare,
            name => {
                let prefix = name.trim_end_matches("bytes").trim_end_matches('b');
                let (prefix, kilo) = prefix.strip_suffix('i').map_or((prefix, kilo), |binary| (binary, 1024.0));
                kilo.powi(power(prefix)?)
            }
        };
        Some((number.trim().parse::<f64>().ok()? * unit).round()).filter(|bytes| (0.0..1e15).contains(bytes))
    }
}

impl std::str::FromStr for ByteSize {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let bytes = Self::read(text, 1.0, 1e3).filter(|&bytes| bytes > 0.0);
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
