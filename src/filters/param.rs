//! A filter's parameter table, which drives the panel, chain files, the command line and the docs.

use anyhow::{Context, Result};

use super::{Role, Value};

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    /// What the window calls it, where the name would mislead.
    pub label: Option<&'static str>,
    pub help: &'static str,
    pub kind: Kind,
    /// Seldom needed, so the panel folds it away until it is set.
    pub advanced: bool,
    /// Has no effect while any of these is set.
    pub replaced_by: &'static [&'static str],
    /// Has an effect only while this choice has this option.
    pub only_for: Option<(&'static str, &'static str)>,
    pub role: Option<Role>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Number(Number),
    Flag {
        default: bool,
    },
    /// The first option is the default.
    Choice(&'static [&'static str]),
    /// A row of numbers. An empty default leaves it unset.
    List {
        default: &'static [f64],
    },
    /// Rows of numbers, all of one length. Unset by default.
    Grid,
    /// Points `x y` of a tone curve, as a list. The default is the diagonal.
    Curve,
    /// Unset by default.
    Colors,
    /// Unset by default. An empty list of extensions stands for any image.
    File {
        extensions: &'static [&'static str],
    },
    /// The text of a [`Formula`](super::Formula).
    Formula {
        default: &'static str,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub min: f64,
    pub max: f64,
    /// `None` leaves the parameter unset, and its help says what happens then.
    pub default: Option<f64>,
    /// The part of the range that a slider covers. Any value in range can be typed.
    pub slider: [f64; 2],
    pub unit: &'static str,
    pub whole: bool,
    pub logarithmic: bool,
}

impl Param {
    pub const fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, label: None, help, kind, advanced: false, replaced_by: &[], only_for: None, role: None }
    }

    pub const fn number(name: &'static str, number: Number, help: &'static str) -> Self {
        Self::new(name, Kind::Number(number), help)
    }

    pub const fn flag(name: &'static str, default: bool, help: &'static str) -> Self {
        Self::new(name, Kind::Flag { default }, help)
    }

    pub const fn choice(name: &'static str, options: &'static [&'static str], help: &'static str) -> Self {
        Self::new(name, Kind::Choice(options), help)
    }

    pub const fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    pub const fn replaced_by(self, replaced_by: &'static [&'static str]) -> Self {
        Self { replaced_by, ..self }
    }

    pub const fn only_for(self, choice: &'static str, option: &'static str) -> Self {
        Self { only_for: Some((choice, option)), ..self }
    }

    pub const fn label(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    pub const fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// A parameter and its place in the `table` of `owner`.
    pub(super) fn find<'a>(table: &'a [Self], name: &str, owner: &str) -> Result<(usize, &'a Self)> {
        table.iter().enumerate().find(|(_, param)| param.name.eq_ignore_ascii_case(name.trim())).with_context(|| {
            let names: Vec<_> = table.iter().map(|param| param.name).collect();
            let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            format!("{owner} has no parameter `{name}`; it takes {known}")
        })
    }

    /// `None` for a parameter that is unset by default.
    pub fn default_value(&self) -> Option<Value> {
        match self.kind {
            Kind::Number(number) => number.default.map(Value::Number),
            Kind::Flag { default } => Some(Value::Flag(default)),
            Kind::Choice(options) => Some(Value::Choice(options[0])),
            Kind::List { default } => (!default.is_empty()).then(|| Value::List(default.to_vec())),
            Kind::Curve => Some(Value::List(vec![0.0, 0.0, 1.0, 1.0])),
            Kind::Formula { default } => Some(Value::Formula(default.to_owned())),
            Kind::Grid | Kind::Colors | Kind::File { .. } => None,
        }
    }
}

impl Number {
    pub const fn range(min: f64, max: f64) -> Self {
        Self { min, max, default: None, slider: [min, max], unit: "", whole: false, logarithmic: false }
    }

    /// A length in whole pixels, on a logarithmic slider.
    pub const fn pixels(min: f64, max: f64) -> Self {
        Self::range(min, max).whole().logarithmic().unit("px")
    }

    pub const fn default(self, default: f64) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn slider(self, min: f64, max: f64) -> Self {
        Self { slider: [min, max], ..self }
    }

    pub const fn unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    pub const fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    pub const fn logarithmic(self) -> Self {
        Self { logarithmic: true, ..self }
    }
}
