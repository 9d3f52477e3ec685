//! Brings the colour models that files use to grey or RGB with straight alpha.

use std::sync::Arc;

use anyhow::{Context, Result};
use moxcms::{CicpProfile, ColorPrimaries, ColorProfile, DataColorSpace, Layout, ProfileText, ToneReprCurve, XyY};
use rayon::prelude::*;

use super::{Interleaved, Profile};
use crate::pixels::{ColorSpace, Primitive};

type RowConverter<'a> = dyn Fn(&[f32], &mut [f32]) -> Result<()> + Sync + 'a;

impl<T: Primitive> Interleaved<T> {
    /// Divides colour by alpha, which is the last channel.
    pub(super) fn unpremultiply(&mut self) {
        let channels = self.channels;
        self.samples().par_chunks_mut(channels).with_min_len(4096).for_each(|pixel| {
            let alpha = pixel[channels - 1].to_unit();
            if alpha > 0.0 && alpha != 1.0 {
                pixel[..channels - 1].iter_mut().for_each(|sample| *sample = T::from_raw((*sample).into() / alpha));
            }
        });
    }

    /// Replaces the first `inputs` channels with RGB, a row at a time on the 0..1 scale, and keeps any alpha.
    pub(super) fn map_to_rgb<U: Primitive>(&mut self, inputs: usize, convert: &RowConverter) -> Result<Interleaved<U>> {
        let (from, to) = (self.channels, self.channels - inputs + 3);
        let mut result = Interleaved::<U>::new(self.size, to)?;
        let width = self.size.width;
        let rows = self.samples().par_chunks(width * from).zip(result.samples().par_chunks_mut(width * to));
        rows.try_for_each(|(row, converted)| {
            let input: Vec<f32> = row.chunks(from).flat_map(|pixel| &pixel[..inputs]).map(|v| v.to_unit()).collect();
            let mut rgb = vec![0.0; width * 3];
            convert(&input, &mut rgb)?;
            for ((pixel, rgb), original) in converted.chunks_mut(to).zip(rgb.chunks(3)).zip(row.chunks(from)) {
                let values = rgb.iter().copied().chain(original[inputs..].iter().map(|alpha| alpha.to_unit()));
                pixel.iter_mut().zip(values).for_each(|(sample, value)| *sample = U::from_unit(value));
            }
            anyhow::Ok(())
        })?;
        Ok(result)
    }

    /// Converts ink to sRGB through its profile, or by the plain formula if it has none. With `inverted`, 0 is full ink.
    pub(super) fn cmyk_to_srgb(&mut self, icc: Option<&[u8]>, inverted: bool) -> Result<(Self, Profile)> {
        let profile = icc.map(ColorProfile::new_from_slice).transpose().context("the ICC profile is damaged")?;
        let press = profile.filter(|profile| profile.color_space == DataColorSpace::Cmyk).map(Press::new);
        let press = press.transpose().context("the CMYK profile cannot be applied")?;
        let rgb = self.map_to_rgb(4, &|stored, rgb| {
            let ink: Vec<f32> = stored.iter().map(|&v| if inverted { 1.0 - v } else { v }).collect();
            match &press {
                Some(press) => press.to_srgb(&ink, rgb)?,
                None => each_pixel(&ink, rgb, |[c, m, y, k]| [c, m, y].map(|ink| (1.0 - ink) * (1.0 - k))),
            }
            Ok(())
        })?;
        Ok((rgb, if press.is_some() { Profile::Applied } else { Profile::Srgb }))
    }
}

/// Converts with black point compensation, as print programs do, so that the darkest ink is black and not grey.
struct Press {
    to_light: Arc<moxcms::TransformF32Executor>,
    black: f32,
}

impl Press {
    fn new(profile: ColorProfile) -> Result<Self> {
        let linear = ColorProfile::new_from_slice(&ColorSpace::linear().icc(false)?)?;
        let to_light = profile.create_transform_f32(Layout::Rgba, &linear, Layout::Rgb, Default::default())?;
        let mut darkest = [0.0; 3];
        to_light.transform(&[1.0; 4], &mut darkest)?;

        // Only its luminance counts, or its tint would be taken out of every colour.
        let [red, green, blue] = darkest;
        // No press has a black above middle grey.
        Ok(Self { to_light, black: (0.2225 * red + 0.7169 * green + 0.0606 * blue).clamp(0.0, 0.18) })
    }

    fn to_srgb(&self, ink: &[f32], rgb: &mut [f32]) -> Result<()> {
        self.to_light.transform(ink, rgb)?;
        rgb.iter_mut().for_each(|light| *light = encode_srgb((*light - self.black) / (1.0 - self.black)));
        Ok(())
    }
}

