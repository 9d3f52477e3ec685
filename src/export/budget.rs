//! Bounds the memory that a batch's threads take together.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(super) struct Budget {
    limit: usize,
    /// Held by the thread whose turn it is, so that small images cannot keep a large one waiting.
    turn: Mutex<()>,
    used: Mutex<usize>,
    freed: Condvar,
}

pub(super) struct Turn<'a> {
    budget: &'a Budget,
    _held: MutexGuard<'a, ()>,
}

/// Gives its bytes back when dropped.
pub(super) struct Share<'a>(&'a Budget, usize);

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, turn: Mutex::default(), used: Mutex::default(), freed: Condvar::new() }
    }

    pub fn wait_for_turn(&self) -> Turn<'_> {
        Turn { budget: self, _held: self.turn.lock().unwrap_or_else(PoisonError::into_inner) }
    }
}

impl<'a> Turn<'a> {
    /// Waits until `bytes` fit, or until nothing else is running.
    pub fn take(self, bytes: usize) -> Share<'a> {
        let Budget { limit, used, freed, .. } = self.budget;
        let used = used.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |used: &mut usize| *used > 0 && *used + bytes > *limit;
        *freed.wait_while(used, is_full).unwrap_or_else(PoisonError::into_inner) += bytes;
        Share(self.budget, bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.used.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::Budget;

    #[test]
    fn shares_stay_within_the_limit_and_an_oversized_one_runs_alone() {
        let (budget, held) = (Budget::new(100), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            for bytes in [30, 40, 50, 60, 250] {
                let (budget, held) = (&budget, &held);
                scope.spawn(move || {
                    for _ in 0..200 {
                        let _share = budget.wait_for_turn().take(bytes);
                        let total = held.fetch_add(bytes, SeqCst) + bytes;
                        assert!(total <= 100 || total == bytes, "{total} bytes are held");
                        std::thread::yield_now();
                        held.fetch_sub(bytes, SeqCst);
                    }
                });
            }
        });
    }
}
