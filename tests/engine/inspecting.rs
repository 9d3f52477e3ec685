//! Display ranges, references, layers and readings, against values worked out here.

use fastrand::Rng;
use halation::engine::{
    Answer, ColorMap, DisplayRange, EngineOptions, Event, Layer, Pattern, Questions, Readings, Reference, Search, Sweep,
};
use halation::pixels::{Image, Rect, Sample, Size};
use halation::plan::Method;
use libtest_mimic::Trial;

use crate::preview::{Window, on_screen};
use crate::support::{Grid, Lab, chain, textured};

pub fn trials() -> Vec<Trial> {
    on_each_device![
        data_is_stretched_and_pictures_are_not,
        outliers_and_nan_hide_nothing,
        a_range_a_channel_and_a_map_change_only_the_screen,
        raw_values_are_unclipped,
        a_box_and_a_line_follow_the_source,
        measures_follow_a_drag_against_any_reference,
        the_difference_has_its_gain,
        matches_follow_earlier_steps,
        a_sweep_crops_and_measures_each_value,
        a_draft_has_full_size_coordinates_and_references,
    ]
}

const SIZE: Size = Size::new(90, 60);

fn window(lab: &Lab, image: &Image) -> Window {
    Window::new(lab, lab.options, image, image.size())
}

fn noise(seed: u64, channels: usize, most: f64) -> Grid {
    let mut random = Rng::with_seed(seed);
    Grid::from_fn(SIZE.width, SIZE.height, channels, |_, _, _| most * random.f64())
}

/// Counts from 100 to 3100.
fn twelve_bit() -> Image {
    let counts = |x: usize, y: usize| (100 + (x * 37 + y * y * 11) % 3001) as f64;
    Grid::from_fn(SIZE.width, SIZE.height, 1, |_, x, y| counts(x, y) / 65535.0).image(Sample::U16)
}

fn ends(values: &[f64]) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick))
}

/// `value` is rounded to 8 bits, to within half a level and a rounding error.
fn assert_shows(window: &mut Window, steps: &str, value: impl Fn(usize, usize, usize) -> f64) {
    let frame = window.exact(&chain(steps));
    let Size { width, height } = frame.viewport;
    let expected = Grid::from_fn(width, height, 4, |c, x, y| if c == 3 { 1.0 } else { value(c, x, y).clamp(0.0, 1.0) });
    on_screen(&frame.after, frame.viewport).assert_close(&expected, 0.51 / 255.0, steps);
}

/// The complete readings about the last request.
fn read(window: &Window, questions: &Questions) -> Box<Readings> {
    window.worker.ask(questions.clone());
    loop {
        if let Event::Readings(readings) = window.event()
            && readings.is_complete
            && (readings.generation, &readings.questions) == (window.request.generation, questions)
        {
            return readings;
        }
    }
}

fn given<T>(answer: &Answer<T>) -> &T {
    answer.as_ref().unwrap().as_ref().unwrap()
}

#[track_caller]
fn assert_near(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance * expected.abs(), "{got} for {expected}");
}

fn data_is_stretched_and_pictures_are_not(lab: &Lab) {
    let offset = Grid { values: noise(1, 1, 900.0).values.iter().map(|v| v - 300.0).collect(), ..noise(1, 1, 1.0) };
    let counts = Image { holds_counts: true, ..offset.image(Sample::F32) };
    for image in [twelve_bit(), offset.image(Sample::F32), counts] {
        let (grid, mut window) = (Grid::of(&image), window(lab, &image));
        let [low, high] = ends(&grid.values);
        assert_shows(&mut window, "", |_, x, y| (grid.at(0, x, y) - low) / (high - low));
        let histogram = window.exact(&chain("")).histogram.unwrap();
        assert!(histogram.channels[0].iter().filter(|&&count| count > 0).count() > 250);
    }
    let dark_photo = noise(2, 3, 0.2).image(Sample::U16);
    for image in [dark_photo, noise(2, 3, 5.0).image(Sample::F32), noise(2, 1, 0.1).image(Sample::U8)] {
        assert_eq!(window(lab, &image).exact(&chain("")).tone.range, None);
    }
    assert_eq!(window(lab, &twelve_bit()).exact(&chain("rescale:auto=true")).tone.range, None);
}

