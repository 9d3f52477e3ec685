//! Numbers about the picture on screen. They are taken after its exact frame, from the results that it kept.

mod probes;
mod sweep;

use std::sync::Arc;

use anyhow::Result;

pub use self::probes::{Moments, Patch, Profile, Statistics};
pub use self::sweep::{Crop, Sweep, Variant};
use super::executor::{Executor, Watch};
use super::lowering::Plan;
use super::planner::Planner;
use super::{Cancelled, Comparison, Extent, Match, Pattern, Request, Search, Tone, compare, matches};
use crate::pixels::{Image, Planes, Rect};
use crate::plan::{self, DeviceError, Key, Node};

/// What is to be read. It stands until other questions are asked, and the default asks nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Questions {
    /// The raw values in this part of the result.
    pub patch: Option<Rect>,
    /// Statistics of the box between two points of the source.
    pub statistics: Option<[[f64; 2]; 2]>,
    /// Values along the line between two points of the source.
    pub profile: Option<[[f64; 2]; 2]>,
    /// Error measures against the reference.
    pub comparison: bool,
    pub matches: Option<(Pattern, Search)>,
    pub sweep: Option<Sweep>,
}

/// What has been read so far. Until it is complete, an answer may be about an earlier frame or question.
#[derive(Clone, Default)]
pub struct Readings {
    pub generation: u64,
    pub questions: Questions,
    pub is_complete: bool,
    pub patch: Answer<Patch>,
    pub statistics: Answer<Statistics>,
    pub profile: Answer<Profile>,
    pub comparison: Answer<Comparison>,
    pub matches: Answer<Found>,
    /// One for each of the sweep's chains.
    pub sweep: Vec<Variant>,
}

/// `None` if it was not asked, or has not come yet.
pub type Answer<T> = Option<Result<Arc<T>, String>>;

/// The answer, if it has come and is no failure.
pub fn given<T>(answer: &Answer<T>) -> Option<&T> {
    answer.as_ref()?.as_deref().ok()
}

pub struct Found {
    pub template: Image,
    pub matches: Vec<Match>,
    /// Of the result that was searched.
    pub extent: Extent,
}

/// What an exact frame showed.
pub struct Scene {
    pub request: Request,
    pub plan: Plan,
    pub tone: Tone,
    /// All that is worth keeping is made into these.
    pub roots: Vec<Node>,
}

/// What it takes to read a scene.
#[derive(Clone, Copy)]
pub struct Desk<'a> {
    pub executor: &'a dyn Executor,
    pub planner: &'a Planner,
    pub scene: &'a Scene,
    pub watch: Watch<'a>,
}

/// Reads a little at a time, and nothing twice.
#[derive(Default)]
pub struct Reader {
    patch: Memo<(Vec<Key>, Rect), Patch>,
    statistics: Memo<(Key, Rect), Statistics>,
    profile: Memo<(Key, [[f64; 2]; 2]), Profile>,
    comparison: Memo<(Key, Key, Option<String>), Comparison>,
    matches: Memo<(Key, Option<u64>, Pattern, Search), Found>,
    scores: Option<(Key, Arc<Planes>)>,
    sweep: sweep::Sweeper,
}

