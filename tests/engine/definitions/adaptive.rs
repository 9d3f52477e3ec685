//! Filters whose weights or levels depend on the image, and motion blur.

use super::*;

pub fn trials() -> Vec<Trial> {
    on_each_device![bilateral, non_local_means, motion_blur, long_motion_blur, clahe, otsu, hidden_colour_has_no_say]
}

fn bordered(grid: &Grid, border: &str, channel: usize, x: i64, y: i64) -> f64 {
    grid.at(channel, index(x, grid.width, border), index(y, grid.height, border))
}

/// `weight` takes a neighbour's squared distance, and the mean squared difference of the patches.
fn alike(grid: &Grid, radius: i64, patch: i64, border: &str, weight: impl Fn(f64, f64) -> f64) -> Option<Grid> {
    let square = |radius: i64| (-radius..=radius).flat_map(move |y| (-radius..=radius).map(move |x| (x, y)));
    let at = |channel, x, y| bordered(grid, border, channel, x, y);
    let mean = |x: i64, y: i64| {
        let mut sums = [0.0; 4];
        for (dx, dy) in square(radius).filter(|(dx, dy)| dx * dx + dy * dy <= radius * radius) {
            let gap = |c, (i, j): (i64, i64)| (at(c, x + dx + i, y + dy + j) - at(c, x + i, y + j)).powi(2);
            let gaps: Vec<f64> =
                (0..grid.colors()).flat_map(|c| square(patch).map(move |place| gap(c, place))).collect();
            let alpha = if grid.channels > grid.colors() { at(grid.colors(), x + dx, y + dy) } else { 1.0 };
            let weight = alpha * weight((dx * dx + dy * dy) as f64, gaps.iter().sum::<f64>() / gaps.len() as f64);
            (0..grid.colors()).for_each(|c| sums[c] += weight * at(c, x + dx, y + dy));
            sums[3] += weight;
        }
        sums.map(|sum| sum / sums[3])
    };
    let means: Vec<_> =
        (0..grid.width * grid.height).map(|i| mean((i % grid.width) as i64, (i / grid.width) as i64)).collect();
    let reach = (radius + patch) as usize;
    cropped_if_valid(map_colors(grid, |c, x, y| means[y * grid.width + x][c]), [2 * reach + 1; 2], [reach; 2], border)
}

fn bilateral(lab: &Lab) {
    check(lab, 48, [150, 40], |Case { random, grid, border, .. }| {
        let (radius, edge) = (pick(random, &[1, 2, 3, 7, 16]), pick(random, &[0.02, 0.1, 5.0]));
        let sigma = radius as f64 / 2.0;
        let expected =
            alike(grid, radius, 0, border, |d, gap| (-d / (2.0 * sigma * sigma) - gap / (2.0 * edge * edge)).exp());
        (format!("bilateral:radius={radius},edge={edge},border={border}"), expected, CLOSE)
    });
}

fn non_local_means(lab: &Lab) {
    for (cases, most, radii) in [(36, [140, 36], &[1, 2, 3][..]), (12, [40, 12], &[13])] {
        check(lab, cases, most, |Case { random, grid, border, .. }| {
            let (radius, patch, strength) = (pick(random, radii), random.i64(1..=3), pick(random, &[0.03, 0.2, 0.5]));
            let expected = alike(grid, radius, patch, border, |_, gap| (-gap / (strength * strength)).exp());
            (
                format!("non_local_means:radius={radius},patch={patch},strength={strength},border={border}"),
                expected,
                CLOSE,
            )
        });
    }
}

fn streaked(grid: &Grid, length: f64, angle: f64, border: &str) -> Grid {
    let ((sin, cos), count) = (angle.to_radians().sin_cos(), length.ceil());
    Grid::from_fn(grid.width, grid.height, grid.channels, |channel, x, y| {
        let between = |at: f64, value: &dyn Fn(i64) -> f64| {
            let (first, way) = (at.floor() as i64, at - at.floor());
            value(first) * (1.0 - way) + value(first + 1) * way
        };
        let sample = |along: f64| {
            between(y as f64 + along * sin, &|row| {
                between(x as f64 + along * cos, &|column| bordered(grid, border, channel, column, row))
            })
        };
        (0..count as usize).map(|i| sample(length * ((i as f64 + 0.5) / count - 0.5))).sum::<f64>() / count
    })
}

fn motion_blur(lab: &Lab) {
    check(lab, 48, [300, 40], |Case { random, grid, .. }| {
        let (length, angle) = (pick(random, &[1.0, 2.5, 9.0, 32.0]), pick(random, &[0.0, 90.0, 20.0, -45.0, 170.0]));
        let border = pick(random, &BORDERS[..3]);
        let expected = weighted_by_alpha(grid, |grid| Some(streaked(grid, length, angle, border)));
        (format!("motion_blur:length={length},angle={angle},border={border}"), expected, CLOSE)
    });
}

