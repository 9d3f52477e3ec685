//! Device memory that is reused, so that a drag allocates nothing. All work is on one stream, so a
//! block can be handed out again while kernels that used it are still queued.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use anyhow::Result;

use super::arguments::View;
use super::driver::{Driver, OutOfMemory};
use crate::pixels::Layout;
use crate::plan::DeviceError;

const LEAST_BYTES: usize = 16 << 10;
/// Kernels may read a few samples past the last row.
const SPARE_BYTES: usize = 64;
const MAX_IDLE_BLOCKS: usize = 96;
/// Of the memory that is free at the start. The rest is for scratch space, rounding and other programs.
const SHARE_OF_FREE: f64 = 0.6;
const SHARE_OF_CAP: f64 = 0.75;

// The preview and the exports each have a pool, and the cap is on all of them together.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());
static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);
static HELD: AtomicUsize = AtomicUsize::new(0);

/// Caps what this process allocates on the GPU from now on. The driver's own context is not counted.
pub fn cap_memory(bytes: Option<usize>) {
    CAP.store(bytes.unwrap_or(usize::MAX), SeqCst);
}

/// The bytes that this process has allocated on the GPU, idle blocks included.
pub fn memory_held() -> usize {
    HELD.load(SeqCst)
}

pub struct Pool {
    pub driver: Driver,
    /// Addresses and sizes, oldest first.
    idle: Mutex<Vec<(u64, usize)>>,
    free_at_start: usize,
}

impl Pool {
    pub fn new(driver: Driver) -> Result<Arc<Self>> {
        let pool = Arc::new(Self { free_at_start: driver.memory()?.0, driver, idle: Mutex::default() });
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        Ok(pool)
    }

    /// What results and work in progress are planned to take.
    pub fn budget(&self) -> usize {
        (SHARE_OF_FREE * self.free_at_start as f64).min(SHARE_OF_CAP * CAP.load(SeqCst) as f64) as usize
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(u64, usize)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Memory> {
        // Sizes rise in eighths, so that a block suits a slightly different size next time.
        let bytes = bytes.max(LEAST_BYTES).next_multiple_of(bytes.max(LEAST_BYTES).next_power_of_two() / 16);
        // A large block that is only half used would crowd out others.
        let most = bytes + bytes.min(self.budget() / 32);
        let mut idle = self.idle();
        let fits = idle.iter().enumerate().rev().filter(|(_, block)| (bytes..=most).contains(&block.1));
        let reused = fits.min_by_key(|(_, block)| block.1).map(|(index, _)| index).map(|index| idle.remove(index));
        drop(idle);
        let (address, bytes) = match reused {
            Some(block) => block,
            None => loop {
                match self.fresh(bytes) {
                    Err(error) if error.is::<OutOfMemory>() && free_an_idle_block() => {}
                    outcome => break (outcome?, bytes),
                }
            },
        };
        Ok(Memory { address, bytes, pool: self.clone() })
    }

    fn fresh(&self, bytes: usize) -> Result<u64> {
        let cap = CAP.load(SeqCst);
        if HELD.fetch_update(SeqCst, SeqCst, |held| Some(held + bytes).filter(|&total| total <= cap)).is_err() {
            let cause = DeviceError(format!("the work does not fit under the cap of {} MB", cap >> 20));
            return Err(anyhow::Error::new(cause).context(OutOfMemory));
        }
        self.driver.allocate(bytes).inspect_err(|_| _ = HELD.fetch_sub(bytes, SeqCst))
    }

    fn free(&self, (address, bytes): (u64, usize)) {
        self.driver.free(address);
        HELD.fetch_sub(bytes, SeqCst);
    }

    pub fn buffer(self: &Arc<Self>, layout: Layout) -> Result<Buffer> {
        Ok(Buffer { memory: Arc::new(self.allocate(layout.bytes() + SPARE_BYTES)?), layout })
    }

    pub fn holding<T: bytemuck::Pod>(self: &Arc<Self>, values: &[T]) -> Result<Memory> {
        let memory = self.allocate(size_of_val(values))?;
        self.driver.upload(memory.address, bytemuck::cast_slice(values))?;
        Ok(memory)
    }
}

/// Frees the oldest of any pool's, and returns whether there was one.
fn free_an_idle_block() -> bool {
    let pools: Vec<_> = POOLS.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(Weak::upgrade).collect();
    pools.iter().any(|pool| {
        let mut idle = pool.idle();
        (!idle.is_empty()).then(|| pool.free(idle.remove(0))).is_some()
    })
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.idle().iter().for_each(|&block| self.free(block));
    }
}

pub struct Memory {
    pub address: u64,
    pub bytes: usize,
    pub pool: Arc<Pool>,
}

impl Memory {
    pub fn to_vec<T: bytemuck::Pod>(&self, count: usize) -> Result<Vec<T>> {
        assert!(count * size_of::<T>() <= self.bytes);
        let mut values = bytemuck::zeroed_vec(count);
        self.pool.driver.download(bytemuck::cast_slice_mut(&mut values), self.address).map(|()| values)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut idle = self.pool.idle();
        idle.push((self.address, self.bytes));
        while idle.len() > MAX_IDLE_BLOCKS || idle.iter().map(|block| block.1).sum::<usize>() > self.pool.budget() / 2 {
            self.pool.free(idle.remove(0));
        }
    }
}

/// Planes in device memory.
#[derive(Clone)]
pub struct Buffer {
    pub(super) memory: Arc<Memory>,
    pub(super) layout: Layout,
}

impl Buffer {
    pub(super) fn view(&self) -> View {
        View::of(self.memory.address, self.layout)
    }
}
