//! Error measures between two images.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::Engine;
use super::executor::{Executor, UNWATCHED, Watch};
use crate::expr::Float;
use crate::pixels::{ColorSpace, Image, Sample};
use crate::plan::{Errors, Measure, Node, Picture, Surveyor, finite_range};

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub whole: Measures,
    pub channels: Vec<Measures>,
}

/// On the 0..1 scale. JSON has `null` for what is infinite or undefined.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Measures {
    pub max_abs: f64,
    pub mean_abs: f64,
    pub rmse: f64,
    pub psnr: f64,
    pub rel_l1: f64,
    pub rel_l2: f64,
    pub mean_rel: f64,
    pub max_rel: f64,
    /// `None` for an image smaller than the 11x11 window.
    pub ssim: Option<f64>,
}

impl Measures {
    pub fn named(&self) -> [(&'static str, Option<f64>); 9] {
        macro_rules! named {
            ($($field:ident),*) => { [$((stringify!($field), self.$field.into())),*] };
        }
        named!(max_abs, mean_abs, rmse, psnr, rel_l1, rel_l2, mean_rel, max_rel, ssim)
    }

    fn new(errors: Errors, ssim: Option<f64>) -> Self {
        let ratio = |error: f64, reference: f64| if error == 0.0 { 0.0 } else { error / reference };
        let mean_squared = errors.sum_squared / errors.count;
        Self {
            max_abs: errors.max_abs,
            mean_abs: errors.sum_abs / errors.count,
            rmse: mean_squared.sqrt(),
            psnr: -10.0 * mean_squared.log10(),
            rel_l1: ratio(errors.sum_abs, errors.reference_abs),
            rel_l2: ratio(errors.sum_squared, errors.reference_squared).sqrt(),
            mean_rel: errors.sum_rel / errors.count,
            max_rel: errors.max_rel,
            ssim,
        }
    }
}

pub fn compare(
    executor: &dyn Executor,
    image: &Picture,
    reference: &Picture,
    surveyor: Surveyor,
    watch: Watch,
) -> Result<Comparison> {
    let holds_counts = reference.holds_counts;
    let (image, reference) = (&image.color, &reference.color);
    let errors = Errors::per_channel(image, reference, &executor.measure(&Measure::errors(image, reference)?, watch)?);
    let [low, high] = if reference.sample() == Sample::F32 { finite_range(reference, surveyor)? } else { [0.0, 1.0] };
    let range = if holds_counts { (high - low).max(1.0) } else { 1.0 };
    let ssim = match Measure::ssim(image, reference, (low + high) / 2.0, range) {
        Some(measure) => {
            executor.measure(&measure, watch)?.iter().map(|sum| sum / measure.map().size().area() as f64).collect()
        }
        None => Vec::new(),
    };
    let mean_ssim = (!ssim.is_empty()).then(|| ssim.iter().sum::<f64>() / ssim.len() as f64);
    Ok(Comparison {
        whole: Measures::new(errors.iter().copied().fold(Errors::default(), Errors::merged), mean_ssim),
        channels: errors
            .iter()
            .enumerate()
            .map(|(channel, &errors)| Measures::new(errors, ssim.get(channel).copied()))
            .collect(),
    })
}

/// `abs(image - reference) * gain`, for two nodes of one size.
pub fn difference(image: &Node, reference: &Node, gain: f64) -> Node {
    let gain = Float::argument(gain);
    image.zip_each(reference, |a, b| (a - b).abs() * &gain)
}

impl Engine {
    /// `abs(image - reference) * gain` of the colour channels, stored as `sample`.
    pub fn difference(&self, image: &Image, reference: &Image, gain: f64, sample: Sample) -> Result<Image> {
        let [a, b] = [image, reference].map(|image| Node::source(&image.color));
        ensure!(a.size() == b.size(), "the image is {}, but the reference is {}", a.size(), b.size());
        let map = difference(&a, &b, gain).stored_as(sample);
        let color = self.devices.run(|executor| executor.download(&map, UNWATCHED))?;
        Ok(Image { color, alpha: None, space: ColorSpace::untagged(sample), holds_counts: false, code_bits: None })
    }
}
