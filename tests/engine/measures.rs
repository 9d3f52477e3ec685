//! Error measures and template matching against their definitions.

use fastrand::Rng;
use halation::engine::{Match, Search};
use halation::pixels::{Image, Sample, Size};
use halation::plan::Method;
use libtest_mimic::Trial;

use crate::reference::dot;
use crate::support::{Grid, Lab, pick, row, textured, varied_image};

const METHODS: [Method; 3] = [Method::Ccorr, Method::Ccoeff, Method::Sqdiff];

pub fn trials() -> Vec<Trial> {
    on_each_device![
        errors,
        ssim_is_scikit_images,
        ssim_of_bright_counts,
        equal_and_unequal,
        npp_scores,
        scores,
        faint_detail_on_a_bright_ground,
        unusable_windows,
        ranked_matches
    ]
}

fn defined_errors(a: &[f64], b: &[f64]) -> [f64; 8] {
    let gaps: Vec<f64> = a.iter().zip(b).map(|(a, b)| (a - b).abs()).collect();
    let relative: Vec<f64> = gaps
        .iter()
        .zip(a)
        .zip(b)
        .map(|((&gap, a), b)| if gap == 0.0 { 0.0 } else { gap / a.abs().max(b.abs()) })
        .collect();
    let (sum, most, count) = (
        |list: &[f64]| list.iter().sum::<f64>(),
        |list: &[f64]| list.iter().copied().fold(0.0, f64::max),
        a.len() as f64,
    );
    let rmse = (dot(&gaps, &gaps) / count).sqrt();
    [
        most(&gaps),
        sum(&gaps) / count,
        rmse,
        -20.0 * rmse.log10(),
        sum(&gaps) / sum(b),
        (dot(&gaps, &gaps) / dot(b, b)).sqrt(),
        sum(&relative) / count,
        most(&relative),
    ]
}

fn errors(lab: &Lab) {
    let mut random = Rng::with_seed(21);
    for case in 0..36 {
        let image = varied_image(&mut random, case, [2500, 150]);
        let reference = textured(&mut random, image.size().width, image.size().height, image.channels())
            .image(Sample::ALL[case / 3 % 3]);
        let (comparison, a, b) =
            (lab.engine.compare(&image, &reference).unwrap(), Grid::of(&image), Grid::of(&reference));
        let area = image.size().area();
        assert_eq!(comparison.channels.len(), a.colors());
        let parts = comparison
            .channels
            .iter()
            .enumerate()
            .map(|(channel, measures)| (measures, channel * area..(channel + 1) * area));
        for (measures, samples) in parts.chain([(&comparison.whole, 0..a.colors() * area)]) {
            for ((name, got), expected) in
                measures.named().into_iter().zip(defined_errors(&a.values[samples.clone()], &b.values[samples]))
            {
                assert!(
                    (got.unwrap() - expected).abs() <= 1e-5 * expected.abs(),
                    "case {case}: {name} is {got:?}, not {expected}"
                );
            }
        }
        assert_eq!(
            format!("{comparison:?}"),
            format!("{:?}", lab.engine.compare(&image, &reference).unwrap()),
            "the same on every run"
        );
    }
}

fn ssim_is_scikit_images(lab: &Lab) {
    let ramp = |x: usize, y: usize, step: usize| ((7 * x + step * y) % 32) as f64 / 31.0;
    let a = Grid::from_fn(30, 20, 3, |_, x, y| ramp(x, y, 13));
    let b = Grid::from_fn(30, 20, 3, |channel, x, y| {
        if channel == 0 { 0.2 * ramp(x, y, 12) + 0.7 * ramp(x, y, 13) } else { ramp(x, y, 13) }
    });
    let expected = 0.8899751;
    let comparison = lab.engine.compare(&a.image(Sample::F32), &b.image(Sample::F32)).unwrap();
    assert!((comparison.channels[0].ssim.unwrap() - expected).abs() < 1e-5, "{comparison:?}");
    assert!((comparison.whole.ssim.unwrap() - (expected + 2.0) / 3.0).abs() < 1e-5, "{comparison:?}");
}

