//! Camera RAW: demosaiced, with the camera's white balance and a default tone curve, as 16-bit sRGB.

use std::io::Cursor;

use anyhow::{Result, anyhow, bail};
use rawler::decoders::{RawDecodeParams, RawMetadata};
use rawler::formats::tiff::{DirectoryWriter, TiffWriter};
use rawler::imgop::develop::{Intermediate, ProcessingStep, RawDevelop};
use rawler::rawsource::RawSource;
use rawler::tags::TiffCommonTag;
use rawler::{RawImage, RawlerError};
use rayon::prelude::*;
use tiff::tags::Tag;

use super::{Decoded, Interleaved, Profile, Request, color};
use crate::io::metadata::Tags;
use crate::pixels::{Primitive, Size};

/// Most RAW formats are TIFFs whose first image is a preview, or no image at all. An ordinary
/// TIFF may name a camera too, so the make alone does not tell.
pub(super) fn is_in_tiff(bytes: &[u8]) -> bool {
    const DNG_VERSION: Tag = Tag::Unknown(50706);
    if matches!(bytes.get(8..12), Some(b"CR\x02\0" | b"IIII" | b"MMMM")) {
        return true;
    }
    let Ok(mut decoder) = tiff::decoder::Decoder::new(Cursor::new(bytes)) else { return is_recognised(bytes) };
    let mut first = decoder.image_ifd();
    let is_preview = matches!(first.find_tag_unsigned::<u32>(Tag::NewSubfileType), Ok(Some(1)));
    let has = |tag| first.directory().contains(tag);
    has(DNG_VERSION) || (has(Tag::Make) && is_preview && is_recognised(bytes))
}

/// A camera that is too new for the library still counts, so that the error can name it.
pub(super) fn is_recognised(bytes: &[u8]) -> bool {
    match rawler::get_decoder(&RawSource::new_from_slice(bytes)) {
        Ok(_) => true,
        Err(RawlerError::Unsupported { model, what, .. }) => !model.is_empty() && !what.contains("decoder for make"),
        Err(RawlerError::DecoderFailed(_)) => false,
    }
}

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let (file, first) = (RawSource::new_from_slice(bytes), RawDecodeParams::default());
    let decoder = rawler::get_decoder(&file).map_err(explain)?;
    // The library bounds the sensor's data, which is small beside the floats that developing takes.
    let sensor = decoder.raw_image(&file, &first, false).map_err(explain)?;
    request.admit(Size::new(sensor.width, sensor.height), 3 * 4)?;

    let mut develop = RawDevelop::default();
    develop.steps.retain(|&step| step != ProcessingStep::SRgb);
    let developed = develop.develop_intermediate(&sensor).map_err(explain)?;
    let (light, channels) = match &developed {
        Intermediate::Monochrome(grey) => (&grey.data[..], 1),
        Intermediate::ThreeColor(rgb) => (rgb.data.as_flattened(), 3),
        Intermediate::FourColor(_) => bail!("the camera's four colours cannot be turned into RGB"),
    };
    let curve: Vec<u16> = (0..=u16::MAX).map(|code| u16::from_unit(tone(code.to_unit()))).collect();
    let mut pixels = Interleaved::<u16>::new(Size::new(developed.dim().w, developed.dim().h).checked()?, channels)?;
    let samples = pixels.samples().par_iter_mut().zip(light).with_min_len(4096);
    samples.for_each(|(sample, &light)| *sample = curve[usize::from(u16::from_unit(light))]);

    let exif = exif_block(&decoder.raw_metadata(&file, &first).map_err(explain)?, &sensor)?;
    let tags = Tags::new(Some(&exif), decoder.xpacket(&file, &first).ok().flatten().as_deref());
    Ok(Decoded::new(pixels.into_image()?, Profile::Srgb, tags))
}

/// From the sensor's light to encoded sRGB. Cameras leave a stop or two of room above white, so this
/// lifts the mid-tones by as much, rolls the highlights off instead of clipping, and adds contrast.
fn tone(light: f32) -> f32 {
    const GAIN: f32 = 3.0;
    const CONTRAST: f32 = 0.3;
    let value = color::encode_srgb(light * GAIN / (1.0 + (GAIN - 1.0) * light));
    value + CONTRAST * (value * value * (3.0 - 2.0 * value) - value)
}

fn exif_block(metadata: &RawMetadata, sensor: &RawImage) -> Result<Vec<u8>> {
    let mut block = Cursor::new(Vec::new());
    let mut writer = TiffWriter::new(&mut block)?;
    let (mut root, mut exif) = (DirectoryWriter::new(), DirectoryWriter::new());
    exif.add_tag_undefined(rawler::tags::ExifTag::ExifVersion, b"0232".to_vec());
    metadata.write_exif_tags(&mut writer, &mut root, &mut exif)?;
    root.add_tag(TiffCommonTag::Make, sensor.make.as_str());
    root.add_tag(TiffCommonTag::Model, sensor.model.as_str());
    root.add_tag(TiffCommonTag::Orientation, metadata.exif.orientation.unwrap_or(sensor.orientation.to_u16()));
    root.add_tag(TiffCommonTag::ExifIFDPointer, exif.build(&mut writer)?);
    writer.build(root)?;
    Ok(block.into_inner())
}

fn explain(error: RawlerError) -> anyhow::Error {
    match error {
        RawlerError::Unsupported { what, make, model, .. } => {
            anyhow!("this file from a {make} {model} is not supported ({what}); convert it to DNG")
        }
        RawlerError::DecoderFailed(cause) => anyhow!("the file is damaged or truncated: {cause}"),
    }
}
