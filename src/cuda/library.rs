//! Compiled modules and uploaded tables, each made on first use.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cudarc::driver::sys::CUmodule;

use super::driver::Handle;
use super::memory::{Memory, Pool};
use crate::expr::Table;
use crate::plan::{Key, key_of};
use crate::recent::Recent;

/// Each committed module's name and PTX.
static EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));

const REMEMBERED_TABLES: usize = 48;
/// Painting a mask makes a large table for each frame.
const MAX_TABLE_BYTES: usize = 384 << 20;
/// Each new run of per-pixel steps is a module of its own.
const REMEMBERED_MODULES: usize = 256;

const MOST_COMPILERS: usize = 8;

pub struct Module {
    handle: Handle<CUmodule>,
    pool: Arc<Pool>,
}

impl AsRef<Handle<CUmodule>> for Module {
    fn as_ref(&self) -> &Handle<CUmodule> {
        &self.handle
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.pool.driver.unload(self.handle);
    }
}

/// A module is compiled under a lock of its own, so that others can be used meanwhile.
type Slot = Arc<Mutex<Option<Arc<Module>>>>;

pub struct Library {
    pool: Arc<Pool>,
    modules: Mutex<Recent<Key, Slot, REMEMBERED_MODULES>>,
    tables: Mutex<Recent<Key, Uploaded, REMEMBERED_TABLES>>,
    waited_micros: AtomicU64,
}

struct Uploaded {
    memory: Arc<Memory>,
    /// Keeps the key from being given to another table.
    _table: Option<Table>,
}

impl Library {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self { pool, modules: Mutex::default(), tables: Mutex::default(), waited_micros: AtomicU64::new(0) }
    }

    pub fn embedded(&self, name: &str) -> Result<Arc<Module>> {
        let (_, ptx) =
            EMBEDDED.iter().find(|(known, _)| *known == name).with_context(|| format!("no module is called {name}"))?;
        self.module(key_of(name), || (*ptx).to_owned())
    }

    pub fn module(&self, key: Key, ptx: impl FnOnce() -> String) -> Result<Arc<Module>> {
        let started = Instant::now();
        let module = self.load(key, ptx);
        self.waited_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        module
    }

    /// A module for a newer GPU fails to load, and is never asked for.
    pub fn load_all(&self, proceed: &(dyn Fn() -> bool + Sync)) {
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(&(name, ptx)) = EMBEDDED.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| proceed()) {
                self.load(key_of(name), || ptx.to_owned()).ok();
            }
        };
        let threads = (rayon::current_num_threads() / 2).clamp(1, MOST_COMPILERS);
        std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    }

    /// Leaves small blocks idle, so that the tables of a drag need no allocation.
    pub fn reserve_tables(&self) -> Result<()> {
        (0..REMEMBERED_TABLES + 4).map(|_| self.pool.allocate(0)).collect::<Result<Vec<_>>>().map(drop)
    }

    pub fn waited(&self) -> Duration {
        Duration::from_micros(self.waited_micros.load(Ordering::Relaxed))
    }

    fn load(&self, key: Key, ptx: impl FnOnce() -> String) -> Result<Arc<Module>> {
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = modules.get(&key).cloned().unwrap_or_default();
        let forgotten = modules.insert(key, slot.clone());
        drop((modules, forgotten));
        let mut loaded = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let module = match loaded.take() {
            Some(module) => module,
            None => Arc::new(Module { handle: self.pool.driver.load(&ptx())?, pool: self.pool.clone() }),
        };
        Ok(loaded.insert(module).clone())
    }

    pub fn table(&self, table: &Table) -> Result<Arc<Memory>> {
        self.remembered(table.key(), Some(table), || self.pool.holding(table.values()))
    }

    pub fn weights(&self, weights: &[f32]) -> Result<Arc<Memory>> {
        self.remembered(key_of(bytemuck::cast_slice::<f32, u32>(weights)), None, || self.pool.holding(weights))
    }

    pub fn derived<T: bytemuck::Pod>(&self, key: Key, values: impl FnOnce() -> Vec<T>) -> Result<Arc<Memory>> {
        self.remembered(key, None, || self.pool.holding(&values()))
    }

    fn remembered(
        &self,
        key: Key,
        table: Option<&Table>,
        upload: impl FnOnce() -> Result<Memory>,
    ) -> Result<Arc<Memory>> {
        let mut tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || upload().map(|memory| Uploaded { memory: Arc::new(memory), _table: table.cloned() });
        let memory = tables.get_or_make(key, make)?.memory.clone();
        let room = MAX_TABLE_BYTES.min(self.pool.budget() / 8);
        let mut held: usize = tables.values().map(|table| table.memory.bytes).sum();
        tables.retain(|table| {
            let stays = held <= room || Arc::strong_count(&table.memory) > 1;
            held -= if stays { 0 } else { table.memory.bytes };
            stays
        });
        Ok(memory)
    }
}