fn outliers_and_nan_hide_nothing(lab: &Lab) {
    let mut grid = noise(3, 1, 40.0);
    grid.values[..3].copy_from_slice(&[-5000.0, 1e9, f64::INFINITY]);
    grid.values[3..900].fill(f64::NAN);
    let [low, high] = window(lab, &grid.image(Sample::F32)).exact(&chain("")).tone.range.unwrap();
    assert!(low.abs() < 1.0 && (high - 40.0).abs() < 1.0, "{low} to {high}");
}

fn a_range_a_channel_and_a_map_change_only_the_screen(lab: &Lab) {
    let image = noise(4, 3, 1.0).image(Sample::U8);
    let (grid, mut window) = (Grid::of(&image), window(lab, &image));
    window.request.inspection.display.range = DisplayRange::Fixed([0.2, 0.6]);
    assert_shows(&mut window, "", |c, x, y| (grid.at(c, x, y) - 0.2) / 0.4);
    window.request.inspection.display.channel = Some(2);
    assert_shows(&mut window, "", |_, x, y| (grid.at(2, x, y) - 0.2) / 0.4);
    window.request.inspection.display.range = DisplayRange::Automatic;
    window.request.inspection.display.map = Some(ColorMap::Viridis);
    let viridis = |v: f64| colorous::VIRIDIS.eval_continuous(v).into_array();
    assert_shows(&mut window, "", |c, x, y| f64::from(viridis(grid.at(2, x, y))[c]) / 255.0);

    let readings = read(&window, &Questions { patch: Some(SIZE.rect()), ..Questions::default() });
    assert_eq!(given(&readings.patch).at(7, 9).unwrap(), [0, 1, 2].map(|c| f64::from(image.value(c, 7, 9))));
}

fn raw_values_are_unclipped(lab: &Lab) {
    let questions = Questions { patch: Some(Rect::new(70..200, -5..20)), ..Questions::default() };
    let photo = noise(5, 1, 1.0).image(Sample::U8);
    for (image, asks, is_clipped) in [(twelve_bit(), false, false), (photo.clone(), true, false), (photo, false, true)]
    {
        let mut window = window(lab, &image);
        window.request.inspection.is_unrounded = asks;
        window.send(&chain("formula:expr=v - 2"));
        let readings = read(&window, &questions);
        let expected = if is_clipped { 0.0 } else { f64::from(image.value(0, 89, 3) - 2.0) };
        assert_eq!([(89, 3), (90, 3)].map(|(x, y)| given(&readings.patch).at(x, y)), [Some(vec![expected]), None]);
    }
}

fn a_box_and_a_line_follow_the_source(lab: &Lab) {
    let mut grid = Grid::from_fn(700, 400, 3, |c, x, y| 60000.0 + (c + x) as f64 * 0.25 - y as f64 * 0.5);
    grid.values[30 * 700 + 30] = f64::NAN;
    let tight = EngineOptions { memory_limit: Some(400_000), ..lab.options };
    for options in [lab.options, tight] {
        let mut window = Window::new(lab, options, &grid.image(Sample::F32), SIZE);
        window.send(&chain("transpose"));
        let (statistics, profile) = (Some([[61.0, 20.0], [10.0, 45.0]]), Some([[20.5, 10.5], [420.5, 310.5]]));
        let readings = read(&window, &Questions { statistics, profile, ..Questions::default() });

        assert_eq!(given(&readings.statistics).area, Rect::new(20..45, 10..61));
        for (channel, moments) in given(&readings.statistics).channels.iter().enumerate() {
            let all = Grid::from_fn(51, 25, 1, |_, x, y| grid.at(channel, x + 10, y + 20)).values;
            let values: Vec<f64> = all.into_iter().filter(|v| v.is_finite()).collect();
            let (count, sum) = (values.len() as f64, values.iter().sum::<f64>());
            let squares: f64 = values.iter().map(|v| (v - sum / count).powi(2)).sum();
            assert_eq!((moments.count, [moments.min, moments.max]), (count, ends(&values)));
            assert_near(moments.mean, sum / count, 1e-10);
            assert_near(moments.deviation, (squares / (count - 1.0)).sqrt(), 1e-6);
        }
        let line = &given(&readings.profile).channels[2];
        assert_eq!(line.len(), 501);
        for (step, &value) in line.iter().enumerate() {
            assert_near(value, grid.at(2, 20, 10) + step as f64 * (0.8 * 0.25 - 0.6 * 0.5), 1e-10);
        }
    }
}

