//! Colour spaces: what light a sample stands for.

use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result, bail};
use moxcms::{ColorProfile, DataColorSpace, ProfileText, ToneReprCurve};

use super::{LutTable, Sample};

/// From encoded values to linear light.
#[derive(Clone, Debug, PartialEq)]
pub enum Transfer {
    Linear,
    /// ICC's general form: `(a x + b)^gamma + e` from `x = d` up, and `c x + f` below.
    Power {
        gamma: f32,
        a: f32,
        b: f32,
        c: f32,
        d: f32,
        e: f32,
        f: f32,
    },
    /// Light at even steps from 0 to 1.
    Table(Arc<[f32]>),
}

impl Transfer {
    pub const SRGB: Self =
        Self::Power { gamma: 2.4, a: 1.0 / 1.055, b: 0.055 / 1.055, c: 1.0 / 12.92, d: 0.04045, e: 0.0, f: 0.0 };

    fn from_curve(curve: &ToneReprCurve) -> Result<Self> {
        let power = |gamma, a, b, c, d, e, f| Self::Power { gamma, a, b, c, d, e, f };
        let gamma = |gamma: f32| if gamma == 1.0 { Self::Linear } else { power(gamma, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0) };
        let transfer = match curve {
            ToneReprCurve::Lut(codes) => match codes[..] {
                [] | [0, u16::MAX] => Self::Linear,
                [fixed] => gamma(f32::from(fixed) / 256.0),
                _ => Self::Table(codes.iter().map(|&code| f32::from(code) / 65535.0).collect()),
            },
            ToneReprCurve::Parametric(numbers) => match numbers[..] {
                [g] => gamma(g),
                [g, a, b] => power(g, a, b, 0.0, -b / a, 0.0, 0.0),
                [g, a, b, c] => power(g, a, b, 0.0, -b / a, c, c),
                [g, a, b, c, d] => power(g, a, b, c, d, 0.0, 0.0),
                [g, a, b, c, d, e, f] => power(g, a, b, c, d, e, f),
                _ => bail!("its tone curve has {} parameters", numbers.len()),
            },
        };
        Ok(if transfer.approximates(&Self::SRGB) { Self::SRGB } else { transfer })
    }

    /// Linear light for an encoded value from 0 to 1.
    pub fn light(&self, x: f32) -> f32 {
        match *self {
            Self::Linear => x,
            Self::Power { gamma, a, b, c, d, e, f } => {
                if x >= d {
                    (a * x + b).max(0.0).powf(gamma) + e
                } else {
                    c * x + f
                }
            }
            Self::Table(ref table) => {
                let position = x * (table.len() - 1) as f32;
                let index = (position as usize).min(table.len() - 2);
                table[index] + (table[index + 1] - table[index]) * (position - index as f32)
            }
        }
    }

    /// Whether the two differ by no more than a profile's rounding.
    fn approximates(&self, other: &Self) -> bool {
        (0..=255u8)
            .map(|code| f32::from(code) / 255.0)
            .all(|x| (self.light(x) - other.light(x)).abs() < 2e-5 + 1e-4 * x)
    }
}

/// How RGB in one space becomes RGB in another.
#[derive(Clone, Debug)]
pub enum Conversion {
    Identity,
    /// Decode with the source's transfer curves, multiply by the matrix, and encode with the target's.
    Matrix([[f32; 3]; 3]),
    /// For profiles that are tables themselves.
    Cube(LutTable),
}

/// Cheap to clone.
#[derive(Clone)]
pub struct ColorSpace(Arc<Space>);

struct Space {
    name: String,
    profile: ColorProfile,
    embedded: Option<Vec<u8>>,
    transfer: [Transfer; 3],
    last_cube: Mutex<Option<(ColorSpace, LutTable)>>,
}

impl ColorSpace {
    pub fn srgb() -> Self {
        static SPACE: LazyLock<ColorSpace> =
            LazyLock::new(|| ColorSpace::new("sRGB".into(), ColorProfile::new_srgb(), None, [Transfer::SRGB; 3]));
        SPACE.clone()
    }

    /// sRGB's primaries with no transfer curve.
    pub fn linear() -> Self {
        static SPACE: LazyLock<ColorSpace> = LazyLock::new(|| {
            let mut profile = ColorProfile::new_srgb();
            let straight = Some(ToneReprCurve::Parametric(vec![1.0]));
            (profile.red_trc, profile.green_trc, profile.blue_trc) = (straight.clone(), straight.clone(), straight);
            profile.cicp = None;
            profile.description = Some(describe("Linear sRGB"));
            ColorSpace::new("Linear sRGB".into(), profile, None, [const { Transfer::Linear }; 3])
        });
        SPACE.clone()
    }

    /// The space of a file that names none.
    pub fn untagged(sample: Sample) -> Self {
        if sample == Sample::F32 { Self::linear() } else { Self::srgb() }
    }

