//! Per-pixel filters of tone and colour.

use halation::pixels::ColorSpace;

use super::*;
use crate::support::row;

pub fn trials() -> Vec<Trial> {
    on_each_device![
        levels,
        auto_levels_ignore_stray_and_hidden_pixels,
        brightness_contrast,
        filmic,
        white_balance,
        white_balance_is_the_same_in_any_primaries,
        vibrance,
        hsl_mixer,
        color_grading,
        channel_mixer,
        black_and_white,
        gradient_map,
        posterize,
        neutral_settings_keep_values_beyond_black_and_white,
    ]
}

const BANDS: [&str; 8] = ["red", "orange", "yellow", "green", "aqua", "blue", "purple", "magenta"];

fn pixel(rgb: [f64; 3]) -> Grid {
    Grid { width: 1, height: 1, channels: 3, values: rgb.into() }
}

/// Hue in degrees, and saturation that fades below a value of 0.1.
fn hue_and_saturation([r, g, b]: [f64; 3]) -> (f64, f64) {
    let (most, chroma) = (r.max(g).max(b), r.max(g).max(b) - r.min(g).min(b));
    let sixths = match most {
        _ if chroma == 0.0 => 0.0,
        _ if most == r => (g - b) / chroma,
        _ if most == g => 2.0 + (b - r) / chroma,
        _ => 4.0 + (r - g) / chroma,
    };
    ((60.0 * sixths).rem_euclid(360.0), chroma / most.max(0.1))
}

fn pure(hue: f64) -> [f64; 3] {
    let red = [1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0];
    let corners = [0.0, 60.0, 120.0, 180.0, 240.0, 300.0, 360.0];
    [0.0, 120.0, 240.0].map(|own| broken_line(&corners, &red, (hue - own).rem_euclid(360.0)))
}

/// Random values up to `most` for each band, as parameters and as a function of hue.
fn random_bands(random: &mut Rng, suffix: &str, most: f64) -> (String, impl Fn(f64) -> f64 + use<>) {
    let mut values = BANDS.map(|_| signed(random) * most).to_vec();
    let text: Vec<_> = BANDS.iter().zip(&values).map(|(band, value)| format!("{band}{suffix}={value}")).collect();
    values.push(values[0]);
    (text.join(","), move |hue| broken_line(&[0.0, 30.0, 60.0, 120.0, 180.0, 240.0, 270.0, 300.0, 360.0], &values, hue))
}

fn levels(lab: &Lab) {
    check(lab, 36, [100, 9], |Case { random, grid, .. }| {
        let (auto, clip, gamma) = (pick(random, &["off", "tone", "color"]), random.bool(), 0.3 + random.f64());
        let planes: Vec<_> = grid.values.chunks(grid.width * grid.height).take(grid.colors()).collect();
        let range = |values: &[f64]| values.iter().fold((1.0, 0.0), |(low, high), v| (v.min(low), v.max(high)));
        let expected = map_colors(grid, |channel, x, y| {
            let (low, high) = if auto == "tone" { range(&planes.concat()) } else { range(planes[channel]) };
            let v = grid.at(channel, x, y);
            let share = (if auto == "off" || low == high { v } else { (v - low) / (high - low) } - 0.13) / 0.7;
            let share = if clip { share.clamp(0.0, 1.0) } else { share };
            0.1 + 0.8 * share.signum() * share.abs().powf(1.0 / gamma)
        });
        let ends = "black=0.13,white=0.83,output_black=0.1,output_white=0.9";
        (format!("levels:{ends},auto={auto},clip={clip},gamma={gamma}"), Some(expected), CLOSE)
    });
}

fn auto_levels_ignore_stray_and_hidden_pixels(lab: &Lab) {
    let image = Grid::from_fn(4096, 8, 2, |channel, x, y| match (channel, x, y) {
        (1, ..) => f64::from(x >= 64),
        (_, 0..64, _) | (_, 100, 3) => 1.0,
        (_, ..2048, _) => 0.25,
        _ => 0.5,
    });
    let result = lab.apply(&image.image(Sample::F32), "levels:auto=tone");
    row(&[result.at(0, 1000, 0), result.at(0, 3000, 0)]).assert_close(&row(&[0.0, 1.0]), CLOSE, "the two halves");

    let hot = Grid::from_fn(64, 64, 1, |_, x, y| if (x, y) == (9, 9) { 1e6 } else { 0.25 + x as f64 / 252.0 });
    let result = lab.apply(&hot.image(Sample::F32), "levels:auto=tone");
    row(&[result.at(0, 0, 0), result.at(0, 63, 0)]).assert_close(
        &row(&[0.0, 1.0]),
        0.02,
        "within a bin, beside a hot pixel",
    );
}

