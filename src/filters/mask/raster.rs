//! Strokes as a table that a map can sample. The source is cut into square tiles, and each has a grid just fine
//! enough for the edges that cross it, so soft and solid paint take next to no memory.
//!
//! Lengths here are in tiles.

use std::sync::Arc;

use rayon::prelude::*;

use super::Stroke;
use super::path::{Path, Point, Sheet};
use crate::expr::{Float, Table};
use crate::pixels::Size;

/// Along the longer side.
pub(super) const TILES: usize = 96;
/// The finest grid has about a cell to a pixel at 24 MP.
const MOST_CELLS: f64 = 64.0;
const CELLS_PER_EDGE: f64 = 16.0;
/// Even a hard brush fades over this many pixels, or cells if they are larger.
const LEAST_EDGE: f64 = 1.5;

pub struct Raster {
    pub source: Size,
    strokes: Vec<Arc<Stroke>>,
    grid: Size,
    /// Each is the values at the corners of a square of cells, row by row.
    tiles: Vec<Arc<[f32]>>,
    /// For each tile, where its values start, and its cells to a side.
    directory: Table,
    values: Table,
}

impl Raster {
    /// Tiles that the change from `earlier` does not touch are taken from it. `proceed` is asked before each other one.
    pub fn new<E: Send>(
        strokes: &[Arc<Stroke>],
        source: Size,
        earlier: Option<&Self>,
        proceed: &(dyn Fn() -> Result<(), E> + Sync),
    ) -> Result<Self, E> {
        let pixels = source.width.max(source.height) as f64 / TILES as f64;
        let extent = [source.width, source.height].map(|side| side as f64 / pixels);
        let grid = Size::new(extent[0].ceil() as usize, extent[1].ceil() as usize);
        let path =
            |stroke: &Stroke, first: usize| Path::new(stroke, first, extent, LEAST_EDGE / pixels.min(MOST_CELLS));
        let paths: Vec<Path> = strokes.iter().map(|stroke| path(stroke, 0)).collect();
        let changed: Vec<Path> = earlier
            .map(|earlier| differences(&earlier.strokes, strokes).map(|(stroke, first)| path(stroke, first)).collect())
            .unwrap_or_default();

        let tile = |index: usize| {
            let centre = [(index % grid.width) as f64 + 0.5, (index / grid.width) as f64 + 0.5];
            match earlier.filter(|_| changed.iter().all(|path| path.near(centre).is_none())) {
                Some(earlier) => Ok(earlier.tiles[index].clone()),
                None => proceed().map(|()| paint(&paths, centre, (2.0 * pixels).min(MOST_CELLS))),
            }
        };
        let tiles: Vec<Arc<[f32]>> = (0..grid.area()).into_par_iter().map(tile).collect::<Result<_, E>>()?;
        let (mut directory, mut values) = (Vec::new(), Vec::new());
        for tile in &tiles {
            directory.push([values.len() as f32, (tile.len().isqrt() - 1) as f32, 0.0, 0.0]);
            values.extend_from_slice(tile);
            // A float holds multiples of four exactly, up to the largest table.
            values.resize(values.len().next_multiple_of(4), 0.0);
        }
        let (directory, values) = (Table::quads(directory), Table::new(values));
        Ok(Self { source, strokes: strokes.to_vec(), grid, tiles, directory, values })
    }

    /// The paint at a place in shares of the longer side. Beyond the source, its edge carries on.
    pub fn sample(&self, place: &[Float; 2]) -> Float {
        let [(column, across), (row, down)] = [(0, self.grid.width), (1, self.grid.height)]
            .map(|(axis, tiles)| (&place[axis] * TILES as f32).grid_cell(tiles + 1));
        let [start, cells] =
            self.directory.fetch(&row.mul_add(Float::argument(self.grid.width as f64), column).to_uint());
        let [(x, across), (y, down)] = [across, down].map(|share| {
            let position = share * &cells;
            let cell = position.floor().min(&cells - 1.0);
            (cell.clone(), position - cell)
        });
        let stride = cells + 1.0;
        let first = start.to_uint() + y.mul_add(&stride, x).to_uint();
        let [upper, lower] = [first.clone(), first + stride.to_uint()].map(|left| {
            let [[left], [right]] = [left.clone(), left + 1].map(|index| self.values.fetch(&index));
            left.lerp(right, &across)
        });
        upper.lerp(lower, down)
    }
}

/// The strokes that only one of the lists has, each with the first of its points that matters.
fn differences<'a>(old: &'a [Arc<Stroke>], new: &'a [Arc<Stroke>]) -> impl Iterator<Item = (&'a Stroke, usize)> {
    let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let shared_points = match (old.get(same), new.get(same)) {
        (Some(old), Some(new)) if old.has_brush_of(new) => {
            old.points.iter().zip(&new.points).take_while(|(old, new)| old == new).count()
        }
        _ => 0,
    };
    let rest = move |list: &'a [Arc<Stroke>]| {
        let firsts = std::iter::once(shared_points.saturating_sub(1)).chain(std::iter::repeat(0));
        list[same..].iter().map(Arc::as_ref).zip(firsts)
    };
    rest(old).chain(rest(new))
}

fn paint(paths: &[Path], centre: Point, finest: f64) -> Arc<[f32]> {
    // From the top down, as far as the first stroke that hides all below it.
    let mut layers = Vec::new();
    for (path, segments) in paths.iter().rev().filter_map(|path| Some((path, path.near(centre)?))) {
        let hides_all = segments.is_empty() && path.flow == 1.0;
        layers.push((path, segments));
        if hides_all {
            break;
        }
    }
    let edges = layers.iter().filter(|(_, segments)| !segments.is_empty()).map(|(path, _)| path.edge);
    let cells = edges.fold(1.0, |cells: f64, edge| cells.max((CELLS_PER_EDGE / edge).min(finest))).ceil() as usize;
    let mut sheet = Sheet::new(centre, cells);
    layers.iter().rev().for_each(|(path, segments)| sheet.lay(path, segments));
    sheet.values().collect()
}
