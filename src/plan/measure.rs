//! Numbers about whole images: each a map whose outputs are reduced in one pass.

use anyhow::{Result, ensure};

use super::{MOMENT_SIDE, Node, Op, Reduce, Reduction};
use crate::expr::Float;
use crate::pixels::Sample;

pub struct Measure {
    map: Node,
    reduces: Vec<Reduce>,
}

/// Sums over one channel, or several, on the 0..1 scale.
#[derive(Clone, Copy, Debug, Default)]
pub struct Errors {
    pub count: f64,
    pub max_abs: f64,
    pub sum_abs: f64,
    pub sum_squared: f64,
    pub reference_abs: f64,
    pub reference_squared: f64,
    pub sum_rel: f64,
    pub max_rel: f64,
}

const ERROR_REDUCES: [Reduce; 7] =
    [Reduce::Max, Reduce::Sum, Reduce::Sum, Reduce::Sum, Reduce::Sum, Reduce::Sum, Reduce::Max];

const SSIM_SIGMA: f64 = 1.5;

impl Measure {
    pub fn new(map: Node, pattern: &[Reduce]) -> Self {
        Self { reduces: pattern.iter().copied().cycle().take(map.layout().planes).collect(), map }
    }

    pub fn map(&self) -> &Node {
        &self.map
    }

    pub fn reduction(&self) -> Reduction<'_> {
        let Op::Map(formula) = self.map.op() else { unreachable!("a measure is built from a map") };
        Reduction { program: &formula.program, reduces: &self.reduces }
    }

    /// The least and the greatest finite sample of all planes, or NaN twice if there is none.
    pub fn range(node: &Node) -> Self {
        let ends = node.map(|pixel| {
            let finite = || pixel.iter().map(|v| v.abs().le(f32::MAX).select(v, f32::NAN));
            [finite().reduce(|a, b| a.min(b)), finite().reduce(|a, b| a.max(b))].into_iter().flatten().collect()
        });
        Self::new(ends, &[Reduce::Min, Reduce::Max])
    }

    /// The sums that [`Errors::per_channel`] reads. A single plane is compared with each of the other's.
    pub fn errors(image: &Node, reference: &Node) -> Result<Self> {
        ensure!(
            image.size() == reference.size(),
            "the image is {}, but the reference is {}",
            image.size(),
            reference.size()
        );
        let scale = common_scale(image, reference);
        let on_scale = |v: &Float, from: Sample| match from {
            _ if from == scale => v.clone(),
            _ if scale == Sample::F32 => v.code_to_unit(from.bits()),
            _ => v * (scale.white() / from.white()),
        };
        let terms = Node::zip_stored([image, reference], |[a, b]| {
            let channel = |plane: usize| {
                let (a, b) =
                    (on_scale(&a[plane % a.len()], image.sample()), on_scale(&b[plane % b.len()], reference.sample()));
                let gap = (&a - &b).abs();
                let larger = a.abs().max(b.abs());
                let relative = if scale == Sample::F32 {
                    &gap / larger.max(f32::MIN_POSITIVE)
                } else {
                    gap.divide_by_normal(larger + f32::MIN_POSITIVE)
                };
                [gap.clone(), gap.clone(), &gap * &gap, b.abs(), &b * &b, relative.clone(), relative]
            };
            (0..a.len().max(b.len())).flat_map(channel).collect()
        });
        Ok(Self::new(terms, &ERROR_REDUCES))
    }

    /// Each channel's sum of SSIM over the valid region, which is the map's size. `None` if that is empty.
    /// Values lie around `middle`, and `range` is the dynamic range that scales the constants.
    pub fn ssim(image: &Node, reference: &Node, middle: f64, range: f64) -> Option<Self> {
        if image.size().width.min(image.size().height) < MOMENT_SIDE {
            return None;
        }
        let bell: [f64; MOMENT_SIDE] =
            std::array::from_fn(|tap| (-0.5 * (tap.abs_diff(MOMENT_SIDE / 2) as f64 / SSIM_SIGMA).powi(2)).exp());
        let taps = bell.map(|weight| (weight / bell.iter().sum::<f64>()) as f32);
        // The variances of the sum and the difference give those of the images, and their covariance.
        // Centring the sum makes its variance cancel less.
        let [twice_middle, per_range, level] = [2.0 * middle, 1.0 / range, 2.0 * middle / range].map(Float::argument);
        let pairs = Node::zip([image, reference], |[a, b]| {
            let channel = |plane: usize| {
                let (a, b) = (&a[plane % a.len()], &b[plane % b.len()]);
                [(a + b - &twice_middle) * &per_range, (a - b) * &per_range]
            };
            (0..a.len().max(b.len())).flat_map(channel).collect()
        });
        let local = pairs.moments(taps);
        let similarity = |[sum, sum_variance, difference, difference_variance]: &[Float; 4]| {
            let ratio = |alike: Float, unlike: Float, constant: f32| {
                (&alike - &unlike + 2.0 * constant) / (alike + unlike + 2.0 * constant)
            };
            let brightness = sum + &level;
            ratio(&brightness * &brightness, difference * difference, 0.01 * 0.01)
                * ratio(sum_variance.clone(), difference_variance.clone(), 0.03 * 0.03)
        };
        Some(Self::new(local.map(|moments| moments.as_chunks().0.iter().map(similarity).collect()), &[Reduce::Sum]))
    }
}

/// Integer images are compared as codes, whose differences are exact.
fn common_scale(image: &Node, reference: &Node) -> Sample {
    image.sample().max(reference.sample())
}

impl Errors {
    pub fn per_channel(image: &Node, reference: &Node, sums: &[f64]) -> Vec<Self> {
        let white = f64::from(common_scale(image, reference).white());
        let channel = |&[max_abs, sum_abs, sum_squared, reference_abs, reference_squared, sum_rel, max_rel]: &[f64;
                            7]| Self {
            count: image.size().area() as f64,
            // A maximum skips NaN, but an error that is NaN must not look small.
            max_abs: if sum_abs.is_nan() { f64::NAN } else { max_abs / white },
            max_rel: if sum_rel.is_nan() { f64::NAN } else { max_rel },
            sum_abs: sum_abs / white,
            sum_squared: sum_squared / (white * white),
            reference_abs: reference_abs / white,
            reference_squared: reference_squared / (white * white),
            sum_rel,
        };
        sums.as_chunks().0.iter().map(channel).collect()
    }

    pub fn merged(self, other: Self) -> Self {
        let greater = |a: f64, b: f64| if a.is_nan() || a > b { a } else { b };
        Self {
            count: self.count + other.count,
            max_abs: greater(self.max_abs, other.max_abs),
            sum_abs: self.sum_abs + other.sum_abs,
            sum_squared: self.sum_squared + other.sum_squared,
            reference_abs: self.reference_abs + other.reference_abs,
            reference_squared: self.reference_squared + other.reference_squared,
            sum_rel: self.sum_rel + other.sum_rel,
            max_rel: greater(self.max_rel, other.max_rel),
        }
    }
}
