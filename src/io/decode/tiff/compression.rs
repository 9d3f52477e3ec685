//! Expands one strip or tile.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Context, Result, anyhow, ensure};
use hayro_ccitt::EncodingMode;
use tiff::decoder::IfdDecoder;
use tiff::tags::Tag;

use super::directory::stored_bytes;
use super::page::{Model, Page, number};
use crate::io::decode::{TRUNCATED, jpeg};
use crate::pixels::Size;

pub enum Compression {
    None,
    Fax { mode: EncodingMode, rows_are_aligned: bool },
    Lzw,
    Jpeg { tables: Vec<u8>, is_ycbcr: bool },
    Deflate,
    PackBits,
    Zstd,
    WebP,
}

impl Compression {
    pub fn read(entries: &mut IfdDecoder, is_ycbcr: bool) -> Result<Self> {
        const GROUP_3_OPTIONS: u16 = 292;
        let fax = |mode, rows_are_aligned| Self::Fax { mode, rows_are_aligned };
        let unsupported = |name: &str| anyhow!("{name} compression is not supported; save it with LZW or Deflate");
        Ok(match number(entries, Tag::Compression, 1)? {
            1 => Self::None,
            2 => fax(EncodingMode::Group3_1D, true),
            3 => match number(entries, Tag::from_u16_exhaustive(GROUP_3_OPTIONS), 0)? & 1 {
                0 => fax(EncodingMode::Group3_1D, false),
                _ => fax(EncodingMode::Group3_2D, false),
            },
            4 => fax(EncodingMode::Group4, false),
            5 => Self::Lzw,
            7 => Self::Jpeg { tables: stored_bytes(entries, Tag::JPEGTables).unwrap_or_default(), is_ycbcr },
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            50000 => Self::Zstd,
            50001 => Self::WebP,
            6 => return Err(unsupported("old-style JPEG")),
            33003..=33005 | 34712 => return Err(unsupported("JPEG 2000")),
            34887 => return Err(unsupported("LERC")),
            34925 => return Err(unsupported("LZMA")),
            50002 | 52546 => return Err(unsupported("JPEG XL")),
            other => return Err(unsupported(&format!("type {other}"))),
        })
    }

    pub fn takes_predictor(&self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate | Self::Zstd)
    }
}

/// The first `rows` rows of a chunk, each [`Page::chunk_row_bytes`] long.
pub fn expand<'a>(file: &'a [u8], page: &Page, index: usize, rows: usize) -> Result<Cow<'a, [u8]>> {
    let (&offset, &length) =
        page.offsets.get(index).zip(page.lengths.get(index)).context("strips or tiles are missing")?;
    let size = Size::new(page.chunk.width, rows);
    let (block, wanted) = match page.model {
        Model::YCbCr { block, .. } if block.area() > 1 => {
            (Some(block), size.width.div_ceil(block.width) * rows.div_ceil(block.height) * (block.area() + 2))
        }
        _ => (None, page.chunk_row_bytes() * rows),
    };
    if (offset, length) == (0, 0) {
        // Sparse files leave out their empty tiles.
        return Ok(vec![0; page.chunk_row_bytes() * rows].into());
    }
    let rest = file.get(offset..).context(TRUNCATED)?;
    let length = if matches!(page.compression, Compression::None) { wanted } else { length };
    let mut stored = Cow::Borrowed(rest.get(..length).context(TRUNCATED)?);
    if page.has_reversed_bits && !matches!(page.compression, Compression::Jpeg { .. }) {
        stored.to_mut().iter_mut().for_each(|byte| *byte = byte.reverse_bits());
    }
    let expanded = match &page.compression {
        Compression::None => stored,
        &Compression::Fax { mode, rows_are_aligned } => fax(&stored, size, mode, rows_are_aligned)?.into(),
        Compression::Lzw => lzw(&stored, wanted)?.into(),
        Compression::Jpeg { tables, is_ycbcr } => jpeg(&stored, tables, *is_ycbcr, page)?.into(),
        Compression::Deflate => read_up_to(&mut flate2::bufread::ZlibDecoder::new(&*stored), wanted)?.into(),
        Compression::PackBits => pack_bits(&stored, wanted).into(),
        Compression::Zstd => read_up_to(&mut ruzstd::decoding::StreamingDecoder::new(&*stored)?, wanted)?.into(),
        Compression::WebP => {
            let image = image::load_from_memory_with_format(&stored, image::ImageFormat::WebP)?;
            ensure!(image.width() as usize == size.width && page.bits == 8, "a WebP tile does not match its page");
            if page.samples == 4 { image.into_rgba8().into_raw() } else { image.into_rgb8().into_raw() }.into()
        }
    };
    ensure!(expanded.len() >= wanted, "strip or tile {} is damaged: it ends early", index + 1);
    Ok(match block {
        Some(block) => spread_chroma(&expanded, size, block).into(),
        None => expanded,
    })
}

