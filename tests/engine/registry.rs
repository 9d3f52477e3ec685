//! Properties of every registered filter, under random settings.

use fastrand::Rng;
use fearless_simd::Level;
use halation::chain::{Chain, Step};
use halation::engine::{DeviceChoice, EngineOptions};
use halation::filters::{self, Filter, Kind, Value};
use halation::pixels::{Image, Lut, Sample};
use libtest_mimic::Trial;

use crate::support::{self, Grid, Lab, pick, random_table, textured, varied_image};

const SAME: f64 = 1e-4;
const CASES: usize = 36;
/// The parameters at which a filter's result jumps.
const THRESHOLDS: [(&str, &str); 3] = [("unsharp", "threshold"), ("threshold", "level"), ("threshold", "offset")];

pub fn trials() -> Vec<Trial> {
    let for_filter =
        |&filter: &&'static Filter| support::trials(module_path!(), filter.id, move |lab| properties(lab, filter));
    let chains: Vec<Trial> = on_each_device![chains_are_the_same_in_any_tiles];
    filters::ALL.iter().flat_map(for_filter).chain(chains).collect()
}

/// A step with some of its parameters set at random, and the files that it needs on the shelf.
pub fn random_step(random: &mut Rng, filter: &'static Filter, image: &Image, lab: &Lab, is_varied: bool) -> Step {
    let mut step = Step::new(filter);
    let taps = |random: &mut Rng, count: usize| -> Vec<f64> {
        (0..count).map(|_| (random.f64() - 0.3) / count as f64).collect()
    };
    for param in filter.params {
        let value = match param.kind {
            Kind::File { extensions } if extensions.is_empty() || extensions[0] == "cube" => {
                let name = format!("file {}", random.u32(..));
                lab.shelf
                    .put_image(&name, &textured(random, image.size().width, image.size().height, 3).image(Sample::U16));
                lab.shelf.put_lut(&name, Lut { shaper: None, cube: Some(random_table(random, 3, 3)) });
                Value::File(name.into())
            }
            _ if !is_varied || random.u8(..3) < 1 + u8::from(param.advanced && param.name != "border") => continue,
            Kind::Number(number) => {
                let [low, high] = number.slider;
                let share = random.f64().powi(if number.logarithmic { 9 } else { 1 });
                let value = low + (high - low).min(200.0) * share;
                Value::Number(if number.whole { value.round() } else { value })
            }
            Kind::Formula { .. } => Value::Formula(pick(random, &["mix(v, g * a, p1)", "sin(x / 9 + y) * v"]).into()),
            Kind::Flag { .. } => Value::Flag(random.bool()),
            Kind::Choice(options) => Value::Choice(pick(random, options)),
            Kind::List { default: [] } | Kind::File { .. } => continue,
            Kind::List { .. } => {
                let count = random.usize(1..20);
                Value::List(taps(random, count))
            }
            Kind::Grid => Value::Grid((0..random.usize(1..6)).map(|_| taps(random, 4)).collect()),
            Kind::Curve => Value::List((0..5).flat_map(|point| [f64::from(point) / 4.0, random.f64()]).collect()),
            Kind::Colors => Value::Colors((0..5).map(|_| [random.u8(..), random.u8(..), random.u8(..)]).collect()),
        };
        step.settings.set(param.name, Some(value)).unwrap();
    }
    step
}

pub fn describe(chain: &Chain) -> String {
    let step = |step: &Step| {
        let values: Vec<String> =
            step.settings.iter().filter_map(|(param, value)| Some(format!("{}={}", param.name, value?))).collect();
        format!("{}:{}", step.settings.filter().id, values.join(","))
    };
    chain.steps.iter().map(step).collect::<Vec<_>>().join(" | ")
}

