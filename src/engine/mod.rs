//! Runs chains on a device. The editor and the command line share it.

mod aids;
mod bake;
mod compare;
mod data;
mod device;
mod display;
mod executor;
mod inspection;
mod lowering;
mod matches;
mod messages;
mod overview;
mod planner;
mod preview;
mod progress;
mod pull;
mod readings;
mod scopes;
mod screen;
mod tallies;
mod tiling;
mod timing;
mod view;
mod worker;

use std::sync::Arc;

use anyhow::{Result, ensure};

pub use aids::{Aids, Probe};
pub use compare::{Comparison, Measures};
pub use data::Rescaling;
pub use device::{Device, DeviceChoice, EngineOptions};
pub use display::{ColorMap, Display, DisplayRange, Tone};
pub use inspection::{Inspection, Layer, Pattern};
pub use lowering::StepError;
pub use matches::{Match, Search};
pub use messages::{Event, Extent, Frame, Histogram, Pixels, Reference, Request, Route};
pub use progress::{Cancelled, Progress};
pub use readings::{
    Answer, Crop, Found, Moments, Patch, Profile, Questions, Readings, Statistics, Sweep, Variant, given,
};
pub use scopes::{Scope, ScopeCounts};
pub use timing::{Rehearsal, Timing};
pub use view::{Placement, View, Zoom};
pub use worker::Worker;

use crate::chain::{Chain, Step};
use crate::filters::{Blend, Context, Files};
use crate::pixels::{ColorSpace, Image, Sample, Size, Transform};
use crate::plan::{Alpha, Method, Node, Picture, Surveyor};
use device::Devices;
use executor::UNWATCHED;
use lowering::Plan;

const MOST_SHOWN_PIXELS: usize = 16 << 20;

/// How a result is to be stored.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// `None` keeps the source's. Integers are refused for counts that were not rescaled.
    pub sample: Option<Sample>,
    /// `None` keeps the source's.
    pub space: Option<ColorSpace>,
    /// Flatten transparency onto this sRGB colour, and drop alpha.
    pub background: Option<[u8; 3]>,
}

pub struct Rendered {
    pub image: Image,
    /// From the source's pixel coordinates to the result's.
    pub from_source: Transform,
}

/// Safe to share between threads.
pub struct Engine {
    devices: Devices,
    files: Arc<dyn Files>,
}

impl Engine {
    pub fn new(options: impl Into<EngineOptions>, files: Arc<dyn Files>) -> Result<Self> {
        Ok(Self { devices: Devices::new(options.into())?, files })
    }

    pub fn device(&self) -> Device {
        self.devices.current().0
    }

    /// Runs the whole chain at full resolution.
    pub fn render(&self, image: &Image, chain: &Chain, output: &Output, progress: &Progress) -> Result<Rendered> {
        chain.draw_brushes(image.size(), &|| Ok(progress.check()?))?;
        self.store(image.sample(), output, progress, |survey| self.lower(image, chain, survey))
    }

    /// Runs the chain on a small copy of an image, at `scale`, and gives it the display range that the canvas would.
    pub fn render_as_shown(&self, image: &Image, scale: f64, chain: &Chain, output: &Output) -> Result<Image> {
        let shown = |survey: Surveyor| {
            let context = Context { scale, files: &*self.files, survey };
            let result = Plan::new(Picture::new(image), chain, &context)?.result;
            ensure!(result.size().area() <= MOST_SHOWN_PIXELS, "the result is too large for a thumbnail");
            let tone = Tone::new(Display::default(), &result, data::is_data(image, survey)?, survey)?;
            Ok(Picture { holds_counts: false, ..tone.applied_to(&result) })
        };
        Ok(self.store(image.sample(), output, &Progress::default(), shown)?.image)
    }

    fn store(
        &self,
        source_sample: Sample,
        output: &Output,
        progress: &Progress,
        plan: impl Fn(Surveyor) -> Result<Picture>,
    ) -> Result<Rendered> {
        let watch = |fraction: f32| {
            progress.set_fraction(fraction.max(progress.fraction()));
            Ok(progress.check()?)
        };
        self.devices.run(|executor| {
            let mut picture = plan(&|survey| executor.survey(survey, &|_| watch(0.0)))?;
            let sample = output.sample.unwrap_or(source_sample);
            ensure!(
                sample == Sample::F32 || !picture.holds_counts,
                "the image holds counts, which do not fit {sample} samples: add `rescale` to bring them to 0..1, or export floats"
            );
            if let Some(space) = &output.space {
                picture = picture.converted_to(space)?;
            }
            if let Some(background) = output.background {
                picture = picture.flattened(background)?;
            }
            let alpha = match &picture.alpha {
                Alpha::None => None,
                Alpha::Opaque => Some(Node::white(picture.size())),
                Alpha::Plane(alpha) => Some(alpha.clone()),
            };
            let color = executor.download(&picture.color.stored_as(sample), &watch)?;
            let alpha = alpha.map(|alpha| executor.download(&alpha.stored_as(sample), &watch)).transpose()?;
            watch(1.0)?;
            Ok(Rendered { image: Image { color, alpha, space: picture.space, holds_counts: picture.holds_counts, code_bits: None }, from_source: picture.from_source })
        })
    }

    /// The size of the chain's result, without making it.
    pub fn result_size(&self, image: &Image, chain: &Chain) -> Result<Size> {
        let unmasked = chain.steps.iter().map(|step| Step { blend: Blend::default(), ..step.clone() });
        Ok(self.lower(image, &Chain { steps: unmasked.collect() }, &|survey| Ok(survey.guess()))?.size())
    }

    /// Compares colour channels as they are stored. Grey is compared with each channel of RGB.
    pub fn compare(&self, image: &Image, reference: &Image) -> Result<Comparison> {
        let [image, reference] = [image, reference].map(Picture::new);
        self.devices.run(|executor| {
            compare::compare(executor, &image, &reference, &|survey| executor.survey(survey, UNWATCHED), UNWATCHED)
        })
    }

    /// The score at each place where the template fits, as a float image: grey, or with `per_channel` as the image is.
    pub fn score_map(&self, image: &Image, template: &Image, method: Method, per_channel: bool) -> Result<Image> {
        Ok(self.scores(image, &Chain::default(), template, method, per_channel, &Progress::default())?.image)
    }

    fn lower(&self, image: &Image, chain: &Chain, survey: Surveyor) -> Result<Picture> {
        Plan::new(Picture::new(image), chain, &Context { scale: 1.0, files: &*self.files, survey })?.complete(chain)
    }
}

impl Search {
    /// The best places in a grey score map of `template`.
    pub fn best(self, scores: &Image, template: &Image) -> Vec<Match> {
        matches::best(&scores.color, template.size(), self)
    }
}
