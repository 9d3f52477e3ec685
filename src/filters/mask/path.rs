//! The geometry of one stroke, and how it is laid on one tile. Lengths here are in tiles.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8};

use super::Stroke;
use super::raster::TILES;
use crate::vectorized;

const HALF_DIAGONAL: f64 = std::f64::consts::FRAC_1_SQRT_2;
/// So many segments share a bounding box.
const RUN: usize = 16;
/// A row is worked on in runs of this many corners.
const LANES: usize = 8;

pub type Point = [f64; 2];

pub struct Path {
    segments: Vec<Segment>,
    /// The least and the greatest corner around each run of segments.
    bounds: Vec<[Point; 2]>,
    radius: f64,
    pub edge: f64,
    pub flow: f64,
    /// What the paint tends to: 1, or 0 for the eraser.
    target: f64,
}

#[derive(Clone, Copy)]
pub struct Segment {
    from: Point,
    way: Point,
    /// One over the squared length.
    scale: f64,
}

impl Segment {
    fn new(from: Point, to: Point) -> Self {
        let way = [to[0] - from[0], to[1] - from[1]];
        Self { from, way, scale: (way[0] * way[0] + way[1] * way[1]).max(1e-18).recip() }
    }

    fn squared_distance(self, point: Point) -> f64 {
        let ([x, y], [dx, dy]) = ([point[0] - self.from[0], point[1] - self.from[1]], self.way);
        let along = ((x * dx + y * dy) * self.scale).clamp(0.0, 1.0);
        (x - along * dx).powi(2) + (y - along * dy).powi(2)
    }
}

impl Path {
    /// The stroke from its point `first` on, over a source of `extent`.
    pub fn new(stroke: &Stroke, first: usize, extent: Point, least_edge: f64) -> Self {
        let points: Vec<Point> =
            stroke.points[first..].iter().map(|point| [0, 1].map(|axis| point[axis] / 100.0 * extent[axis])).collect();
        let segments: Vec<Segment> =
            (0..points.len()).map(|end| Segment::new(points[end.saturating_sub(1)], points[end])).collect();
        let bound = |run: &[Segment]| {
            let ends =
                |axis: usize| run.iter().flat_map(move |part| [part.from[axis], part.from[axis] + part.way[axis]]);
            [f64::min, f64::max].map(|pick| [0, 1].map(|axis| ends(axis).fold(f64::NAN, pick)))
        };
        let radius = stroke.size / 200.0 * TILES as f64;
        let edge = (radius * stroke.softness).max(least_edge);
        // An edge that had to be widened stays centred where it was.
        let radius = radius + (edge - radius * stroke.softness) / 2.0;
        let (bounds, target) = (segments.chunks(RUN).map(bound).collect(), if stroke.erases { 0.0 } else { 1.0 });
        Self { segments, bounds, radius, edge, flow: stroke.flow, target }
    }

    /// `None` if the path misses a tile, nothing if it covers the tile fully, and otherwise the segments that shape it.
    pub fn near(&self, centre: Point) -> Option<Vec<Segment>> {
        let (mut within, mut found) = ((self.radius + HALF_DIAGONAL).powi(2), Vec::new());
        for (run, [low, high]) in self.segments.chunks(RUN).zip(&self.bounds) {
            let [x, y] = [0, 1].map(|axis| (low[axis] - centre[axis]).max(centre[axis] - high[axis]).max(0.0));
            if x * x + y * y > within {
                continue;
            }
            for &segment in run {
                let squared = segment.squared_distance(centre);
                if squared <= within {
                    if squared.sqrt() + HALF_DIAGONAL <= self.radius - self.edge {
                        return Some(Vec::new());
                    }
                    // A segment that is much further than another is nowhere the nearest.
                    within = within.min((squared.sqrt() + 2.0 * HALF_DIAGONAL).powi(2));
                    found.push(segment);
                }
            }
        }
        found.retain(|segment| segment.squared_distance(centre) <= within);
        (!found.is_empty()).then_some(found)
    }
}

/// The corners of one tile's cells.
pub struct Sheet {
    origin: Point,
    cells: usize,
    /// The squared distance in cells to the stroke that is being laid. Between strokes it is infinite.
    nearest: Vec<[f32; LANES]>,
    /// In the same order.
    paint: Vec<[f32; LANES]>,
    level: Level,
}

impl Sheet {
    pub fn new(centre: Point, cells: usize) -> Self {
        let runs = (cells + 1).div_ceil(LANES) * (cells + 1);
        let (nearest, paint) = (vec![[f32::INFINITY; LANES]; runs], vec![[0.0; LANES]; runs]);
        Self { origin: centre.map(|middle| middle - 0.5), cells, nearest, paint, level: Level::new() }
    }

    /// The paint at each corner, row by row.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        let side = self.cells + 1;
        self.paint.chunks(side.div_ceil(LANES)).flat_map(move |row| &row.as_flattened()[..side]).copied()
    }

    /// `segments` are those that [`Path::near`] gave.
    pub fn lay(&mut self, path: &Path, segments: &[Segment]) {
        let [radius, edge] = [path.radius, path.edge].map(|length| (length * self.cells as f64) as f32);
        let (flow, target, slope) = (path.flow as f32, path.target as f32, edge.recip());
        if segments.is_empty() {
            self.paint.as_flattened_mut().iter_mut().for_each(|paint| *paint += (target - *paint) * flow);
            return;
        }
        vectorized!(self.level, simd => {
            for segment in segments {
                self.approach(simd, segment, radius);
            }
            for (paint, nearest) in self.paint.iter_mut().zip(&mut self.nearest).filter(|(_, nearest)| nearest[0].is_finite()) {
                let (old, squared) = (f32x8::from_slice(simd, paint), f32x8::from_slice(simd, nearest));
                let way = ((squared.sqrt() - radius) * -slope).max(0.0).min(1.0);
                (old + (old - target) * flow * way * way * (way * 2.0 - 3.0)).store_slice(paint);
                *nearest = [f32::INFINITY; LANES];
            }
        });
    }

    /// Notes the distance to a segment wherever it may be under `radius` cells.
    #[inline(always)]
    fn approach<S: Simd>(&mut self, simd: S, segment: &Segment, radius: f32) {
        let (cells, side) = (self.cells as f64, self.cells + 1);
        let [left, top] = [0, 1].map(|axis| ((segment.from[axis] - self.origin[axis]) * cells) as f32);
        let ([dx, dy], scale) = (segment.way.map(|way| (way * cells) as f32), (segment.scale / (cells * cells)) as f32);
        let span = |start: f32, way: f32| {
            (start + way.min(0.0) - radius) as usize..((start + way.max(0.0) + radius + 1.0) as usize).min(side)
        };
        let (columns, pitch) = (span(left, dx), side.div_ceil(LANES));
        // How far a run's middle may be from the segment's line, times the segment's length.
        let margin = radius * scale.sqrt().recip() + dy.abs() * LANES as f32 / 2.0;
        let lanes = f32x8::from_slice(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        for row in span(top, dy) {
            let y = row as f32 - top;
            for run in columns.start / LANES..columns.end.div_ceil(LANES) {
                let first = (run * LANES) as f32 - left;
                if ((first + LANES as f32 / 2.0) * dy - y * dx).abs() > margin {
                    continue;
                }
                let (x, nearest) = (lanes + first, &mut self.nearest[row * pitch + run]);
                let along = ((x * dx + y * dy) * scale).max(0.0).min(1.0);
                let (across, down) = (along * dx - x, along * dy - y);
                (across * across + down * down).min(f32x8::from_slice(simd, nearest)).store_slice(nearest);
            }
        }
    }
}
