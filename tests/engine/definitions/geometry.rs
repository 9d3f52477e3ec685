//! Filters that move pixels.

use super::*;

pub fn trials() -> Vec<Trial> {
    on_each_device![resize, shift, pad, transpose]
}

fn resize(lab: &Lab) {
    for (cases, most, factors) in
        [(100, [150, 60], &[0.07, 0.32, 0.5, 1.0, 1.5, 3.0][..]), (12, [3000, 5], &[0.0004, 0.003, 0.05])]
    {
        check(lab, cases, most, |Case { random, grid, .. }| {
            let (method, antialias) =
                (pick(random, &["lanczos", "cubic", "linear", "area", "nearest"]), random.u8(..4) > 0);
            let [x, y] = [(); 2].map(|()| pick(random, factors));
            let [width, height] =
                [grid.width as f64 * x, grid.height as f64 * y].map(|side| (side.round() as usize).max(1));
            let expected =
                weighted_by_alpha(grid, |grid| Some(crate::reference::resize(grid, width, height, method, antialias)));
            (format!("resize:scale_x={x},scale_y={y},method={method},antialias={antialias}"), expected, CLOSE)
        });
    }
}

fn shift(lab: &Lab) {
    check(lab, 48, [600, 30], |Case { random, grid, border, .. }| {
        let [dx, dy] = [(); 2].map(|()| pick(random, &[0.0_f64, 0.25, -0.5, 3.0, -7.75, 700.5]));
        let inside = |length: usize, by: f64| -> Vec<usize> {
            (0..length)
                .filter(|&i| border != "valid" || (0.0..=(length - 1) as f64).contains(&(i as f64 + by)))
                .collect()
        };
        let (columns, rows) = (inside(grid.width, dx), inside(grid.height, dy));
        let expected = weighted_by_alpha(grid, |grid| {
            let sample = |c: usize, x: f64, y: f64| {
                grid.at(c, index(x as i64, grid.width, border), index(y as i64, grid.height, border))
            };
            let between = |at: f64, value: &dyn Fn(f64) -> f64| {
                value(at.floor()) * (1.0 - (at - at.floor())) + value(at.floor() + 1.0) * (at - at.floor())
            };
            let bilinear = |c, x: usize, y: usize| {
                between(rows[y] as f64 + dy, &|y| between(columns[x] as f64 + dx, &|x| sample(c, x, y)))
            };
            (!columns.is_empty() && !rows.is_empty())
                .then(|| Grid::from_fn(columns.len(), rows.len(), grid.channels, bilinear))
        });
        (format!("shift:dx={dx},dy={dy},border={border}"), expected, CLOSE)
    });
}

fn pad(lab: &Lab) {
    check(lab, 60, [200, 30], |Case { random, grid, .. }| {
        let (mode, value) =
            (pick(random, &["wrap", "replicate", "mirror", "constant"]), pick(random, &[0.0, 1.0, 0.3]));
        let [top, left, bottom, right] = [(); 4].map(|()| pick(random, &[0, 1, 6, 70]));
        let expected =
            Grid::from_fn(left + grid.width + right, top + grid.height + bottom, grid.channels, |channel, x, y| {
                let (x, y) = (x as i64 - left as i64, y as i64 - top as i64);
                let (column, row) = (index(x, grid.width, mode), index(y, grid.height, mode));
                if mode == "constant" && (column as i64, row as i64) != (x, y) {
                    value
                } else {
                    grid.at(channel, column, row)
                }
            });
        (
            format!("pad:top={top},left={left},bottom={bottom},right={right},mode={mode},value={value}"),
            Some(expected),
            EXACT,
        )
    });
}

fn transpose(lab: &Lab) {
    check(lab, 24, [200, 150], |Case { grid, .. }| {
        (
            "transpose".into(),
            Some(Grid::from_fn(grid.height, grid.width, grid.channels, |c, x, y| grid.at(c, y, x))),
            EXACT,
        )
    });
}
