//! Per-pixel filters.

use super::*;

pub fn trials() -> Vec<Trial> {
    on_each_device![exposure, invert, hue_saturation, lut3d, palette, combine, rescale]
}

fn exposure(lab: &Lab) {
    check(lab, 24, [300, 9], |Case { random, image, grid, .. }| {
        let ev = 8.0 * random.f64() - 4.0;
        let expose = |v: f64| {
            if image.sample() == Sample::F32 { v * ev.exp2() } else { light_to_srgb(srgb_to_light(v) * ev.exp2()) }
        };
        (format!("exposure:ev={ev}"), Some(map_colors(grid, |channel, x, y| expose(grid.at(channel, x, y)))), CLOSE)
    });
}

fn invert(lab: &Lab) {
    check(lab, 24, [300, 9], |Case { grid, .. }| {
        ("invert".into(), Some(map_colors(grid, |channel, x, y| 1.0 - grid.at(channel, x, y))), 1e-7)
    });
}

fn hue_saturation(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, grid, .. }| {
        let (thirds, saturation, lightness) = (random.i32(-1..=1), 2.0 * random.f64(), random.f64() - 0.5);
        let expected = map_colors(grid, |channel, x, y| {
            let turned =
                [0, 1, 2].map(|color: i32| grid.at((color - thirds).rem_euclid(3) as usize % grid.colors(), x, y));
            let luma = dot(&turned, &[0.2126, 0.7152, 0.0722]);
            let v = luma + saturation * (turned[channel] - luma);
            if lightness > 0.0 { v + (1.0 - v) * lightness } else { v * (1.0 + lightness) }
        });
        (
            format!("hue_saturation:hue={},saturation={saturation},lightness={lightness}", 120 * thirds),
            Some(expected),
            CLOSE,
        )
    });
}

fn lut3d(lab: &Lab) {
    check(lab, 48, [100, 9], |Case { random, grid, .. }| {
        let (size, interpolation) = (pick(random, &[2, 5, 33]), pick(random, &["tetrahedral", "trilinear"]));
        let (mut cube, shaper) = (random_table(random, size, 3), random.bool().then(|| random_table(random, 6, 1)));
        (cube.domain_min, cube.domain_max) =
            pick(random, &[([0.0; 3], [1.0; 3]), ([-0.5, 0.25, 0.0], [2.0, 0.75, 1.0])]);
        let uneven: Option<Vec<f64>> =
            random.bool().then(|| (0..size).map(|step| (step as f64 / (size - 1) as f64).sqrt()).collect());
        let steps = |count: usize| (0..count).map(|step| step as f64).collect::<Vec<_>>();
        let expected = map_rgb(grid, |mut rgb| {
            if let Some(shaper) = &shaper {
                rgb = [0, 1, 2].map(|c| {
                    broken_line(
                        &steps(6),
                        &shaper.entries.iter().map(|entry| entry[c].into()).collect::<Vec<_>>(),
                        5.0 * rgb[c],
                    )
                });
            }
            let position = [0, 1, 2].map(|c| match &uneven {
                Some(levels) if c == 1 => broken_line(levels, &steps(size), rgb[c]),
                _ => {
                    (rgb[c] - f64::from(cube.domain_min[c])) / f64::from(cube.domain_max[c] - cube.domain_min[c])
                        * (size - 1) as f64
                }
            });
            (if interpolation == "trilinear" { trilinear } else { tetrahedral })(&cube.entries, size, position)
        });
        lab.shelf.put_lut("look.cube", Lut { shaper, cube: Some(cube) });
        let levels = uneven.map_or(String::new(), |levels| format!(",levels_g={}", words(&levels)));
        (format!("lut3d:file=look.cube,interpolation={interpolation}{levels}"), Some(expected), CLOSE)
    });
}

/// The code of a value at the image's depth, and the code of white.
fn coder(image: &Image) -> (impl Fn(f64) -> usize, f64) {
    let white: f32 = if image.sample() == Sample::U8 { 255.0 } else { 65535.0 };
    (move |v: f64| (v as f32 * white).round_ties_even() as usize, white.into())
}

fn palette(lab: &Lab) {
    check(lab, 36, [100, 9], |Case { random, image, grid, .. }| {
        let (bits, count, (code, _)) = (random.usize(1..=16), pick(random, &[1, 2, 7, 300]), coder(image));
        let colors: Vec<[u8; 3]> = (0..count).map(|_| [random.u8(..), random.u8(..), random.u8(..)]).collect();
        let entry = |v: f64| colors[(code(v) % (1 << bits) * count.min(1 << bits)) >> bits];
        let list: Vec<String> = colors.iter().map(|[r, g, b]| format!("{r:02x}{g:02x}{b:02x}")).collect();
        (
            format!("palette:bits={bits},colors={}", list.join(" ")),
            Some(map_rgb(grid, |rgb| [0, 1, 2].map(|c| f64::from(entry(rgb[c])[c]) / 255.0))),
            1e-7,
        )
    });
}

fn combine(lab: &Lab) {
    check(lab, 120, [100, 9], |Case { random, image, grid, .. }| {
        let op =
            pick(random, &["subtract", "add", "multiply", "divide", "difference", "min", "max", "and", "or", "xor"]);
        let (channels, shift, (code, white)) = (pick(random, &[1, grid.channels]), random.i32(-2..4), coder(image));
        let mut other = textured(random, grid.width, grid.height, channels);
        other.values[0] = 0.0;
        let other = other.image(pick(random, &Sample::ALL));
        lab.shelf.put_image("other.tif", &other);
        let other = Grid::of(&other);
        let expected = map_colors(grid, |channel, x, y| {
            let (a, b) = (grid.at(channel, x, y), other.at(channel % other.colors(), x, y));
            let combined = match op {
                "subtract" => a - b,
                "add" => a + b,
                "multiply" => a * b,
                "divide" => {
                    if b == 0.0 {
                        0.0
                    } else {
                        a / b
                    }
                }
                "difference" => (a - b).abs(),
                "min" => a.min(b),
                "max" => a.max(b),
                "and" => (code(a) & code(b)) as f64 / white,
                "or" => (code(a) | code(b)) as f64 / white,
                _ => (code(a) ^ code(b)) as f64 / white,
            };
            combined / f64::from(shift).exp2()
        });
        (format!("combine:file=other.tif,op={op},shift={shift}"), Some(expected), 1e-6)
    });
}

fn rescale(lab: &Lab) {
    check(lab, 24, [300, 90], |Case { random, grid, .. }| {
        let colors = &grid.values[..grid.width * grid.height * grid.colors()];
        let measured = (colors.iter().copied().fold(1.0, f64::min), colors.iter().copied().fold(0.0, f64::max));
        let (from, (low, high)) =
            if random.bool() { ("auto=true", measured) } else { ("from_min=0.25,from_max=0.5", (0.25, 0.5)) };
        let share = |v: f64| if low == high { 0.0 } else { (v - low) / (high - low) };
        (
            format!("rescale:{from},to_min=2,to_max=-1"),
            Some(map_colors(grid, |channel, x, y| 2.0 - 3.0 * share(grid.at(channel, x, y)))),
            CLOSE,
        )
    });
}
