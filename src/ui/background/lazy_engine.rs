//! An engine that starts when it is first needed.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use crate::engine::{Device, DeviceChoice, Engine};
use crate::filters::Files;

/// It is apart from the preview's, so that neither waits for the other.
pub struct LazyEngine {
    choice: DeviceChoice,
    files: Arc<dyn Files>,
    started: Mutex<Option<Arc<Engine>>>,
}

impl LazyEngine {
    pub fn new(choice: DeviceChoice, files: Arc<dyn Files>) -> Arc<Self> {
        Arc::new(Self { choice, files, started: Mutex::new(None) })
    }

    /// Another like it, which tries the device afresh.
    pub fn renewed(&self) -> Arc<Self> {
        Self::new(self.choice, self.files.clone())
    }

    /// `None` until it has started. It never waits.
    pub fn device(&self) -> Option<Device> {
        self.started.try_lock().ok()?.as_deref().map(Engine::device)
    }

    /// Starting a device takes a while, so keep this off the UI thread.
    pub fn get(&self) -> Result<Arc<Engine>> {
        let mut started = self.started.lock().unwrap_or_else(PoisonError::into_inner);
        let engine = started.take().map_or_else(|| Engine::new(self.choice, self.files.clone()).map(Arc::new), Ok)?;
        Ok(started.insert(engine).clone())
    }
}