/// Defaults run on any image, and neither the tiling nor the back end nor the instruction set changes the pixels.
fn properties(lab: &Lab, filter: &'static Filter) {
    let mut random = Rng::with_seed(11);
    let tiled = lab.with(EngineOptions { memory_limit: Some(60_000), ..lab.options });
    let others =
        other_instruction_sets().map(|simd| lab.with(EngineOptions { device: DeviceChoice::Cpu, simd, ..lab.options }));
    let mut compared = 0;
    for case in 0..CASES {
        let image = varied_image(&mut random, case, [220, 60]);
        let defaults = Chain { steps: vec![random_step(&mut random, filter, &image, lab, false)] };
        assert!(lab.render(&image, &defaults, None).is_ok(), "{} on {}", filter.id, image.size());

        let chain = Chain { steps: vec![random_step(&mut random, filter, &image, lab, true)] };
        let what = format!("{} on {} {}", describe(&chain), image.sample(), image.size());
        let render = |lab: &Lab, sample| lab.render(&image, &chain, Some(sample)).map(|image| Grid::of(&image)).ok();
        let Some(whole) = render(lab, Sample::F32) else { continue };
        render(&tiled, Sample::F32).unwrap().assert_close(&whole, 1e-6, format!("in tiles, {what}"));
        let beside: Vec<Grid> = nudged(&chain)
            .iter()
            .map(|chain| Grid::of(&lab.render(&image, chain, Some(Sample::F32)).unwrap()))
            .collect();
        for other in &others {
            assert_alike(&render(other, Sample::F32).unwrap(), &whole, &beside, filter, &what);
        }
        for sample in [Sample::U8, Sample::U16] {
            let stored = Grid { values: whole.values.iter().map(|v| v.clamp(0.0, 1.0)).collect(), ..whole.clone() };
            render(lab, sample).unwrap().assert_close(
                &stored,
                0.5 / f64::from(sample.white()) + 1e-5,
                format!("stored as {sample}, {what}"),
            );
        }
        compared += 1;
    }
    assert!(compared >= CASES / 3, "only {compared} random settings were valid");
}

/// The least, and AVX2 even where the processor has more.
pub fn other_instruction_sets() -> [Option<Level>; 2] {
    #[cfg(target_arch = "x86_64")]
    let middle = Level::new().as_avx2().map(fearless_simd::Simd::level);
    #[cfg(not(target_arch = "x86_64"))]
    let middle = None;
    [Some(Level::baseline()), middle]
}

/// The same step with its threshold just below and just above where it is.
fn nudged(chain: &Chain) -> Vec<Chain> {
    let settings = &chain.steps[0].settings;
    let nudge = |name: &str, by: f64| {
        let Some(&Value::Number(value)) = settings.get(name) else { panic!("`{name}` is not a number") };
        let mut chain = chain.clone();
        chain.steps[0].settings.set(name, Some(Value::Number(value + by))).ok().map(|()| chain)
    };
    let own = THRESHOLDS.iter().filter(|(id, _)| *id == settings.filter().id);
    own.flat_map(|(_, name)| [-SAME, SAME].map(|by| nudge(name, by))).flatten().collect()
}

/// A sample on a threshold may fall to either side, so it may match one of `beside` instead.
fn assert_alike(other: &Grid, own: &Grid, beside: &[Grid], filter: &Filter, what: &str) {
    let is_exact =
        ["median", "maximum", "minimum", "transpose", "rotate", "flip", "pad", "palette", "crop"].contains(&filter.id);
    let mut expected = own.clone();
    for grid in beside {
        for ((expected, &side), got) in expected.values.iter_mut().zip(&grid.values).zip(&other.values) {
            if (side - got).abs() < (*expected - got).abs() {
                *expected = side;
            }
        }
    }
    other.assert_close(&expected, if is_exact { 0.0 } else { SAME }, format!("on another back end, {what}"));
}

pub fn random_chain(random: &mut Rng, image: &Image, lab: &Lab) -> Chain {
    let mut chain = Chain::default();
    let length = random.usize(2..6);
    while chain.steps.len() < length {
        let filter = pick(random, filters::ALL);
        chain.steps.push(random_step(random, filter, image, lab, true));
        if !lab.render(image, &chain, None).is_ok_and(|result| result.size().area() < 60_000) {
            chain.steps.pop();
        }
    }
    chain
}

fn chains_are_the_same_in_any_tiles(lab: &Lab) {
    let mut random = Rng::with_seed(12);
    let tiled = lab.with(EngineOptions { memory_limit: Some(300_000), ..lab.options });
    for case in 0..CASES {
        let image = varied_image(&mut random, case, [300, 90]);
        let wrapped = support::chain(
            "grain | box:radius=3,border=wrap | median:border=wrap | gaussian:sigma=5,border=wrap | shift:dx=-40.5,dy=9,border=wrap",
        );
        let chain = if case % 4 == 1 { wrapped } else { random_chain(&mut random, &image, lab) };
        let [whole, in_tiles] =
            [lab, &tiled].map(|lab| Grid::of(&lab.render(&image, &chain, Some(Sample::F32)).unwrap()));
        in_tiles.assert_close(&whole, SAME, describe(&chain));
    }
}
