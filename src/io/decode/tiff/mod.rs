//! TIFF. The `tiff` crate reads the directories, and a library for each compression the strips and
//! tiles. The crate's own assembly of them refuses palettes, odd depths and much else, so it is done here.

mod compression;
mod directory;
mod page;
mod rows;

use anyhow::Result;
use rayon::prelude::*;

use super::{Decoded, Interleaved, Profile, Request, as_counts, color};
use crate::io::metadata::fields;
use crate::pixels::{Image, Primitive, Sample};
use crate::with_primitive;
use directory::Directories;
use page::{Model, Page};

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let mut warnings = Vec::new();
    let mut directories = Directories::read(bytes, &mut warnings)?;
    let pages = directories.pages();
    request.check_page(pages)?;
    let (page, tags, icc) = directories.page(request.page)?;
    let description = fields::text(&tags.exif, exif::Tag::ImageDescription).filter(|text| text.starts_with("ImageJ="));
    let images = description.and_then(|text| text.lines().find_map(|line| line.strip_prefix("images=")?.parse().ok()));
    if let Some(images) = images.filter(|&images: &usize| images > pages) {
        // ImageJ gives a very large stack only one directory.
        warnings.push(format!("only {pages} of the stack's {images} images are stored as pages and can be read"));
    }
    request.admit(page.size, page.channels() * page.sample().bytes())?;
    if page.channels() < page.samples {
        warnings.push(format!("only the first {} of the file's {} channels are read", page.channels(), page.samples));
    }
    let (image, profile) = with_primitive!(page.sample(), T => to_image(assemble::<T>(bytes, &page)?, &page, icc)?);
    let image = if page.holds_counts() { as_counts(image) } else { image };
    let image = Image { code_bits: Some(page.bits).filter(|bits| (9..16).contains(bits)), ..image };
    Ok(Decoded { pages, warnings, ..Decoded::new(image, profile, tags) })
}

/// Decodes each row of strips or tiles on a thread of its own.
fn assemble<T: Primitive>(bytes: &[u8], page: &Page) -> Result<Interleaved<T>> {
    let channels = page.channels();
    let mut pixels = Interleaved::<T>::new(page.size, channels)?;
    let row_length = pixels.row_length();
    let (across, down) = (page.size.width.div_ceil(page.chunk.width), page.size.height.div_ceil(page.chunk.height));
    let (planes, stored) = (if page.is_planar { channels } else { 1 }, page.chunk_samples());
    let scale = page.scale();

    pixels.samples().par_chunks_mut(row_length * page.chunk.height).enumerate().try_for_each(|(band, rows)| {
        let mut values = vec![0.0; page.chunk.width * stored];
        let mut scratch = Vec::new();
        for (plane, column) in (0..planes).flat_map(|plane| (0..across).map(move |column| (plane, column))) {
            let index = (plane * down + band) * across + column;
            let chunk = compression::expand(bytes, page, index, rows.len() / row_length)?;
            for (row, packed) in rows.chunks_mut(row_length).zip(chunk.chunks(page.chunk_row_bytes())) {
                rows::unpack(page, packed, &mut scratch, &mut values);
                let row = &mut row[column * page.chunk.width * channels..];
                if stored == channels {
                    row.iter_mut().zip(&values).for_each(|(sample, value)| *sample = scaled(*value, scale));
                    continue;
                }
                for (pixel, values) in row.chunks_mut(channels).zip(values.chunks(stored)) {
                    pixel[plane..].iter_mut().zip(values).for_each(|(sample, value)| *sample = scaled(*value, scale));
                }
            }
        }
        anyhow::Ok(())
    })?;
    Ok(pixels)
}

/// Floats keep their bits, even those of a NaN.
#[inline(always)]
fn scaled<T: Primitive>(value: f32, scale: f32) -> T {
    T::from_raw(if T::SAMPLE == Sample::F32 { value } else { value * scale })
}

fn to_image<T: Primitive>(mut pixels: Interleaved<T>, page: &Page, icc: Option<Vec<u8>>) -> Result<(Image, Profile)> {
    let white = T::SAMPLE.white();
    let mut profile = Profile::from(icc.clone());
    match &page.model {
        Model::Grey | Model::Rgb => {}
        Model::InvertedGrey => {
            let channels = pixels.channels;
            pixels.samples().iter_mut().step_by(channels).for_each(|grey| *grey = T::from_raw(white - (*grey).into()));
        }
        Model::Palette(table) => return Ok((look_up(pixels, table)?, profile)),
        Model::Cmyk => (pixels, profile) = pixels.cmyk_to_srgb(icc.as_deref(), false)?,
        &Model::YCbCr { luma: [red, green, blue], reference, .. } => {
            pixels = convert(pixels, |codes| {
                let [y, cb, cr] = [0, 1, 2].map(|channel| {
                    let [black, peak] = reference[channel];
                    (codes[channel] * 255.0 - black) / (peak - black) * if channel == 0 { 1.0 } else { 127.0 / 255.0 }
                });
                let (r, b) = (y + cr * (2.0 - 2.0 * red), y + cb * (2.0 - 2.0 * blue));
                [r, (y - red * r - blue * b) / green, b]
            })?;
        }
        &Model::Lab { is_signed } => {
            let opponent = |value: f32| match (value * white / (white + 1.0) * 256.0, is_signed) {
                (code, true) if code >= 128.0 => code - 256.0,
                (code, true) => code,
                (code, false) => code - 128.0,
            };
            pixels = convert(pixels, |[l, a, b]| color::lab_to_srgb([l * 100.0, opponent(a), opponent(b)]))?;
            profile = Profile::Srgb;
        }
    }
    if page.is_premultiplied {
        pixels.unpremultiply();
    }
    Ok((pixels.into_image()?, profile))
}

fn convert<T: Primitive>(
    mut pixels: Interleaved<T>,
    to_rgb: impl Fn([f32; 3]) -> [f32; 3] + Sync,
) -> Result<Interleaved<T>> {
    pixels.map_to_rgb(3, &|input, rgb| {
        color::each_pixel(input, rgb, &to_rgb);
        Ok(())
    })
}

/// A palette has 16-bit entries, which mostly stand for 8-bit ones: times 257, times 256, or as they are.
fn look_up<T: Primitive>(mut indices: Interleaved<T>, table: &[u16]) -> Result<Image> {
    let is_eight_bit = |factor: &u16| table.iter().all(|entry| entry % factor == 0 && entry / factor < 256);
    let factor = [257, 256, 1].into_iter().find(is_eight_bit);
    let white = factor.map_or(65535.0, |factor| f32::from(factor) * 255.0);
    let entries = table.len() / 3;
    let convert = |input: &[f32], rgb: &mut [f32]| {
        color::each_pixel(input, rgb, |[index]| {
            let index = (index * (entries - 1) as f32).round() as usize;
            [0, 1, 2].map(|channel| f32::from(table[channel * entries + index]) / white)
        });
        Ok(())
    };
    match factor {
        Some(_) => indices.map_to_rgb::<u8>(1, &convert)?.into_image(),
        None => indices.map_to_rgb::<u16>(1, &convert)?.into_image(),
    }
}