fn ssim_of_bright_counts(lab: &Lab) {
    let counts = |level: f64, seed: u64| {
        let mut random = Rng::with_seed(seed);
        let grid = Grid::from_fn(30, 20, 1, |_, x, _| level + (9 * x) as f64 + f64::from(random.u8(..20)));
        Image { holds_counts: true, ..grid.image(Sample::F32) }
    };
    // So far from black, brightness no longer counts.
    let [bright, brighter] = [30_000.0, 8e6]
        .map(|level| lab.engine.compare(&counts(level, 1), &counts(level, 2)).unwrap().whole.ssim.unwrap());
    assert!((0.5..0.99).contains(&bright) && (bright - brighter).abs() < 1e-4, "{bright} and {brighter}");
}

fn equal_and_unequal(lab: &Lab) {
    let codes = |codes: &[u16]| Image::from_interleaved(Size::new(codes.len(), 1), 1, codes).unwrap();
    let same = serde_json::to_value(lab.engine.compare(&codes(&[0, 0]), &codes(&[0, 0])).unwrap()).unwrap();
    assert!(
        same["psnr"].is_null()
            && same["ssim"].is_null()
            && same["rel_l1"] == 0.0
            && same["channels"][0]["max_rel"] == 0.0,
        "{same}"
    );
    assert_eq!(lab.engine.compare(&codes(&[60_001]), &codes(&[60_000])).unwrap().whole.max_abs, 1.0 / 65535.0);
    assert!(
        lab.engine.compare(&row(&[f64::NAN, 0.0]).image(Sample::F32), &codes(&[0, 0])).unwrap().whole.max_abs.is_nan()
    );
    assert!(
        lab.engine
            .compare(&codes(&[0]), &codes(&[0, 0]))
            .unwrap_err()
            .to_string()
            .contains("1x1, but the reference is 2x1")
    );
}

fn score_map(lab: &Lab, image: &Image, template: &Image, method: Method, per_channel: bool) -> Grid {
    Grid::of(&lab.engine.score_map(image, template, method, per_channel).unwrap())
}

fn npp_scores(lab: &Lab) {
    let expected = [[0.894427, 0.894427, 1.0, 0.393919], [0.0, 0.0, 1.0, -1.0], [0.223607, 0.223607, 0.5, 1.64133]];
    for sample in Sample::ALL {
        let image = |codes: &[f64]| row(&codes.iter().map(|code| code / 255.0).collect::<Vec<_>>()).image(sample);
        for (method, expected) in METHODS.into_iter().zip(expected) {
            score_map(lab, &image(&[20.0, 20.0, 20.0, 60.0, 5.0]), &image(&[10.0, 30.0]), method, false).assert_close(
                &row(&expected),
                1e-5,
                format!("{method:?}"),
            );
        }
    }
}

fn defined_scores(image: &Grid, template: &Grid, method: Method, per_channel: bool) -> Grid {
    let samples = |grid: &Grid, channels: std::ops::Range<usize>, left: usize, top: usize| {
        let mut all = Vec::new();
        for channel in channels {
            let window =
                Grid::from_fn(template.width, template.height, 1, |_, x, y| grid.at(channel, left + x, top + y)).values;
            let mean = window[0] + window.iter().map(|v| v - window[0]).sum::<f64>() / window.len() as f64;
            all.extend(window.iter().map(|v| if method == Method::Ccoeff { v - mean } else { *v }));
        }
        all
    };
    let maps = if per_channel { image.colors() } else { 1 };
    Grid::from_fn(image.width - template.width + 1, image.height - template.height + 1, maps, |map, x, y| {
        let channels = if per_channel { map..map + 1 } else { 0..image.colors() };
        let (s, t) = (samples(image, channels.clone(), x, y), samples(template, channels, 0, 0));
        let norm = (dot(&s, &s) * dot(&t, &t)).sqrt();
        match method {
            Method::Sqdiff if s == t => 0.0,
            Method::Sqdiff => {
                (s.iter().zip(&t).map(|(s, t)| (s - t).powi(2)).sum::<f64>() / norm).min(Method::WORST_SQDIFF.into())
            }
            _ if norm == 0.0 => 0.0,
            _ => dot(&s, &t) / norm,
        }
    })
}

