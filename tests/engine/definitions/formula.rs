//! Typed formulas against the same maths in f64.

use halation::expr::{Float, Program};
use halation::filters::Formula;

use super::*;
use crate::support::row;

pub fn trials() -> Vec<Trial> {
    on_each_device![
        variables_and_operators,
        functions_match_f64,
        whole_numbers_stay_whole,
        odd_values_pass_through,
        mistakes_have_a_column,
        numbers_are_arguments,
        any_text_is_run_or_refused,
    ]
}

fn variables_and_operators(lab: &Lab) {
    struct Pixel {
        v: f64,
        c: f64,
        rgba: [f64; 4],
        place: [f64; 2],
        size: [f64; 2],
    }
    type Definition = fn(Pixel) -> f64;
    let formulas: [(&str, Definition); 7] = [
        ("v", |p| p.v),
        ("r - 2*g + b/4 * a + c", |p| p.rgba[0] - 2.0 * p.rgba[1] + p.rgba[2] / 4.0 * p.rgba[3] + p.c),
        ("x + 100*y + width/height", |p| p.place[0] + 100.0 * p.place[1] + p.size[0] / p.size[1]),
        ("mix(v, p2, p1) + p3 - p4,p1=0.25,p2=3,p4=7", |p| 0.75 * p.v + 0.75 + 0.5 - 7.0),
        ("-v^2 + 2**-1 - 1 - 2 + 2^3^2 / 4 / 2", |p| -p.v * p.v + 0.5 - 3.0 + 64.0),
        ("x < 3 ? V : x >= 5 && y != 1 || !x ? 1e1 : −.5 × 2", |p| match p.place {
            [x, _] if x < 3.0 => p.v,
            [x, y] if x >= 5.0 && y != 1.0 => 10.0,
            _ => -1.0,
        }),
        ("if(not x == 2 and (y > 1 or y <= 0), max(r,g,b),x==y)", |p| match p.place {
            [x, y] if x != 2.0 && y != 1.0 => p.rgba[0].max(p.rgba[1]).max(p.rgba[2]),
            [x, y] => f64::from(x == y),
        }),
    ];
    for (text, definition) in formulas {
        check(lab, 16, [40, 20], |Case { grid, .. }| {
            let expected = map_colors(grid, |channel, x, y| {
                let [r, g, b] = [0, 1, 2].map(|channel| grid.at(channel % grid.colors(), x, y));
                let a = if grid.channels > grid.colors() { grid.at(grid.colors(), x, y) } else { 1.0 };
                let (place, size) = ([x as f64, y as f64], [grid.width as f64, grid.height as f64]);
                definition(Pixel { v: grid.at(channel, x, y), c: channel as f64, rgba: [r, g, b, a], place, size })
            });
            (format!("formula:expr={text}"), Some(expected), if text == "v" { EXACT } else { 1e-6 })
        });
    }
}

fn assert_gives(lab: &Lab, text: &str, inputs: &[f64], definition: impl Fn(f64) -> f64, tolerance: f64) {
    let input = row(inputs).in_f32();
    let expected = row(&input.values.iter().map(|&v| definition(v)).collect::<Vec<_>>());
    lab.apply(&input.image(Sample::F32), &format!("formula:expr={text}")).assert_close(&expected, tolerance, text);
}

fn functions_match_f64(lab: &Lab) {
    type Definition = fn(f64) -> f64;
    let functions: [(&str, f64, Definition); 32] = [
        ("abs(v)", 9.0, f64::abs),
        ("sign(v)", 9.0, f64::signum),
        ("floor(v)", 9.0, f64::floor),
        ("ceil(v)", 9.0, f64::ceil),
        ("round(v)", 9.0, f64::round_ties_even),
        ("fract(v)", 9.0, |v| v - v.floor()),
        ("mod(v, 0.75) + v % -2", 99.0, |v| v.rem_euclid(0.75) - (-v).rem_euclid(2.0)),
        ("min(v, 1, -v)", 9.0, |v| -v.abs()),
        ("max(v, 1)", 9.0, |v| v.max(1.0)),
        ("clamp(v, -1, 2)", 9.0, |v| v.clamp(-1.0, 2.0)),
        ("mix(1, 3, v)", 9.0, |v| 1.0 + 2.0 * v),
        ("step(1, v) + smoothstep(2, 2, v)", 9.0, |v| f64::from(v >= 1.0) + f64::from(v >= 2.0)),
        ("smoothstep(-1, 3, v)", 9.0, |v| smoothstep((v + 1.0) / 4.0)),
        ("if(isnan(sqrt(v)), 7, 8)", 9.0, |v| if v < 0.0 { 7.0 } else { 8.0 }),
        ("sqrt(v)", 1e6, f64::sqrt),
        ("hypot(v, 3)", 99.0, |v| v.hypot(3.0)),
        ("pow(v, 2.25)", 9.0, |v| v.powf(2.25)),
        ("v^3 + v^-2 * v^0", 3.0, |v| v.powi(3) + v.powi(-2)),
        ("exp(v)", 20.0, f64::exp),
        ("exp2(v)", 20.0, f64::exp2),
        ("log(v)", 9.0, f64::ln),
        ("log2(v)", 1e6, f64::log2),
        ("log10(v)", 1e6, f64::log10),
        ("sin(v)", 1e5, f64::sin),
        ("cos(v)", 1e5, f64::cos),
        ("tan(v)", 9.0, f64::tan),
        ("asin(v)", 1.1, f64::asin),
        ("acos(v)", 1.1, f64::acos),
        ("atan(v)", 9.0, f64::atan),
        ("atan2(v, -2) + 3 * atan2(0.5, v)", 9.0, |v| v.atan2(-2.0) + 3.0 * 0.5_f64.atan2(v)),
        ("tanh(v)", 9.0, f64::tanh),
        ("pi * e * v", 9.0, |v| std::f64::consts::PI * std::f64::consts::E * v),
    ];
    for name in Formula::function_names() {
        assert!(functions.iter().any(|(text, ..)| text.contains(&format!("{name}("))), "{name} is not tested");
    }
    let mut random = Rng::with_seed(3);
    for (text, reach, definition) in functions {
        let inputs: Vec<f64> = (0..2000).map(|_| reach * signed(&mut random).powi(3)).collect();
        assert_gives(lab, text, &inputs, definition, 1e-5);
    }
}

