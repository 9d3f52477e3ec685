//! Baseline JPEG. Strips are encoded as images of their own, and joined by restart markers.

use std::ops::Range;

use anyhow::{Context, Result};
use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling as Chroma};

use super::{Encoding, Sink, Subsampling};
use crate::io::jpeg_markers::*;
use crate::io::metadata::{Density, DensityUnit, xmp};
use crate::pixels::{Block, Image};

/// A whole number of blocks at any subsampling, and few enough for a restart interval at any width.
const STRIP_ROWS: usize = 32;
/// What a segment holds besides its length and its longest label.
const MAX_BLOCK: usize = 65533 - 29;

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink, notes: &mut Vec<String>) -> Result<()> {
    let (pixel_format, chroma, [block_width, block_height]) = match encoding.subsampling.at(encoding.quality) {
        _ if image.is_grey() => (PixelFormat::Grayscale, Chroma::S444, [8, 8]),
        Subsampling::Quarter => (PixelFormat::Rgb, Chroma::S420, [16, 16]),
        Subsampling::Half => (PixelFormat::Rgb, Chroma::S422, [16, 8]),
        Subsampling::Full | Subsampling::Auto => (PixelFormat::Rgb, Chroma::S444, [8, 8]),
    };
    let (size, quality) = (image.size(), encoding.quality);
    let blocks_in_strip = (size.width.div_ceil(block_width) * STRIP_ROWS / block_height) as u16;
    let labels = Labels::new(image, encoding, notes)?;

    let encode = |rows: Range<usize>| {
        let length = size.width * image.channels() * rows.len();
        let mut memory = Block::new(length)?;
        let pixels = &mut memory.bytes_mut()[..length];
        super::interleave_into(image, rows.clone(), pixels);
        let encoder = Encoder::new(pixels, size.width, rows.len(), pixel_format);
        let encoder = encoder.quality(quality).subsampling(chroma).force_baseline(true);
        let mut strip = if rows.start == 0 { labels.attach(encoder) } else { encoder }.encode()?;
        strip.truncate(strip.len() - END_OF_IMAGE.len());
        let scan = find_segment(&strip, START_OF_SCAN).context("the encoder wrote no scan")?;
        if rows.start == 0 {
            let frame = find_segment(&strip, START_OF_FRAME).context("the encoder wrote no frame")?;
            strip[frame.start + 5..][..2].copy_from_slice(&(size.height as u16).to_be_bytes());
            let [high, low] = blocks_in_strip.to_be_bytes();
            strip.splice(scan.start..scan.start, [0xff, RESTART_INTERVAL, 0, 4, high, low]);
        } else {
            strip.splice(..scan.end, [0xff, FIRST_RESTART + ((rows.start / STRIP_ROWS - 1) % 8) as u8]);
        }
        Ok(strip)
    };
    super::in_strips(image, encoding, STRIP_ROWS, encode, |strip| Ok(file.write_all(&strip)?))?;
    Ok(file.write_all(&END_OF_IMAGE)?)
}

/// The metadata, cut to what a segment holds.
struct Labels<'a> {
    icc: Option<Vec<u8>>,
    exif: Option<Vec<u8>>,
    xmp: Option<String>,
    iptc: Option<&'a [u8]>,
    density: Option<(u8, u16, u16)>,
}

impl<'a> Labels<'a> {
    fn new(image: &Image, encoding: &Encoding<'a>, notes: &mut Vec<String>) -> Result<Self> {
        let metadata = encoding.metadata;
        let density = metadata.density.and_then(jfif_density);
        let mut too_large = Vec::new();
        let xmp = metadata.xmp().map(|root| xmp::shrink(root, MAX_BLOCK)).transpose()?.map(|(root, dropped)| {
            too_large.extend(dropped.into_iter().map(|name| format!("the XMP property {name}")));
            xmp::packet(&root)
        });
        let mut fits = |name: &str, block: &[u8]| {
            too_large.extend((block.len() > MAX_BLOCK).then(|| name.to_owned()));
            block.len() <= MAX_BLOCK
        };
        let exif = metadata.exif_block(density.is_none())?.filter(|block| fits("the EXIF data", block));
        let iptc = metadata.iptc.as_deref().filter(|block| fits("the IPTC data", block));
        notes.extend(too_large.into_iter().map(|what| format!("{what} is too large for JPEG, and is left out")));
        Ok(Self { icc: super::profile(image, image.is_grey())?, exif, xmp, iptc, density })
    }

    fn attach<'e>(&'e self, encoder: Encoder<'e>) -> Encoder<'e> {
        let encoder = self.icc.as_deref().into_iter().fold(encoder, Encoder::icc_profile);
        let encoder = self.exif.as_deref().into_iter().fold(encoder, Encoder::exif_data);
        let encoder = self.xmp.as_deref().map(str::as_bytes).into_iter().fold(encoder, Encoder::xmp_data);
        let encoder = self.iptc.into_iter().fold(encoder, Encoder::iptc_data);
        let (unit, x, y) = self.density.unwrap_or((0, 1, 1));
        encoder.density(unit, x, y)
    }
}

/// JFIF holds small whole numbers only, and EXIF takes the others.
fn jfif_density(density: Density) -> Option<(u8, u16, u16)> {
    let Density { x, y, unit } = density.in_standard_unit();
    let whole = |value: f64| Some(value.round() as u16).filter(|&whole| (f64::from(whole) - value).abs() < 1e-6);
    let unit = match unit {
        DensityUnit::Inch => 1,
        DensityUnit::Centimetre => 2,
        DensityUnit::Micrometre | DensityUnit::Unknown => 0,
    };
    Some((unit, whole(x)?, whole(y)?))
}
