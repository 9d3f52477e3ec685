//! The CPU's rings of rows, strips and vectors, on images that are large enough to have their seams.

use fastrand::Rng;
use halation::engine::{DeviceChoice, EngineOptions};
use halation::pixels::{Lut, Sample};
use libtest_mimic::Trial;

use crate::reference::{separable, windows};
use crate::registry::other_instruction_sets;
use crate::support::{self, BORDERS, Grid, Lab, pick, random_table, textured, words};

const CLOSE: f64 = 1e-4;

type Test = fn(&Lab);

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, Test); 3] = [
        ("a_chain_gives_what_its_steps_give_one_by_one", a_chain_gives_what_its_steps_give_one_by_one),
        ("separable_taps_of_any_length", separable_taps_of_any_length),
        ("sliding_windows_of_any_width", sliding_windows_of_any_width),
    ];
    let on_the_cpu = |(name, test): (&str, Test)| {
        Trial::test(format!("cpu::streaming::{name}"), move || {
            for simd in other_instruction_sets().into_iter().flatten().map(Some).chain([None]) {
                test(&Lab::new(EngineOptions { simd, ..DeviceChoice::Cpu.into() }, Default::default()));
            }
            Ok(())
        })
    };
    tests.map(on_the_cpu).into()
}

fn a_chain_gives_what_its_steps_give_one_by_one(lab: &Lab) {
    let mut random = Rng::with_seed(21);
    lab.shelf.put_lut("look.cube", Lut { shaper: None, cube: Some(random_table(&mut random, 3, 3)) });
    for case in 0..12 {
        let (width, height) =
            if case % 2 == 0 { (random.usize(1030..1200), 150) } else { (random.usize(130..200), 700) };
        let image = textured(&mut random, width, height, 3).image(Sample::ALL[case % 3]);
        let mut border = || pick(&mut random, &["replicate", "mirror", "valid"]);
        let mut steps = vec![
            format!("median:radius={},border={}", case % 3 + 1, border()),
            format!("lut3d:file=look.cube,interpolation={}", ["tetrahedral", "trilinear"][case / 2 % 2]),
            format!("emphasize:width={},height={},border={}", 5 * case + 3, 57 - 5 * case, border()),
            format!("unsharp:sigma={},border={}", case % 5 + 1, border()),
            format!("maximum:width=3,height={},anchor_y={case},border={}", case + 1, border()),
            format!("convolve:row=1,column=0.25 0.5 0.25,anchor_y=0,border={}", border()),
            format!("pad:top={},left=3,mode=constant", 9 * case),
            "crop:top=11,left=7".into(),
            "resize:scale=1.1".into(),
        ];
        random.shuffle(&mut steps);
        steps.truncate(5);
        let step = |image, step: &String| lab.render(&image, &support::chain(step), Some(Sample::F32)).unwrap();
        let expected = Grid::of(&steps.iter().fold(image.clone(), step));
        lab.apply(&image, &steps.join(" | ")).assert_close(&expected, CLOSE, steps.join(" | "));
    }
}

fn separable_taps_of_any_length(lab: &Lab) {
    let mut random = Rng::with_seed(22);
    for (case, length) in (1..=75).step_by(2).enumerate() {
        let image = textured(&mut random, if case % 4 == 0 { 1100 } else { 70 }, 11, 1).image(Sample::ALL[case % 3]);
        let any: Vec<f64> = (0..length).map(|_| random.f64() / length as f64).collect();
        let symmetric: Vec<f64> = (0..length).map(|tap| any[tap.min(length - 1 - tap)]).collect();
        for (row, column) in [(&any, &symmetric), (&symmetric, &any)] {
            let border = pick(&mut random, &BORDERS[..3]);
            let [reversed_row, reversed_column] =
                [row, column].map(|taps| words(&Vec::from_iter(taps.iter().rev().copied())));
            let step = format!("convolve:row={reversed_row},column={reversed_column},border={border}");
            lab.apply(&image, &step).assert_close(&separable(&Grid::of(&image), row, column, border), CLOSE, step);
        }
    }
}

fn sliding_windows_of_any_width(lab: &Lab) {
    let mut random = Rng::with_seed(23);
    for width in (1..=70).chain([127, 128, 255, 256, 257, 600]) {
        for sample in Sample::ALL {
            let (columns, border) = (random.usize(250..330), pick(&mut random, &BORDERS[..3]));
            let image = Grid::from_fn(columns, 2, 1, |_, _, _| random.f64()).image(sample);
            let over = |width: usize, reduce: fn(&mut [f64]) -> f64| {
                windows(&Grid::of(&image), [width, 1], [width / 2, 0], border, reduce).unwrap().in_f32()
            };
            let step = format!("minimum:width={width},height=1,border={border}");
            lab.apply(&image, &step).assert_close(
                &over(width, |all| all.iter().copied().fold(1.0, f64::min)),
                0.0,
                step,
            );
            let step = format!("emphasize:width={width},height=1,border={border}");
            let emphasized = |all: &mut [f64]| 2.0 * all[all.len() / 2] - all.iter().sum::<f64>() / all.len() as f64;
            lab.apply(&image, &step).assert_close(&over(width | 1, emphasized), CLOSE, step);
        }
    }
}
