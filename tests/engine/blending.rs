//! Opacity, blend modes and masks, against definitions in f64.

use fastrand::Rng;
use halation::chain::Chain;
use halation::engine::EngineOptions;
use halation::filters::{Blend, Kind, Part, Shape, Stroke};
use halation::pixels::{Image, Sample};
use libtest_mimic::Trial;

use crate::support::{Grid, Lab, chain, row, textured};

pub fn trials() -> Vec<Trial> {
    on_each_device![
        each_mode_follows_its_definition,
        each_shape_follows_its_definition,
        parts_add_subtract_and_intersect,
        feathering_blurs_the_mask,
        strokes_follow_their_definition,
        a_hard_stroke_is_sharp_at_24_megapixels,
        painting_on_gives_what_a_fresh_reading_gives,
        a_mask_stays_on_its_subject,
        masks_are_the_same_in_any_tiles,
        grey_beside_colour_becomes_colour,
        a_trimmed_border_is_blended_in_place,
        hidden_colour_never_shows,
        a_nan_stays_on_its_own_side,
        counts_blend_only_where_that_has_a_meaning,
    ]
}

const SAME: f64 = 1e-4;
/// Makes any picture white, so that on black the result is the mask itself.
const WHITEN: &str = "levels:output_black=1";

fn luma([r, g, b]: [f64; 3]) -> f64 {
    0.2126 * r + 0.7152 * g + 0.0722 * b
}

fn rgb(image: &Grid, x: usize, y: usize) -> [f64; 3] {
    [0, 1, 2].map(|channel| image.at(channel % image.colors(), x, y))
}

/// From 1 at 0 down to 0 at 1.
fn fade(way: f64) -> f64 {
    let way = way.clamp(0.0, 1.0);
    1.0 - way * way * (3.0 - 2.0 * way)
}

fn black(width: usize, height: usize) -> Image {
    Grid::from_fn(width, height, 1, |_, _, _| 0.0).image(Sample::U8)
}

fn rendered(lab: &Lab, image: &Image, chain: &Chain) -> Grid {
    Grid::of(&lab.render(image, chain, Some(Sample::F32)).unwrap())
}

/// The W3C's compositing formulas, with Rec. 709 luma and without clipping.
fn mode(name: &str, base: [f64; 3], top: [f64; 3]) -> [f64; 3] {
    let ends = |c: [f64; 3]| (c[0].min(c[1]).min(c[2]), c[0].max(c[1]).max(c[2]));
    let lit = |c: [f64; 3], like| c.map(|v| v + luma(like) - luma(c));
    let saturated = |c: [f64; 3], like| {
        c.map(|v| (v - ends(c).0) * (ends(like).1 - ends(like).0) / (ends(c).1 - ends(c).0).max(0.001))
    };
    let hard = |b: f64, t: f64| if t <= 0.5 { 2.0 * b * t } else { 1.0 - 2.0 * (1.0 - b) * (1.0 - t) };
    [0, 1, 2].map(|c| {
        let (b, t) = (base[c], top[c]);
        match name {
            "normal" => t,
            "darken" => b.min(t),
            "multiply" => b * t,
            "color_burn" => 1.0 - ((1.0 - b) / t).min(1.0),
            "lighten" => b.max(t),
            "screen" => 1.0 - (1.0 - b) * (1.0 - t),
            "color_dodge" => (b / (1.0 - t)).min(1.0),
            "add" => b + t,
            "overlay" => hard(t, b),
            "soft_light" if t <= 0.5 => b - (1.0 - 2.0 * t) * b * (1.0 - b),
            "soft_light" if b <= 0.25 => b + (2.0 * t - 1.0) * (16.0 * b.powi(3) - 12.0 * b * b + 3.0 * b),
            "soft_light" => b + (2.0 * t - 1.0) * (b.sqrt() - b),
            "hard_light" => hard(b, t),
            "difference" => (b - t).abs(),
            "subtract" => b - t,
            "hue" => lit(saturated(top, base), base)[c],
            "saturation" => lit(saturated(base, top), base)[c],
            "color" => lit(top, base)[c],
            "luminosity" => lit(base, top)[c],
            _ => panic!("`{name}` has no definition"),
        }
    })
}

