//! Turns, flips and warps.

use super::*;
use crate::support::row;

pub fn trials() -> Vec<Trial> {
    on_each_device![turns_and_flips, straighten, straighten_whole, perspective, corners_are_checked]
}

fn turns_and_flips(lab: &Lab) {
    check(lab, 60, [300, 70], |Case { random, grid, .. }| {
        let Grid { width, height, channels, .. } = *grid;
        let (right, bottom) = (width - 1, height - 1);
        let (step, expected) = match random.u8(..5) {
            0 => ("rotate", Grid::from_fn(height, width, channels, |c, x, y| grid.at(c, y, bottom - x))),
            1 => (
                "rotate:degrees=180",
                Grid::from_fn(width, height, channels, |c, x, y| grid.at(c, right - x, bottom - y)),
            ),
            2 => ("rotate:degrees=270", Grid::from_fn(height, width, channels, |c, x, y| grid.at(c, right - y, x))),
            3 => ("flip", Grid::from_fn(width, height, channels, |c, x, y| grid.at(c, right - x, y))),
            _ => {
                ("flip:direction=vertical", Grid::from_fn(width, height, channels, |c, x, y| grid.at(c, x, bottom - y)))
            }
        };
        (step.into(), Some(expected), EXACT)
    });
}

/// Keys' cubic with a = -1/2, at the point that `source` gives for each pixel's centre.
fn warped(grid: &Grid, [width, height]: [usize; 2], source: impl Fn(f64, f64) -> [f64; 2]) -> Option<Grid> {
    let keys = |d: f64| {
        if d < 1.0 { 1.5 * d.powi(3) - 2.5 * d * d + 1.0 } else { -0.5 * d.powi(3) + 2.5 * d * d - 4.0 * d + 2.0 }
    };
    let taps = |at: f64, length: usize| {
        [-1.0, 0.0, 1.0, 2.0]
            .map(|step| (at - 0.5).floor() + step)
            .map(|i| (index(i as i64, length, "replicate"), keys((i + 0.5 - at).abs())))
    };
    let mut result = weighted_by_alpha(grid, |grid| {
        Some(Grid::from_fn(width, height, grid.channels, |channel, x, y| {
            let [u, v] = source(x as f64 + 0.5, y as f64 + 0.5);
            let along =
                |y: usize| taps(u, grid.width).iter().map(|&(x, weight)| weight * grid.at(channel, x, y)).sum::<f64>();
            taps(v, grid.height).iter().map(|&(y, weight)| weight * along(y)).sum()
        }))
    })?;
    result.values[width * height * grid.colors()..].iter_mut().for_each(|alpha| *alpha = alpha.clamp(0.0, 1.0));
    Some(result)
}

fn straighten(lab: &Lab) {
    for (cases, most, angles) in
        [(48, [200, 120], &[0.3, -7.0, 45.0, 90.0, -133.0][..]), (12, [9000, 12], &[0.01, -0.02])]
    {
        check(lab, cases, most, |Case { random, grid, .. }| {
            let (angle, [width, height]) = (pick::<f64>(random, angles), [grid.width as f64, grid.height as f64]);
            let (sin, cos) = angle.to_radians().sin_cos();
            let share = (width / (width * cos.abs() + height * sin.abs()))
                .min(height / (width * sin.abs() + height * cos.abs()));
            let size = [width, height].map(|side| ((side * share + 1e-6) as usize).max(1));
            let expected = warped(grid, size, |x, y| {
                let (x, y) = (x - size[0] as f64 / 2.0, y - size[1] as f64 / 2.0);
                [width / 2.0 + x * cos + y * sin, height / 2.0 - x * sin + y * cos]
            });
            (format!("straighten:angle={angle}"), expected, CLOSE)
        });
    }
}

fn straighten_whole(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(3), 80, 50, 3).image(Sample::U8);
    let (turned, exact) = (lab.apply(&image, "straighten:angle=90,fit=whole"), lab.apply(&image, "rotate"));
    let opaque = Grid::from_fn(50, 80, 4, |c, x, y| if c == 3 { 1.0 } else { exact.at(c, x, y) });
    turned.assert_close(&opaque, CLOSE, "a right angle");

    let tilted = lab.apply(&image, "straighten:angle=30,fit=whole");
    assert_eq!((tilted.width, tilted.height, tilted.at(3, 0, 0), tilted.at(3, 47, 42)), (95, 84, 0.0, 1.0));
    let covered: f64 = tilted.values[3 * 95 * 84..].iter().sum();
    assert!((covered - 80.0 * 50.0).abs() < 1.0, "alpha covers {covered} pixels");
}

fn perspective(lab: &Lab) {
    // A plane that tilts away above: its depth is linear down the result, and the top is `1 / far` as wide.
    check(lab, 36, [200, 120], |Case { random, grid, .. }| {
        let (percent, is_vertical) = (pick::<f64>(random, &[10.0, 60.0, -35.0]), random.bool());
        let far = 100.0 / (100.0 - percent.abs());
        let tilt = |across: f64, from_far: f64| {
            let depth = far + (1.0 - far) * from_far;
            (0.5 + (across - 0.5) / depth, from_far / depth)
        };
        let from_far_edge = |share: f64| if (percent > 0.0) == is_vertical { share } else { 1.0 - share };
        let [width, height] = [grid.width as f64, grid.height as f64];
        let expected = warped(grid, [grid.width, grid.height], |x, y| {
            let (across, along) = if is_vertical { (x / width, y / height) } else { (y / height, x / width) };
            let (across, along) = tilt(across, from_far_edge(along));
            if is_vertical {
                [across * width, from_far_edge(along) * height]
            } else {
                [from_far_edge(along) * width, across * height]
            }
        });
        (format!("perspective:{}={percent}", if is_vertical { "vertical" } else { "horizontal" }), expected, CLOSE)
    });
    let image = textured(&mut Rng::with_seed(3), 80, 50, 3).image(Sample::U16);
    let cropped = lab.apply(&image, "crop:left=25,top=20,right=10 | rotate");
    lab.apply(&image, "perspective:corners=25 100 25 20 90 20 90 100").assert_close(&cropped, CLOSE, "corners");
}

fn corners_are_checked(lab: &Lab) {
    let image = row(&[0.0, 1.0]).image(Sample::U8);
    for (corners, cause) in
        [("1 2 3", "8 numbers"), ("0 0 100 0 10 10 0 100", "dent"), ("0 0 0 100 100 100 100 0", "clockwise")]
    {
        let error = lab.try_apply(&image, &format!("perspective:corners={corners}")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
