//! Values at pixels, in a box and along a line, all on the scale of the result: 0 to 1, or counts.

use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::engine::executor::{Executor, Watch};
use crate::expr::Float;
use crate::pixels::{Planes, Rect};
use crate::plan::{Border, Measure, Node, Picture, Reduce};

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
    /// Deviations are summed around the mean in a second pass, so that a large offset cancels nothing.
    pub(super) fn read(executor: &dyn Executor, color: &Node, area: Rect, watch: Watch) -> Result<Self> {
        ensure!(!area.is_empty(), "the box lies outside the image");
        let part = color.extract(area, Border::Replicate, None);
        let reduce = |reduces: &[Reduce], terms: &dyn Fn(usize, &Float) -> Vec<Float>| {
            let all = |[pixel]: [Vec<Float>; 1]| pixel.iter().enumerate().flat_map(|(c, v)| terms(c, v)).collect();
            executor.measure(&Measure::new(Node::zip_stored([&part], all), reduces), watch)
        };
        let if_finite = |v: &Float, term: Float, otherwise: f32| v.abs().le(f32::MAX).select(term, otherwise);

        let first = reduce(&[Reduce::Sum, Reduce::Sum, Reduce::Min, Reduce::Max], &|_, v| {
            let end = if_finite(v, v.clone(), f32::NAN);
            vec![if_finite(v, 1.0.into(), 0.0), if_finite(v, v.clone(), 0.0), end.clone(), end]
        })?;
        let first: &[[f64; 4]] = first.as_chunks().0;
        let centres: Vec<f64> = first.iter().map(|[count, sum, ..]| f64::from((sum / count) as f32)).collect();
        let second = reduce(&[Reduce::Sum], &|channel, v| {
            let gap = if_finite(v, v - Float::argument(centres[channel]), 0.0);
            vec![&gap * &gap, gap]
        })?;

        let white = f64::from(part.sample().white());
        let moments = |channel: usize| {
            let ([count, _, min, max], squares, gaps) = (first[channel], second[2 * channel], second[2 * channel + 1]);
            let variance = (squares - gaps * gaps / count) / (count - 1.0).max(1.0);
            let [mean, deviation, min, max] =
                [centres[channel] + gaps / count, variance.abs().sqrt(), min, max].map(|stored| stored / white);
            Moments { count, mean, deviation, min, max }
        };
        Ok(Self { area, channels: (0..first.len()).map(moments).collect() })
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