fn brightness_contrast(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, image, grid, .. }| {
        let (brightness, contrast) = (signed(random), signed(random));
        // Both controls multiply the odds of a share.
        let odds = |share: f64, power: f64| 1.0 / (1.0 + (1.0 - share) / share / 3_f64.powf(power));
        let curve = |tone: f64| {
            let side = 2.0 * odds(tone, brightness) - 1.0;
            0.5 + 0.5 * side.signum() * odds(side.abs(), contrast)
        };
        let expected = in_tones(image, grid, |tones| map_colors(tones, |c, x, y| curve(tones.at(c, x, y))));
        (format!("brightness_contrast:brightness={brightness},contrast={contrast}"), Some(expected), CLOSE)
    });
}

fn filmic(lab: &Lab) {
    let (shadow, white) = (1e-4, 0.18 * 32.0);
    let step = "filmic:white=5,contrast=1.5";
    let shown = lab.apply(&row(&[0.0, 0.18, white, shadow, 2.0 * shadow, 2.0 * white]).image(Sample::F32), step).values;
    row(&shown[..3]).assert_close(&row(&[0.0, 0.18, 1.0]), CLOSE, "black, grey and white");
    assert!(((shown[4] / shown[3]).log2() - 1.5).abs() < 1e-3 && (1.0..1.05).contains(&shown[5]), "{shown:?}");

    let orange = [3.0, 1.0, 0.2];
    let each = lab.apply(&row(&orange).image(Sample::F32), step).values;
    let with = |share: u8| lab.apply(&pixel(orange).image(Sample::F32), &format!("{step},preserve_hue={share}"));
    with(0).assert_close(&pixel([each[0], each[1], each[2]]), CLOSE, "channel by channel");
    with(1).assert_close(&pixel([each[0], each[2] + (each[0] - each[2]) * 0.8 / 2.8, each[2]]), CLOSE, "the same hue");
}

fn white_balance(lab: &Lab) {
    // CIE illuminant A, a black body at 2856 K, and one at 6500 K, from their chromaticities.
    let in_srgb = |x: f64, y: f64| {
        let rows = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]];
        pixel(rows.map(|row| dot(&row, &[x / y, 1.0, (1.0 - x - y) / y])))
    };
    let adapted = lab.apply(&in_srgb(0.44757, 0.40745).image(Sample::F32), "white_balance:temperature=2856");
    adapted.assert_close(&in_srgb(0.31353, 0.32363), APPROXIMATE, "tungsten");

    let tinted = lab.apply(&pixel([0.5; 3]).image(Sample::F32), "white_balance:tint=1");
    let ratios = [1.0, 0.5_f64.sqrt(), 1.0];
    tinted.assert_close(&pixel(ratios.map(|ratio| 0.5 * ratio / luma(ratios))), CLOSE, "tint");

    let card = [0xc0, 0x90, 0x60].map(|code| f64::from(code) / 255.0);
    let grey = light_to_srgb(luma(card.map(srgb_to_light)));
    let picked = lab.apply(&pixel(card).image(Sample::U8), "white_balance:neutral=c09060");
    picked.assert_close(&pixel([grey; 3]), CLOSE, "a grey card");
}

fn white_balance_is_the_same_in_any_primaries(lab: &Lab) {
    let wide = ColorSpace::from_icc(&moxcms::ColorProfile::new_display_p3().encode().unwrap()).unwrap();
    let output = |space| halation::engine::Output { sample: Some(Sample::F32), space: Some(space), background: None };
    let render = |image: &Image, steps: &str, space: &ColorSpace| {
        lab.engine
            .render(image, &crate::support::chain(steps), &output(space.clone()), &Default::default())
            .unwrap()
            .image
    };
    let (image, srgb) = (pixel([0.7, 0.5, 0.4]).image(Sample::U8), ColorSpace::srgb());
    let step = "white_balance:temperature=4000";
    let through_wide = render(&render(&image, "", &wide), step, &srgb);
    Grid::of(&through_wide).assert_close(&lab.apply(&image, step), CLOSE, step);
}

fn vibrance(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, image, grid, .. }| {
        let (amount, protection) = (signed(random), random.f64());
        let enliven = |rgb: [f64; 3]| {
            let (hue, saturation) = hue_and_saturation(rgb);
            let skin = smoothstep(1.0 - (hue - 25.0).abs() / 25.0);
            rgb.map(|v| v + (v - luma(rgb)) * amount * (1.0 - saturation) * (1.0 - protection * skin))
        };
        let expected = in_tones(image, grid, |tones| map_pixels(tones, |rgb, _, _| enliven(rgb)));
        (format!("vibrance:amount={amount},protect_skin={protection}"), Some(expected), CLOSE)
    });
}

