//! Each filter against its definition, on every sample type, channel layout and border rule.

mod adaptive;
mod color;
mod formula;
mod geometry;
mod linear;
mod looks;
mod order;
mod photometry;
mod spatial;
mod warps;

use fastrand::Rng;
use halation::pixels::{Image, Lut, Sample};
use libtest_mimic::Trial;

use self::photometry::*;
use crate::reference::*;
use crate::support::{BORDERS, Grid, Lab, pick, random_table, textured, varied_image, words};

const EXACT: f64 = 0.0;
const CLOSE: f64 = 1e-4;
const APPROXIMATE: f64 = 0.002;

pub fn trials() -> Vec<Trial> {
    [
        formula::trials(),
        adaptive::trials(),
        color::trials(),
        warps::trials(),
        geometry::trials(),
        linear::trials(),
        looks::trials(),
        order::trials(),
        spatial::trials(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

struct Case<'a> {
    random: &'a mut Rng,
    image: &'a Image,
    grid: &'a Grid,
    border: &'static str,
}

/// A step, what it should give (`None` for an error), and how closely.
type Expectation = (String, Option<Grid>, f64);

fn check(lab: &Lab, cases: usize, most: [usize; 2], expect: impl Fn(Case) -> Expectation) {
    let mut random = Rng::with_seed(7);
    for case in 0..cases {
        let image = varied_image(&mut random, case, most);
        let (step, expected, tolerance) = expect(Case {
            random: &mut random,
            image: &image,
            grid: &Grid::of(&image),
            border: BORDERS[(case + case / 12) % 4],
        });
        let what = format!("{step} on {} {}", image.sample(), image.size());
        match expected {
            Some(expected) => lab.apply(&image, &step).assert_close(&expected.in_f32(), tolerance, what),
            None => assert!(format!("{:#}", lab.try_apply(&image, &step).unwrap_err()).contains("valid"), "{what}"),
        }
    }
}
