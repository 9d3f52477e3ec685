//! Template matching: one correlation, and a map that turns its sums into each method's score.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{Key, Node, Op, key_of};
use crate::expr::Float;
use crate::pixels::{Layout, Planes, Sample, Size};
use crate::with_primitive;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Normalised correlation after removing each mean
    #[default]
    Ccoeff,
    /// Normalised correlation
    Ccorr,
    /// Normalised squared difference; lower is better
    Sqdiff,
}

impl Method {
    /// The score where `sqdiff` would divide by zero or meet NaN, and its ceiling.
    pub const WORST_SQDIFF: f32 = 1e6;
}

/// A template on the scale of the image's stored samples.
pub struct Template {
    pub size: Size,
    /// The type that the template was stored as.
    pub sample: Sample,
    pub means: Vec<f64>,
    /// For each plane, its rows less its mean.
    pub centred: Vec<Vec<f64>>,
    pub key: Key,
}

impl Template {
    /// A grey template serves for each of `planes`.
    fn new(template: &Planes, planes: usize, sample: Sample) -> Result<Self> {
        let layout = template.layout();
        let scale = f64::from(sample.white()) / f64::from(layout.sample.white());
        let (mut means, mut centred) = (Vec::new(), Vec::new());
        for plane in 0..planes {
            let rows = 0..layout.size.height;
            let values: Vec<f64> = with_primitive!(layout.sample, T => {
                rows.flat_map(|y| template.row::<T>(plane % layout.planes, y)).map(|&v| f64::from(v) * scale).collect()
            });
            // Measured from the first sample, a flat template's mean is exact.
            let mean = values[0] + values.iter().map(|v| v - values[0]).sum::<f64>() / values.len() as f64;
            ensure!(mean.is_finite(), "the template holds NaN or an infinity");
            centred.push(values.iter().map(|v| v - mean).collect());
            means.push(mean);
        }
        Ok(Self {
            size: layout.size,
            sample: layout.sample,
            means,
            centred,
            key: key_of((template.id(), planes, sample)),
        })
    }
}

/// The score at each window's top left: one plane, or one for each channel.
pub fn score_map(image: &Node, template: &Planes, method: Method, per_channel: bool) -> Result<Node> {
    let (outer, inner, planes) = (image.size(), template.layout().size, image.layout().planes);
    ensure!(
        inner.width <= outer.width && inner.height <= outer.height,
        "the {inner} template is larger than the {outer} image"
    );
    ensure!(template.layout().planes <= planes, "the template is RGB, but the image is grey");
    let template = Arc::new(Template::new(template, planes, image.sample())?);
    let size = Size::new(outer.width - inner.width + 1, outer.height - inner.height + 1);
    let sums = Node::new(
        Op::Correlate(template.clone()),
        vec![image.clone()],
        Layout { size, planes: 3 * planes, sample: Sample::F32 },
    );
    Ok(sums.map(|sums| {
        let channels: Vec<usize> = (0..planes).collect();
        channels
            .chunks(if per_channel { 1 } else { planes })
            .map(|channels| score(&template, method, sums, channels))
            .collect()
    }))
}

fn score(template: &Template, method: Method, sums: &[Float], channels: &[usize]) -> Float {
    let count = template.size.area() as f64;
    let (mut numerator, mut window_energy, mut template_energy) = (Float::from(0.0), Float::from(0.0), 0.0);
    for &channel in channels {
        let [covariance, variance, mean_gap] = [0, 1, 2].map(|sum| &sums[3 * channel + sum]);
        let (own_mean, own_variance) =
            (template.means[channel], template.centred[channel].iter().map(|v| v * v).sum::<f64>());
        let mean = mean_gap + Float::argument(own_mean);
        let means_count = if method == Method::Ccoeff { 0.0 } else { count };
        window_energy = window_energy + (&mean * &mean).mul_add(Float::argument(means_count), variance);
        template_energy += own_variance + means_count * own_mean * own_mean;
        numerator = numerator
            + match method {
                Method::Ccoeff => covariance.clone(),
                Method::Ccorr => mean.mul_add(Float::argument(count * own_mean), covariance),
                Method::Sqdiff => (mean_gap * mean_gap).mul_add(
                    Float::argument(count),
                    covariance.mul_add(-2.0, variance + Float::argument(own_variance)).max(0.0),
                ),
            };
    }
    let norm = window_energy.sqrt() * Float::argument(template_energy.sqrt());
    let is_defined = Float::from(0.0).lt(&norm) & norm.le(f32::MAX);
    let ratio = &numerator / &norm;
    if method == Method::Sqdiff {
        // A black template on a black window is a true match.
        let is_same = numerator.equals(0.0) & window_energy.equals(0.0);
        is_defined.select(ratio.min(Method::WORST_SQDIFF), is_same.select(0.0, Method::WORST_SQDIFF))
    } else {
        is_defined.select(ratio.clamp(-1.0, 1.0), 0.0)
    }
}
