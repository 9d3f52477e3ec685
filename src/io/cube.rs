//! Reads .cube look-up tables, in Adobe's dialect and DaVinci Resolve's, and writes them for both.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::pixels::{Lut, LutTable};

type Domain = [[f32; 3]; 2];

/// Errors name the line.
pub fn parse(text: &str) -> Result<Lut> {
    let mut cube = Cube::default();
    let mut last_line = 1;
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines) {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace().peekable();
        if words.peek().is_some() {
            last_line = number;
            cube.read_line(words).with_context(|| format!("line {number}"))?;
        }
    }
    cube.finish().with_context(|| format!("line {last_line}"))
}

pub const EXTENSION: &str = "cube";

/// Writes a cube over the unit range.
pub fn save(path: &Path, cube: &LutTable, overwrite: bool) -> Result<()> {
    super::atomic::write(path, overwrite, |file| {
        writeln!(file, "# Made by Halation, for sRGB values\nLUT_3D_SIZE {}", cube.size)?;
        Ok(cube.entries.iter().try_for_each(|[red, green, blue, _]| writeln!(file, "{red:.6} {green:.6} {blue:.6}"))?)
    })
}

#[derive(Default)]
struct Cube {
    shaper_size: Option<usize>,
    cube_size: Option<usize>,
    domain_min: Option<[f32; 3]>,
    domain_max: Option<[f32; 3]>,
    shaper_range: Option<Domain>,
    cube_range: Option<Domain>,
    rows: Vec<[f32; 4]>,
}

impl Cube {
    fn read_line<'a>(&mut self, mut words: std::iter::Peekable<impl Iterator<Item = &'a str>>) -> Result<()> {
        let is_keyword = |word: &&str| word.starts_with(char::is_alphabetic) && word.parse::<f32>().is_err();
        let Some(keyword) = words.next_if(is_keyword) else {
            let [red, green, blue] = numbers(words)?;
            let expected = self.expected_rows();
            ensure!(expected > 0, "the table starts before any LUT_3D_SIZE or LUT_1D_SIZE");
            ensure!(self.rows.len() < expected, "the table has more than the {expected} rows that its size calls for");
            self.rows.push([red, green, blue, 0.0]);
            return Ok(());
        };
        let range = |[min, max]: [f32; 2]| [[min; 3], [max; 3]];
        match keyword.to_ascii_uppercase().as_str() {
            "LUT_1D_SIZE" => set_once(&mut self.shaper_size, size(words, Lut::MAX_SHAPER_SIZE)?, keyword),
            "LUT_3D_SIZE" => set_once(&mut self.cube_size, size(words, Lut::MAX_CUBE_SIZE)?, keyword),
            "DOMAIN_MIN" => set_once(&mut self.domain_min, numbers(words)?, keyword),
            "DOMAIN_MAX" => set_once(&mut self.domain_max, numbers(words)?, keyword),
            "LUT_1D_INPUT_RANGE" => set_once(&mut self.shaper_range, range(numbers(words)?), keyword),
            "LUT_3D_INPUT_RANGE" => set_once(&mut self.cube_range, range(numbers(words)?), keyword),
            // The two flags say how video is to be scaled around the table, and a still image has full range.
            "LUT_IN_VIDEO_RANGE" | "LUT_OUT_VIDEO_RANGE" => Ok(()),
            title if title.starts_with("TITLE") => Ok(()),
            _ => bail!("`{}` is not a .cube keyword", keyword.chars().take(40).collect::<String>().escape_debug()),
        }
    }

    fn expected_rows(&self) -> usize {
        self.shaper_size.unwrap_or(0) + self.cube_size.unwrap_or(0).pow(3)
    }

    fn finish(self) -> Result<Lut> {
        let (found, expected) = (self.rows.len(), self.expected_rows());
        ensure!(expected > 0, "there is no LUT_3D_SIZE or LUT_1D_SIZE");
        ensure!(found == expected, "the table ends after {found} rows, but its size calls for {expected}");
        let unit = [[0.0; 3], [1.0; 3]];
        // DOMAIN_MIN and DOMAIN_MAX describe the input, so they belong to whichever table comes first.
        let input = [self.domain_min.unwrap_or(unit[0]), self.domain_max.unwrap_or(unit[1])];
        let cube_domain = self.cube_range.unwrap_or(if self.shaper_size.is_some() { unit } else { input });
        let (shaper_rows, cube_rows) = self.rows.split_at(self.shaper_size.unwrap_or(0));
        Ok(Lut {
            shaper: self
                .shaper_size
                .map(|size| table(size, self.shaper_range.unwrap_or(input), shaper_rows))
                .transpose()?,
            cube: self.cube_size.map(|size| table(size, cube_domain, cube_rows)).transpose()?,
        })
    }
}

fn table(size: usize, [domain_min, domain_max]: Domain, rows: &[[f32; 4]]) -> Result<LutTable> {
    ensure!(
        (0..3).all(|channel| domain_min[channel] < domain_max[channel]),
        "the domain's minimum {domain_min:?} is not below its maximum {domain_max:?}"
    );
    Ok(LutTable { size, domain_min, domain_max, entries: rows.into() })
}

fn set_once<T: PartialEq>(slot: &mut Option<T>, value: T, keyword: &str) -> Result<()> {
    ensure!(slot.as_ref().is_none_or(|earlier| *earlier == value), "{keyword} contradicts an earlier line");
    *slot = Some(value);
    Ok(())
}

fn size<'a>(words: impl Iterator<Item = &'a str>, most: usize) -> Result<usize> {
    let [size] = numbers(words)?;
    ensure!(
        size.fract() == 0.0 && (2.0..=most as f32).contains(&size),
        "the size must be from 2 to {most}, not {size}"
    );
    Ok(size as usize)
}

fn numbers<'a, const N: usize>(words: impl Iterator<Item = &'a str>) -> Result<[f32; N]> {
    let mut numbers = [0.0; N];
    let mut count = 0;
    for word in words {
        let Some(number) = word.parse().ok().filter(|number: &f32| number.is_finite()) else {
            let advice = if word.contains(',') { ": use a decimal point, and spaces between numbers" } else { "" };
            bail!("`{}` is not a finite number{advice}", word.chars().take(40).collect::<String>().escape_debug());
        };
        if let Some(slot) = numbers.get_mut(count) {
            *slot = number;
        }
        count += 1;
    }
    ensure!(count == N, "expected {N} numbers, found {count}");
    Ok(numbers)
}