fn rmse(a: &Grid, b: &Grid) -> f64 {
    (a.values.iter().zip(&b.values).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.values.len() as f64).sqrt()
}

fn measures_follow_a_drag_against_any_reference(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(6), SIZE.width, SIZE.height, 3).image(Sample::U8);
    let exported = |steps: &str| lab.render(&image, &chain(steps), None).unwrap();
    let golden = noise(7, 1, 1.0).image(Sample::U16);
    lab.shelf.put_image("golden", &golden);
    let (mut window, questions) = (window(lab, &image), Questions { comparison: true, ..Questions::default() });
    window.request.dragging = true;
    for (reference, pixels) in [
        (Reference::Original, image.clone()),
        (Reference::Chain(chain("median")), exported("median")),
        (Reference::File("golden".into()), golden.clone()),
    ] {
        window.request.reference = reference;
        for sigma in [0.7, 2.0] {
            let steps = format!("median | gaussian:sigma={sigma}");
            window.send(&chain(&steps));
            let (measures, result) = (given(&read(&window, &questions).comparison).whole, exported(&steps));
            let stored = Grid::of(&pixels);
            let stored = Grid::from_fn(SIZE.width, SIZE.height, 3, |c, x, y| stored.at(c % stored.channels, x, y));
            assert_near(measures.rmse, rmse(&Grid::of(&result), &stored), 1e-6);
            assert_near(
                measures.ssim.unwrap(),
                lab.engine.compare(&result, &pixels).unwrap().whole.ssim.unwrap(),
                1e-6,
            );
        }
    }
    window.send(&chain("transpose"));
    let refusal = read(&window, &questions).comparison.unwrap().unwrap_err();
    assert_eq!(refusal, "golden is 90x60, but the result is 60x90");
}

fn the_difference_has_its_gain(lab: &Lab) {
    let [image, other] = [8, 9].map(|seed| noise(seed, 3, 0.3).image(Sample::U8));
    lab.shelf.put_image("other", &other);
    let (mut window, [a, b]) = (window(lab, &image), [&image, &other].map(Grid::of));
    window.request.reference = Reference::File("other".into());
    window.request.inspection.layer = Layer::Difference { gain: 5.0 };
    assert_shows(&mut window, "", |c, x, y| 5.0 * (a.at(c, x, y) - b.at(c, x, y)).abs());
}

