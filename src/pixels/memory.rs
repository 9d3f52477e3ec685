//! Page-aligned host memory that is reused, since fresh pages cost more than most filters.

use std::sync::{LazyLock, Mutex};

use anyhow::{Context, Result};
use memmap2::MmapMut;

const MAX_IDLE_BYTES: usize = 4 << 30;
const MAX_IDLE_BLOCKS: usize = 256;
const ASSUMED_HOST_BYTES: usize = 8 << 30;
const HUGE_PAGE: usize = 2 << 20;

/// Oldest first.
static IDLE: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

fn idle() -> std::sync::MutexGuard<'static, Vec<MmapMut>> {
    IDLE.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The bytes of memory that the machine has, or that this process's container may use.
pub fn host_memory() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let Ok(mut system) = sysinfo::System::new() else { return ASSUMED_HOST_BYTES };
        system.refresh_memory();
        match system.total_memory() {
            0 => ASSUMED_HOST_BYTES,
            total => system.cgroup_limits().map_or(total, |limits| limits.total_memory.min(total)) as usize,
        }
    });
    *BYTES
}

/// Makes room for a codec that takes much memory of its own.
pub fn release_idle_memory() {
    idle().clear();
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
        let mut freed = Vec::new();
        while bytes > 8 * HUGE_PAGE
            && freed.iter().map(|block: &MmapMut| block.len()).sum::<usize>() < bytes
            && !idle.is_empty()
        {
            freed.push(idle.remove(0));
        }
        drop(idle);
        if let Some(block) = freed.into_iter().max_by_key(|block| block.len()).and_then(|block| resized(block, bytes)) {
            return Ok(Self(Some(block)));
        }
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

/// Keeps the pages that a block has, which spares a batch of mixed sizes much clearing.
#[cfg(target_os = "linux")]
fn resized(mut block: MmapMut, bytes: usize) -> Option<MmapMut> {
    // SAFETY: the map is anonymous, so it has no file to outgrow.
    unsafe { block.remap(bytes, memmap2::RemapOptions::new().may_move(true)) }.ok().map(|()| block)
}

#[cfg(not(target_os = "linux"))]
fn resized(_: MmapMut, _: usize) -> Option<MmapMut> {
    None
}

impl Drop for Block {
    fn drop(&mut self) {
        let (mut idle, most) = (idle(), MAX_IDLE_BYTES.min(host_memory() / 16));
        idle.extend(self.0.take());
        while idle.len() > MAX_IDLE_BLOCKS || idle.iter().map(|block| block.len()).sum::<usize>() > most {
            idle.remove(0);
        }
    }
}
