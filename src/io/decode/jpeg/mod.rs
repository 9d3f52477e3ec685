//! JPEG: baseline, progressive and arithmetic, in grey, colour or CMYK.

mod components;
mod planes;

use anyhow::{Result, anyhow, ensure};
use libjpeg_turbo_rs::{DecodeLimits, Decoder, JpegError, PixelFormat, precision};

use super::{Decoded, Interleaved, Profile, Request, TRUNCATED};
use crate::io::metadata::{Density, DensityUnit, Tags};
use crate::pixels::{Image, Primitive, Size, interleave};

const MAX_SIDE: usize = 65535;

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let (decoder, size, channels) = open(bytes)?;
    let header = decoder.header();
    // Only a single Huffman scan shows by itself whether it is whole.
    let needs_end = header.is_progressive || decoder.is_arithmetic() || decoder.has_multiple_scans();
    ensure!(!needs_end || crate::io::jpeg_markers::has_end(bytes), TRUNCATED);
    let is_deep = header.precision != 8;
    request.admit(size, channels << usize::from(is_deep))?;

    let mut tags = Tags::new(decoder.exif_data(), decoder.xmp_data());
    tags.iptc = decoder.iptc_data().map(<[u8]>::to_vec);
    if Density::from_fields(&tags.exif).is_none() {
        tags.density = jfif_density(&decoder);
    }
    let (icc, warning) = match decoder.icc_profile() {
        Ok(icc) => (icc, None),
        Err(error) => (None, Some(format!("the ICC profile is left out: {error}"))),
    };

    let (image, profile) = if is_deep {
        (deep_samples(bytes, &decoder, size, channels)?.into_image()?, icc.into())
    } else if channels == 3 && planes::is_for(&decoder) {
        (Image::new(planes::decode(bytes, decoder, size)?, None), icc.into())
    } else {
        let mut pixels = Interleaved::<u8>::new(size, channels)?;
        if planes::is_for(&decoder) {
            let inks = planes::decode(bytes, decoder, size)?;
            for (y, row) in pixels.samples().chunks_mut(channels * size.width).enumerate() {
                interleave(channels, |ink| inks.row(ink, y), row);
            }
        } else {
            decoder.decode_image_into(pixels.bytes()).map_err(explain)?;
        }
        let profile: Profile;
        // Photoshop stores ink inverted, and every other writer follows it.
        (pixels, profile) =
            if channels == 4 { pixels.cmyk_to_srgb(icc.as_deref(), true)? } else { (pixels, icc.into()) };
        (pixels.into_image()?, profile)
    };
    Ok(Decoded { warnings: warning.into_iter().collect(), ..Decoded::new(image, profile, tags) })
}

/// A decoder that gives the stored channels, with the image's size and their number.
pub(super) fn open(bytes: &[u8]) -> Result<(Decoder<'_>, Size, usize)> {
    let limits = DecodeLimits { max_width: MAX_SIDE, max_height: MAX_SIDE, ..DecodeLimits::default() };
    let mut decoder = Decoder::new_with_limits(bytes, limits).map_err(explain)?;
    let header = decoder.header();
    let (size, channels) = (Size::new(header.width.into(), header.height.into()), header.components.len());
    decoder.set_output_format(match channels {
        1 => PixelFormat::Grayscale,
        3 => PixelFormat::Rgb,
        4 => PixelFormat::Cmyk,
        _ => anyhow::bail!("{channels} channels are neither grey, colour nor CMYK"),
    });
    Ok((decoder, size, channels))
}

pub(super) fn explain(error: JpegError) -> anyhow::Error {
    match error {
        JpegError::UnexpectedEof => anyhow!("{TRUNCATED}, or its data is damaged"),
        other => other.into(),
    }
}

/// 12-bit JPEG, and lossless JPEG of any depth but 8.
fn deep_samples(bytes: &[u8], decoder: &Decoder, size: Size, channels: usize) -> Result<Interleaved<u16>> {
    let header = decoder.header();
    let codes: Vec<u16> = if header.is_lossless {
        precision::decompress_lossless_arbitrary(bytes).map_err(explain)?.data
    } else {
        precision::decompress_12bit(bytes).map_err(explain)?.data.into_iter().map(|code| code as u16).collect()
    };
    ensure!(channels < 4 && codes.len() == size.area() * channels, "{}-bit CMYK is not supported", header.precision);
    let white = ((1u32 << header.precision) - 1) as f32;
    let mut pixels = Interleaved::new(size, channels)?;
    pixels.samples().iter_mut().zip(codes).for_each(|(sample, code)| *sample = u16::from_unit(f32::from(code) / white));
    Ok(pixels)
}

fn jfif_density(decoder: &Decoder) -> Option<Density> {
    let density = decoder.density();
    let unit = match density.unit {
        libjpeg_turbo_rs::DensityUnit::Dpi => DensityUnit::Inch,
        libjpeg_turbo_rs::DensityUnit::Dpcm => DensityUnit::Centimetre,
        libjpeg_turbo_rs::DensityUnit::Unknown => DensityUnit::Unknown,
    };
    Density::new(density.x.into(), density.y.into(), unit).filter(|_| decoder.saw_jfif_marker())
}
