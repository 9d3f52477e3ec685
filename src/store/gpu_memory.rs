//! A cap on GPU memory, as it is typed and stored.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::export::ByteSize;

const MEGABYTE: usize = 1 << 20;

/// In MB of 2^20 bytes, as cards are sold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct GpuMemory(u32);

impl GpuMemory {
    const LEAST: u32 = 16;
    /// What the window offers.
    pub const USUAL: [Self; 6] = [Self(512), Self(1024), Self(2048), Self(4096), Self(8192), Self(16384)];

    pub fn bytes(self) -> usize {
        (self.0 as usize).saturating_mul(MEGABYTE)
    }
}

impl TryFrom<u32> for GpuMemory {
    type Error = anyhow::Error;

    fn try_from(megabytes: u32) -> Result<Self> {
        ensure!(megabytes >= Self::LEAST, "the least GPU memory is {} MB; for gigabytes, write 2GB", Self::LEAST);
        Ok(Self(megabytes))
    }
}

impl std::str::FromStr for GpuMemory {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let megabytes = ByteSize::read(text, MEGABYTE as f64, 1024.0).map(|bytes| bytes / MEGABYTE as f64);
        Self::try_from(megabytes.with_context(|| format!("`{text}` is not a size such as 512MB or 2GB"))? as u32)
    }
}

impl std::fmt::Display for GpuMemory {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.0.is_multiple_of(1024) { write!(f, "{} GB", self.0 / 1024) } else { write!(f, "{} MB", self.0) }
    }
}
