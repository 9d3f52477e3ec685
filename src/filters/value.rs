//! Parameter values: how they are typed, checked and written.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Formula, Kind, Param, Role};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Flag(bool),
    Choice(&'static str),
    List(Vec<f64>),
    Grid(Vec<Vec<f64>>),
    Colors(Vec<[u8; 3]>),
    File(PathBuf),
    Formula(String),
}

impl Value {
    /// The most taps, curve coordinates or colours in one value.
    pub const MAX_LIST: usize = 4096;
    /// The most rows or columns in a grid.
    pub const MAX_GRID: usize = 63;

    /// For the value of a parameter that is a number.
    pub fn as_number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { f64::NAN }
    }
}

impl Param {
    /// Reads a value as it is typed on the command line.
    pub fn parse(&self, text: &str) -> Result<Value> {
        let value = self.read(text).with_context(|| format!("`{}`", self.name))?;
        self.check(&value)?;
        Ok(value)
    }

    fn read(&self, text: &str) -> Result<Value> {
        let word = text.trim();
        Ok(match self.kind {
            Kind::Number(_) if self.role == Some(Role::Aspect) => Value::Number(ratio(word)?),
            Kind::Number(_) => Value::Number(number(word)?),
            Kind::Flag { .. } => Value::Flag(match word.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => true,
                "false" | "no" | "off" | "0" => false,
                _ => bail!("`{word}` is neither true nor false"),
            }),
            Kind::Choice(options) => Value::Choice(
                options
                    .iter()
                    .find(|option| option.eq_ignore_ascii_case(word))
                    .with_context(|| format!("`{word}` is not one of {}", options.join(", ")))?,
            ),
            Kind::List { .. } | Kind::Curve => Value::List(numbers(word)?),
            Kind::Grid => {
                Value::Grid(word.split(';').filter(|row| !row.trim().is_empty()).map(numbers).collect::<Result<_>>()?)
            }
            Kind::Colors => Value::Colors(word.split_whitespace().map(color).collect::<Result<_>>()?),
            Kind::File { .. } => Value::File(text.into()),
            Kind::Formula { .. } => Value::Formula(text.into()),
        })
    }

    /// Refuses a value of the wrong kind or out of range.
    pub fn check(&self, value: &Value) -> Result<()> {
        let name = self.name;
        let check_length = |length: usize, most: usize| {
            ensure!((1..=most).contains(&length), "`{name}` takes 1 to {most} entries, not {length}");
            Ok(())
        };
        let check_numbers = |list: &[f64], most: usize| {
            ensure!(list.iter().all(|&v| (v as f32).is_finite()), "`{name}` takes finite numbers only");
            check_length(list.len(), most)
        };
        match (self.kind, value) {
            (Kind::Number(number), &Value::Number(v)) => {
                ensure!(
                    (number.min..=number.max).contains(&v),
                    "`{name}` must be from {} to {}, not {v}",
                    number.min,
                    number.max
                );
                ensure!(!number.whole || v.fract() == 0.0, "`{name}` must be a whole number, not {v}");
            }
            (Kind::Choice(options), Value::Choice(choice)) if options.contains(choice) => {}
            (Kind::List { .. }, Value::List(list)) => check_numbers(list, Value::MAX_LIST)?,
            (Kind::Curve, Value::List(list)) => {
                check_numbers(list, Value::MAX_LIST)?;
                ensure!(
                    list.len() >= 4 && list.len() % 2 == 0,
                    "`{name}` takes two or more `x y` pairs, not {} numbers",
                    list.len()
                );
                let mut xs: Vec<f32> = list.iter().step_by(2).map(|&x| x as f32).collect();
                xs.sort_by(f32::total_cmp);
                if let Some(pair) = xs.windows(2).find(|pair| pair[0] == pair[1]) {
                    bail!("`{name}` has two points at x = {}", pair[0]);
                }
            }
            (Kind::Grid, Value::Grid(rows)) => {
                check_length(rows.len(), Value::MAX_GRID)?;
                for (index, row) in rows.iter().enumerate() {
                    check_numbers(row, Value::MAX_GRID)?;
                    ensure!(
                        row.len() == rows[0].len(),
                        "`{name}`: row {} has {} numbers, but row 1 has {}",
                        index + 1,
                        row.len(),
                        rows[0].len()
                    );
                }
            }
            (Kind::Colors, Value::Colors(colors)) => check_length(colors.len(), Value::MAX_LIST)?,
            (Kind::File { .. }, Value::File(path)) => ensure!(!path.as_os_str().is_empty(), "`{name}` is empty"),
            (Kind::Formula { .. }, Value::Formula(text)) => _ = Formula::parse(text).context(format!("`{name}`"))?,
            (Kind::Flag { .. }, Value::Flag(_)) => {}
            _ => bail!("`{name}` cannot be `{value}`"),
        }
        Ok(())
    }
}

fn number(word: &str) -> Result<f64> {
    word.parse().map_err(|_| {
        let advice = if word.contains(',') { ": use a decimal point, and spaces between numbers" } else { "" };
        anyhow!("`{word}` is not a number{advice}")
    })
}

/// A number, or two as in `4:5`, `4/5` and `4x5`.
fn ratio(word: &str) -> Result<f64> {
    let Some((width, height)) = word.split_once([':', '/', 'x', 'X', '×']) else { return number(word) };
    match [width, height].map(|side| side.trim().parse::<f64>()) {
        [Ok(width), Ok(height)] if width > 0.0 && height > 0.0 => Ok(width / height),
        _ => bail!("`{word}` is not a ratio such as 4:5"),
    }
}

fn numbers(text: &str) -> Result<Vec<f64>> {
    text.split_whitespace().map(number).collect()
}

fn color(word: &str) -> Result<[u8; 3]> {
    let digits = word.trim_start_matches('#');
    ensure!(
        digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()),
        "`{word}` is not a colour such as ff8000"
    );
    let [_, red, green, blue] = u32::from_str_radix(digits, 16)?.to_be_bytes();
    Ok([red, green, blue])
}

/// The text that [`Param::parse`] reads.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = |list: &Vec<f64>| list.iter().map(f64::to_string).collect::<Vec<_>>().join(" ");
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Choice(choice) => choice.fmt(f),
            Self::List(list) => row(list).fmt(f),
            Self::Grid(rows) => rows.iter().map(row).collect::<Vec<_>>().join("; ").fmt(f),
            Self::Colors(colors) => {
                colors.iter().map(|[r, g, b]| format!("{r:02x}{g:02x}{b:02x}")).collect::<Vec<_>>().join(" ").fmt(f)
            }
            Self::File(path) => path.display().fmt(f),
            Self::Formula(text) => text.fmt(f),
        }
    }
}