fn each_mode_follows_its_definition(lab: &Lab) {
    let (mut random, Kind::Choice(modes)) = (Rng::with_seed(51), Blend::MODE.kind) else { unreachable!() };
    for channels in [1, 3] {
        let image = Grid::from_fn(70, 20, channels, |_, _, _| 0.01 + 0.98 * random.f64()).image(Sample::U16);
        let (base, top) = (Grid::of(&image), lab.apply(&image, "median"));
        for name in modes {
            let expected = Grid::from_fn(70, 20, channels, |c, x, y| {
                0.3 * base.at(c, x, y) + 0.7 * mode(name, rgb(&base, x, y), rgb(&top, x, y))[c]
            });
            lab.apply(&image, &format!("median:opacity=0.7,blend={name}")).assert_close(&expected, SAME, name);
        }
    }
}

/// A mask's weight for a pixel's centre and colour.
type Weight<'a> = &'a dyn Fn([f64; 2], [f64; 3]) -> f64;

/// Inverts a picture of 200x100 through a mask.
fn assert_mask(lab: &Lab, mask: &str, weight: Weight) {
    let mut random = Rng::with_seed(52);
    let image = Grid::from_fn(200, 100, 3, |_, _, _| random.f64()).image(Sample::U8);
    let base = Grid::of(&image);
    let expected = Grid::from_fn(200, 100, 3, |c, x, y| {
        let v = base.at(c, x, y);
        v + (1.0 - 2.0 * v) * weight([x as f64 + 0.5, y as f64 + 0.5], rgb(&base, x, y))
    });
    assert_ne!(expected, base, "{mask} covers something");
    lab.apply(&image, &format!("invert:mask={mask}")).assert_close(&expected, SAME, mask);
}

const LINEAR: &str = "linear 10 20 60 90";
const RADIAL: &str = "radial 40 60 30 10 30 0.4";
const LUMINANCE: &str = "luminance 0.4 0.6 0.1";

fn linear([x, y]: [f64; 2]) -> f64 {
    fade(((x - 20.0) * 100.0 + (y - 20.0) * 70.0) / (100.0 * 100.0 + 70.0 * 70.0))
}

fn radial([x, y]: [f64; 2]) -> f64 {
    let (distance, angle) = ((x - 80.0).hypot(y - 60.0), (y - 60.0).atan2(x - 80.0) - 30_f64.to_radians());
    fade((distance * (angle.cos() / 60.0).hypot(angle.sin() / 20.0) - 0.6) / 0.4)
}

fn luminance(color: [f64; 3]) -> f64 {
    fade(((luma(color) - 0.5).abs() - 0.1) / 0.1)
}

fn each_shape_follows_its_definition(lab: &Lab) {
    assert_mask(lab, LINEAR, &|at, _| linear(at));
    assert_mask(lab, RADIAL, &|at, _| radial(at));
    assert_mask(lab, LUMINANCE, &|_, color| luminance(color));
    assert_mask(lab, "color 3366cc 0.1 0.2", &|_, [r, g, b]| {
        let apart = [r - 0.2, g - 0.4, b - 0.8];
        let y = luma(apart);
        fade(((y / 4.0).hypot((apart[2] - y) / 1.8556).hypot((apart[0] - y) / 1.5748) - 0.1) / 0.2)
    });
}

fn parts_add_subtract_and_intersect(lab: &Lab) {
    assert_mask(lab, &format!("{LINEAR}; {RADIAL}"), &|at, _| 1.0 - (1.0 - linear(at)) * (1.0 - radial(at)));
    assert_mask(lab, &format!("subtract {RADIAL}"), &|at, _| 1.0 - radial(at));
    assert_mask(
        lab,
        &format!("not {LINEAR}; subtract {RADIAL}; intersect {LUMINANCE},mask_invert=true,opacity=0.5"),
        &|at, color| 0.5 * (1.0 - (1.0 - linear(at)) * (1.0 - radial(at)) * luminance(color)),
    );
}

fn feathering_blurs_the_mask(lab: &Lab) {
    let (image, masked) = (black(200, 100), format!("{WHITEN},mask={RADIAL}"));
    for (before, sigma) in [("", 3.0), ("resize:scale=0.5 | ", 1.5), ("crop:right=50 | ", 3.0)] {
        let expected = lab.apply(&image, &format!("{before}{masked} | gaussian:sigma={sigma}"));
        lab.apply(&image, &format!("{before}{masked},mask_feather=1.5")).assert_close(&expected, SAME, before);
    }
}