fn whole_numbers_stay_whole(lab: &Lab) {
    let inputs: Vec<f64> = (0..4000).map(f64::from).collect();
    for divisor in [3.0, 7.0, 41.0, 255.0] {
        assert_gives(lab, &format!("floor(v / {divisor})"), &inputs, |v| (v / divisor).floor(), EXACT);
        assert_gives(lab, &format!("v % {divisor}"), &inputs, |v| v % divisor, EXACT);
    }
    assert_gives(lab, "sqrt(v^2)", &inputs, |v| v, EXACT);
    assert_gives(lab, "(-v)^3", &inputs[..40], |v| -v.powi(3), EXACT);
}

fn odd_values_pass_through(lab: &Lab) {
    assert_gives(lab, "1 / v", &[0.0, f64::INFINITY, f64::NAN], |v| if v == 0.0 { 0.0 } else { 1.0 / v }, EXACT);
    assert_gives(lab, "log(v)", &[0.0, -1.0, f64::INFINITY, f64::NAN], f64::ln, EXACT);
    assert_gives(lab, "v^0.5 + sqrt(v)", &[0.0, -1.0, f64::NAN], |v| v.sqrt(), EXACT);
    for text in ["sin(v)", "exp(v)", "atan(v)", "tanh(v)", "v % 2", "2^v", "sign(v)"] {
        assert_gives(lab, text, &[f64::NAN], |v| v, EXACT);
    }
}

fn mistakes_have_a_column(_: &Lab) {
    let (long, deep, busy) = (" ".repeat(2000) + "v", "(".repeat(40) + "v", "v".to_owned() + &"+v".repeat(129));
    for (text, column, advice) in [
        ("", 1, "a value is missing"),
        ("v * ", 4, "a value is missing at the end"),
        ("π × foo", 5, "`foo` is not one of v c r"),
        ("1 + sine(v)", 5, "no function `sine`"),
        ("mix(v, 1)", 1, "takes 3 values, not 2"),
        ("(v + 1", 7, "`)` is missing"),
        ("v + 1)", 6, "closes nothing"),
        ("2 v", 3, "an operator is missing before `v`"),
        ("v * 0,5", 6, "with a point"),
        ("v = 1", 3, "`==`"),
        ("0 < v < 1", 7, "`&&`"),
        ("v ? 1", 6, "`:` is missing"),
        ("1.2.3", 1, "not a number"),
        ("1e39", 1, "too large"),
        ("v; ret", 2, "no meaning"),
        (&long, 2001, "at most 2000 characters"),
        (&deep, 34, "at most 32 deep"),
        (&busy, 258, "at most 128 operations"),
    ] {
        let mistake = Formula::parse(text).err().unwrap();
        assert!(mistake.column == column && mistake.message.contains(advice), "{text}: {mistake}");
    }
}

fn numbers_are_arguments(_: &Lab) {
    let [first, second] = ["sin(v * 2)^2 + 1", "sin(v * 0)^0.5 + 2"].map(|text| {
        Program::new(&[Formula::parse(text).unwrap().trace(&std::array::from_fn(|_| Float::argument(0.5)))], &[])
    });
    assert!(first.code == second.code && first.arguments != second.arguments);
}

fn any_text_is_run_or_refused(lab: &Lab) {
    let values = ["v", "x", "a", "p1", "0", "2.5", "1e30", "pi"];
    let signs: Vec<_> =
        "+ - * / % ^ < == && ? : , ( ) ) ! not sin( log( min( mix( . é 写 \0 \" 1e".split(' ').collect();
    let (mut random, mut ran) = (Rng::with_seed(5), 0);
    let image = textured(&mut random, 5, 3, 4).image(Sample::U8);
    let run = |text: &str| assert_eq!(lab.apply(&image, &format!("formula:expr={text}")).channels, 4);
    for _ in 0..20_000 {
        let word = |_| if random.bool() { pick(&mut random, &values) } else { pick(&mut random, &signs) };
        let text = (0..9).map(word).collect::<Vec<_>>()[random.usize(..7)..].join(pick(&mut random, &["", " "]));
        match Formula::parse(&text) {
            Err(mistake) => assert!(text.get(mistake.span).is_some() && mistake.column <= text.chars().count() + 1),
            Ok(_) if ran < 60 => {
                run(&text);
                ran += 1;
            }
            Ok(_) => {}
        }
    }
    assert_eq!(ran, 60);
    run(&("v".to_owned() + &"%g".repeat(Formula::MAX_OPERATIONS)));
    run(&("acos(".repeat(Formula::MAX_NESTING) + "v" + &")".repeat(Formula::MAX_NESTING)));
}