fn scores(lab: &Lab) {
    let mut random = Rng::with_seed(22);
    for case in 0..48 {
        let image = varied_image(&mut random, case, [300, 50]);
        let [width, height] =
            [image.size().width, image.size().height].map(|side| side.min(pick(&mut random, &[1, 3, 8, 13, 21])));
        let template = textured(&mut random, width, height, image.channels()).image(if case % 5 == 0 {
            Sample::U16
        } else {
            image.sample()
        });
        let (method, per_channel) = (pick(&mut random, &METHODS), random.bool());
        let expected = defined_scores(&Grid::of(&image), &Grid::of(&template), method, per_channel);
        score_map(lab, &image, &template, method, per_channel).assert_close(
            &expected,
            1e-4,
            format!("case {case}, {method:?}, {width}x{height}"),
        );
    }
}

fn faint_detail_on_a_bright_ground(lab: &Lab) {
    let mut random = Rng::with_seed(23);
    let grid = Grid::from_fn(
        150,
        60,
        1,
        |_, x, _| if x < 30 { 0.0 } else { f64::from(60_000 + random.i32(-1..=1)) / 65535.0 },
    );
    for sample in [Sample::U16, Sample::F32] {
        let (image, template) =
            (grid.image(sample), Grid::from_fn(24, 20, 1, |_, x, y| grid.at(0, x + 80, y + 11)).image(sample));
        let expected = defined_scores(&Grid::of(&image), &Grid::of(&template), Method::Ccoeff, false);
        score_map(lab, &image, &template, Method::Ccoeff, false).assert_close(&expected, 1e-4, sample);
    }
}

fn unusable_windows(lab: &Lab) {
    let mut grid = textured(&mut Rng::with_seed(24), 90, 40, 1);
    grid.values[..90 * 12].fill(0.0);
    (grid.values[90 * 30 + 5], grid.values[90 * 30 + 85]) = (f64::NAN, 1e12);
    let template = Grid::from_fn(10, 9, 1, |_, x, y| grid.at(0, x + 40, y + 25)).image(Sample::F32);
    for method in METHODS {
        let scores = lab.engine.score_map(&grid.image(Sample::F32), &template, method, false).unwrap();
        assert!(Grid::of(&scores).values.iter().all(|score| score.is_finite()), "{method:?}");
        let best = Search { method, count: 1, threshold: None, max_overlap: 0.5 }.best(&scores, &template);
        assert_eq!((best[0].x, best[0].y), (40, 25), "{method:?}");
    }
}

fn ranked_matches(lab: &Lab) {
    let mut random = Rng::with_seed(25);
    let template = Grid::from_fn(12, 12, 1, |_, _, _| random.f64());
    let image = Grid::from_fn(100, 40, 1, |_, x, y| match (x, y) {
        (70..82, 20..32) => template.at(0, x - 70, y - 20),
        (5..17, 3..15) => 0.7 * template.at(0, x - 5, y - 3) + 0.3 * random.f64(),
        _ => random.f64(),
    });
    let template = template.image(Sample::U8);
    let scores = lab.engine.score_map(&image.image(Sample::U8), &template, Method::Ccoeff, false).unwrap();
    let matches =
        Search { method: Method::Ccoeff, count: 10, threshold: Some(0.6), max_overlap: 0.5 }.best(&scores, &template);
    assert!(matches!(matches[..], [Match { x: 70, y: 20, .. }, Match { x: 5, y: 3, .. }]), "{matches:?}");
}
