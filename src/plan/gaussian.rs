//! Lowers a Gaussian, or a recursive stand-in, to primitives whose time does not grow with sigma.

use super::{Axis, Border, Finish, Kernel, Node, Op, Recursion};
use crate::pixels::{Rect, Sample};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GaussianMethod {
    Exact,
    Deriche,
    Exponential,
}

#[derive(Clone, Copy, Debug)]
pub struct Gaussian {
    pub sigma: f64,
    /// Derivative orders along x and y.
    pub orders: [usize; 2],
    pub method: GaussianMethod,
    pub border: Border,
}

/// The weight that truncation may drop along one axis, at a gain of 1.
const BLUR_TAIL: f64 = 6e-4;
/// A derivative's kernel reaches this many sigmas.
const DERIVATIVE_REACH: f64 = 4.6;
/// No sample is felt further away than this many sigmas.
const MAX_REACH: f64 = 6.0;
/// Shrinking further saves nothing, and makes the shrinking's own taps too long.
const MAX_CELL: usize = 24;
/// From here, recursion is faster than its kernel written out.
const RECURSION_SIGMA: f64 = 8.0;

impl Gaussian {
    pub fn blur(sigma: f64, border: Border) -> Self {
        Self { sigma, orders: [0, 0], method: GaussianMethod::Exact, border }
    }

    /// The margin that the border affects, and that `valid` removes.
    pub fn margin(&self) -> usize {
        let sigmas = if self.method == GaussianMethod::Exact { 4.0 } else { MAX_REACH };
        ((sigmas * self.sigma).round() as usize).max(1)
    }

    pub fn apply(&self, input: &Node, finish: Finish) -> Node {
        if self.method != GaussianMethod::Exact {
            return self.exponential_family(input, finish);
        }
        // A gain magnifies every error, so it buys a longer kernel and a finer grid.
        let gain = finish.gain.abs().max(1.0);
        let cells_per_sigma = if self.orders == [0, 0] && gain <= 1.0 { 2.25 } else { 4.0 };
        let cell = ((self.sigma / cells_per_sigma) as usize).min(MAX_CELL);
        let taps = |sigma| self.orders.map(|order| sampled_gaussian(sigma, order, BLUR_TAIL / gain.min(30.0)));
        if cell < 2 {
            let [row, column] = taps(self.sigma);
            return input.convolved_centred(&row, &column, self.border, finish);
        }

        // Shrink, blur and enlarge. Each cubic spline adds a variance of a third of a cell squared.
        let spacing = cell as f64;
        let [row, column] = taps(((self.sigma / spacing).powi(2) - 2.0 / 3.0).sqrt());
        let margin = row.len().max(column.len()) / 2 + 2;
        let [(shrink_x, enlarge_x), (shrink_y, enlarge_y)] = [input.size().width, input.size().height].map(|length| {
            let cells = length.div_ceil(cell) + 2 * margin;
            let origin = 0.5 - (margin as f64 + 0.5) * spacing;
            let shrink =
                Axis::window(Kernel::CubicBSpline, [length, cells], origin, [spacing, 1.0]).with_border(self.border);
            (shrink, Axis::window(Kernel::CubicBSpline, [cells, length], -origin / spacing, [1.0, spacing]))
        });
        let per_pixel = spacing.powi(-((self.orders[0] + self.orders[1]) as i32));
        input
            .resampled(shrink_x, shrink_y)
            .convolved_centred(&row, &column, Border::Replicate, Finish::NONE)
            .resampled_onto(input, enlarge_x, enlarge_y, finish.scaled(per_pixel))
    }