fn painted(strokes: &[Stroke]) -> Chain {
    let (mut chain, mut brush) = (chain(WHITEN), Part::new(Shape::Brush));
    strokes.iter().for_each(|stroke| brush.strokes.push(stroke.clone()).unwrap());
    chain.steps[0].blend.mask.parts.push(brush);
    chain
}

fn some_strokes() -> [Stroke; 3] {
    let stroke = |size, softness, flow, erases, points: &[[f64; 2]]| Stroke {
        size,
        softness,
        flow,
        erases,
        points: points.into(),
    };
    [
        stroke(30.0, 0.8, 0.6, false, &[[10.0, 20.0], [50.0, 60.0], [105.0, 40.0]]),
        stroke(20.0, 0.3, 1.0, false, &[[60.0, 50.0]]),
        stroke(6.0, 0.5, 0.9, true, &[[70.0, -5.0], [40.0, 95.0]]),
    ]
}

fn strokes_follow_their_definition(lab: &Lab) {
    let strokes = some_strokes();
    let expected = Grid::from_fn(600, 410, 1, |_, x, y| {
        strokes.iter().fold(0.0, |paint, stroke| {
            let points: Vec<_> =
                stroke.points.iter().map(|[px, py]| [6.0 * px - x as f64 - 0.5, 4.1 * py - y as f64 - 0.5]).collect();
            let to_ends = points.iter().map(|[x, y]| x.hypot(*y));
            let to_lines = points.windows(2).filter_map(|pair| {
                let ([ax, ay], [bx, by]) = (pair[0], pair[1]);
                let is_beside = (ax * (bx - ax) + ay * (by - ay)) * (bx * (bx - ax) + by * (by - ay)) < 0.0;
                is_beside.then(|| (ax * by - ay * bx).abs() / (bx - ax).hypot(by - ay))
            });
            let distance = to_ends.chain(to_lines).fold(f64::MAX, f64::min) / (3.0 * stroke.size);
            let laid = stroke.flow * fade((distance - 1.0) / stroke.softness + 1.0);
            paint * (1.0 - laid) + if stroke.erases { 0.0 } else { laid }
        })
    });
    // The table has 16 cells across an edge, which rounds off the crease inside a stroke's corner.
    rendered(lab, &black(600, 410), &painted(&strokes)).assert_close(&expected, 0.01, "three strokes");
}

fn a_hard_stroke_is_sharp_at_24_megapixels(lab: &Lab) {
    let mut steps = painted(&[Stroke { size: 10.0, softness: 0.0, points: vec![[50.0, 50.0]], ..Stroke::default() }]);
    steps.steps.extend(chain("crop:x=3290,y=2000,width=20,height=1").steps);
    let edge = rendered(lab, &black(6000, 4000), &steps).values;
    assert!(edge[..9].iter().all(|&v| v > 0.99) && edge[11..].iter().all(|&v| v < 0.01), "{edge:?}");
}

fn painting_on_gives_what_a_fresh_reading_gives(lab: &Lab) {
    let (mut random, image) = (Rng::with_seed(53), black(150, 220));
    let mut history = vec![painted(&some_strokes())];
    for _ in 0..25 {
        let mut next = history[history.len() - 1 - random.usize(..history.len().min(4))].clone();
        let (strokes, point) =
            (&mut next.steps[0].blend.mask.parts[0].strokes, [100.0 * random.f64(), 100.0 * random.f64()]);
        let fresh = Stroke { softness: random.f64(), erases: random.bool(), points: vec![point], ..Stroke::default() };
        if random.bool() { strokes.extend(point) } else { strokes.push(fresh) }.unwrap();
        let read = Chain::from_toml(&next.to_toml()).unwrap();
        rendered(lab, &image, &next).assert_close(&rendered(lab, &image, &read), 0.0, "after a dab");
        history.push(next);
    }
}

fn every_shape(filter: &str) -> Chain {
    let mut steps =
        chain(&format!("{filter},mask={LINEAR}; subtract {RADIAL}; intersect not {LUMINANCE}; color 202020"));
    steps.steps[0].blend.mask.parts.append(&mut painted(&some_strokes()).steps[0].blend.mask.parts);
    steps
}

