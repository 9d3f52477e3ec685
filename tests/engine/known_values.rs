//! Values measured on NPP 13.0, computed by SciPy, or fixed by the definitions.

use halation::pixels::{ColorSpace, Image, Sample, Size};
use libtest_mimic::Trial;
use moxcms::ToneReprCurve;

use crate::support::{Grid, Lab, row, words};

pub fn trials() -> Vec<Trial> {
    on_each_device![
        npp_impulses,
        exposure_follows_the_images_own_curve,
        curves_are_scipys,
        channel_curves_follow_rgb,
        derivatives_of_polynomials,
        sizes,
        maps_and_files_as_palettes,
        counts,
        counts_are_light_and_codes,
        bad_settings
    ]
}

fn npp_impulses(lab: &Lab) {
    let impulse = row(&[0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]).image(Sample::U8);
    lab.apply(&impulse, "convolve:row=.1 .2 .5,anchor_x=0").assert_close(
        &row(&[0.0, 0.0, 0.0, 0.0, 0.1, 0.2, 0.5, 0.0]),
        1e-6,
        "convolve",
    );
    lab.apply(&impulse, "shift:dx=.25").assert_close(&row(&[0.0, 0.0, 0.0, 0.25, 0.75, 0.0, 0.0, 0.0]), 1e-6, "shift");
}

fn exposure_follows_the_images_own_curve(lab: &Lab) {
    let table = (0..1024).map(|step| (65535.0 * (f64::from(step) / 1023.0).powf(1.8)).round() as u16).collect();
    for (curve, gamma) in [(ToneReprCurve::Parametric(vec![2.2]), 2.2), (ToneReprCurve::Lut(table), 1.8)] {
        let mut profile = moxcms::ColorProfile::new_gray_with_gamma(1.0);
        profile.gray_trc = Some(curve);
        let values = [0.0, 0.2, 0.5, 1.0];
        let image = Image {
            space: ColorSpace::from_icc(&profile.encode().unwrap()).unwrap(),
            ..row(&values).image(Sample::U16)
        };
        lab.apply(&image, "exposure:ev=-1").assert_close(
            &row(&values.map(|v| v * 0.5_f64.powf(1.0 / gamma))),
            2e-4,
            gamma,
        );
    }
}

fn curves_are_scipys(lab: &Lab) {
    let many: Vec<f64> = (0..12).flat_map(|i| [(f64::from(i) / 11.0).powi(2), f64::from(i * 7 % 5) / 4.0]).collect();
    let cases = [
        ("0 0 .25 .15 .75 .85 1 1".to_owned(), [0.0, 0.019833, 0.076247, 0.198553, 0.533919, 0.801447, 0.980167, 1.0]),
        (".9 .4 .1 .3 .2 .9 .5 .9 .55 .1".to_owned(), [0.3, 0.3, 0.69375, 0.9, 0.6184, 0.123615, 0.4, 0.4]),
        ("0 0 .1 .1 1 -.9".to_owned(), [0.0, 0.065139, 0.098983, 0.077888, -0.035313, -0.239259, -0.756792, -0.9]),
        (words(&many), [0.0, 0.725156, 0.642047, 0.512744, 0.261104, 0.675752, 0.224539, 0.5]),
    ];
    let inputs = row(&[0.0, 0.05, 0.15, 0.3, 0.52, 0.7, 0.95, 1.0]);
    for (points, expected) in cases {
        let step = format!("curves:rgb={points}");
        lab.apply(&inputs.image(Sample::F32), &step).assert_close(&row(&expected), 1e-5, &step);
        // Bytes go through a table.
        let codes = Grid::of(&Grid::from_fn(256, 1, 1, |_, x, _| x as f64 / 255.0).image(Sample::U8));
        lab.apply(&codes.image(Sample::U8), &step).assert_close(
            &lab.apply(&codes.image(Sample::F32), &step),
            1e-5,
            &step,
        );
    }
}

fn channel_curves_follow_rgb(lab: &Lab) {
    let toned = lab.apply(&row(&[0.8]).image(Sample::F32), "curves:rgb=0 0 1 .5,red=0 1 1 0");
    toned.assert_close(&Grid::from_fn(1, 1, 3, |channel, _, _| [0.6, 0.4, 0.4][channel]), 1e-6, "curves");
}

fn derivatives_of_polynomials(lab: &Lab) {
    for method in ["exact", "deriche", "exponential"] {
        for sigma in [0.1, 0.6, 2.0, 9.0, 20.0] {
            for (order, power, expected) in [(1, 0, 0.0), (2, 0, 0.0), (1, 1, 1.0), (2, 1, 0.0), (2, 2, 1.0)] {
                let polynomial =
                    Grid::from_fn(301, 1, 1, |_, x, _| (x as f64 - 150.0).powi(power) / f64::from(power.max(1)))
                        .image(Sample::F32);
                let along_x =
                    lab.apply(&polynomial, &format!("gaussian:method={method},sigma={sigma},order_x={order}"));
                let along_y = lab
                    .apply(&polynomial, &format!("transpose | gaussian:method={method},sigma={sigma},order_y={order}"));
                for got in [along_x.values[153], along_y.values[153]] {
                    assert!((got - expected).abs() < 1e-4, "{method} {sigma}: order {order} of x^{power} gives {got}");
                }
            }
        }
    }
}