fn matches_follow_earlier_steps(lab: &Lab) {
    let (ground, mark) = (noise(10, 1, 0.05), noise(11, 1, 0.05));
    let scene = |places: [(usize, usize); 2]| {
        let value = |_, x: usize, y: usize| {
            let near =
                places.iter().find(|(left, top)| (*left..left + 15).contains(&x) && (*top..top + 13).contains(&y));
            near.map_or(ground.at(0, x, y), |(left, top)| mark.at(0, x - left, y - top))
        };
        Grid::from_fn(SIZE.width, SIZE.height, 1, value).image(Sample::U16)
    };
    let (first, second) = (scene([(7, 7), (57, 37)]), scene([(30, 2), (2, 40)]));
    let pattern = Pattern::Cut { image: first.clone(), corners: [[10.0, 10.0], [19.0, 17.0]] };
    let search = Search { method: Method::Ccoeff, count: 9, threshold: Some(0.999), max_overlap: 0.5 };
    let questions = Questions { matches: Some((pattern.clone(), search)), ..Questions::default() };
    let mut window = window(lab, &first);
    for (image, steps, expected) in [
        (&first, "", [(10, 10), (60, 40)]),
        (&first, "median | invert | transpose", [(10, 10), (40, 60)]),
        (&second, "box:radius=1", [(5, 43), (33, 5)]),
    ] {
        window.request.image = image.clone();
        window.send(&chain(steps));
        let readings = read(&window, &questions);
        let mut places: Vec<_> = given(&readings.matches).matches.iter().map(|found| (found.x, found.y)).collect();
        places.sort_unstable();
        assert_eq!(places, expected, "{steps}");
    }

    window.request.inspection.layer = Layer::Scores(pattern, Method::Ccoeff);
    window.request.inspection.display.map = Some(ColorMap::Inverted);
    let shown = on_screen(&window.exact(&chain("")).after, SIZE);
    let black: Vec<_> = (0..SIZE.area()).filter(|&index| shown.values[index] < 0.1).map(|i| (i % 90, i / 90)).collect();
    assert_eq!(black, [(33 + 4, 5 + 3), (5 + 4, 43 + 3)]);
}

fn a_sweep_crops_and_measures_each_value(lab: &Lab) {
    let (image, crop) = (noise(12, 3, 1.0).image(Sample::U8), Size::new(20, 10));
    let mut window = window(lab, &image);
    window.send(&chain("gaussian | invert"));
    let chains = ["gaussian:sigma=0.5 | invert", "gaussian:sigma=3 | invert", "combine:file=absent"].map(chain);
    let sweep = Sweep { chains: chains.to_vec(), centre: [0.5, 1.0], crop };
    let variants = read(&window, &Questions { sweep: Some(sweep), ..Questions::default() }).sweep;
    for (variant, steps) in variants.iter().zip(&chains[..2]) {
        let result = Grid::of(&lab.render(&image, steps, None).unwrap());
        assert_near(given(&variant.comparison).whole.rmse, rmse(&result, &Grid::of(&image)), 1e-6);
        let expected = Grid::from_fn(20, 10, 4, |c, x, y| if c == 3 { 1.0 } else { result.at(c, x + 35, y + 50) });
        let shown = Image::from_interleaved(crop, 4, &given(&variant.crop).pixels).unwrap();
        Grid::of(&shown).assert_close(&expected, 0.0, "a crop");
    }
    assert!(matches!(&variants[2].crop, Some(Err(reason)) if reason.contains("absent")));
}

fn a_draft_has_full_size_coordinates_and_references(lab: &Lab) {
    let ramp = |_, x: usize, y: usize| (x + y) as f64 / 4000.0;
    let (black, viewport) = (Grid::from_fn(2400, 1600, 1, |_, _, _| 0.0).image(Sample::U8), Size::new(60, 40));
    lab.shelf.put_image("ramp", &Grid::from_fn(2400, 1600, 1, ramp).image(Sample::U8));
    let mut window = Window::new(lab, EngineOptions { live_ms: Some(0.0), ..lab.options }, &black, viewport);
    (window.request.with_before, window.request.reference) = (true, Reference::File("ramp".into()));
    window.send(&chain("formula:expr=(x + y) / 4000 * (width == 2400 && height == 1600)"));
    let draft = window.next();
    assert!(draft.is_draft);
    let expected = Grid::from_fn(60, 40, 4, |c, x, y| if c == 3 { 1.0 } else { ramp(c, 40 * x + 20, 40 * y + 19) });
    for pixels in [&draft.after, draft.before.as_ref().unwrap()] {
        on_screen(pixels, viewport).assert_close(&expected, 1.0 / 255.0, "a draft");
    }
}
