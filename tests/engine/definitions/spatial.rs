//! Photographic filters that depend on a pixel's surroundings or its place.

use super::*;
use crate::support::row;

pub fn trials() -> Vec<Trial> {
    on_each_device![
        guided,
        highlights_shadows,
        clarity,
        dehaze,
        lifted_shadows_leave_no_halo,
        a_thumbnail_looks_like_its_image,
        edges,
        threshold,
        vignette,
        grain,
        bloom,
        crop,
    ]
}

fn local_mean(image: &Grid, radius: usize) -> Grid {
    let taps = normalised(vec![1.0; 2 * radius + 1]);
    weighted_by_alpha(image, |image| Some(separable(image, &taps, &taps, "mirror"))).unwrap()
}

/// The image on cells, and a window's radius counted in them, which is 8 at most.
fn in_cells(image: &Grid, radius: f64) -> (Grid, usize) {
    let reach = radius.round().clamp(1.0, 8.0);
    let cell = (2.0 * radius + 1.0) / (2.0 * reach + 1.0);
    let [width, height] = [image.width, image.height].map(|side| side.min((side as f64 / cell).ceil() as usize));
    (weighted_by_alpha(image, |image| Some(resize(image, width, height, "area", true))).unwrap(), reach as usize)
}

fn squared(image: &Grid) -> Grid {
    map_colors(image, |c, x, y| image.at(c, x, y).powi(2))
}

/// The guided filter, fitted on cells and applied to `image`.
fn guided_by(image: &Grid, cells: &Grid, squares: &Grid, radius: usize, edge: f64) -> Grid {
    let mean_of = |value: &dyn Fn(usize, usize, usize) -> f64| local_mean(&map_colors(cells, value), radius);
    let (mean, square) = (local_mean(cells, radius), local_mean(squares, radius));
    let slope = |c, x, y| 1.0 - edge * edge / (square.at(c, x, y) - mean.at(c, x, y).powi(2) + edge * edge);
    let [a, b] = [mean_of(&slope), mean_of(&|c, x, y| (1.0 - slope(c, x, y)) * mean.at(c, x, y))]
        .map(|line| resize(&line, image.width, image.height, "linear", false));
    map_colors(image, |c, x, y| a.at(c, x, y) * image.at(c, x, y) + b.at(c, x, y))
}

/// `measure` over regions of `size` percent.
fn regions(image: &Grid, size: f64, edge: f64, measure: impl Fn([f64; 3]) -> f64) -> Grid {
    let guide = to_grey(image, measure);
    let (cells, radius) = in_cells(&guide, size / 100.0 * image.width.max(image.height) as f64);
    guided_by(&guide, &cells, &squared(&cells), radius, edge)
}

fn guided(lab: &Lab) {
    check(lab, 36, [70, 30], |Case { random, grid, .. }| {
        let (radius, edge) = (pick(random, &[1.0, 3.0, 8.0, 9.0, 30.0]), pick(random, &[0.01, 0.05, 0.3]));
        let [(cells, reach), (squares, _)] = [grid, &squared(grid)].map(|grid| in_cells(grid, radius));
        (format!("guided:radius={radius},edge={edge}"), Some(guided_by(grid, &cells, &squares, reach, edge)), CLOSE)
    });
}

fn highlights_shadows(lab: &Lab) {
    check(lab, 24, [160, 30], |Case { random, image, grid, .. }| {
        let (highlights, shadows, size) = (signed(random), 2.0 * signed(random), 1.0 + 9.0 * random.f64());
        let expected = in_tones(image, grid, |tones| {
            let region = regions(tones, size, 0.06, |rgb| (luma(rgb) + rgb[0].max(rgb[1]).max(rgb[2])) / 2.0);
            map_pixels(tones, |rgb, x, y| {
                let tone = region.at(0, x, y);
                let stops = highlights * smoothstep((tone - 0.45) / 0.55) + shadows * (1.0 - tone).powi(4);
                rgb.map(|v| light_to_srgb(srgb_to_light(v) * stops.exp2()))
            })
        });
        (format!("highlights_shadows:highlights={highlights},shadows={shadows},size={size}"), Some(expected), CLOSE)
    });
}

fn clarity(lab: &Lab) {
    check(lab, 24, [160, 30], |Case { random, image, grid, .. }| {
        let (amount, size) = (signed(random), 1.0 + 9.0 * random.f64());
        let expected = in_tones(image, grid, |tones| {
            let region = regions(tones, size, 0.12, luma);
            map_pixels(tones, |rgb, x, y| {
                rgb.map(|v| v + amount * (luma(rgb) - region.at(0, x, y)) * (1.0 - (2.0 * luma(rgb) - 1.0).powi(2)))
            })
        });
        (format!("clarity:amount={amount},size={size}"), Some(expected), CLOSE)
    });
}

