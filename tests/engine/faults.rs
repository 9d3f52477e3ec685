//! Faults that other editors have shipped.

use fastrand::Rng;
use halation::pixels::Sample;
use libtest_mimic::Trial;

use crate::support::{Grid, Lab, chain, row, textured};

pub fn trials() -> Vec<Trial> {
    on_each_device![
        hidden_colour_never_bleeds,
        every_value_returns,
        an_outlier_spoils_only_its_window,
        nan_in_ranks_and_extremes,
        nothing_is_clamped_between_steps,
        storing_rounds_and_saturates,
        very_long_sides
    ]
}

fn hidden_colour_never_bleeds(lab: &Lab) {
    let image =
        Grid::from_fn(
            40,
            20,
            4,
            |channel, x, _| if x < 20 { [1.0, 0.0, 0.0, 1.0][channel] } else { [0.0, 1.0, 0.0, 0.0][channel] },
        )
        .image(Sample::U8);
    for step in [
        "gaussian:sigma=3",
        "gaussian:sigma=9,linear=true",
        "box:radius=4",
        "resize:scale=0.3",
        "resize:scale=2.5",
        "shift:dx=0.5",
        "convolve:row=1 2 1,normalize=true",
        "convolve:row=.33 .33 .33",
    ] {
        let result = lab.apply(&image, step);
        let planes: Vec<&[f64]> = result.values.chunks(result.width * result.height).collect();
        assert!(planes[3].iter().any(|alpha| (0.01..0.99).contains(alpha)), "{step}");
        assert!(planes[1].iter().zip(planes[3]).all(|(&green, &alpha)| alpha <= 0.0 || green == 0.0), "{step}");
    }
}

fn every_value_returns(lab: &Lab) {
    let image = Grid::from_fn(256, 256, 1, |_, x, y| (256 * y + x) as f64 / 65535.0).image(Sample::U16);
    for steps in [
        "",
        "invert | invert",
        "invert | median:radius=0 | transpose | invert | transpose",
        "exposure:ev=1 | exposure:ev=-1",
    ] {
        assert!(
            lab.render(&image, &chain(steps), None).unwrap().to_interleaved::<u16>().into_iter().eq(0..=u16::MAX),
            "{steps}"
        );
    }
    let floats = lab.render(&image, &chain(""), Some(Sample::F32)).unwrap().to_interleaved::<f32>();
    assert!(floats.into_iter().eq((0..=u16::MAX).map(|code| f32::from(code) / 65535.0)));
}

fn an_outlier_spoils_only_its_window(lab: &Lab) {
    let clean = textured(&mut Rng::with_seed(3), 500, 470, 1);
    for (step, reach) in [
        ("gaussian:sigma=2", 12),
        ("gaussian:sigma=4.5", 27),
        ("gaussian:sigma=30", 180),
        ("gaussian:sigma=8,order_x=2", 48),
        ("gaussian:sigma=8,method=deriche", 48),
        ("gaussian:sigma=8,method=deriche,order_x=1", 48),
        ("gaussian:sigma=3,method=exponential,order_y=1", 18),
        ("gaussian:sigma=25,method=exponential", 150),
        ("unsharp:sigma=12,amount=3", 72),
        ("box:radius=1", 1),
        ("box:radius=20", 20),
        ("box:radius=200", 200),
        ("emphasize", 3),
        ("convolve:row=1 2 3 4 5,column=1 2 1", 2),
        ("median:radius=6", 6),
    ] {
        let expected = lab.apply(&clean.image(Sample::F32), step);
        for outlier in [f64::NAN, f64::INFINITY, 1e30] {
            let spoilt = Grid::from_fn(clean.width, clean.height, 1, |_, x, y| {
                if (x, y) == (241, 233) { outlier } else { clean.at(0, x, y) }
            });
            let result = lab.apply(&spoilt.image(Sample::F32), step);
            let outside = Grid::from_fn(clean.width, clean.height, 1, |_, x, y| {
                if x.abs_diff(241).max(y.abs_diff(233)) > reach { &result } else { &expected }.at(0, x, y)
            });
            outside.assert_close(&expected, 1e-6, format!("{step} with {outlier}"));
        }
    }
}

fn nan_in_ranks_and_extremes(lab: &Lab) {
    let nan = f64::NAN;
    let image = row(&[-5.0, -nan, 1e6, nan, nan, nan, f64::INFINITY, 0.0]).image(Sample::F32);
    lab.apply(&image, "maximum").assert_close(
        &row(&[-5.0, 1e6, 1e6, 1e6, nan, f64::INFINITY, f64::INFINITY, f64::INFINITY]),
        0.0,
        "maximum",
    );
    lab.apply(&image, "minimum").assert_close(
        &row(&[-5.0, -5.0, 1e6, 1e6, nan, f64::INFINITY, 0.0, 0.0]),
        0.0,
        "minimum",
    );
    let medians = row(&[-5.0, 1e6, nan, nan, nan, nan, f64::INFINITY, 0.0]);
    lab.apply(&image, "median").assert_close(&medians, 0.0, "a network");
    lab.apply(&image, "median:percentile=56").assert_close(&medians, 0.0, "a sort");
}

fn nothing_is_clamped_between_steps(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(4), 70, 9, 3).image(Sample::U8);
    let there_and_back =
        "rescale:to_min=-3,to_max=4 | transpose | convolve:row=0 1 0 | transpose | rescale:from_min=-3,from_max=4";
    lab.apply(&image, there_and_back).assert_close(&Grid::of(&image), 1e-6, there_and_back);
}

fn storing_rounds_and_saturates(lab: &Lab) {
    let image =
        row(&[-1.0, 0.49 / 255.0, 0.51 / 255.0, 254.6 / 255.0, 7.0, f64::NAN, f64::INFINITY]).image(Sample::F32);
    for steps in ["", "convolve", "maximum:radius=0"] {
        assert_eq!(
            lab.render(&image, &chain(steps), Some(Sample::U8)).unwrap().to_interleaved::<u8>(),
            [0, 0, 1, 255, 255, 0, 255],
            "{steps}"
        );
    }
}

fn very_long_sides(lab: &Lab) {
    let wide = textured(&mut Rng::with_seed(5), 70_000, 2, 1).image(Sample::U8);
    for step in [
        "invert",
        "gaussian",
        "box:radius=300",
        "median",
        "median:radius=5",
        "resize:scale=0.5",
        "gaussian:sigma=9,method=deriche",
    ] {
        lab.apply(&wide, &format!("transpose | {step} | transpose")).assert_close(&lab.apply(&wide, step), 1e-4, step);
    }
}