fn sizes(lab: &Lab) {
    let image = Grid::from_fn(30, 20, 1, |_, _, _| 0.5).image(Sample::U8);
    for (step, expected) in [
        ("resize", (30, 20)),
        ("resize:scale=0.32", (10, 6)),
        ("resize:scale=2,scale_y=0.5", (60, 10)),
        ("resize:width=15", (15, 10)),
        ("resize:height=5", (8, 5)),
        ("resize:width=7,height=9", (7, 9)),
        ("transpose | resize:long_edge=60", (40, 60)),
        ("resize:scale=0.001", (1, 1)),
    ] {
        let grid = lab.apply(&image, step);
        assert_eq!((grid.width, grid.height), expected, "{step}");
    }
}

fn maps_and_files_as_palettes(lab: &Lab) {
    let ends = row(&[0.0, 1.0]);
    let viridis = Grid::from_fn(2, 1, 3, |channel, x, _| [[68.0, 1.0, 84.0], [253.0, 231.0, 37.0]][x][channel] / 255.0);
    for sample in Sample::ALL {
        lab.apply(&ends.image(sample), "palette").assert_close(&viridis, 1e-6, sample);
    }
    lab.shelf.put_image("strip.png", &viridis.image(Sample::U8));
    lab.apply(&ends.image(Sample::U8), "palette:map=inferno,file=strip.png").assert_close(&viridis, 1e-6, "a file");
}

fn counts(lab: &Lab) {
    let counts = Image {
        holds_counts: true,
        ..Image::from_interleaved(Size::new(3, 1), 1, &[-1000.0_f32, 499_000.0, 2_499_000.0]).unwrap()
    };
    let bytes = |steps| {
        lab.render(&counts, &crate::support::chain(steps), Some(Sample::U8)).map(|image| image.to_interleaved::<u8>())
    };
    assert!(bytes("median").unwrap_err().to_string().contains("rescale"));
    assert_eq!(bytes("rescale:auto=true").unwrap(), [0, 51, 255]);
    assert_eq!(bytes("rescale:from_min=0,from_max=499000").unwrap(), [0, 255, 255]);
}

fn counts_are_light_and_codes(lab: &Lab) {
    let counts = Image { holds_counts: true, space: ColorSpace::srgb(), ..row(&[1.0, 2.0, 1003.0]).image(Sample::F32) };
    let codes = Image::from_interleaved(Size::new(3, 1), 1, &[1_u16, 3, 100]).unwrap();
    lab.shelf.put_image("codes.tif", &codes);
    lab.shelf.put_image("counts.tif", &counts);
    for (image, step, expected) in [
        (&counts, "exposure:ev=1", [2.0, 4.0, 2006.0]),
        (&counts, "combine:file=codes.tif", [0.0, -1.0, 903.0]),
        (&counts, "combine:file=codes.tif,op=and", [1.0, 2.0, 96.0]),
        (&codes, "combine:file=counts.tif,op=add | rescale:to_max=65535", [2.0, 5.0, 1103.0]),
    ] {
        lab.apply(image, step).assert_close(&row(&expected), 1e-5, step);
    }
    let twelve_bits =
        Image { code_bits: Some(12), ..row(&[1.0, 2.0, 1003.0].map(|code| code / 4095.0)).image(Sample::U16) };
    for image in [&counts, &twelve_bits] {
        let reds = &lab.apply(image, "palette:bits=2,colors=000000 330000 660000 990000").values[..3];
        row(reds).assert_close(&row(&[0.2, 0.4, 0.6]), 1e-6, "a palette of the two low bits");
    }
}

fn bad_settings(lab: &Lab) {
    let image = Grid::from_fn(30, 20, 1, |_, _, _| 0.5).image(Sample::U8);
    lab.shelf.put_image("dark.tif", &row(&[0.0, 0.0]).image(Sample::U8));
    for (steps, words) in [
        ("invert | combine:file=dark.tif", &["step 2", "2x1", "30x20"][..]),
        ("lut3d", &["file"]),
        ("lut3d:file=moved.cube", &["step 1", "moved.cube"]),
        ("maximum:radius=1,anchor_x=3", &["anchor_x", "0 to 2"]),
        ("convolve:row=1 -1,normalize=true", &["add up to 0"]),
        ("rescale:from_min=1,from_max=1", &["both 1"]),
        ("resize:scale=1000 | resize:scale=1000", &["step 2", "limit"]),
    ] {
        let message = format!("{:#}", lab.try_apply(&image, steps).unwrap_err());
        assert!(words.iter().all(|word| message.contains(word)), "{steps}: {message}");
    }
}