fn hsl_mixer(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, image, grid, .. }| {
        let [(hues, turn), (saturations, spread), (lightnesses, lift)] =
            [("_hue", 90.0), ("_saturation", 1.0), ("_lightness", 1.0)]
                .map(|(suffix, most)| random_bands(random, suffix, most));
        let mix = |rgb: [f64; 3]| {
            let (hue, saturation) = hue_and_saturation(rgb);
            let (least, most) = (rgb[0].min(rgb[1]).min(rgb[2]), rgb[0].max(rgb[1]).max(rgb[2]));
            let turned = pure(hue + turn(hue)).map(|v| least + (most - least) * v);
            turned.map(|v| (v + (v - luma(turned)) * spread(hue)) * (lift(hue) * saturation).exp2())
        };
        let expected = in_tones(image, grid, |tones| map_pixels(tones, |rgb, _, _| mix(rgb)));
        (format!("hsl_mixer:{hues},{saturations},{lightnesses}"), Some(expected), CLOSE)
    });
}

fn color_grading(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, image, grid, .. }| {
        let wheels = ["shadows", "midtones", "highlights"]
            .map(|name| (name, 360.0 * random.f64(), random.f64(), signed(random)));
        let balance = signed(random);
        let grade = |rgb: [f64; 3]| {
            let y = 1.0 / (1.0 + (1.0 - luma(rgb)) / luma(rgb) / 3_f64.powf(balance));
            let weights = [(1.0 - y).powi(2), 2.0 * y * (1.0 - y), y * y];
            [0, 1, 2].map(|c| {
                let offsets = wheels.map(|(_, hue, amount, lift)| amount * (pure(hue)[c] - luma(pure(hue))) + lift);
                rgb[c] + dot(&weights, &offsets) / 4.0
            })
        };
        let text = wheels.map(|(name, h, s, l)| format!("{name}_hue={h},{name}_saturation={s},{name}_lightness={l}"));
        let expected = in_tones(image, grid, |tones| map_rgb(tones, grade));
        (format!("color_grading:balance={balance},{}", text.join(",")), Some(expected), CLOSE)
    });
}

fn channel_mixer(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, image, grid, .. }| {
        let linear = random.bool();
        let mix = |grid: &Grid| map_rgb(grid, |[r, g, b]| [0.5 * r + 0.25 * b, g - 0.5 * r, b + 2.0 * g]);
        let weights = "red_from_red=0.5,red_from_blue=0.25,green_from_red=-0.5,blue_from_green=2";
        let expected = if linear { in_light(image, grid, mix) } else { mix(grid) };
        (format!("channel_mixer:{weights},linear={linear}"), Some(expected), CLOSE)
    });
}

fn black_and_white(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, image, grid, .. }| {
        let (bands, stops) = random_bands(random, "", 2.0);
        let grey = |light: [f64; 3]| {
            let (hue, saturation) = hue_and_saturation(light.map(light_to_srgb));
            luma(light) * (stops(hue) * saturation).exp2()
        };
        (format!("black_and_white:{bands}"), Some(in_light(image, grid, |light| to_grey(light, grey))), CLOSE)
    });
}

fn gradient_map(lab: &Lab) {
    check(lab, 24, [100, 9], |Case { random, image, grid, .. }| {
        let (amount, stops) = (random.f64(), [[0.0, 1.0, 1.0], [0.2, 0.0, 1.0], [0.4, 0.0, 0.8]]);
        let look_up = |rgb| stops.map(|channel| broken_line(&[0.0, 0.5, 1.0], &channel, luma(rgb)));
        let (own, mapped) = (map_rgb(grid, |rgb| rgb), in_tones(image, grid, |tones| map_rgb(tones, look_up)));
        let expected = map_colors(&own, |c, x, y| (1.0 - amount) * own.at(c, x, y) + amount * mapped.at(c, x, y));
        (format!("gradient_map:colors=003366 ff0000 ffffcc,amount={amount}"), Some(expected), CLOSE)
    });
}

fn posterize(lab: &Lab) {
    let result = lab.apply(&row(&[-0.3, 0.12, 0.13, 0.6, 0.9, 1.4]).image(Sample::F32), "posterize:levels=5");
    assert_eq!(result, row(&[-0.25, 0.0, 0.25, 0.5, 1.0, 1.5]));
}

fn neutral_settings_keep_values_beyond_black_and_white(lab: &Lab) {
    let mut grid = textured(&mut Rng::with_seed(8), 40, 9, 3);
    grid.values.iter_mut().for_each(|v| *v = 6.0 * *v - 1.0);
    let steps = "levels brightness_contrast highlights_shadows:highlights=0,shadows=0 clarity:amount=0 dehaze:amount=0 \
        white_balance vibrance:amount=0 hsl_mixer color_grading channel_mixer gradient_map:amount=0 vignette:amount=0 \
        grain:amount=0 bloom:amount=0 crop";
    for step in steps.split(' ') {
        lab.apply(&grid.image(Sample::F32), step).assert_close(&grid, CLOSE, step);
    }
}
