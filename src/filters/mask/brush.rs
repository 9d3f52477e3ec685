//! What a brush has painted.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};

use super::part::PLACE;

use super::raster::Raster;
use crate::filters::tone::SHARE;
use crate::filters::{Number, Param, Value};
use crate::pixels::Size;
use crate::recent::Recent;

/// Enough for the canvas, a thumbnail and an export at once.
const KEPT_RASTERS: usize = 3;

/// By the size of the source, and the strokes.
type Rasters = Recent<(Size, Vec<Arc<Stroke>>), Arc<Raster>, KEPT_RASTERS>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    pub size: f64,
    pub softness: f64,
    pub flow: f64,
    pub erases: bool,
    pub points: Vec<[f64; 2]>,
}

impl Default for Stroke {
    fn default() -> Self {
        let [size, softness, flow] =
            [0, 1, 2].map(|index| Self::PARAMS[index].default_value().map_or(0.0, |v| v.as_number()));
        Self { size, softness, flow, erases: false, points: Vec::new() }
    }
}

impl Stroke {
    pub const PARAMS: &[Param] = &[
        Param::number(
            "size",
            Number::range(0.02, 100.0).slider(0.2, 40.0).default(8.0).logarithmic().unit("%"),
            "The brush's diameter, as a share of the longer side.",
        ),
        Param::number("softness", SHARE.default(0.6), "The share of the radius over which the paint fades."),
        Param::number("flow", SHARE.default(1.0), "How much one stroke lays down or takes away."),
        Param::flag("erase", false, "Take paint away."),
    ];

    /// In the order of [`Self::PARAMS`].
    pub fn values(&self) -> [Value; 4] {
        [Value::Number(self.size), Value::Number(self.softness), Value::Number(self.flow), Value::Flag(self.erases)]
    }

    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        let (index, param) = Param::find(Self::PARAMS, name, "besides `points`, a stroke")?;
        match param.parse(text)? {
            Value::Flag(erases) => self.erases = erases,
            value => *[&mut self.size, &mut self.softness, &mut self.flow][index] = value.as_number(),
        }
        Ok(())
    }

    /// Reads `x y` pairs.
    pub fn set_points(&mut self, text: &str) -> Result<()> {
        let place = Param::number("points", PLACE, "");
        let words = text.split([' ', '\t', '\r', '\n', ';']).filter(|word| !word.is_empty());
        let numbers: Vec<f64> = words.map(|word| Ok(place.parse(word)?.as_number())).collect::<Result<_>>()?;
        let (points, rest) = numbers.as_chunks();
        ensure!(rest.is_empty(), "`points` takes `x y` pairs, not {} numbers", numbers.len());
        self.points = points.to_vec();
        Ok(())
    }

    pub(super) fn has_brush_of(&self, other: &Self) -> bool {
        self.values() == other.values()
    }
}

/// Cheap to clone. Clones share their rasters, so that one more dab redraws only what it touches.
#[derive(Clone, Default)]
pub struct Strokes {
    list: Vec<Arc<Stroke>>,
    points: usize,
    rasters: Arc<Mutex<Rasters>>,
}

impl Strokes {
    pub const MAX_STROKES: usize = 2_000;
    pub const MAX_POINTS: usize = 50_000;

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Stroke> + DoubleEndedIterator {
        self.list.iter().map(Arc::as_ref)
    }

    pub fn push(&mut self, stroke: Stroke) -> Result<()> {
        ensure!(!stroke.points.is_empty(), "a stroke needs `points`");
        ensure!(self.list.len() < Self::MAX_STROKES, "a brush holds at most {} strokes", Self::MAX_STROKES);
        self.count(stroke.points.len())?;
        self.list.push(Arc::new(stroke));
        Ok(())
    }

    /// Carries the last stroke on to `point`.
    pub fn extend(&mut self, point: [f64; 2]) -> Result<()> {
        self.count(1)?;
        self.list.last_mut().into_iter().for_each(|last| Arc::make_mut(last).points.push(point));
        Ok(())
    }

    fn count(&mut self, more: usize) -> Result<()> {
        ensure!(self.points + more <= Self::MAX_POINTS, "a brush holds at most {} points", Self::MAX_POINTS);
        self.points += more;
        Ok(())
    }

    pub(super) fn raster<E: Send>(
        &self,
        source: Size,
        proceed: &(dyn Fn() -> Result<(), E> + Sync),
    ) -> Result<Arc<Raster>, E> {
        let (rasters, key) =
            (|| self.rasters.lock().unwrap_or_else(PoisonError::into_inner), (source, self.list.clone()));
        if let Some(raster) = rasters().get(&key) {
            return Ok(raster.clone());
        }
        let earlier = rasters().values().rfind(|raster| raster.source == source).cloned();
        let raster = Arc::new(Raster::new(&self.list, source, earlier.as_deref(), proceed)?);
        rasters().insert(key, raster.clone());
        Ok(raster)
    }
}

impl PartialEq for Strokes {
    fn eq(&self, other: &Self) -> bool {
        self.list.len() == other.list.len()
            && self.list.iter().zip(&other.list).all(|(a, b)| Arc::ptr_eq(a, b) || a == b)
    }
}

impl std::fmt::Debug for Strokes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.list.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::{Size, Stroke, Strokes};

    #[test]
    fn drawing_stops_when_told_and_is_done_only_once() {
        let (mut strokes, size, asked) = (Strokes::default(), Size::new(960, 640), AtomicUsize::new(0));
        strokes.push(Stroke { points: vec![[0.0, 0.0], [100.0, 100.0]], ..Stroke::default() }).unwrap();
        let allow = |most: usize| {
            strokes.raster(size, &|| if asked.fetch_add(1, Relaxed) < most { Ok(()) } else { Err(()) }).is_ok()
        };
        assert!(!allow(10));
        assert!(asked.swap(0, Relaxed) < 3000, "it went on through most of the 6,144 tiles");
        assert!(allow(usize::MAX));
        assert!(allow(0));
    }
}