fn read_up_to(reader: &mut dyn Read, wanted: usize) -> Result<Vec<u8>> {
    let mut expanded = Vec::new();
    expanded.try_reserve_exact(wanted)?;
    reader.take(wanted as u64).read_to_end(&mut expanded)?;
    Ok(expanded)
}

/// Stops once it has enough, since some writers leave out the end code.
fn lzw(mut stored: &[u8], wanted: usize) -> Result<Vec<u8>> {
    use weezl::{BitOrder, LzwStatus, decode::Configuration};
    let is_before_tiff_6 = matches!(stored, [0, second, ..] if second & 1 == 1);
    let configuration = if is_before_tiff_6 {
        Configuration::new(BitOrder::Lsb, 8)
    } else {
        Configuration::with_tiff_size_switch(BitOrder::Msb, 8)
    };
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    let (mut expanded, mut filled) = (vec![0; wanted], 0);
    while filled < wanted {
        let step = decoder.decode_bytes(stored, &mut expanded[filled..]);
        (stored, filled) = (&stored[step.consumed_in..], filled + step.consumed_out);
        if filled < wanted && !matches!(step.status?, LzwStatus::Ok) {
            break;
        }
    }
    expanded.truncate(filled);
    Ok(expanded)
}

fn pack_bits(mut stored: &[u8], wanted: usize) -> Vec<u8> {
    let mut expanded = Vec::new();
    while let ([header, rest @ ..], true) = (stored, expanded.len() < wanted) {
        let (taken, repeats) = match *header {
            128 => (0, 0),
            literal @ ..128 => (usize::from(literal) + 1, 1),
            run => (1, 257 - usize::from(run)),
        };
        let bytes;
        (bytes, stored) = rest.split_at(taken.min(rest.len()));
        (0..repeats).for_each(|_| expanded.extend_from_slice(bytes));
    }
    expanded
}

fn fax(stored: &[u8], size: Size, encoding: EncodingMode, rows_are_byte_aligned: bool) -> Result<Vec<u8>> {
    struct Bitmap(Vec<u8>, usize);
    impl hayro_ccitt::Decoder for Bitmap {
        fn push_row(&mut self, changes: &[u32]) {
            let Self(bytes, width) = self;
            let start = bytes.len();
            bytes.resize(start + width.div_ceil(8), 0);
            for black in changes.chunks(2) {
                for x in black[0] as usize..black.get(1).map_or(*width, |&end| (end as usize).min(*width)) {
                    bytes[start + x / 8] |= 0x80 >> (x % 8);
                }
            }
        }
    }
    let settings = hayro_ccitt::DecodeSettings {
        columns: size.width as u32,
        rows: size.height as u32,
        end_of_block: true,
        end_of_line: false,
        rows_are_byte_aligned,
        encoding,
        strict: true,
        cancel: None,
    };
    let mut bitmap = Bitmap(Vec::new(), size.width);
    hayro_ccitt::decode(stored, &mut bitmap, &settings).map_err(|error| anyhow!("the fax data is damaged: {error}"))?;
    Ok(bitmap.0)
}

fn jpeg(stored: &[u8], tables: &[u8], is_ycbcr: bool, page: &Page) -> Result<Vec<u8>> {
    // The page knows the colour model, and Adobe's marker is the way to tell the decoder.
    let start = [&b"\xff\xd8\xff\xee\0\x0eAdobe\0\x64\0\0\0\0"[..], &[is_ycbcr.into()]].concat();
    let tables = tables.get(2..tables.len().saturating_sub(2)).unwrap_or_default();
    let stream = [&start, tables, stored.get(2..).unwrap_or_default()].concat();
    let (decoder, size, channels) = jpeg::open(&stream)?;
    ensure!(page.bits == 8, "{}-bit JPEG compression is not supported", page.bits);
    ensure!(
        size.width == page.chunk.width && size.height <= page.chunk.height + 16 && channels == page.chunk_samples(),
        "a JPEG strip or tile does not match its page"
    );
    Ok(decoder.decode_image().map_err(jpeg::explain)?.data)
}

/// From blocks of luma, each followed by its Cb and Cr, to three samples a pixel.
fn spread_chroma(blocks: &[u8], size: Size, block: Size) -> Vec<u8> {
    let across = size.width.div_ceil(block.width);
    let pixel = |index: usize| {
        let (x, y) = (index % size.width, index / size.width);
        let unit = &blocks[(y / block.height * across + x / block.width) * (block.area() + 2)..];
        [unit[y % block.height * block.width + x % block.width], unit[block.area()], unit[block.area() + 1]]
    };
    (0..size.area()).flat_map(pixel).collect()
}