fn dehaze(lab: &Lab) {
    check(lab, 24, [160, 30], |Case { random, image, grid, .. }| {
        let (amount, size) = (signed(random), 1.0 + 9.0 * random.f64());
        let haze = [0.8, 1.0, 1.0].map(srgb_to_light);
        let haze = if grid.colors() == 1 { [luma(haze); 3] } else { haze };
        let darkest = |rgb: [f64; 3]| (0..3).map(|c| rgb[c] / haze[c]).fold(1.0, f64::min);
        let expected = in_light(image, grid, |light| {
            let region = regions(light, size, 0.05, darkest);
            map_pixels(light, |rgb, x, y| {
                let veil =
                    if amount < 0.0 { amount / 8.0 } else { darkest(rgb).min(0.8 * amount * region.at(0, x, y)) };
                [0, 1, 2].map(|c| (rgb[c] - haze[c]) / (1.0 - veil) + haze[c])
            })
        });
        (format!("dehaze:amount={amount},size={size},haze=ccffff"), Some(expected), CLOSE)
    });
}

fn lifted_shadows_leave_no_halo(lab: &Lab) {
    let skyline = Grid::from_fn(1000, 4, 1, |_, x, _| if x < 500 { 0.15 } else { 0.8 }).image(Sample::U16);
    let result = lab.apply(&skyline, "highlights_shadows:shadows=2,highlights=-1");
    let (ground, sky) = (result.at(0, 0, 0), result.at(0, 999, 0));
    assert!(ground > 0.22 && sky < 0.68, "{ground}, {sky}");
    let flat = Grid::from_fn(1000, 4, 1, |_, x, _| if x < 500 { ground } else { sky });
    result.assert_close(&flat, 0.03 * (0.8 - 0.15), "within 3% of the step");
}

fn a_thumbnail_looks_like_its_image(lab: &Lab) {
    let waves = |c: usize, x: usize, y: usize| 0.5 + 0.3 * (x as f64 / 25.0).sin() * ((y + 9 * c) as f64 / 40.0).cos();
    let (image, shrink) = (Grid::from_fn(960, 200, 3, waves).image(Sample::U16), "resize:long_edge=192,method=area");
    for step in ["highlights_shadows", "clarity", "dehaze", "vignette", "bloom"] {
        let thumbnail = lab.apply(&image, &format!("{shrink} | {step}"));
        thumbnail.assert_close(&lab.apply(&image, &format!("{step} | {shrink}")), 3.0 / 255.0, step);
    }
}

fn edges(lab: &Lab) {
    check(lab, 48, [70, 20], |Case { random, grid, border, .. }| {
        let method = pick(random, &["sobel", "laplacian"]);
        let strength = |w: &mut [f64]| match method {
            "sobel" => {
                let across = dot(w, &[-1.0, 0.0, 1.0, -2.0, 0.0, 2.0, -1.0, 0.0, 1.0]);
                3.0 * across.hypot(dot(w, &[-1.0, -2.0, -1.0, 0.0, 0.0, 0.0, 1.0, 2.0, 1.0])) / 8.0
            }
            _ => 3.0 * (w[1] + w[3] + w[5] + w[7] - 4.0 * w[4]).abs(),
        };
        let whole =
            windows(grid, [3, 3], [1, 1], if border == "valid" { "replicate" } else { border }, strength).unwrap();
        let expected = cropped_if_valid(map_colors(grid, |c, x, y| whole.at(c, x, y)), [3, 3], [1, 1], border);
        (format!("edges:method={method},gain=3,border={border}"), expected, CLOSE)
    });
}

fn threshold(lab: &Lab) {
    let fixed = lab.apply(&row(&[-1.0, 0.25, 0.26, 9.0]).image(Sample::F32), "threshold:level=0.25");
    assert_eq!(fixed, row(&[0.0, 0.0, 1.0, 1.0]));
    let primaries = Grid::from_fn(3, 1, 3, |channel, x, _| f64::from(channel == x)).image(Sample::U8);
    assert_eq!(lab.apply(&primaries, "threshold:level=0.2"), row(&[1.0, 1.0, 0.0]));

    // Ink on a page that is lit from one side, which no single level separates.
    let is_paper = |x: usize, y: usize| x % 7 != 3 || y % 5 != 2;
    let page = Grid::from_fn(200, 20, 1, |_, x, y| 0.1 + x as f64 / 300.0 + 0.1 * f64::from(is_paper(x, y)));
    let read = lab.apply(&page.image(Sample::U16), "threshold:method=adaptive,radius=5");
    assert_eq!(read, Grid::from_fn(200, 20, 1, |_, x, y| is_paper(x, y).into()));
}