pub(super) fn each_pixel<const N: usize>(input: &[f32], rgb: &mut [f32], convert: impl Fn([f32; N]) -> [f32; 3]) {
    for (from, to) in input.as_chunks().0.iter().zip(rgb.as_chunks_mut().0) {
        *to = convert(*from);
    }
}

pub(super) fn encode_srgb(light: f32) -> f32 {
    if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// CIE L*a*b* under D50.
pub(super) fn lab_to_srgb([lightness, a, b]: [f32; 3]) -> [f32; 3] {
    const FROM_XYZ: [[f32; 3]; 3] =
        [[3.133_856, -1.616_867, -0.490_615], [-0.978_768, 1.916_142, 0.033_454], [0.071_945, -0.228_991, 1.405_243]];
    let expand = |t: f32| if t > 6.0 / 29.0 { t.powi(3) } else { 108.0 / 841.0 * (t - 4.0 / 29.0) };
    let y = (lightness + 16.0) / 116.0;
    let [x, y, z] = [0.96422 * expand(y + a / 500.0), expand(y), 0.82521 * expand(y - b / 200.0)];
    FROM_XYZ.map(|[from_x, from_y, from_z]| encode_srgb(from_x * x + from_y * y + from_z * z))
}

impl Profile {
    /// From the code points of ITU-T H.273.
    pub(super) fn from_cicp(primaries: u8, transfer: u8) -> Self {
        const SRGB_CURVE: u8 = 13;
        let primaries = if primaries == 2 { 1 } else { primaries };
        // Viewers show the curves of standard video, and an unspecified one, as sRGB's.
        let transfer = if matches!(transfer, 1 | 2 | 6 | 14 | 15) { SRGB_CURVE } else { transfer };
        let (Ok(color_primaries), Ok(transfer_characteristics)) = (primaries.try_into(), transfer.try_into()) else {
            return Self::Untagged;
        };
        let matrix_coefficients = moxcms::MatrixCoefficients::Identity;
        let cicp = CicpProfile { color_primaries, transfer_characteristics, matrix_coefficients, full_range: true };
        let profile = ColorProfile::new_from_cicp(cicp);
        let name = match (primaries, transfer) {
            (1, SRGB_CURVE) => return Self::Srgb,
            _ if profile.red_trc.is_none() => return Self::Untagged,
            (12, SRGB_CURVE) => "Display P3".to_owned(),
            (9, 16) => "Rec. 2100 PQ".to_owned(),
            (9, 18) => "Rec. 2100 HLG".to_owned(),
            _ => format!("H.273 primaries {primaries}, transfer {transfer}"),
        };
        Self::named(profile, name)
    }

    /// From the xy of white, red, green and blue, and the power that gives light. sRGB's stand in for what is missing.
    pub(super) fn from_primaries(chromaticities: Option<[[f32; 2]; 4]>, gamma: Option<f32>) -> Self {
        let mut profile = ColorProfile::new_srgb();
        profile.cicp = None;
        if let Some([[x, y], red, green, blue]) = chromaticities {
            let [red, green, blue] = [red, green, blue].map(|[x, y]| moxcms::Chromaticity::new(x, y));
            profile
                .update_rgb_colorimetry(XyY { x: x.into(), y: y.into(), yb: 1.0 }, ColorPrimaries { red, green, blue });
        }
        if let Some(gamma) = gamma {
            let curve = Some(ToneReprCurve::Parametric(vec![gamma]));
            (profile.red_trc, profile.green_trc, profile.blue_trc) = (curve.clone(), curve.clone(), curve);
        }
        let primaries = if chromaticities.is_some() { "Custom primaries" } else { "sRGB primaries" };
        Self::named(profile, gamma.map_or(primaries.to_owned(), |gamma| format!("{primaries}, gamma {gamma:.2}")))
    }

    fn named(mut profile: ColorProfile, name: String) -> Self {
        let text = moxcms::LocalizableString::new("en".into(), "US".into(), name);
        profile.description = Some(ProfileText::Localizable(vec![text]));
        Self::Described(Box::new(profile))
    }
}

/// Whether the xy of white, red, green and blue say nothing that the default does not: they are sRGB's, or unusable.
pub(super) fn adds_nothing(chromaticities: &[[f32; 2]; 4]) -> bool {
    const SRGB: [[f32; 2]; 4] = [[0.3127, 0.329], [0.64, 0.33], [0.3, 0.6], [0.15, 0.06]];
    let mut pairs = chromaticities.as_flattened().iter().zip(SRGB.as_flattened());
    chromaticities[0][1] <= 0.0 || pairs.all(|(own, srgb)| (own - srgb).abs() < 2e-3)
}
