//! Blurs, sharpening and convolution.

use super::*;

pub fn trials() -> Vec<Trial> {
    on_each_device![
        gaussian,
        gaussian_derivatives,
        gaussian_at_its_worst,
        recursive_gaussians,
        blur_in_linear_light,
        box_blur,
        emphasize,
        sharpen,
        unsharp,
        convolve,
        convolve_2d
    ]
}

fn without_margin(grid: Grid, sigma: f64, sigmas: f64, border: &str) -> Option<Grid> {
    let margin = ((sigmas * sigma).round() as usize).max(1);
    cropped_if_valid(grid, [2 * margin + 1; 2], [margin; 2], border)
}

fn blurred(grid: &Grid, taps: &[f64], border: &str) -> Grid {
    weighted_by_alpha(grid, |grid| Some(separable(grid, taps, taps, border))).unwrap()
}

fn gaussian(lab: &Lab) {
    check(lab, 60, [130, 70], |Case { random, grid, border, .. }| {
        let sigma = pick(random, &[0.1, 0.5, 1.0, 1.7, 3.0, 4.4, 4.6, 7.0, 13.0, 50.0, 170.0, 500.0]);
        let (gain, offset) = pick(random, &[(1.0, 0.0), (1.0, 0.0), (-2.0, 0.5)]);
        let blur = blurred(grid, &gaussian_taps(sigma, 0), border);
        let expected = map_colors(&blur, |channel, x, y| blur.at(channel, x, y) * gain + offset);
        (
            format!("gaussian:sigma={sigma},gain={gain},offset={offset},border={border}"),
            without_margin(expected, sigma, 4.0, border),
            APPROXIMATE,
        )
    });
}

fn gaussian_derivatives(lab: &Lab) {
    check(lab, 48, [130, 70], |Case { random, grid, border, .. }| {
        let (sigma, [x, y]) = (
            pick(random, &[1.0_f64, 2.5, 7.9, 8.0, 30.0, 200.0]),
            pick(random, &[[1, 0], [0, 1], [2, 0], [0, 2], [1, 1], [2, 1], [2, 2]]),
        );
        let derivative = separable(grid, &gaussian_taps(sigma, x), &gaussian_taps(sigma, y), border);
        let expected =
            without_margin(map_colors(grid, |channel, x, y| derivative.at(channel, x, y)), sigma, 4.0, border);
        (
            format!("gaussian:sigma={sigma},order_x={x},order_y={y},border={border}"),
            expected,
            APPROXIMATE / sigma.powi((x + y) as i32),
        )
    });
}

/// No image of values from 0 to 1 is further off than half the summed error of the impulse responses.
fn gaussian_at_its_worst(lab: &Lab) {
    for sigma in [0.6_f64, 1.0, 2.0, 3.0, 4.49, 4.5, 6.75, 9.0, 20.3] {
        let (taps, phases) = (gaussian_taps(sigma, 0), (sigma / 2.0).ceil() as usize);
        let (length, centre) = (2 * taps.len(), taps.len());
        let responses: Vec<Grid> = (0..length)
            .map(|at| Grid::from_fn(length, 1, 1, |_, x, _| f64::from(x == at)))
            .map(|impulse| lab.apply(&impulse.image(Sample::F32), &format!("gaussian:sigma={sigma}")))
            .collect();
        for x in centre..centre + phases {
            let exact =
                |at: usize| (at + taps.len() / 2).checked_sub(x).and_then(|tap| taps.get(tap)).copied().unwrap_or(0.0);
            let along_one_axis: f64 =
                (0..length).map(|at| (responses[at].at(0, x, 0) - exact(at)).abs()).sum::<f64>() / 2.0;
            assert!(2.0 * along_one_axis <= APPROXIMATE, "sigma {sigma} can be {} off", 2.0 * along_one_axis);
        }
    }
}

fn recursive_gaussians(lab: &Lab) {
    check(lab, 48, [130, 110], |Case { random, grid, border, .. }| {
        let (sigma, method) =
            (pick(random, &[0.1, 0.7, 3.0, 7.9, 8.0, 9.9, 41.0, 300.0]), pick(random, &["deriche", "exponential"]));
        let taps = if method == "deriche" { deriche_taps(sigma) } else { exponential_taps(sigma) };
        (
            format!("gaussian:sigma={sigma},method={method},border={border}"),
            without_margin(blurred(grid, &taps, border), sigma, 6.0, border),
            APPROXIMATE,
        )
    });
}

fn box_mean(grid: &Grid, [width, height]: [usize; 2], border: &str) -> Grid {
    separable(grid, &normalised(vec![1.0; width]), &normalised(vec![1.0; height]), border)
}

fn blur_in_linear_light(lab: &Lab) {
    check(lab, 12, [60, 30], |Case { image, grid, .. }| {
        let through = |grid: &Grid, curve: fn(f64) -> f64| {
            if image.sample() == Sample::F32 {
                grid.clone()
            } else {
                map_colors(grid, |c, x, y| curve(grid.at(c, x, y)))
            }
        };
        let light = blurred(&through(grid, srgb_to_light), &[0.2; 5], "replicate");
        ("box:radius=2,linear=true".into(), Some(through(&light, light_to_srgb)), CLOSE)
    });
}

fn box_blur(lab: &Lab) {
    check(lab, 60, [600, 60], |Case { random, grid, border, .. }| {
        let radius = pick(random, &[0, 1, 2, 3, 4, 8, 15, 50, 170, 200, 500]);
        let expected = blurred(grid, &normalised(vec![1.0; 2 * radius + 1]), border);
        (
            format!("box:radius={radius},border={border}"),
            cropped_if_valid(expected, [2 * radius + 1; 2], [radius; 2], border),
            CLOSE,
        )
    });
}

