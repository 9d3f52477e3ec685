//! How values become colours on the screen. None of it reaches the data or an export.

use anyhow::Result;

use super::Engine;
use super::data::is_data;
use super::executor::UNWATCHED;
use crate::chain::{Chain, Step};
use crate::expr::{Float, Table};
use crate::pixels::{ColorSpace, Image};
use crate::plan::{Node, Picture, Survey, Surveyor, spread};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Display {
    pub range: DisplayRange,
    pub map: Option<ColorMap>,
    /// Show one colour channel alone.
    pub channel: Option<usize>,
}

/// Which values are black and white.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DisplayRange {
    /// 0 to 1 for a picture, and `Stretched` for data that 0 to 1 would hide.
    #[default]
    Automatic,
    /// From the least value to the greatest, less any outliers.
    Stretched,
    Fixed([f64; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorMap {
    Viridis,
    Inferno,
    Cividis,
    Turbo,
    BlueRed,
    Inverted,
}

impl ColorMap {
    pub const ALL: [Self; 6] =
        [Self::Viridis, Self::Inferno, Self::Cividis, Self::Turbo, Self::BlueRed, Self::Inverted];

    pub fn name(self) -> &'static str {
        ["Viridis", "Inferno", "Cividis", "Turbo", "Blue to red", "Inverted grey"][self as usize]
    }

    /// In sRGB.
    pub fn color(self, level: u8) -> [u8; 3] {
        let along = |gradient: colorous::Gradient, level: u8| gradient.eval_rational(level.into(), 256).into_array();
        match self {
            Self::Viridis => along(colorous::VIRIDIS, level),
            Self::Inferno => along(colorous::INFERNO, level),
            Self::Cividis => along(colorous::CIVIDIS, level),
            Self::Turbo => along(colorous::TURBO, level),
            Self::BlueRed => along(colorous::RED_BLUE, !level),
            Self::Inverted => [!level; 3],
        }
    }
}

/// A [`Display`], worked out for one picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tone {
    /// `None` is 0 to 1.
    pub range: Option<[f64; 2]>,
    pub map: Option<ColorMap>,
    pub channel: Option<usize>,
    /// Equal steps of value are equal steps of grey, whatever the picture's colour space.
    pub is_data: bool,
}

impl Tone {
    pub(super) fn new(display: Display, picture: &Picture, is_data: bool, survey: Surveyor) -> Result<Self> {
        let Display { range, map, channel } = display;
        let is_data = is_data || picture.holds_counts;
        let fills_nominal_range = |&[low, high]: &[f64; 2]| low > -0.05 && high < 1.05 && high - low > 0.5;
        let range = match range {
            DisplayRange::Fixed(range) => Some(range),
            DisplayRange::Stretched => Some(spread(&picture.color, survey)?),
            DisplayRange::Automatic if is_data => Some(spread(&picture.color, survey)?)
                .filter(|range| picture.holds_counts || !fills_nominal_range(range)),
            DisplayRange::Automatic => None,
        };
        Ok(Self { range, map, channel, is_data: is_data && range.is_some() })
    }

    pub fn ends(self) -> [f64; 2] {
        self.range.unwrap_or([0.0, 1.0])
    }

    /// Two pictures are compared best through one range, if it suits both.
    pub(super) fn shared_with(self, other: Self) -> Self {
        let [[low, high], [other_low, other_high]] = [self.ends(), other.ends()];
        let common = high.min(other_high) - low.max(other_low);
        if common > 0.25 * (high.max(other_high) - low.min(other_low)) { other } else { self }
    }

    /// The node with its range moved to 0..1.
    pub(super) fn levelled(self, node: &Node) -> Node {
        let Some([low, high]) = self.range else { return node.clone() };
        let [low, slope] = [low, (1.0 / (high - low)).clamp(-1e30, 1e30)].map(Float::argument);
        node.map_each(|v| (v - &low) * &slope)
    }

    pub(super) fn applied_to(self, picture: &Picture) -> Picture {
        let mut color = self.levelled(&picture.color);
        if let Some(channel) = self.channel {
            color = color.map(|pixel| vec![pixel[channel % pixel.len()].clone()]);
        }
        if let Some(map) = self.map {
            let entry = |level| map.color(level).map(|code| f32::from(code) / 255.0);
            let table = Table::quads((0..=255).map(entry).map(|[r, g, b]| [r, g, b, 0.0]).collect::<Vec<_>>());
            color = color.map(|pixel| {
                let sum = pixel[1..].iter().fold(pixel[0].clone(), |sum, v| sum + v);
                table.fetch::<3>(&(sum * (255.0 / pixel.len() as f32)).clamp(0.0, 255.0).round_to_uint()).into()
            });
        }
        let space = if self.is_data || self.map.is_some() { ColorSpace::srgb() } else { picture.space.clone() };
        Picture { space, ..picture.with_color(color) }
    }
}

impl Engine {
    /// The step that makes an image look as the editor shows it unedited. For a picture there is none.
    pub fn stretch(&self, image: &Image) -> Result<Chain> {
        let range = self.devices.run(|executor| {
            let survey = |survey: &Survey| executor.survey(survey, UNWATCHED);
            Ok(Tone::new(Display::default(), &Picture::new(image), is_data(image, &survey)?, &survey)?.range)
        })?;
        let step = range.map(|[low, high]| Step::parse(&format!("rescale:from_min={low},from_max={high}")));
        // `rescale` does not reach the largest floats.
        Ok(Chain { steps: step.into_iter().flatten().collect() })
    }
}
