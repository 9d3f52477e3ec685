//! Values at pixels, in a box and along a line, all on the scale of the result: 0 to 1, or counts.

use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::engine::executor::{Executor, Watch};
use crate::expr::Float;
use crate::pixels::{Planes, Rect};
use crate::plan::{Border, Errors, Measure, Node, Picture};

/// A line is fetched in the boxes around this many of its points.
const POINTS_IN_A_FETCH: usize = 256;

pub struct Patch {
    pub area: Rect,
    /// Colour, then alpha unless it is opaque.
    planes: Vec<Arc<Planes>>,
}

impl Patch {
    pub(super) fn read(executor: &dyn Executor, picture: &Picture, area: Rect, watch: Watch) -> Result<Self> {
        Self::of(executor, &picture.nodes(), area, watch)
    }

    fn of(executor: &dyn Executor, nodes: &[Node], area: Rect, watch: Watch) -> Result<Self> {
        ensure!(!area.is_empty(), "that lies outside the image");
        let fetch = |node: &Node| executor.download(&node.extract(area, Border::Replicate, None), watch);
        Ok(Self { area, planes: nodes.iter().map(fetch).collect::<Result<_>>()? })
    }

    /// Each channel of a pixel of the result, if the patch holds it.
    pub fn at(&self, x: i64, y: i64) -> Option<Vec<f64>> {
        let is_held = self.area.columns().contains(&x) && self.area.rows().contains(&y);
        let [x, y] = [x - self.area.left, y - self.area.top].map(|offset| offset as usize);
        let channels =
            self.planes.iter().flat_map(|planes| (0..planes.layout().planes).map(move |plane| (planes, plane)));
        is_held.then(|| channels.map(|(planes, plane)| planes.value(plane, x, y).into()).collect())
    }
}

pub struct Statistics {
    /// In the result's pixels.
    pub area: Rect,
    pub channels: Vec<Moments>,
}

/// Of the finite samples.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub count: f64,
    pub mean: f64,
    /// The sample standard deviation, over `count - 1`.
    pub deviation: f64,
    pub min: f64,
    pub max: f64,
}

impl Statistics {
    pub(super) fn read(executor: &dyn Executor, color: &Node, area: Rect, watch: Watch) -> Result<Self> {
        ensure!(!area.is_empty(), "the box lies outside the image");
        let part = color.extract(area, Border::Replicate, None);
        let channels = (0..part.layout().planes).map(|channel| Moments::read(executor, &part, channel, watch));
        Ok(Self { area, channels: channels.collect::<Result<_>>()? })
    }
}

impl Moments {
    /// Samples are summed from the minimum, and their squares around the mean, so that a large offset cancels nothing.
    fn read(executor: &dyn Executor, part: &Node, channel: usize, watch: Watch) -> Result<Self> {
        let stored = Node::zip_stored([part], |[pixel]| vec![pixel[channel].clone()]);
        let ends = executor.measure(&Measure::range(&stored), watch)?;
        // The error measures sum a reference's magnitudes and squares: here of 1 for each finite sample, and of its gap.
        let sums_around = |centre: f64| {
            let terms = stored.map(|v| {
                let is_finite = v[0].abs().le(f32::MAX);
                vec![is_finite.select(1.0, 0.0), is_finite.select(&v[0] - Float::argument(centre), 0.0)]
            });
            let sums =
                Errors::per_channel(&terms, &terms, &executor.measure(&Measure::errors(&terms, &terms)?, watch)?);
            anyhow::Ok([sums[0].reference_abs, sums[1].reference_abs, sums[1].reference_squared])
        };
        let [count, excess, _] = sums_around(ends[0])?;
        let mean = ends[0] + excess / count;
        let centre = f64::from(mean as f32);
        let variance = (sums_around(centre)?[2] - count * (mean - centre).powi(2)) / (count - 1.0).max(1.0);
        let [mean, deviation, min, max] =
            [mean, variance.abs().sqrt(), ends[0], ends[1]].map(|stored| stored / f64::from(part.sample().white()));
        Ok(Self { count, mean, deviation, min, max })
    }
}

pub struct Profile {
    /// In the result's pixels.
    pub ends: [[f64; 2]; 2],
    /// For each channel, bilinear samples from end to end, about a pixel apart. They are NaN outside the image.
    pub channels: Vec<Vec<f64>>,
}

impl Profile {
    pub(super) fn read(executor: &dyn Executor, color: &Node, ends: [[f64; 2]; 2], watch: Watch) -> Result<Self> {
        let ([from, to], whole) = (ends, color.size().rect());
        let length = (to[0] - from[0]).hypot(to[1] - from[1]).round();
        ensure!(length < 1e6, "the line lies outside the image");
        let point = |step| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step as f64 / length.max(1.0));
        let points: Vec<[f64; 2]> = (0..=length as usize).map(point).collect();

        let mut channels = vec![Vec::new(); color.layout().planes];
        for points in points.chunks(POINTS_IN_A_FETCH) {
            let around = |[x, y]: [f64; 2]| Rect::new(x as i64 - 1..x as i64 + 2, y as i64 - 1..y as i64 + 2);
            let area = around(points[0]).hull(around(points[points.len() - 1])).intersection(whole);
            let patch = (!area.is_empty())
                .then(|| Patch::of(executor, std::slice::from_ref(color), area, watch))
                .transpose()?;
            for &[x, y] in points {
                let is_inside = (0.0..=whole.right as f64).contains(&x) && (0.0..=whole.bottom as f64).contains(&y);
                let pixel = patch.as_ref().filter(|_| is_inside).map(|patch| patch.interpolated(x, y));
                for (channel, values) in channels.iter_mut().enumerate() {
                    values.push(pixel.as_ref().map_or(f64::NAN, |pixel| pixel[channel]));
                }
            }
        }
        Ok(Self { ends, channels })
    }
}

impl Patch {
    fn interpolated(&self, x: f64, y: f64) -> Vec<f64> {
        let taps = |place: f64, span: std::ops::Range<i64>| {
            let (first, share) = ((place - 0.5).floor() as i64, (place - 0.5).rem_euclid(1.0));
            // A neighbour with no weight must not pass on its NaN.
            let weighted = [(first, 1.0 - share), (first + 1, share)].into_iter().filter(|(_, weight)| *weight > 1e-9);
            weighted.map(move |(pixel, weight)| (pixel.clamp(span.start, span.end - 1), weight))
        };
        let mut sums = vec![0.0; self.planes[0].layout().planes];
        for (row, down) in taps(y, self.area.rows()) {
            for (column, across) in taps(x, self.area.columns()) {
                let pixel = self.at(column, row).into_iter().flatten();
                sums.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value * across * down);
            }
        }
        sums
    }
}
