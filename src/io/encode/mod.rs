//! From pixels to a file's bytes. The image already has the depth and colour space to be stored.

mod avif;
mod exr;
mod jpeg;
mod png;
mod tiff;
mod webp;

use std::io::{Seek, Write};
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Format, Metadata};
use crate::pixels::{ColorSpace, Image, Primitive, Sample};

/// How finely JPEG and AVIF store colour, next to brightness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Subsampling {
    /// 4:4:4 above quality 90, otherwise 4:2:0
    #[default]
    #[serde(rename = "auto")]
    Auto,
    /// Colour at full resolution
    #[serde(rename = "444")]
    #[value(name = "444", alias = "4:4:4")]
    Full,
    /// Colour at half the width
    #[serde(rename = "422")]
    #[value(name = "422", alias = "4:2:2")]
    Half,
    /// Colour at half the width and height
    #[serde(rename = "420")]
    #[value(name = "420", alias = "4:2:0")]
    Quarter,
}

impl Subsampling {
    pub const ALL: [Self; 4] = [Self::Auto, Self::Full, Self::Half, Self::Quarter];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "Automatic",
            Self::Full => "4:4:4",
            Self::Half => "4:2:2",
            Self::Quarter => "4:2:0",
        }
    }

    fn at(self, quality: u8) -> Self {
        match self {
            Self::Auto if quality > 90 => Self::Full,
            Self::Auto => Self::Quarter,
            chosen => chosen,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Encoding<'a> {
    pub format: Format,
    /// From 1 to 100.
    pub quality: u8,
    pub subsampling: Subsampling,
    /// For WebP.
    pub lossless: bool,
    pub metadata: &'a Metadata,
    /// Asked between strips, and an error from it ends the work.
    pub proceed: &'a dyn Fn() -> Result<()>,
}

pub trait Sink: Write + Seek {}

impl<T: Write + Seek> Sink for T {}

/// Returns notes on any metadata that the format had no room for.
pub fn encode(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<Vec<String>> {
    let Encoding { format, quality, .. } = *encoding;
    format.check_size(image.size())?;
    ensure!(format.depths().contains(&image.sample()), "{format} cannot hold {} samples", image.sample());
    ensure!(format.has_alpha() || image.alpha.is_none(), "{format} cannot hold transparency");
    ensure!((1..=100).contains(&quality), "the quality must be from 1 to 100, not {quality}");
    let mut notes = Vec::new();
    match format {
        Format::Jpeg => jpeg::write(image, encoding, file, &mut notes),
        Format::Png => png::write(image, encoding, file),
        Format::Tiff => tiff::write(image, encoding, file),
        Format::WebP => webp::write(image, encoding, file),
        Format::Avif => avif::write(image, encoding, file),
        Format::Exr => exr::write(image, encoding, file),
    }?;
    Ok(notes)
}

/// Grey and float images are mostly measurements, and stay untagged if they were. Others always get a profile.
fn profile(image: &Image, is_stored_as_grey: bool) -> Result<Option<Vec<u8>>> {
    let is_untagged = image.space == ColorSpace::untagged(image.sample()) || image.holds_counts;
    if is_untagged && (image.is_grey() || image.sample() == Sample::F32) {
        return Ok(None);
    }
    image.space.icc(is_stored_as_grey).map(Some)
}

/// Encodes strips of `rows` rows on all cores, and hands them to `write` in order, holding only a few at a time.
fn in_strips<S: Send>(
    image: &Image,
    encoding: &Encoding,
    rows: usize,
    encode: impl Fn(Range<usize>) -> Result<S> + Sync,
    mut write: impl FnMut(S) -> Result<()>,
) -> Result<()> {
    let height = image.size().height;
    let strips: Vec<Range<usize>> = (0..height).step_by(rows).map(|top| top..height.min(top + rows)).collect();
    for group in strips.chunks(16 * rayon::current_num_threads()) {
        (encoding.proceed)()?;
        let encoded: Vec<S> = group.par_iter().with_max_len(1).cloned().map(&encode).collect::<Result<_>>()?;
        encoded.into_iter().try_for_each(&mut write)?;
    }
    Ok(())
}

fn interleave<T: Primitive>(image: &Image, rows: Range<usize>) -> Vec<T> {
    let mut samples = vec![T::default(); image.size().width * image.channels() * rows.len()];
    interleave_into(image, rows, &mut samples);
    samples
}

fn interleave_into<T: Primitive>(image: &Image, rows: Range<usize>, samples: &mut [T]) {
    samples
        .chunks_mut(image.size().width * image.channels())
        .zip(rows)
        .for_each(|(row, y)| image.interleave_row(y, row));
}

/// How many rows make a strip of about `bytes`.
fn rows_in(image: &Image, bytes: usize) -> usize {
    bytes.div_ceil(image.size().width * image.channels() * image.sample().bytes())
}

/// An 8-bit image with any channels, as RGBA.
pub(super) fn rgba(image: &Image) -> Vec<u8> {
    let samples = image.to_interleaved::<u8>();
    match image.channels() {
        1 => samples.into_iter().flat_map(|grey| [grey, grey, grey, 255]).collect(),
        2 => samples.as_chunks().0.iter().flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect(),
        3 => samples.as_chunks().0.iter().flat_map(|&[red, green, blue]| [red, green, blue, 255]).collect(),
        _ => samples,
    }
}
