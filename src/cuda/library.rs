//! Compiled modules and uploaded tables, each made on first use.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cudarc::driver::sys::CUmodule;

use super::driver::Handle;
use super::memory::{Memory, Pool};
use crate::expr::Table;
use crate::plan::{DeviceError, Key, key_of};

/// Each committed module's name and PTX.
static EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));

const REMEMBERED_TABLES: usize = 48;

type Module = Handle<CUmodule>;
type Loading = OnceLock<Result<Module, String>>;

pub struct Library {
    pool: Arc<Pool>,
    /// A module is compiled outside the map's lock, so that others can be used meanwhile.
    modules: Mutex<HashMap<Key, Arc<Loading>>>,
    /// Most recently used last.
    tables: Mutex<Vec<Uploaded>>,
    waited_micros: AtomicU64,
}

struct Uploaded {
    key: Key,
    memory: Arc<Memory>,
    /// Keeps the key from being given to another table.
    _table: Option<Table>,
}

impl Library {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self { pool, modules: Mutex::default(), tables: Mutex::default(), waited_micros: AtomicU64::new(0) }
    }

    pub fn embedded(&self, name: &str) -> Result<Module> {
        let (_, ptx) =
            EMBEDDED.iter().find(|(known, _)| *known == name).with_context(|| format!("no module is called {name}"))?;
        self.module(key_of(name), || (*ptx).to_owned())
    }

    pub fn module(&self, key: Key, ptx: impl FnOnce() -> String) -> Result<Module> {
        let started = Instant::now();
        let module = self.load(key, ptx);
        self.waited_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        module.map_err(|message| DeviceError(message).into())
    }

    /// A module for a newer GPU fails to load, and is never asked for.
    pub fn load_all(&self, proceed: &dyn Fn() -> bool) {
        for &(name, ptx) in EMBEDDED.iter().take_while(|_| proceed()) {
            self.load(key_of(name), || ptx.to_owned()).ok();
        }
    }

    pub fn waited(&self) -> Duration {
        Duration::from_micros(self.waited_micros.load(Ordering::Relaxed))
    }

    fn load(&self, key: Key, ptx: impl FnOnce() -> String) -> Result<Module, String> {
        let slot = self.modules.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        slot.get_or_init(|| self.pool.driver.load(&ptx()).map_err(|error| error.to_string())).clone()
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
        let uploaded = match tables.iter().position(|uploaded| uploaded.key == key) {
            Some(index) => tables.remove(index),
            None => {
                if tables.len() == REMEMBERED_TABLES {
                    tables.remove(0);
                }
                Uploaded { key, memory: Arc::new(upload()?), _table: table.cloned() }
            }
        };
        let memory = uploaded.memory.clone();
        tables.push(uploaded);
        Ok(memory)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        let modules = self.modules.get_mut().unwrap_or_else(PoisonError::into_inner);
        modules.values().filter_map(|slot| slot.get()?.clone().ok()).for_each(|module| self.pool.driver.unload(module));
    }
}