    /// Derivatives are central differences of the smoothed image.
    fn exponential_family(&self, input: &Node, finish: Finish) -> Node {
        let alpha = 1.695 / self.sigma;
        let (slope, centre) = if self.method == GaussianMethod::Deriche { (alpha as f32, 0.0) } else { (0.0, 1.0) };
        // A difference reaches one pixel further.
        let reach = ((MAX_REACH * self.sigma) as usize).saturating_sub(usize::from(self.orders != [0, 0])).max(1);
        if self.sigma < RECURSION_SIGMA {
            let weight = |n: usize| {
                (1.0 + f64::from(slope) * n as f64) * (-alpha * n as f64).exp()
                    + if n == 0 { f64::from(centre) } else { 0.0 }
            };
            let smooth = normalised((0..=2 * reach).map(|index| weight(index.abs_diff(reach))).collect());
            let [row, column] = self.orders.map(|order| cascade(&smooth, DIFFERENCES[order]));
            return input.convolved_centred(&row, &column, self.border, finish);
        }

        let block = ((self.sigma / 2.0) as usize).min(64);
        let recursion = Recursion {
            pole: (-alpha).exp() as f32,
            constant: 1.0,
            slope,
            centre,
            block,
            neighbours: reach / block - 1,
        }
        .normalised();
        let down_columns = |node: &Node, order: usize| {
            let recurse = |node: &Node| {
                Node::new(
                    Op::Recurse { recursion, border: self.border },
                    vec![node.clone()],
                    node.layout().with_sample(Sample::F32),
                )
            };
            if order == 0 {
                return recurse(node);
            }
            // Differencing first keeps small slopes above rounding noise. The border rule is the
            // image's, not its derivative's, so the image is extended beforehand.
            let (whole, margin) = (node.size().rect(), reach as i64 + 1);
            let extended = node.extract(Rect::new(whole.columns(), -margin..whole.bottom + margin), self.border, None);
            let difference = extended.convolved_centred(&[1.0], DIFFERENCES[order], Border::Replicate, Finish::NONE);
            recurse(&difference).extract(whole.translated(0, margin), Border::Replicate, None)
        };
        let across = down_columns(&input.transposed(), self.orders[0]).transposed();
        down_columns(&across, self.orders[1]).with_finish(input, finish)
    }
}

const DIFFERENCES: [&[f64]; 3] = [&[1.0], &[-0.5, 0.0, 0.5], &[1.0, -2.0, 1.0]];

/// The taps of one filter after another.
fn cascade(first: &[f64], second: &[f64]) -> Vec<f64> {
    let mut taps = vec![0.0; first.len() + second.len() - 1];
    for (i, a) in first.iter().enumerate() {
        second.iter().enumerate().for_each(|(j, b)| taps[i + j] += a * b);
    }
    taps
}

fn normalised(taps: Vec<f64>) -> Vec<f64> {
    let sum: f64 = taps.iter().sum();
    taps.iter().map(|tap| tap / sum).collect()
}

/// Taps that give 1 on a flat image, a ramp or `x^2 / 2`, by order, and 0 on the lower ones.
fn sampled_gaussian(sigma: f64, order: usize, tail: f64) -> Vec<f64> {
    let bell = |n: i64| (-0.5 * (n as f64 / sigma).powi(2)).exp();
    let mut radius = (DERIVATIVE_REACH * sigma).ceil() as i64;
    if order == 0 {
        let mut spare = tail * (-radius..=radius).map(bell).sum::<f64>();
        while radius > 0 && 2.0 * bell(radius) < spare {
            spare -= 2.0 * bell(radius);
            radius -= 1;
        }
    }
    let bell = normalised((-radius..=radius).map(bell).collect());
    let positions = || (-radius..=radius).map(|n| n as f64).zip(&bell);
    let variance: f64 = positions().map(|(n, weight)| n * n * weight).sum();
    let taps: Vec<f64> = positions().map(|(n, weight)| weight * [1.0, n, n * n - variance][order]).collect();
    let response: f64 = positions().zip(&taps).map(|((n, _), tap)| tap * [1.0, n, n * n / 2.0][order]).sum();
    taps.iter().map(|tap| tap / response).collect()
}