fn vignette(lab: &Lab) {
    check(lab, 24, [300, 40], |Case { random, image, grid, .. }| {
        let (amount, roundness, width, height) =
            (3.0 * signed(random), random.u8(..2), grid.width as f64, grid.height as f64);
        let stops = |x: usize, y: usize| {
            let (dx, dy) = (x as f64 + 0.5 - 0.4 * width, y as f64 + 0.5 - 0.55 * height);
            let ellipse = (dx / width).hypot(dy / height) * 2_f64.sqrt();
            let distance = if roundness == 1 { dx.hypot(dy) / (width.hypot(height) / 2.0) } else { ellipse };
            amount * smoothstep((distance - 0.2) / 0.6)
        };
        let expected =
            in_light(image, grid, |light| map_colors(light, |c, x, y| light.at(c, x, y) * stops(x, y).exp2()));
        let shape = "radius=20,feather=60,center_x=40,center_y=55";
        (format!("vignette:amount={amount},roundness={roundness},{shape}"), Some(expected), CLOSE)
    });
}

fn grain(lab: &Lab) {
    let added = |tone: f64, settings: &str| -> Vec<f64> {
        let flat = Grid::from_fn(400, 400, 1, |_, _, _| tone).image(Sample::U16);
        lab.apply(&flat, &format!("grain:amount=0.05,{settings}")).values.iter().map(|v| (v - tone) / 0.05).collect()
    };
    let covariance = |a: &[f64], b: &[f64]| dot(a, b) / a.len() as f64;
    let (fine, coarse) = (added(0.5, "size=0.5"), added(0.5, "size=4"));
    let [dark, white] = [0.25, 1.0].map(|tone| added(tone, "size=0.5"));
    for (what, measured, expected) in [
        ("the mean", fine.iter().sum::<f64>() / fine.len() as f64, 0.0),
        ("the variance", covariance(&fine, &fine), 1.0),
        ("the variance of coarse grain", covariance(&coarse, &coarse), 1.0),
        ("the variance in the shadows", covariance(&dark, &dark), 0.75 * 0.75),
        ("the variance on white", covariance(&white, &white), 0.0),
        ("neighbours in a row", covariance(&fine, &fine[1..]), 0.0),
        ("neighbours in a column", covariance(&fine, &fine[400..]), 0.0),
        ("another seed", covariance(&fine, &added(0.5, "size=0.5,seed=1")), 0.0),
    ] {
        assert!((measured - expected).abs() < 0.04, "{what}: {measured}");
    }
    assert!(covariance(&coarse, &coarse[1..]) > 0.8 && covariance(&coarse, &coarse[12..]).abs() < 0.04);
}

fn bloom(lab: &Lab) {
    // Compared as light, where the blur's tolerance holds.
    let mut random = Rng::with_seed(9);
    for case in 0..24 {
        let image = varied_image(&mut random, case, [120, 30]);
        let (light, size) = (light_of(&image, &Grid::of(&image)), 1.0 + 9.0 * random.f64());
        let alpha = |x, y| if light.channels > light.colors() { light.at(light.colors(), x, y) } else { 1.0 };
        let sharp = map_colors(&light, |c, x, y| (light.at(c, x, y) - 0.3).max(0.0) / 0.7 * alpha(x, y));
        let taps = gaussian_taps((size / 100.0 * light.width.max(light.height) as f64).max(0.1), 0);
        let (blurred, tint) = (separable(&sharp, &taps, &taps, "mirror"), [1.0, 0.6, 0.525]);
        let expected = map_colors(&light, |c, x, y| {
            light.at(c, x, y) + 0.8 * tint[c] * (blurred.at(c, x, y) - sharp.at(c, x, y)).max(0.0)
        });
        let step = format!("bloom:amount=0.8,threshold=0.3,halation=0.5,size={size}");
        light_of(&image, &lab.apply(&image, &step)).assert_close(&expected, APPROXIMATE, step);
    }
}

fn crop(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(10), 200, 100, 4).image(Sample::U16);
    let grid = Grid::of(&image);
    for (step, [left, top, width, height]) in [
        ("crop:left=10,right=25,top=5,bottom=50", [20, 5, 130, 45]),
        ("crop:aspect=1", [50, 0, 100, 100]),
        ("crop:left=50,aspect=2", [100, 25, 100, 50]),
        ("crop:x=7,y=9,width=11,height=13", [7, 9, 11, 13]),
        ("crop:x=190,width=500,bottom=10", [190, 0, 10, 90]),
        ("crop:left=99.99", [199, 0, 1, 100]),
    ] {
        let expected = Grid::from_fn(width, height, 4, |c, x, y| grid.at(c, left + x, top + y));
        lab.apply(&image, step).assert_close(&expected.in_f32(), EXACT, step);
    }
    for step in ["crop:x=200", "crop:top=60,bottom=60"] {
        assert!(format!("{:#}", lab.try_apply(&image, step).unwrap_err()).contains("leaves nothing"), "{step}");
    }
}