fn a_mask_stays_on_its_subject(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(54), 180, 120, 3).image(Sample::U8);
    let masked = every_shape("exposure:ev=-1").steps;
    for geometry in [
        "crop:left=20,top=35,right=5",
        "transpose | crop:x=7",
        "shift:dx=9,border=valid",
        "rotate | flip | crop:top=10",
    ] {
        let moves = chain(geometry).steps;
        let [first, last] = [[&masked[..], &moves], [&moves[..], &masked]]
            .map(|steps| rendered(lab, &image, &Chain { steps: steps.concat() }));
        last.assert_close(&first, SAME, geometry);
    }
    let (image, masked) = (black(400, 200), format!("{WHITEN},mask=linear 0 0 100 100"));
    for geometry in [
        "resize:scale_x=0.5,scale_y=0.25,method=area",
        "straighten:angle=12",
        "perspective:vertical=30 | crop:left=5,top=5,right=5,bottom=5",
    ] {
        let first = lab.apply(&image, &format!("{masked} | {geometry}"));
        let last = lab.apply(&image, &format!("{geometry} | {masked}"));
        // A resampling sees the image's edge, and a mask does not.
        let inner = |grid: &Grid| Grid::from_fn(grid.width - 6, grid.height - 6, 1, |c, x, y| grid.at(c, x + 3, y + 3));
        inner(&last).assert_close(&inner(&first), SAME, geometry);
    }
}

fn masks_are_the_same_in_any_tiles(lab: &Lab) {
    let tiled = lab.with(EngineOptions { memory_limit: Some(200_000), ..lab.options });
    for (channels, feather) in [(3, 0.0), (4, 2.0), (1, 0.5)] {
        let image = textured(&mut Rng::with_seed(55), 300, 90, channels).image(Sample::U8);
        let mut steps = every_shape("gaussian:blend=soft_light");
        steps.steps[0].blend.mask.feather = feather;
        rendered(&tiled, &image, &steps).assert_close(&rendered(lab, &image, &steps), 1e-6, feather);
    }
}

fn grey_beside_colour_becomes_colour(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(56), 30, 20, 3).image(Sample::U8);
    let (color, grey) = (Grid::of(&image), lab.apply(&image, "black_and_white"));
    let expected = Grid::from_fn(30, 20, 3, |c, x, y| (color.at(c, x, y) + grey.at(0, x, y)) / 2.0);
    lab.apply(&image, "black_and_white:opacity=0.5").assert_close(&expected, SAME, "half grey");
}

fn a_trimmed_border_is_blended_in_place(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(57), 60, 40, 3).image(Sample::U8);
    let step = format!("box:radius=3,blend=multiply,mask={LINEAR}");
    let expected = lab.apply(&image, &format!("{step} | crop:x=3,y=3,width=54,height=34"));
    lab.apply(&image, &format!("{step},border=valid")).assert_close(&expected, SAME, "valid");
}

fn hidden_colour_never_shows(lab: &Lab) {
    let image =
        Grid::from_fn(8, 1, 4, |c, x, _| [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 0.0]][x / 4][c]).image(Sample::U8);
    for mode in ["normal", "lighten", "multiply"] {
        let result = lab.apply(&image, &format!("box:opacity=0.5,blend={mode}"));
        let pixels = Grid::from_fn(2, 1, 4, |c, x, _| result.at(c, x + 3, 0));
        let expected = Grid::from_fn(2, 1, 4, |c, x, _| [1.0, 0.0, 0.0, [5.0 / 6.0, 1.0 / 6.0][x]][c]);
        pixels.assert_close(&expected, SAME, mode);
    }
}

fn a_nan_stays_on_its_own_side(lab: &Lab) {
    let image = row(&[0.5, 0.5, f64::NAN, 0.25, 0.25]).image(Sample::F32);
    let result = lab.apply(&image, "box:mask=linear 50 0 51 0");
    result.assert_close(&row(&[0.5, f64::NAN, f64::NAN, 0.25, 0.25]), SAME, "a blur that is masked out");
}

fn counts_blend_only_where_that_has_a_meaning(lab: &Lab) {
    let image = Image { holds_counts: true, ..row(&[0.0, 3000.0, 0.0]).image(Sample::F32) };
    lab.apply(&image, "box:opacity=0.5").assert_close(&row(&[500.0, 2000.0, 500.0]), SAME, "half a blur");
    for steps in ["box:blend=screen", "box:mask=luminance", "rescale:opacity=0.5"] {
        assert!(format!("{:#}", lab.try_apply(&image, steps).unwrap_err()).contains("counts"), "{steps}");
    }
}
