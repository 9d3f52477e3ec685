//! The parts that a mask is made of, each with its parameter table.

use anyhow::{Context, Result, ensure};

use super::{Mask, Strokes, place_of};
use crate::filters::tone::SHARE;
use crate::filters::{Kind, Number, Param, Value};

pub(super) const PLACE: Number = Number::range(-1000.0, 1000.0).slider(0.0, 100.0).unit("%");
const RADIUS: Number = Number::range(0.01, 1000.0).slider(1.0, 100.0).logarithmic().unit("%");
const OPERATION: Param =
    Param::choice("operation", &["add", "subtract", "intersect"], "How the part joins those before it.");

const LINEAR: &[Param] = &[
    Param::number("x1", PLACE.default(50.0), "Where the effect is full, from the left edge.").advanced(),
    Param::number("y1", PLACE.default(20.0), "Where the effect is full, from the top edge.").advanced(),
    Param::number("x2", PLACE.default(50.0), "Where it has faded out, from the left edge.").advanced(),
    Param::number("y2", PLACE.default(55.0), "Where it has faded out, from the top edge.").advanced(),
    OPERATION,
    Mask::INVERT,
];
const RADIAL: &[Param] = &[
    Param::number("x", PLACE.default(50.0), "The centre, from the left edge.").advanced(),
    Param::number("y", PLACE.default(50.0), "The centre, from the top edge.").advanced(),
    Param::number("radius_x", RADIUS.default(25.0), "Half the width, as a share of the longer side.").advanced(),
    Param::number("radius_y", RADIUS.default(25.0), "Half the height, as a share of the longer side.").advanced(),
    Param::number("angle", Number::range(-180.0, 180.0).default(0.0).unit("°"), "Clockwise.").advanced(),
    Param::number("softness", SHARE.default(0.5), "The share of the radius over which the effect fades."),
    OPERATION,
    Mask::INVERT,
];
const LUMINANCE: &[Param] = &[
    Param::number("low", SHARE.default(0.6), "The darkest tone of the step's input that is fully covered."),
    Param::number("high", SHARE.default(1.0), "The brightest tone that is fully covered."),
    Param::number("softness", SHARE.slider(0.0, 0.5).default(0.15), "How far beyond the range the effect fades."),
    OPERATION,
    Mask::INVERT,
];
const COLOR: &[Param] = &[
    Param::new("color", Kind::Colors, "Up to eight sRGB colours of the step's input."),
    Param::number("tolerance", SHARE.slider(0.0, 0.3).default(0.04), "How far off a colour is still fully covered."),
    Param::number("softness", SHARE.slider(0.0, 0.3).default(0.06), "How much further the effect fades."),
    OPERATION,
    Mask::INVERT,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Linear,
    Radial,
    Luminance,
    Color,
    Brush,
}

impl Shape {
    pub const ALL: [Self; 5] = [Self::Linear, Self::Radial, Self::Luminance, Self::Color, Self::Brush];

    fn table(self) -> (&'static str, &'static str, &'static [Param]) {
        match self {
            Self::Linear => ("linear", "Linear gradient", LINEAR),
            Self::Radial => ("radial", "Radial gradient", RADIAL),
            Self::Luminance => ("luminance", "Luminance range", LUMINANCE),
            Self::Color => ("color", "Colour range", COLOR),
            Self::Brush => ("brush", "Brush", &[OPERATION, Mask::INVERT]),
        }
    }

    pub fn id(self) -> &'static str {
        self.table().0
    }

    pub fn name(self) -> &'static str {
        self.table().1
    }

    pub fn params(self) -> &'static [Param] {
        self.table().2
    }

    pub fn find(id: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|shape| shape.id().eq_ignore_ascii_case(id.trim()));
        found.with_context(|| format!("`{id}` is not one of the shapes {}", Self::ALL.map(Self::id).join(", ")))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    shape: Shape,
    /// One for each parameter, in the table's order.
    values: Vec<Option<Value>>,
    /// Only a brush has any.
    pub strokes: Strokes,
}

impl Part {
    pub const MAX_COLORS: usize = 8;

    pub fn new(shape: Shape) -> Self {
        Self { shape, values: shape.params().iter().map(Param::default_value).collect(), strokes: Strokes::default() }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static Param, Option<&Value>)> {
        self.shape.params().iter().zip(self.values.iter().map(Option::as_ref))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(param, _)| param.name == name)?.1
    }

    pub fn number(&self, name: &str) -> f64 {
        self.get(name).expect("a number of this shape").as_number()
    }

    pub fn operation(&self) -> &'static str {
        if let Some(Value::Choice(operation)) = self.get(OPERATION.name) { operation } else { unreachable!() }
    }

    pub fn colors(&self) -> &[[u8; 3]] {
        if let Some(Value::Colors(colors)) = self.get("color") { colors } else { &[] }
    }

    /// Sets a parameter, or restores its default for `None`. A refused value changes nothing.
    pub fn set(&mut self, name: &str, value: Option<Value>) -> Result<()> {
        let index = self.place_of(name)?;
        let param = &self.shape.params()[index];
        value.as_ref().map(|value| param.check(value)).transpose()?;
        if let Some(Value::Colors(colors)) = &value {
            ensure!(colors.len() <= Self::MAX_COLORS, "`{name}` takes at most {} colours", Self::MAX_COLORS);
        }
        self.values[index] = value.or_else(|| param.default_value());
        Ok(())
    }

    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.set(name, Some(self.shape.params()[self.place_of(name)?].parse(text)?))
    }

    fn place_of(&self, name: &str) -> Result<usize> {
        place_of(name, self.shape.params(), &format!("a {}", self.shape.name().to_lowercase()))
    }

    /// Reads `[OPERATION] [not] SHAPE [VALUE]...`, with the values in the table's order.
    pub fn parse(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace().peekable();
        let operation = words.next_if(|word| OPERATION.parse(word).is_ok());
        let is_inverted = words.next_if(|word| word.eq_ignore_ascii_case("not")).is_some();
        let mut part = Self::new(Shape::find(words.next().context("a part of the mask names no shape")?)?);
        ensure!(part.shape != Shape::Brush, "a brush's strokes can only be given in a chain file");
        part.set(OPERATION.name, operation.map(|word| OPERATION.parse(word)).transpose()?)?;
        part.set(Mask::INVERT.name, Some(Value::Flag(is_inverted)))?;
        let own = part.shape.params().iter().take_while(|param| param.name != OPERATION.name);
        let names: Vec<_> = own.map(|param| param.name).collect();
        for (name, word) in names.iter().zip(&mut words) {
            part.set_text(name, word)?;
        }
        ensure!(words.next().is_none(), "`{}` takes only {}", part.shape.id(), names.join(" "));
        Ok(part)
    }
}
