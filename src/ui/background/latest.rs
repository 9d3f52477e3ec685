//! Keeps the answer to a changing question up to date, off the UI thread.

use std::sync::Arc;

use anyhow::Result;
use eframe::egui::Context;

use super::Task;
use crate::engine::Progress;

/// One question is worked on at a time. A newer one cancels it, and so does dropping this.
pub struct Latest<Question, Answer> {
    running: Option<(Question, Arc<Progress>, Task<Answer>)>,
    answered: Option<(Question, Result<Answer>)>,
}

impl<Question, Answer> Default for Latest<Question, Answer> {
    fn default() -> Self {
        Self { running: None, answered: None }
    }
}

impl<Question: Clone + PartialEq + Send + 'static, Answer: Send + 'static> Latest<Question, Answer> {
    /// Call on each pass. `work` runs only if the question has no answer yet.
    pub fn ask(
        &mut self,
        ctx: &Context,
        question: &Question,
        work: impl FnOnce(Question, &Progress) -> Result<Answer> + Send + 'static,
    ) {
        if let Some((asked, progress, task)) = self.running.take() {
            if asked != *question {
                progress.cancel();
            }
            match task.poll() {
                None => self.running = Some((asked, progress, task)),
                Some(answer) if progress.check().is_ok() => self.answered = Some((asked, answer)),
                Some(_) => {}
            }
        }
        if self.running.is_none() && self.answered.as_ref().is_none_or(|(asked, _)| asked != question) {
            let progress = Arc::new(Progress::default());
            let (asked, shared) = (question.clone(), progress.clone());
            self.running = Some((question.clone(), progress, Task::spawn(ctx, move || work(asked, &shared))));
        }
    }

    /// While it is busy, this answers an earlier question.
    pub fn answer(&self) -> Option<&Result<Answer>> {
        self.answered.as_ref().map(|(_, answer)| answer)
    }

    pub fn take(&mut self) -> Option<Result<Answer>> {
        self.answered.take().map(|(_, answer)| answer)
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }
}

impl<Question, Answer> Drop for Latest<Question, Answer> {
    fn drop(&mut self) {
        self.running.iter().for_each(|(_, progress, _)| progress.cancel());
    }
}
