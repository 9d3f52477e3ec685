//! What a microscope gives: beads and fibres in 12-bit counts at 0.1 µm a pixel, under uneven light and over a dark level.

use std::path::PathBuf;

use fastrand::Rng;
use halation::export::{Format, Options, Prepared};
use halation::io::{Density, DensityUnit, Metadata};
use halation::pixels::{Image, Size};

use crate::editor::Sandbox;

/// Each square of this side holds one bead, or none.
const PITCH: usize = 128;
/// A box of this side holds a bead.
pub const BEAD_BOX: usize = 40;

pub struct Specimen {
    pub side: usize,
    /// The pixel corner that each bead is centred on.
    pub beads: Vec<[usize; 2]>,
    raw: Vec<u16>,
    dark: Vec<u16>,
    flat: Vec<u16>,
}

impl Specimen {
    /// Writes `slide/cells.tif`, and `dark.tif`, `flat.tif` and the noiseless `good.tif`.
    pub fn new(sandbox: &Sandbox, side: usize) -> Self {
        let (mut random, squares) = (Rng::with_seed(1), side / PITCH);
        let mut place = |square: usize| {
            let centre = [square % squares, square / squares].map(|along| along * PITCH + random.usize(30..PITCH - 30));
            (square % 3 != 1).then_some(centre)
        };
        let places: Vec<_> = (0..squares * squares).map(&mut place).collect();
        let pixels = || (0..side * side).map(|index| (index % side, index / side));
        let signal = |(x, y): (usize, usize)| {
            let bead = places[y / PITCH * squares + x / PITCH].map_or(0.0, |[left, top]| {
                let radius = (x as f32 + 0.5 - left as f32).hypot(y as f32 + 0.5 - top as f32);
                (0.35 + 0.5 * (radius / 13.0).powi(2).min(1.0)) / (1.0 + (radius - 14.0).exp())
            });
            let fibre = ((x as f32 + 0.6 * y as f32) / 97.0 + 1.5 * (y as f32 / 131.0).sin()).sin();
            bead + 0.12 * fibre.powi(40)
        };
        let good: Vec<f32> = pixels().map(signal).collect();
        let light = |(x, y): (usize, usize)| (x as f32 / side as f32 - 0.4).hypot(y as f32 / side as f32 - 0.45);
        let flat: Vec<u16> = pixels().map(|pixel| (3600.0 * (-1.6 * light(pixel).powi(2)).exp()) as u16).collect();
        let dark: Vec<u16> = pixels().map(|(x, _)| 400 + (x * 37 % 23) as u16).collect();
        let mut expose = |index: usize| {
            let noise = 260.0 * (random.f32() + random.f32() + random.f32() - 1.5);
            (f32::from(dark[index]) + good[index] * f32::from(flat[index]) + noise) as u16
        };
        let raw: Vec<u16> = (0..side * side).map(&mut expose).collect();

        let size = Size::new(side, side);
        for (name, counts) in [("slide/cells.tif", &raw), ("dark.tif", &dark), ("flat.tif", &flat)] {
            save(sandbox, name, Image::from_interleaved(size, 1, counts).unwrap());
        }
        save(sandbox, "good.tif", Image::from_interleaved(size, 1, &good).unwrap());
        Self { side, beads: places.into_iter().flatten().collect(), raw, dark, flat }
    }

    pub fn count(&self, x: usize, y: usize) -> u16 {
        self.raw[y * self.side + x]
    }

    pub fn flattened(&self, x: usize, y: usize) -> f64 {
        let index = y * self.side + x;
        (f64::from(self.raw[index]) - f64::from(self.dark[index])) / f64::from(self.flat[index])
    }

    /// Whether a CSV of matches lists, for each of `images`, the centre of every bead and nothing else.
    pub fn assert_found_in(&self, csv: &str, images: usize) {
        let centre = |row: &str| {
            let [y, x] = [0, 1].map(|field| row.rsplit(',').nth(field).unwrap().parse::<f64>().unwrap() / 0.1);
            [x, y]
        };
        let found: Vec<[f64; 2]> = csv.lines().skip(1).map(centre).collect();
        assert_eq!(found.len(), images * self.beads.len(), "{csv}");
        for bead in &self.beads {
            let is_there = |place: &&[f64; 2]| (0..2).all(|axis| (place[axis] - bead[axis] as f64).abs() < 3.0);
            assert_eq!(found.iter().filter(is_there).count(), images, "{bead:?} in {csv}");
        }
    }
}

pub fn save(sandbox: &Sandbox, name: &str, image: Image) -> PathBuf {
    let (mut metadata, path) = (Metadata::default(), sandbox.path(name));
    metadata.density = Density::new(10.0, 10.0, DensityUnit::Micrometre);
    let prepared = Prepared { image, metadata, format: Format::Tiff };
    prepared.write(&Options::default(), &path, false, &Default::default()).unwrap();
    path
}
