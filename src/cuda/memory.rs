//! Device memory that is reused, so that a drag allocates nothing. All work is on one stream, so a
//! block can be handed out again while kernels that used it are still queued.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::arguments::View;
use super::driver::Driver;
use crate::pixels::Layout;

const LEAST_BYTES: usize = 16 << 10;
/// Kernels may read a few samples past the last row.
const SPARE_BYTES: usize = 64;
const MAX_IDLE_BLOCKS: usize = 64;

pub struct Pool {
    pub driver: Driver,
    /// Addresses and sizes, oldest first.
    idle: Mutex<Vec<(u64, usize)>>,
    max_idle_bytes: usize,
}

impl Pool {
    pub fn new(driver: Driver, max_idle_bytes: usize) -> Arc<Self> {
        Arc::new(Self { driver, idle: Mutex::default(), max_idle_bytes })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(u64, usize)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Memory> {
        // Sizes rise in eighths, so that a block suits a slightly different size next time.
        let bytes = bytes.max(LEAST_BYTES).next_multiple_of(bytes.max(LEAST_BYTES).next_power_of_two() / 16);
        let mut idle = self.idle();
        let fits = idle.iter().enumerate().rev().filter(|(_, block)| (bytes..=2 * bytes).contains(&block.1));
        let (address, bytes) = match fits.min_by_key(|(_, block)| block.1) {
            Some((index, _)) => idle.remove(index),
            None => {
                let retry = |_| {
                    idle.drain(..).for_each(|(address, _)| self.driver.free(address));
                    self.driver.allocate(bytes)
                };
                (self.driver.allocate(bytes).or_else(retry)?, bytes)
            }
        };
        Ok(Memory { address, bytes, pool: self.clone() })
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

impl Drop for Pool {
    fn drop(&mut self) {
        self.idle().iter().for_each(|&(address, _)| self.driver.free(address));
    }
}

pub struct Memory {
    pub address: u64,
    bytes: usize,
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
        while idle.len() > MAX_IDLE_BLOCKS || idle.iter().map(|block| block.1).sum::<usize>() > self.pool.max_idle_bytes
        {
            self.pool.driver.free(idle.remove(0).0);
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
