//! Work that runs off the UI thread, and wakes the window when it ends.

use anyhow::Result;
use crossbeam_channel::Receiver;
use eframe::egui::Context;

use crate::io::without_panic;

/// Dropping a task abandons its result, but does not stop it.
pub struct Task<T>(Receiver<Result<T>>);

impl<T: Send + 'static> Task<T> {
    pub fn spawn(ctx: &Context, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let ctx = ctx.clone();
        std::thread::spawn(move || {
            if sender.send(without_panic(work)).is_ok() {
                ctx.request_repaint();
            }
        });
        Self(receiver)
    }

    /// The result, once.
    pub fn poll(&self) -> Option<Result<T>> {
        self.0.try_recv().ok()
    }

    /// Only for when the window is closing.
    pub fn wait(self) {
        self.0.recv().ok();
    }
}
