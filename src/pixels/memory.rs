//! Page-aligned host memory that is reused, since fresh pages cost more than most filters.

use std::sync::Mutex;

use anyhow::{Context, Result};
use memmap2::MmapMut;

const MAX_IDLE_BYTES: usize = 1 << 30;
const MAX_IDLE_BLOCKS: usize = 256;
const HUGE_PAGE: usize = 2 << 20;

/// Oldest first.
static IDLE: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

fn idle() -> std::sync::MutexGuard<'static, Vec<MmapMut>> {
    IDLE.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// At least the bytes asked for, with whatever they last held.
pub struct Block(Option<MmapMut>);

impl Block {
    pub fn new(bytes: usize) -> Result<Self> {
        let bytes = bytes.next_multiple_of(if bytes < HUGE_PAGE { 4096 } else { HUGE_PAGE });
        let mut idle = idle();
        // The newest block is the likeliest to be in the processor's cache.
        if let Some(index) = idle.iter().rposition(|block| (bytes..=bytes + bytes / 2).contains(&block.len())) {
            return Ok(Self(Some(idle.remove(index))));
        }
        // Free as much as a large block takes, so that reuse does not raise the peak.
        let mut freed = 0;
        while bytes > 8 * HUGE_PAGE && freed < bytes && !idle.is_empty() {
            freed += idle.remove(0).len();
        }
        drop(idle);
        let block = MmapMut::map_anon(bytes).with_context(|| format!("out of memory for {} MB", bytes >> 20))?;
        #[cfg(target_os = "linux")]
        block.advise(memmap2::Advice::HugePage).ok();
        Ok(Self(Some(block)))
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.0.as_deref_mut().unwrap_or_default()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut idle = idle();
        idle.extend(self.0.take());
        while idle.len() > MAX_IDLE_BLOCKS || idle.iter().map(|block| block.len()).sum::<usize>() > MAX_IDLE_BYTES {
            idle.remove(0);
        }
    }
}
