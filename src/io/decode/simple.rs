//! The formats that the `image` crate reads in full.

use std::io::Cursor;

use anyhow::{Context, Result};
use image::codecs::pnm::{PnmSubtype, SampleEncoding};
use image::codecs::{bmp::BmpDecoder, gif::GifDecoder, hdr::HdrDecoder, pnm::PnmDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, ImageDecoder};

use super::{Decoded, Interleaved, Profile, Request, size_of_image};
use crate::io::metadata::Tags;
use crate::pixels::{Image, Sample};
use crate::with_primitive;

pub(super) fn webp(bytes: &[u8], request: &Request) -> Result<Decoded> {
    // The decoder fills in what a lossy file lacks.
    let declared = u32::from_le_bytes([bytes[4], bytes[5], bytes[6], bytes[7]]) as usize;
    anyhow::ensure!(bytes.len() + 1 >= declared + 8, super::TRUNCATED);
    let decoder = WebPDecoder::new(Cursor::new(bytes))?;
    let is_animated = decoder.has_animation();
    Ok(read(Box::new(decoder), request)?.first_frame_if(is_animated))
}

pub(super) fn gif(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let mut decoded = read(Box::new(GifDecoder::new(Cursor::new(bytes))?), request)?;
    decoded.image.alpha.take_if(|alpha| alpha.is_all_white());
    Ok(decoded
        .first_frame_if(GifDecoder::new(Cursor::new(bytes))?.into_frames().nth(1).is_some_and(|frame| frame.is_ok())))
}

pub(super) fn bmp(bytes: &[u8], request: &Request) -> Result<Decoded> {
    read(Box::new(BmpDecoder::new(Cursor::new(bytes))?), request)
}

pub(super) fn pnm(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let (rest, header) = PnmDecoder::new(bytes)?.into_inner();
    let channels = match header.subtype() {
        PnmSubtype::Graymap(SampleEncoding::Binary) if header.maximal_sample() == 255 => 1,
        PnmSubtype::Pixmap(SampleEncoding::Binary) if header.maximal_sample() == 255 => 3,
        subtype => {
            let mut decoded = read(Box::new(PnmDecoder::new(bytes)?), request)?;
            let has_numbers = matches!(
                subtype,
                PnmSubtype::Graymap(SampleEncoding::Ascii) | PnmSubtype::Pixmap(SampleEncoding::Ascii)
            );
            if has_numbers && bytes.last().is_some_and(u8::is_ascii_digit) {
                decoded
                    .warnings
                    .push("the file does not end its last line, so its last sample may be cut short".into());
            }
            return Ok(decoded);
        }
    };
    // The commonest kinds hold their samples just as they are needed.
    let size = request.admit(size_of_image(header.width(), header.height()), channels)?;
    let samples = rest.get(..size.area() * channels).context(super::TRUNCATED)?;
    Ok(Decoded::new(Image::from_interleaved(size, channels, samples)?, Profile::Untagged, Tags::default()))
}

pub(super) fn hdr(bytes: &[u8], request: &Request) -> Result<Decoded> {
    // Only the lenient reader takes the `#?RGBE` signature.
    read(Box::new(HdrDecoder::with_strictness(bytes, false)?), request)
}

fn read(mut decoder: Box<dyn ImageDecoder + '_>, request: &Request) -> Result<Decoded> {
    let (width, height) = decoder.dimensions();
    let color = decoder.color_type();
    let size = request.admit(size_of_image(width, height), color.bytes_per_pixel().into())?;
    let sample = match color.bytes_per_pixel() / color.channel_count() {
        1 => Sample::U8,
        2 => Sample::U16,
        _ => Sample::F32,
    };
    let profile = decoder.icc_profile()?.into();
    let tags = Tags::new(decoder.exif_metadata()?.as_deref(), decoder.xmp_metadata()?.as_deref());
    let image = with_primitive!(sample, T => {
        let mut pixels = Interleaved::<T>::new(size, color.channel_count().into())?;
        // Run-length and animated formats leave gaps unwritten.
        pixels.bytes().fill(0);
        decoder.read_image_boxed(pixels.bytes())?;
        pixels.into_image()?
    });
    Ok(Decoded::new(image, profile, tags))
}