impl Reader {
    /// Answers the quick questions, and with `may_be_slow` takes one step on the others.
    pub fn advance(&mut self, desk: Desk, questions: &Questions, may_be_slow: bool) -> Result<Readings> {
        let Desk { executor, scene: Scene { request, plan, .. }, watch, .. } = desk;
        let (result, extent) = (&plan.result, Extent::of(&plan.result));
        let (key, keys) = (result.color.key(), result.nodes().iter().map(Node::key).collect::<Vec<_>>());

        let patch = questions.patch.map(|area| (keys, area.intersection(extent.size.rect())));
        self.patch.update(patch, &mut true, |(_, area)| Patch::read(executor, result, *area, watch))?;
        let area = questions.statistics.map(|corners| (key, extent.area(corners)));
        self.statistics.update(area, &mut true, |(_, area)| Statistics::read(executor, &result.color, *area, watch))?;
        let line = questions.profile.map(|ends| (key, ends.map(|end| extent.from_source.apply(end))));
        self.profile.update(line, &mut true, |(_, ends)| Profile::read(executor, &result.color, *ends, watch))?;

        let has_turn = &mut may_be_slow.clone();
        let pair = questions.comparison.then(|| (key, plan.before.color.key(), plan.before_failure.clone()));
        let find = questions.matches.clone().map(|(pattern, search)| (key, desk.file_id(&pattern), pattern, search));
        self.scores.take_if(|_| find.is_none());
        let are_done = [
            self.comparison.update(pair, has_turn, |_| desk.compare(plan))?,
            self.matches
                .update(find, has_turn, |(.., pattern, search)| desk.find(pattern, *search, &mut self.scores))?,
            self.sweep.advance(desk, questions.sweep.as_ref(), *has_turn)?,
        ];
        Ok(Readings {
            generation: request.generation,
            questions: questions.clone(),
            is_complete: are_done == [true; 3],
            patch: self.patch.answer(),
            statistics: self.statistics.answer(),
            profile: self.profile.answer(),
            comparison: self.comparison.answer(),
            matches: self.matches.answer(),
            sweep: self.sweep.variants(),
        })
    }
}

impl Desk<'_> {
    fn compare(self, plan: &Plan) -> Result<Comparison> {
        if let Some(failure) = &plan.before_failure {
            anyhow::bail!("{failure}");
        }
        let survey = self.planner.surveyor(self.executor, self.watch);
        self.executor.keep(&plan.before.nodes(), self.watch)?;
        compare::compare(self.executor, &plan.result, &plan.before, &survey, self.watch)
    }

    /// Changes with the contents of a template's file.
    fn file_id(self, pattern: &Pattern) -> Option<u64> {
        let Pattern::File(path) = pattern else { return None };
        Some(self.planner.files.image(path).ok()?.color.id())
    }

    /// The map stays on the host, so that another threshold only picks from it again.
    fn find(self, pattern: &Pattern, search: Search, kept: &mut Option<(Key, Arc<Planes>)>) -> Result<Found> {
        let Scene { request, plan, .. } = self.scene;
        let template = self.planner.template(self.executor, pattern, request, self.watch)?;
        let node = plan::score_map(&plan.result.color, &template.color, search.method, false)?;
        let (_, scores) = match kept.take().filter(|(key, _)| *key == node.key()) {
            Some(scores) => kept.insert(scores),
            None => kept.insert((node.key(), self.executor.download(&node, self.watch)?)),
        };
        Ok(Found {
            matches: matches::best(scores, template.size(), search),
            template,
            extent: Extent::of(&plan.result),
        })
    }
}

/// An answer, and all that it depends on.
struct Memo<Question, T>(Option<(Question, Result<Arc<T>, String>)>);

impl<Question, T> Default for Memo<Question, T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Question: PartialEq, T> Memo<Question, T> {
    /// Reading uses up the turn. Returns whether the answer is now current.
    fn update(
        &mut self,
        question: Option<Question>,
        has_turn: &mut bool,
        read: impl FnOnce(&Question) -> Result<T>,
    ) -> Result<bool> {
        match question {
            None => self.0 = None,
            Some(question) if self.0.as_ref().is_some_and(|(answered, _)| *answered == question) => {}
            Some(question) if std::mem::take(has_turn) => {
                let answer = as_answer(read(&question))?;
                self.0 = Some((question, answer));
            }
            Some(_) => return Ok(false),
        }
        Ok(true)
    }

    fn answer(&self) -> Answer<T> {
        self.0.as_ref().map(|(_, answer)| answer.clone())
    }
}

/// A question that cannot be answered has the reason as its answer. Only cancelling and a failing device end the work.
pub fn as_answer<T>(outcome: Result<T>) -> Result<Result<Arc<T>, String>> {
    match outcome {
        Err(error) if error.is::<Cancelled>() || error.is::<DeviceError>() => Err(error),
        outcome => Ok(outcome.map(Arc::new).map_err(|error| format!("{error:#}"))),
    }
}