/// Two passes interpolate twice, which is exact along an axis and close on a smooth image.
fn long_motion_blur(lab: &Lab) {
    let noise = textured(&mut Rng::with_seed(5), 150, 20, 1);
    let boxed = separable(&noise, &[1.0 / 35.0; 35], &[1.0], "replicate");
    lab.apply(&noise.image(Sample::F32), "motion_blur:length=35").assert_close(&boxed, CLOSE, "along a row");

    let waves = Grid::from_fn(160, 120, 1, |_, x, y| 0.5 + 0.5 * (x as f64 / 15.0).cos() * (y as f64 / 19.0).cos());
    for (length, angle, border) in [(33.0, 30.0, "mirror"), (140.0, -70.0, "replicate"), (500.0, 45.0, "mirror")] {
        let step = format!("motion_blur:length={length},angle={angle},border={border}");
        lab.apply(&waves.image(Sample::F32), &step).assert_close(
            &streaked(&waves, length, angle, border),
            APPROXIMATE,
            &step,
        );
    }
}

fn clahe(lab: &Lab) {
    let mut random = Rng::with_seed(9);
    for (width, height, tiles, clip) in
        [(1, 1, 8, 2.0), (90, 61, 4, 3.0), (50, 40, 1, 256.0), (300, 7, 9, 0.5), (30, 30, 3, 0.0)]
    {
        let grid = Grid::of(&textured(&mut random, width, height, 1).image(Sample::U8));
        let (cells, code) = ([tiles.min(width), tiles.min(height)], |x, y| (255.0 * grid.at(0, x, y)).round() as usize);
        let mut histograms = vec![[0.0_f64; 256]; cells[0] * cells[1]];
        for (x, y) in (0..width * height).map(|i| (i % width, i / width)) {
            histograms[y * cells[1] / height * cells[0] + x * cells[0] / width][code(x, y)] += 1.0;
        }
        let equalised = |cell: [usize; 2], code: usize| {
            let counts = histograms[cell[1] * cells[0] + cell[0]];
            let limit = clip * counts.iter().sum::<f64>() / 256.0;
            let excess: f64 = counts.iter().map(|count| (count - limit).max(0.0)).sum();
            let shares = counts.map(|count| count.min(limit) + excess / 256.0);
            let middle = |code: usize| shares[..code].iter().sum::<f64>() + shares[code] / 2.0;
            (middle(code) - middle(0)) / (middle(255) - middle(0))
        };
        let nearest = |pixel: usize, side: usize, cells: usize| {
            let at = (pixel as f64 + 0.5) * cells as f64 / side as f64 - 0.5;
            [at.floor(), at.floor() + 1.0].map(|cell| (index(cell as i64, cells, "replicate"), 1.0 - (cell - at).abs()))
        };
        let expected = Grid::from_fn(width, height, 1, |_, x, y| {
            let along = |row| {
                nearest(x, width, cells[0])
                    .iter()
                    .map(|&(column, w)| w * equalised([column, row], code(x, y)))
                    .sum::<f64>()
            };
            nearest(y, height, cells[1]).iter().map(|&(row, weight)| weight * along(row)).sum()
        });
        let step = format!("clahe:tiles={tiles},clip={clip}");
        let as_rgb = |grid: &Grid| Grid::from_fn(width, height, 3, |_, x, y| grid.at(0, x, y));
        for sample in Sample::ALL {
            lab.apply(&grid.image(sample), &step).assert_close(&expected, CLOSE, &step);
            lab.apply(&as_rgb(&grid).image(sample), &step).assert_close(&as_rgb(&expected), CLOSE, &step);
        }
    }
}

fn otsu(lab: &Lab) {
    let mut random = Rng::with_seed(10);
    for (scale, sample) in [(1.0 / 255.0, Sample::U8), (16.0 / 65535.0, Sample::U16), (1000.0, Sample::F32)] {
        let codes = Grid::from_fn(70, 40, 1, |_, x, _| {
            f64::from(random.u8(..90) + random.u8(..40) + if x < 20 { 100 } else { 0 })
        });
        let within = |level: &u8| {
            let (dark, light): (Vec<f64>, Vec<f64>) = codes.values.iter().partition(|&&code| code <= f64::from(*level));
            let scatter = |class: &[f64]| {
                class.iter().map(|v| v * v).sum::<f64>() - class.iter().sum::<f64>().powi(2) / class.len().max(1) as f64
            };
            (1e3 * (scatter(&dark) + scatter(&light))) as u64
        };
        let level = f64::from((0..=255).min_by_key(within).unwrap());
        let image = map_colors(&codes, |_, x, y| codes.at(0, x, y) * scale).image(sample);
        let expected = map_colors(&codes, |_, x, y| f64::from(codes.at(0, x, y) > level));
        lab.apply(&image, "threshold:method=otsu").assert_close(&expected, EXACT, sample);
    }
}

fn hidden_colour_has_no_say(lab: &Lab) {
    let seen = textured(&mut Rng::with_seed(4), 60, 30, 3);
    let over = |hidden: f64| {
        Grid::from_fn(60, 30, 4, |c, x, y| {
            if c == 3 {
                f64::from(x < 35)
            } else if x < 35 {
                seen.at(c, x, y)
            } else {
                hidden
            }
        })
    };
    for step in ["bilateral:edge=1", "non_local_means:strength=1", "clahe", "threshold:method=otsu", "motion_blur"] {
        let [dark, spoilt] = [0.1, f64::NAN]
            .map(|hidden| lab.apply(&over(hidden).image(Sample::F32), &format!("{step} | crop:width=35")));
        spoilt.assert_close(&dark, EXACT, step);
    }
}
