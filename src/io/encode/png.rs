//! PNG. Strips are filtered and deflated on their own, and end on byte boundaries so that they join into one stream.

use std::ops::Range;

use anyhow::{Result, ensure};
use fearless_simd::Level;
use flate2::{Compress, Compression, FlushCompress};
use png::{BitDepth, ColorType, Info, PixelDimensions, Unit, chunk};
use zlib_rs::adler32::{adler32, adler32_combine};

use super::{Encoding, Sink};
use crate::io::metadata::{Density, xmp};
use crate::pixels::{Image, Sample};

const STRIP_BYTES: usize = 512 << 10;
const DEFLATE_LEVEL: u32 = 4;
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5e];
const EMPTY_LAST_BLOCK: [u8; 2] = [0x03, 0x00];

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    let metadata = encoding.metadata;
    let mut info = Info::with_size(image.size().width as u32, image.size().height as u32);
    info.color_type =
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba][image.channels() - 1];
    info.bit_depth = if image.sample() == Sample::U16 { BitDepth::Sixteen } else { BitDepth::Eight };
    info.icc_profile = super::profile(image, image.is_grey())?.map(Into::into);
    info.pixel_dims = metadata.density.and_then(pixel_dimensions);
    info.exif_metadata = metadata.exif_block(info.pixel_dims.is_none())?.map(Into::into);
    let mut encoder = png::Encoder::with_info(file, info)?;
    if let Some(packet) = metadata.xmp_packet() {
        encoder.add_itxt_chunk(xmp::PNG_KEYWORD.into(), packet)?;
    }
    let mut writer = encoder.write_header()?;

    let mut checksum = 1;
    let encode = |rows: Range<usize>| {
        let filtered = filter_rows(image, rows.clone());
        let mut deflated = Vec::with_capacity(filtered.len() + filtered.len() / 8 + 128);
        if rows.start == 0 {
            deflated.extend(ZLIB_HEADER);
        }
        let mut stream = Compress::new(Compression::new(DEFLATE_LEVEL), false);
        stream.compress_vec(&filtered, &mut deflated, FlushCompress::Sync)?;
        ensure!(deflated.len() < deflated.capacity(), "a strip grew past deflate's bound");
        Ok((deflated, adler32(1, &filtered), filtered.len()))
    };
    super::in_strips(image, encoding, super::rows_in(image, STRIP_BYTES), encode, |(deflated, sum, length)| {
        checksum = adler32_combine(checksum, sum, length as u64);
        Ok(writer.write_chunk(chunk::IDAT, &deflated)?)
    })?;
    writer.write_chunk(chunk::IDAT, &[&EMPTY_LAST_BLOCK[..], &checksum.to_be_bytes()].concat())?;
    Ok(writer.finish()?)
}

fn pixel_dimensions(density: Density) -> Option<PixelDimensions> {
    let (unit, scale) =
        density.unit.micrometres().map_or((Unit::Unspecified, 1.0), |length| (Unit::Meter, 1e6 / length));
    let whole = |value: f64| Some((value * scale).round()).filter(|whole| (1.0..=f64::from(i32::MAX)).contains(whole));
    Some(PixelDimensions { xppu: whole(density.x)? as u32, yppu: whole(density.y)? as u32, unit })
}

/// Each row behind the number of the filter that leaves the smallest differences.
fn filter_rows(image: &Image, rows: Range<usize>) -> Vec<u8> {
    let pixel = image.channels() * image.sample().bytes();
    let length = image.size().width * pixel;
    // A pixel of zeros lies left of each row, and a row of them above the first.
    let [mut above, mut row] = [(); 2].map(|()| vec![0; pixel + length]);
    if let Some(y) = rows.start.checked_sub(1) {
        load_row(image, y, &mut above[pixel..]);
    }
    let mut trial = vec![0; length];
    let mut filtered = vec![0; (1 + length) * rows.len()];
    for (y, best) in rows.zip(filtered.chunks_mut(1 + length)) {
        load_row(image, y, &mut row[pixel..]);
        let mut least = u32::MAX;
        for filter in 0..5 {
            let cost = crate::vectorized!(Level::new(), _ => match filter {
                0 => subtract(&row, &above, &mut trial, |_, _, _| 0),
                1 => subtract(&row, &above, &mut trial, |left, _, _| left),
                2 => subtract(&row, &above, &mut trial, |_, up, _| up),
                3 => subtract(&row, &above, &mut trial, |left, up, _| left.midpoint(up)),
                _ => subtract(&row, &above, &mut trial, paeth),
            });
            if cost < least {
                (least, best[0]) = (cost, filter);
                best[1..].copy_from_slice(&trial);
            }
        }
        std::mem::swap(&mut above, &mut row);
    }
    filtered
}

fn load_row(image: &Image, y: usize, row: &mut [u8]) {
    if image.sample() == Sample::U8 {
        return image.interleave_row(y, row);
    }
    for (bytes, sample) in row.as_chunks_mut().0.iter_mut().zip(super::interleave::<u16>(image, y..y + 1)) {
        *bytes = sample.to_be_bytes();
    }
}

/// Writes each byte's difference from `predict(left, up, corner)`, and returns the sum of their sizes.
#[inline(always)]
fn subtract(row: &[u8], above: &[u8], differences: &mut [u8], predict: impl Fn(u8, u8, u8) -> u8) -> u32 {
    let (length, pixel) = (differences.len(), row.len() - differences.len());
    let [own, left, up, corner] = [&row[pixel..], row, &above[pixel..], above].map(|bytes| &bytes[..length]);
    for x in 0..length {
        differences[x] = own[x].wrapping_sub(predict(left[x], up[x], corner[x]));
    }
    differences.iter().map(|&difference| u32::from((difference as i8).unsigned_abs())).sum()
}

#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (across, down) = (i16::from(up) - i16::from(corner), i16::from(left) - i16::from(corner));
    let [to_left, to_up, to_corner] = [across.abs(), down.abs(), (across + down).abs()];
    let other = if to_up <= to_corner { up } else { corner };
    if to_left <= to_up.min(to_corner) { left } else { other }
}
