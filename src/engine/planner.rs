//! Plans what a request asks to see, and remembers the statistics and the template that this takes.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::data;
use super::executor::{Executor, UNWATCHED, Watch};
use super::lowering::Plan;
use super::{Extent, Pattern, Reference, Request};
use crate::filters::{Context, Files};
use crate::pixels::Image;
use crate::plan::{Border, Kernel, Key, Picture, Survey, Surveyor};
use crate::recent::Recent;

const REMEMBERED_SURVEYS: usize = 64;

/// It serves one source image.
pub struct Planner {
    pub files: Arc<dyn Files>,
    /// The source holds measurements, which are shown stretched and never rounded.
    pub is_data: bool,
    /// Each survey keeps alive what its key was made from.
    surveys: RefCell<Recent<Key, (Survey, Vec<f64>), REMEMBERED_SURVEYS>>,
    template: RefCell<Option<(Key, Image)>>,
}

impl Planner {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self { files, is_data: false, surveys: RefCell::default(), template: RefCell::default() }
    }

    pub fn classify(&mut self, executor: &dyn Executor, image: &Image) -> Result<()> {
        let is_data = data::is_data(image, &self.surveyor(executor, UNWATCHED))?;
        self.is_data = is_data;
        Ok(())
    }

    /// Computes nothing. Also says whether a step needs statistics that are not known yet, and then the plan has
    /// the right size and no more.
    pub fn outline(&self, request: &Request) -> Result<(Plan, bool)> {
        let is_guess = Cell::new(false);
        let survey = |survey: &Survey| {
            let known = self.recall(survey);
            is_guess.set(is_guess.get() || known.is_none());
            Ok(known.unwrap_or_else(|| survey.guess()))
        };
        Ok((self.plan(Picture::new(&request.image), request, 1.0, &survey)?, is_guess.get()))
    }

    /// `source` is the request's image at `scale`.
    pub fn plan(&self, source: Picture, request: &Request, scale: f64, survey: Surveyor) -> Result<Plan> {
        let context = &Context { scale, files: &*self.files, survey };
        let mut plan = Plan::new(source, &request.chain, context)?;
        if let Reference::Chain(other) = &request.reference {
            plan.compare_with(other, &request.chain, context)?;
        }
        if let Some(step) = request.aids.mask {
            plan.show_mask(step, &request.chain, context)?;
        }
        if self.is_data || request.inspection.is_unrounded {
            // What reads them later must read what is kept, and not take over their formulas.
            for picture in [&mut plan.result, &mut plan.before] {
                *picture = picture.on_all_channels(|node| node.stored_as(node.sample()));
            }
        } else {
            plan = plan.for_preview();
        }
        if let Reference::File(path) = &request.reference {
            match reference_file(path, &plan.result, context) {
                Ok(picture) => plan.before = picture,
                Err(error) => plan.before_failure = Some(format!("{error:#}")),
            }
        }
        Ok(plan)
    }

    /// Answers from memory where it can.
    pub fn surveyor<'a>(
        &'a self,
        executor: &'a dyn Executor,
        watch: Watch<'a>,
    ) -> impl Fn(&Survey) -> Result<Vec<f64>> + 'a {
        move |survey| {
            if let Some(answer) = self.recall(survey) {
                return Ok(answer);
            }
            let answer = executor.survey(survey, watch)?;
            self.surveys.borrow_mut().insert(survey.key(), (survey.clone(), answer.clone()));
            Ok(answer)
        }
    }

    fn recall(&self, survey: &Survey) -> Option<Vec<f64>> {
        self.surveys.borrow_mut().get(&survey.key()).map(|(_, answer)| answer.clone())
    }

    /// The same allocation for as long as its pixels are the same, since score maps are keyed by that.
    pub fn template(
        &self,
        executor: &dyn Executor,
        pattern: &Pattern,
        request: &Request,
        watch: Watch,
    ) -> Result<Image> {
        let (image, corners) = match pattern {
            Pattern::File(path) => return self.files.image(path),
            Pattern::Cut { image, corners } => (image, *corners),
        };
        let result = self.plan(Picture::new(image), request, 1.0, &self.surveyor(executor, watch))?.result;
        let area = Extent::of(&result).area(corners);
        ensure!(!area.is_empty(), "the template's box lies outside the result");
        let node = result.color.extract(area, Border::Replicate, None);
        if let Some((_, template)) = self.template.borrow().as_ref().filter(|(key, _)| *key == node.key()) {
            return Ok(template.clone());
        }
        let (color, Picture { space, holds_counts, .. }) = (executor.download(&node, watch)?, result);
        let template = Image { color, alpha: None, space, holds_counts, code_bits: None };
        *self.template.borrow_mut() = Some((node.key(), template.clone()));
        Ok(template)
    }
}

/// A file that stands for `result`, at its scale.
fn reference_file(path: &Path, result: &Picture, context: &Context) -> Result<Picture> {
    let picture = Picture::new(&context.files.image(path)?);
    let (own, wanted) = (picture.size(), result.size());
    let is_near = |own: usize, wanted: usize| (own as f64 * context.scale - wanted as f64).abs() <= 2.0;
    let suits_draft = context.scale < 1.0 && is_near(own.width, wanted.width) && is_near(own.height, wanted.height);
    let name = path.file_name().unwrap_or_default().display();
    ensure!(own == wanted || suits_draft, "{name} is {own}, but the result is {wanted}");
    Ok(picture.resized(wanted, Kernel::Area, true, false).stored_as(picture.source_sample))
}
