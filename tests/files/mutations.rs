//! Seeded mutations of what our own parsers read. Nothing may panic, and what is accepted must save, load and run.
//!
//! `HALATION_TEST_MUTATIONS=SEED,COUNT` makes a longer search of it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use halation::chain::{Chain, Edits, Step};
use halation::engine::{DeviceChoice, Engine, Output, Progress};
use halation::filters::{self, Files};
use halation::io::{self, Panic};
use halation::pixels::{Image, Lut, Sample, Size};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![of_chain_files, of_typed_steps, of_formulas, of_cubes]
}

const NUMBERS: &str = "0 -0 1 -1 2 3 0.5 100 255 256 1000 -1000 65536 1e-9 1e-40 1e-320 1e38 -1e38 1e39 1e308 nan inf 4294967296 0x10 1_0 +1 .5 5.";
const PIECES: &[&str] = &[
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\u{feff}",
    "\u{a0}",
    "é",
    "写",
    "İ",
    "−",
    "×",
    "[",
    "]",
    "[[",
    "]]",
    "{",
    "}",
    "(",
    ")",
    "\"",
    "'",
    "\\",
    "#",
    "=",
    "==",
    ",",
    ";",
    ":",
    "?",
    ".",
    "-",
    "^",
    "*",
    "/",
    "%",
    "<",
    "&&",
    "!",
    "true",
    "not ",
    "intersect ",
];

fn mutated(random: &mut Rng, samples: &[String]) -> String {
    let mut text: Vec<char> = samples[random.usize(..samples.len())].chars().collect();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=text.len());
        let short = start..text.len().min(start + random.usize(..12));
        let (range, new): (_, String) = match random.u8(..8) {
            0 => (short, String::new()),
            1 => (start..start, text[short].iter().collect::<String>().repeat(random.usize(1..4))),
            2 => (start..start, PIECES[random.usize(..PIECES.len())].into()),
            3 => {
                let lines: Vec<_> = samples[random.usize(..samples.len())].split_inclusive(['\n', ',']).collect();
                let end = text[start..].iter().position(|&letter| letter == '\n').map_or(start, |at| start + at + 1);
                (end..end, lines[random.usize(..lines.len())].into())
            }
            _ => {
                let Some(first) = (start..text.len()).find(|&at| text[at].is_ascii_digit()) else { continue };
                let length =
                    text[first..].iter().take_while(|letter| letter.is_ascii_digit() || **letter == '.').count();
                (first..first + length, random.choice(NUMBERS.split(' ').collect::<Vec<_>>()).unwrap().into())
            }
        };
        text.splice(range, new.chars());
    }
    text.into_iter().collect()
}

/// `check` returns whether the text was accepted. Both outcomes must be common, or the search is blind.
fn search(samples: &[String], check: impl Fn(&str) -> Result<bool>) -> Result<()> {
    let setting = std::env::var("HALATION_TEST_MUTATIONS").unwrap_or("1,1500".into());
    let (seed, count) = setting.split_once(',').context("SEED,COUNT")?;
    let (mut random, count, mut accepted) = (Rng::with_seed(seed.parse()?), count.parse::<usize>()?, 0);
    for _ in 0..count {
        let text = mutated(&mut random, samples);
        accepted += usize::from(io::without_panic(|| check(&text)).with_context(|| format!("{text:?}"))?);
    }
    ensure!((count / 20..count * 19 / 20).contains(&accepted), "{accepted} of {count} were accepted");
    Ok(())
}

/// Gives one table and one image for every name.
struct AnyFile(Arc<Lut>);

impl Files for AnyFile {
    fn image(&self, _: &std::path::Path) -> Result<Image> {
        Ok(picture())
    }

    fn lut(&self, _: &std::path::Path) -> Result<Arc<Lut>> {
        Ok(self.0.clone())
    }
}

fn picture() -> Image {
    noise(Size::new(13, 9), 4, Sample::U8)
}

/// A step may refuse to run, but not panic.
fn run(chain: &Chain, lut: Lut) -> Result<()> {
    let engine = Engine::new(DeviceChoice::Cpu, Arc::new(AnyFile(lut.into())))?;
    let render = || {
        ensure!(engine.result_size(&picture(), chain)?.area() < 100_000, "too slow for a test");
        engine.render(&picture(), chain, &Output::default(), &Progress::default())
    };
    render().err().filter(|error| error.is::<Panic>()).map_or(Ok(()), Err)
}

fn check_edits(edits: Result<Edits>) -> Result<bool> {
    let Ok(edits) = edits else { return Ok(false) };
    ensure!(Edits::from_toml(&edits.to_toml())? == edits, "it changes when it is saved");
    run(&edits.chain, io::cube::parse(crate::cube::CLEAN)?).map(|()| true)
}

fn check_step(text: &str) -> Result<bool> {
    check_edits(Step::parse(text).map(|step| Chain { steps: vec![step] }.into()))
}

fn of_chain_files() -> Result<()> {
    let samples = [include_str!("fixtures/version-1.toml"), include_str!("fixtures/version-2.toml")];
    search(&samples.map(str::to_owned), |text| check_edits(Edits::from_toml(text)))
}

fn of_typed_steps() -> Result<()> {
    let with_defaults = |filter: &'static filters::Filter| {
        let values =
            filter.params.iter().filter_map(|param| Some(format!("{}={}", param.name, param.default_value()?)));
        format!("{}:{}", filter.id, values.collect::<Vec<_>>().join(","))
    };
    let others = [
        "exposure:ev=-1,opacity=0.5,blend=overlay,mask=linear 50 10 50 50; intersect luminance 0.5 1 0.1,mask_feather=0.2",
        "invert:mask=not radial 50 50 20 10 30 0.5; subtract color ff8000 0.1 0.1,mask_invert=true",
        "curves:rgb=0 0 0.25 0.2 0.75 0.8 1 1",
        "convolve:row=1 2 1,column=1 0 -1,normalize=true",
    ];
    let samples = filters::ALL.iter().map(|filter| with_defaults(filter)).chain(others.map(str::to_owned));
    search(&samples.collect::<Vec<_>>(), check_step)
}

fn of_formulas() -> Result<()> {
    let samples =
        ["(r - g) / (r + g + 0.01)", "v ^ 2.2 * p1 + sin(x / width * 6.28) % 3", "max(min(v, 0.9), -a) * (c == 1)"];
    let parameter = filters::find("formula")?.params[0].name;
    search(&samples.map(str::to_owned), |text| check_step(&format!("formula:{parameter}={text}")))
}

fn of_cubes() -> Result<()> {
    let shaped = "TITLE \"a\"\nLUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 4\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE -1 1\n"
        .to_owned()
        + &"0.1 0.5 1\n".repeat(10);
    let curve = "LUT_1D_SIZE 3\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 2 1\n0 0 0\n0.2 0.5 0.7\n1 1 1\n".to_owned();
    search(&[crate::cube::CLEAN.to_owned(), shaped, curve], |text| match io::cube::parse(text) {
        Ok(lut) => run(&chain(&["lut3d:file=any"]), lut).map(|()| true),
        Err(error) => format!("{error:#}").starts_with("line ").then_some(false).context("the error names no line"),
    })
}