fn sharpened(grid: &Grid, blur: &Grid, amount: f64) -> Grid {
    map_colors(grid, |channel, x, y| {
        grid.at(channel, x, y) + (grid.at(channel, x, y) - blur.at(channel, x, y)) * amount
    })
}

fn emphasize(lab: &Lab) {
    check(lab, 48, [600, 60], |Case { random, grid, border, .. }| {
        let ([width, height], factor) = ([(); 2].map(|()| pick(random, &[1, 2, 7, 8, 31, 400])), 3.0 * random.f64());
        let size = [width | 1, height | 1];
        let expected = cropped_if_valid(
            sharpened(grid, &box_mean(grid, size, border), factor),
            size,
            size.map(|side| side / 2),
            border,
        );
        (format!("emphasize:width={width},height={height},factor={factor},border={border}"), expected, CLOSE)
    });
}

fn sharpen(lab: &Lab) {
    check(lab, 48, [600, 20], |Case { grid, border, .. }| {
        let kernel = [-0.125, -0.125, -0.125, -0.125, 2.0, -0.125, -0.125, -0.125, -0.125];
        let sharp = windows(grid, [3, 3], [1, 1], if border == "valid" { "replicate" } else { border }, |samples| {
            dot(samples, &kernel)
        })
        .unwrap();
        (
            format!("sharpen:border={border}"),
            cropped_if_valid(map_colors(grid, |c, x, y| sharp.at(c, x, y)), [3, 3], [1, 1], border),
            CLOSE,
        )
    });
}

fn unsharp(lab: &Lab) {
    check(lab, 48, [130, 70], |Case { random, image, grid, border }| {
        let (sigma, amount, threshold) =
            (pick(random, &[0.5, 3.0, 6.0, 20.0]), pick(random, &[0.8, 4.0]), pick(random, &[0.0, 0.1]));
        let step = |border| format!("unsharp:sigma={sigma},amount={amount},threshold={threshold},border={border}");
        let (blur, ours) = (
            separable(grid, &gaussian_taps(sigma, 0), &gaussian_taps(sigma, 0), border),
            lab.apply(image, &step(border.replace("valid", "replicate"))),
        );
        let sharp = sharpened(grid, &blur, amount);
        let expected = map_colors(grid, |c, x, y| {
            let margin = (grid.at(c, x, y) - blur.at(c, x, y)).abs() - threshold;
            // Next to the threshold, either side of it is right.
            let passes = if margin.abs() < APPROXIMATE {
                (ours.at(c, x, y) - grid.at(c, x, y)).abs() > 1e-6
            } else {
                margin > 0.0
            };
            if passes || threshold == 0.0 { sharp.at(c, x, y) } else { grid.at(c, x, y) }
        });
        (step(border.into()), without_margin(expected, sigma, 4.0, border), APPROXIMATE)
    });
}

/// True convolution with taps in rows, whose signs are mixed so that alpha is kept.
fn convolved(grid: &Grid, taps: &[f64], size: [usize; 2], anchor: [usize; 2], border: &str) -> Option<Grid> {
    let (reversed, anchor) =
        (taps.iter().rev().copied().collect::<Vec<_>>(), [0, 1].map(|axis| size[axis] - 1 - anchor[axis]));
    let all = windows(grid, size, anchor, if border == "valid" { "replicate" } else { border }, |samples| {
        dot(samples, &reversed)
    })?;
    cropped_if_valid(map_colors(grid, |c, x, y| all.at(c, x, y)), size, anchor, border)
}

fn random_taps(random: &mut Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| (random.f64() - 0.6) / (count as f64).sqrt()).collect()
}

fn convolve(lab: &Lab) {
    check(lab, 60, [600, 24], |Case { random, grid, border, .. }| {
        let size =
            pick(random, &[[1, 1], [2, 3], [4, 1], [1, 6], [7, 8], [9, 5], [12, 17], [140, 1], [600, 2], [2, 600]]);
        let ([row, column], anchor) =
            (size.map(|count| random_taps(random, count)), size.map(|count| random.usize(..count)));
        let taps: Vec<f64> = column.iter().flat_map(|down| row.iter().map(move |across| down * across)).collect();
        let step = format!(
            "convolve:row={},column={},anchor_x={},anchor_y={},border={border}",
            words(&row),
            words(&column),
            anchor[0],
            anchor[1]
        );
        (step, convolved(grid, &taps, size, anchor, border), CLOSE)
    });
}

fn convolve_2d(lab: &Lab) {
    check(lab, 48, [200, 24], |Case { random, grid, border, .. }| {
        let size = pick(random, &[[1, 1], [3, 3], [2, 5], [9, 8], [4, 21]]);
        let (mut taps, averages) = (random_taps(random, size[0] * size[1]), random.bool());
        let anchor = size.map(|side| side / 2);
        let mut expected = convolved(grid, &taps, size, anchor, border);
        if averages {
            taps.iter_mut().for_each(|tap| *tap = tap.abs());
            let weights = normalised(taps.iter().rev().copied().collect());
            expected = weighted_by_alpha(grid, |grid| {
                windows(grid, size, size.map(|side| (side - 1) / 2), border, |samples| dot(samples, &weights))
            });
        }
        let rows: Vec<String> = taps.chunks(size[0]).map(words).collect();
        (format!("convolve:kernel={},normalize={averages},border={border}", rows.join(";")), expected, CLOSE)
    });
}