    /// Reads an RGB or grey ICC profile.
    pub fn from_icc(bytes: &[u8]) -> Result<Self> {
        let profile = ColorProfile::new_from_slice(bytes).context("the ICC profile is damaged")?;
        let curves = match profile.color_space {
            DataColorSpace::Rgb => [&profile.red_trc, &profile.green_trc, &profile.blue_trc],
            DataColorSpace::Gray => [&profile.gray_trc; 3],
            other => bail!("the ICC profile is for {other:?} data, not RGB or grey"),
        };
        let [red, green, blue] = curves.map(|curve| curve.as_ref().map_or(Ok(Transfer::SRGB), Transfer::from_curve));
        let name = match &profile.description {
            Some(ProfileText::PlainString(text)) => Some(text.as_str()),
            Some(ProfileText::Localizable(texts)) => texts.first().map(|text| text.value.as_str()),
            Some(ProfileText::Description(text)) => Some(text.ascii_string.as_str()),
            None => None,
        };
        let name = name.unwrap_or("Unnamed profile").trim_end_matches('\0').to_owned();
        Ok(Self::new(name, profile, Some(bytes.to_vec()), [red?, green?, blue?]))
    }

    fn new(name: String, profile: ColorProfile, embedded: Option<Vec<u8>>, transfer: [Transfer; 3]) -> Self {
        Self(Arc::new(Space { name, profile, embedded, transfer, last_cube: Mutex::new(None) }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The profile that the file carried, if any.
    pub fn embedded_icc(&self) -> Option<&[u8]> {
        self.0.embedded.as_deref()
    }

    /// A profile that says the same, fit to embed beside grey or RGB samples.
    pub fn icc(&self, grey: bool) -> Result<Vec<u8>> {
        let profile = &self.0.profile;
        match (&self.0.embedded, self.is_grey(), grey) {
            (Some(bytes), own, wanted) if own == wanted => Ok(bytes.clone()),
            (_, true, _) => {
                let mut rgb = ColorProfile::new_srgb();
                [rgb.red_trc, rgb.green_trc, rgb.blue_trc] = [(); 3].map(|()| profile.gray_trc.clone());
                (rgb.cicp, rgb.description) = (None, Some(describe(self.name())));
                encode_profile(rgb)
            }
            (_, false, true) => {
                let mut single = ColorProfile::new_gray_with_gamma(2.2);
                single.gray_trc = profile.green_trc.clone().or(single.gray_trc);
                single.description = Some(describe(self.name()));
                encode_profile(single)
            }
            (_, false, false) => encode_profile(profile.clone()),
        }
    }

    /// The transfer curves of red, green and blue.
    pub fn transfer(&self) -> &[Transfer; 3] {
        &self.0.transfer
    }

    fn is_grey(&self) -> bool {
        self.0.profile.color_space == DataColorSpace::Gray
    }

    pub fn conversion_to(&self, target: &Self) -> Result<Conversion> {
        if self == target {
            return Ok(Conversion::Identity);
        }
        // Grey under a grey profile is neutral in any primaries.
        let srgb = Self::srgb();
        let [from, to] = [self, target].map(|space| if space.is_grey() { &srgb.0.profile } else { &space.0.profile });
        if !(from.is_matrix_shaper() && to.is_matrix_shaper()) {
            let mut last = self.0.last_cube.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            let cube = match last.take() {
                Some((space, cube)) if space == *target => cube,
                _ => sample_cube(from, to)?,
            };
            *last = Some((target.clone(), cube.clone()));
            return Ok(Conversion::Cube(cube));
        }
        let matrix = from.transform_matrix(to).v.map(|row| row.map(|v| v as f32));
        let is_unit = (0..9).all(|i| (matrix[i / 3][i % 3] - f32::from(i % 4 == 0)).abs() < 1e-3);
        Ok(match (is_unit, self.transfer() == target.transfer()) {
            (true, true) => Conversion::Identity,
            (true, false) => Conversion::Matrix([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
            (false, _) => Conversion::Matrix(matrix),
        })
    }
}

impl PartialEq for ColorSpace {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.0.embedded.is_some() && self.0.embedded == other.0.embedded)
    }
}

impl std::fmt::Debug for ColorSpace {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// The date is fixed, so that the same export gives the same bytes.
pub fn encode_profile(mut profile: ColorProfile) -> Result<Vec<u8>> {
    profile.creation_date_time =
        moxcms::ColorDateTime { year: 2000, month: 1, day_of_the_month: 1, hours: 0, minutes: 0, seconds: 0 };
    profile.encode().context("the ICC profile cannot be written")
}

fn describe(name: &str) -> ProfileText {
    ProfileText::Localizable(vec![moxcms::LocalizableString::new("en".into(), "US".into(), name.into())])
}

fn sample_cube(from: &ColorProfile, to: &ColorProfile) -> Result<LutTable> {
    const STEPS: usize = 65;
    let grid: Vec<f32> = (0..STEPS.pow(3))
        .flat_map(|index| [index % STEPS, index / STEPS % STEPS, index / (STEPS * STEPS)])
        .map(|step| step as f32 / (STEPS - 1) as f32)
        .collect();
    let mut converted = vec![0.0; grid.len()];
    from.create_transform_f32(moxcms::Layout::Rgb, to, moxcms::Layout::Rgb, moxcms::TransformOptions::default())
        .and_then(|transform| transform.transform(&grid, &mut converted))
        .context("the ICC profile cannot be applied")?;
    Ok(LutTable::over_unit_range(STEPS, converted.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 0.0]).collect()))
}
