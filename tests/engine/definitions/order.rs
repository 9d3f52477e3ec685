//! Medians, percentiles and extremes.

use super::*;

pub fn trials() -> Vec<Trial> {
    on_each_device![
        small_medians,
        percentiles,
        percentiles_across_blocks,
        wide_percentiles,
        widest_percentiles,
        extremes,
        morphology
    ]
}

fn ranked(grid: &Grid, side: usize, percentile: f64, border: &str) -> Option<Grid> {
    let rank = ((side * side) as f64 * percentile / 100.0) as usize;
    windows(grid, [side; 2], [side / 2; 2], border, |samples| {
        *samples.select_nth_unstable_by(rank.min(side * side - 1), f64::total_cmp).1
    })
}

fn small_medians(lab: &Lab) {
    check(lab, 96, [200, 30], |Case { random, grid, border, .. }| {
        let radius = random.usize(0..=4);
        (format!("median:radius={radius},border={border}"), ranked(grid, 2 * radius + 1, 50.0, border), EXACT)
    });
}

fn check_percentiles(lab: &Lab, cases: usize, most: [usize; 2], sides: &[usize]) {
    check(lab, cases, most, |Case { random, grid, border, .. }| {
        let (side, percentile) = (pick(random, sides), pick(random, &[0.0, 12.5, 50.0, 50.0, 99.0, 100.0]));
        (
            format!("median:size={side},percentile={percentile},border={border}"),
            ranked(grid, side, percentile, border),
            EXACT,
        )
    });
}

fn percentiles(lab: &Lab) {
    check_percentiles(lab, 48, [260, 40], &[2, 3, 4, 8, 11]);
}

fn percentiles_across_blocks(lab: &Lab) {
    check_percentiles(lab, 12, [150, 140], &[15]);
    check_percentiles(lab, 6, [70, 40], &[101]);
}

fn wide_percentiles(lab: &Lab) {
    check_percentiles(lab, 24, [40, 20], &[31, 33, 64]);
    check_percentiles(lab, 9, [6, 5], &[255, 256]);
}

fn widest_percentiles(lab: &Lab) {
    check_percentiles(lab, 6, [14, 9], &[501]);
}

fn extreme(
    grid: &Grid,
    size: [usize; 2],
    anchor: [usize; 2],
    border: &str,
    choose: fn(f64, f64) -> f64,
) -> Option<Grid> {
    let reduce = |samples: &mut [f64]| samples.iter().copied().fold(f64::NAN, choose);
    windows(&windows(grid, [size[0], 1], [anchor[0], 0], border, reduce)?, [1, size[1]], [0, anchor[1]], border, reduce)
}

fn extremes(lab: &Lab) {
    check(lab, 96, [600, 50], |Case { random, grid, border, .. }| {
        let size = [(); 2].map(|()| pick(random, &[1, 2, 3, 6, 7, 8, 9, 31, 101, 400, 1001]));
        let (anchor, (id, choose)) = (
            size.map(|side| random.usize(..side)),
            pick(random, &[("maximum", f64::max as fn(f64, f64) -> f64), ("minimum", f64::min)]),
        );
        let step = format!(
            "{id}:width={},height={},anchor_x={},anchor_y={},border={border}",
            size[0], size[1], anchor[0], anchor[1]
        );
        (step, extreme(grid, size, anchor, border, choose), EXACT)
    });
}

fn morphology(lab: &Lab) {
    check(lab, 60, [100, 50], |Case { random, grid, border, .. }| {
        let (size, op) =
            ([(); 2].map(|()| random.usize(1..10)), pick(random, &["open", "close", "tophat", "gradient"]));
        let (anchor, reflected) = (size.map(|side| side / 2), size.map(|side| (side - 1) / 2));
        let twice =
            |first, second| extreme(&extreme(grid, size, anchor, border, first)?, size, reflected, border, second);
        let difference = |kept: Grid, a: Grid, b: Grid| map_colors(&kept, |c, x, y| a.at(c, x, y) - b.at(c, x, y));
        let expected = || match op {
            "open" => twice(f64::min, f64::max),
            "close" => twice(f64::max, f64::min),
            "tophat" => {
                let kept =
                    cropped_if_valid(grid.clone(), size.map(|side| 2 * side - 1), size.map(|side| side - 1), border)?;
                Some(difference(kept.clone(), kept, twice(f64::min, f64::max)?))
            }
            _ => {
                let [most, least] = [f64::max, f64::min].map(|choose| extreme(grid, size, anchor, border, choose));
                Some(difference(cropped_if_valid(grid.clone(), size, anchor, border)?, most?, least?))
            }
        };
        (format!("morphology:op={op},width={},height={},border={border}", size[0], size[1]), expected(), 1e-7)
    });
}
