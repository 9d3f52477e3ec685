//! The physical size of a pixel.

use std::fmt;

use exif::{Field, Rational, Tag, Value};

use super::fields;
use crate::pixels::Transform;

/// Pixels to a unit of length, along each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Density {
    pub x: f64,
    pub y: f64,
    pub unit: DensityUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DensityUnit {
    Inch,
    Centimetre,
    /// As ImageJ and OME state it.
    Micrometre,
    /// The file gives numbers, but no unit.
    Unknown,
}

impl DensityUnit {
    pub fn micrometres(self) -> Option<f64> {
        match self {
            Self::Inch => Some(25400.0),
            Self::Centimetre => Some(10000.0),
            Self::Micrometre => Some(1.0),
            Self::Unknown => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Inch => "inch",
            Self::Centimetre => "cm",
            Self::Micrometre => "um",
            Self::Unknown => "unit",
        }
    }
}

impl Density {
    /// `None` for numbers that say nothing, such as the 1:1 that writers put where they know no size.
    pub fn new(x: f64, y: f64, unit: DensityUnit) -> Option<Self> {
        let is_placeholder = unit == DensityUnit::Unknown && (x, y) == (1.0, 1.0);
        ([x, y].iter().all(|v| v.is_finite() && *v > 0.0) && !is_placeholder).then_some(Self { x, y, unit })
    }

    /// A pixel's width and height.
    pub fn pixel_size_micrometres(self) -> Option<[f64; 2]> {
        self.unit.micrometres().map(|unit| [unit / self.x, unit / self.y])
    }

    pub(in crate::io) fn from_fields(tags: &[Field]) -> Option<Self> {
        let description = fields::text(tags, Tag::ImageDescription).unwrap_or_default();
        Self::from_ome(&description).or_else(|| {
            let [x, y] = [Tag::XResolution, Tag::YResolution].map(|tag| match fields::find(tags, tag)? {
                Value::Rational(ratios) => ratios.first().map(Rational::to_f64),
                _ => None,
            });
            let (x, y) = (x?, y.or(x)?);
            let imagej_unit = description.lines().find_map(|line| micrometres_in(line.strip_prefix("unit=")?));
            match (fields::number(tags, Tag::ResolutionUnit).unwrap_or(2), imagej_unit) {
                (2, _) => Self::new(x, y, DensityUnit::Inch),
                (3, _) => Self::new(x, y, DensityUnit::Centimetre),
                (_, Some(unit)) => Self::new(x / unit, y / unit, DensityUnit::Micrometre),
                _ => Self::new(x, y, DensityUnit::Unknown),
            }
        })
    }

    fn from_ome(description: &str) -> Option<Self> {
        let document = roxmltree::Document::parse(description).ok()?;
        let pixels = document.descendants().find(|node| node.tag_name().name() == "Pixels")?;
        let [x, y] = ["PhysicalSizeX", "PhysicalSizeY"].map(|name| {
            let unit = pixels.attribute(format!("{name}Unit").as_str()).map_or(Some(1.0), micrometres_in)?;
            Some(1.0 / (pixels.attribute(name)?.parse::<f64>().ok()? * unit))
        });
        Self::new(x?, y.or(x)?, DensityUnit::Micrometre)
    }

    pub(super) fn transposed(self) -> Self {
        Self { x: self.y, y: self.x, ..self }
    }

    /// The density of an image whose pixels came from this one's through `transform`. Perspective leaves none.
    pub(super) fn through(self, transform: Transform) -> Option<Self> {
        let [[a, b, _], [c, d, _], _] = transform.0;
        let area = (a * d - b * c).abs();
        // One result pixel along x is (d, -c) / area source pixels, and along y (-b, a) / area.
        let along = |dx: f64, dy: f64| area / (dx / self.x).hypot(dy / self.y);
        Self::new(along(d, c), along(b, a), self.unit).filter(|_| transform.is_affine())
    }

    /// In a unit that EXIF can name.
    pub(in crate::io) fn in_standard_unit(self) -> Self {
        match self.unit {
            DensityUnit::Micrometre => Self { x: self.x * 1e4, y: self.y * 1e4, unit: DensityUnit::Centimetre },
            _ => self,
        }
    }

    /// Micrometres are written with no unit, and need ImageJ's description beside them.
    pub(in crate::io) fn fields(self) -> [Field; 3] {
        let unit = match self.unit {
            DensityUnit::Inch => 2,
            DensityUnit::Centimetre => 3,
            DensityUnit::Micrometre | DensityUnit::Unknown => 1,
        };
        [
            fields::new(Tag::XResolution, Value::Rational(vec![nearest_ratio(self.x)])),
            fields::new(Tag::YResolution, Value::Rational(vec![nearest_ratio(self.y)])),
            fields::new(Tag::ResolutionUnit, Value::Short(vec![unit])),
        ]
    }
}

impl fmt::Display for Density {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {} pixels per {}", self.x as f32, self.y as f32, self.unit.name())
    }
}

fn micrometres_in(unit: &str) -> Option<f64> {
    match unit.trim() {
        "nm" => Some(1e-3),
        "um" | "µm" | "μm" | "\\u00B5m" | "micron" | "microns" => Some(1.0),
        "mm" => Some(1e3),
        "cm" => Some(1e4),
        "m" | "meter" => Some(1e6),
        _ => None,
    }
}

/// Follows the continued fraction for as long as it fits, which gives back any ratio that was read.
fn nearest_ratio(value: f64) -> Rational {
    let limit = f64::from(u32::MAX);
    let value = value.clamp(1.0 / limit, limit);
    let (mut previous, mut best, mut rest) = ([1.0, 0.0], [value.floor(), 1.0], value.fract());
    while (best[0] / best[1] - value).abs() > value * 1e-14 {
        let term = rest.recip().floor();
        let next = [0, 1].map(|part| term * best[part] + previous[part]);
        if !next.iter().all(|&part| part <= limit) {
            break;
        }
        (previous, best, rest) = (best, next, rest.recip().fract());
    }
    Rational { num: best[0] as u32, denom: best[1] as u32 }
}
