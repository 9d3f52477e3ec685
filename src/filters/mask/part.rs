//! The parts that a mask is made of, each with its parameter table.

use anyhow::{Context, Result, ensure};

use super::{Mask, Strokes};
use crate::filters::tone::SHARE;
use crate::filters::{Kind, Number, Param, Parameterised, Settings, Value};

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

    pub fn name(self) -> &'static str {
        self.table().1
    }

    pub fn find(id: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|shape| shape.id().eq_ignore_ascii_case(id.trim()));
        found.with_context(|| format!("`{id}` is not one of the shapes {}", Self::ALL.map(Self::id).join(", ")))
    }
}

impl Parameterised for Shape {
    fn id(self) -> &'static str {
        self.table().0
    }

    fn params(self) -> &'static [Param] {
        self.table().2
    }

    fn check(self, param: &Param, value: &Value) -> Result<()> {
        let is_too_many = matches!(value, Value::Colors(colors) if colors.len() > Part::MAX_COLORS);
        ensure!(!is_too_many, "`{}` takes at most {} colours", param.name, Part::MAX_COLORS);
        param.check(value)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub settings: Settings<Shape>,
    /// Only a brush has any.
    pub strokes: Strokes,
}

impl Part {
    pub const MAX_COLORS: usize = 8;

    pub fn new(shape: Shape) -> Self {
        Self { settings: Settings::defaults(shape), strokes: Strokes::default() }
    }

    pub fn shape(&self) -> Shape {
        self.settings.owner()
    }

    pub fn operation(&self) -> &'static str {
        self.settings.choice(OPERATION.name)
    }

    pub fn is_inverted(&self) -> bool {
        self.settings.flag(Mask::INVERT.name)
    }

    pub fn colors(&self) -> &[[u8; 3]] {
        if let Some(Value::Colors(colors)) = self.settings.get("color") { colors } else { &[] }
    }

    /// Reads `[OPERATION] [not] SHAPE [VALUE]...`, with the values in the table's order.
    pub fn parse(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace().peekable();
        let operation = words.next_if(|word| OPERATION.parse(word).is_ok());
        let is_inverted = words.next_if(|word| word.eq_ignore_ascii_case("not")).is_some();
        let mut part = Self::new(Shape::find(words.next().context("a part of the mask names no shape")?)?);
        ensure!(part.shape() != Shape::Brush, "a brush's strokes can only be given in a chain file");
        part.settings.set(OPERATION.name, operation.map(|word| OPERATION.parse(word)).transpose()?)?;
        part.settings.set(Mask::INVERT.name, Some(Value::Flag(is_inverted)))?;
        let own = part.shape().params().iter().take_while(|param| param.name != OPERATION.name);
        let names: Vec<_> = own.map(|param| param.name).collect();
        for (name, word) in names.iter().zip(&mut words) {
            part.settings.set_text(name, word)?;
        }
        ensure!(words.next().is_none(), "`{}` takes only {}", part.shape().id(), names.join(" "));
        Ok(part)
    }
}
