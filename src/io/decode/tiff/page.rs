//! How one TIFF page is laid out, and what its samples stand for.

use anyhow::{Context, Result, bail, ensure};
use tiff::decoder::IfdDecoder;
use tiff::decoder::ifd::Value;
use tiff::tags::Tag;

use super::compression::Compression;
use crate::pixels::{Sample, Size};

pub struct Page {
    pub size: Size,
    /// The size of a strip or tile.
    pub chunk: Size,
    pub offsets: Vec<usize>,
    pub lengths: Vec<usize>,
    pub compression: Compression,
    pub predictor: Predictor,
    /// Channels as stored, of which some may be left out.
    pub samples: usize,
    pub bits: usize,
    pub number: Number,
    pub model: Model,
    pub has_alpha: bool,
    pub is_premultiplied: bool,
    pub is_planar: bool,
    pub is_big_endian: bool,
    pub has_reversed_bits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Predictor {
    None,
    Horizontal,
    Float,
}

pub enum Model {
    Grey,
    InvertedGrey,
    Rgb,
    /// All reds, then all greens, then all blues.
    Palette(Vec<u16>),
    Cmyk,
    YCbCr {
        luma: [f32; 3],
        reference: [[f32; 2]; 3],
        block: Size,
    },
    Lab {
        is_signed: bool,
    },
}

impl Page {
    pub fn read(entries: &mut IfdDecoder, is_big_endian: bool) -> Result<Self> {
        let size = Size::new(number(entries, Tag::ImageWidth, 0)?, number(entries, Tag::ImageLength, 0)?).checked()?;
        let is_tiled = entries.directory().contains(Tag::TileWidth);
        let chunk = if is_tiled {
            Size::new(number(entries, Tag::TileWidth, 0)?, number(entries, Tag::TileLength, 0)?)
        } else {
            Size::new(size.width, number(entries, Tag::RowsPerStrip, size.height)?.min(size.height))
        };
        let samples = number(entries, Tag::SamplesPerPixel, 1)?;
        let depths = numbers(entries, Tag::BitsPerSample)?;
        let bits = depths.first().copied().unwrap_or(1);
        ensure!(depths.iter().all(|&depth| depth == bits), "channels of different depths are not supported");
        let kind = match (number(entries, Tag::SampleFormat, 1)?, bits) {
            (1 | 4, 1..=32 | 64) => Number::Unsigned,
            (2, 2..=32 | 64) => Number::Signed,
            (3, 16 | 32 | 64) => Number::Float,
            (5 | 6, _) => bail!("complex samples are not supported"),
            (format, _) => bail!("{bits}-bit samples of format {format} are not supported"),
        };
        let photometric = number(entries, Tag::PhotometricInterpretation, 1)?;
        let extras = numbers(entries, Tag::ExtraSamples)?;
        let compression = Compression::read(entries, photometric == 6)?;
        let mut page = Self {
            size,
            chunk: chunk.checked().context("its strips or tiles")?,
            offsets: numbers(entries, if is_tiled { Tag::TileOffsets } else { Tag::StripOffsets })?,
            lengths: numbers(entries, if is_tiled { Tag::TileByteCounts } else { Tag::StripByteCounts })?,
            predictor: match number(entries, Tag::Predictor, 1)? {
                1 => Predictor::None,
                _ if !compression.takes_predictor() => Predictor::None,
                2 if matches!(bits, 8 | 16 | 32 | 64) => Predictor::Horizontal,
                3 if kind == Number::Float => Predictor::Float,
                other => bail!("predictor {other} is not supported for {bits}-bit samples"),
            },
            model: match photometric {
                // Geographic and scientific writers call any stack of channels grey.
                1 if samples >= 3 && extras.iter().all(|&extra| extra == 0) => Model::Rgb,
                6 if matches!(compression, Compression::Jpeg { .. }) => Model::Rgb,
                _ => Model::read(entries, photometric, bits)?,
            },
            compression,
            samples,
            bits,
            number: kind,
            has_alpha: false,
            is_premultiplied: false,
            is_planar: samples > 1 && number(entries, Tag::PlanarConfiguration, 1)? == 2,
            is_big_endian,
            has_reversed_bits: number(entries, Tag::FillOrder, 1)? == 2,
        };
        let colors = page.channels();
        ensure!(samples >= colors, "{samples} channels are too few for its colour model");
        let first_extra = extras.first().copied().unwrap_or(2);
        page.has_alpha = samples > colors && first_extra != 0 && !page.holds_counts();
        page.is_premultiplied = page.has_alpha && first_extra == 1;
        page.check()?;
        Ok(page)
    }

    fn check(&self) -> Result<()> {
        let row_samples = self.chunk.width * self.chunk_samples();
        ensure!(
            row_samples <= 1 << 28 && row_samples * self.chunk.height <= 4 * Size::MAX_PIXELS,
            "strips or tiles of {} with {} channels are past the limit",
            self.chunk,
            self.samples
        );
        let is_plain = matches!(self.model, Model::Grey | Model::Rgb);
        let is_float_negative = self.number == Number::Float && matches!(self.model, Model::InvertedGrey);
        ensure!(
            is_plain || is_float_negative || self.sample() != Sample::F32,
            "this colour model is not supported with signed, float or 32-bit samples"
        );
        if let Model::YCbCr { block, .. } = self.model {
            ensure!(
                block.area() == 1 || (self.bits, self.samples, self.is_planar) == (8, 3, false),
                "subsampled YCbCr is supported only as three interleaved 8-bit channels"
            );
        }
        ensure!(
            !(self.is_planar && matches!(self.compression, Compression::Jpeg { is_ycbcr: true, .. })),
            "planar YCbCr JPEG is not supported"
        );
        Ok(())
    }

    /// The channels that are read.
    pub fn channels(&self) -> usize {
        let colors = match self.model {
            Model::Grey | Model::InvertedGrey | Model::Palette(_) => 1,
            Model::Rgb | Model::YCbCr { .. } | Model::Lab { .. } => 3,
            Model::Cmyk => 4,
        };
        colors + usize::from(self.has_alpha)
    }

    pub fn sample(&self) -> Sample {
        match (self.number, self.bits) {
            (Number::Unsigned, ..=8) => Sample::U8,
            (Number::Unsigned, ..=16) => Sample::U16,
            _ => Sample::F32,
        }
    }

    pub fn holds_counts(&self) -> bool {
        self.sample() == Sample::F32 && self.number != Number::Float
    }

    /// From a stored code to one of [`Self::sample`].
    pub fn scale(&self) -> f32 {
        if self.sample() == Sample::F32 { 1.0 } else { self.sample().white() / ((1u32 << self.bits) - 1) as f32 }
    }

    /// Samples to a pixel within one strip or tile.
    pub fn chunk_samples(&self) -> usize {
        if self.is_planar { 1 } else { self.samples }
    }

    pub fn chunk_row_bytes(&self) -> usize {
        (self.chunk.width * self.chunk_samples() * self.bits).div_ceil(8)
    }
}

impl Model {
    fn read(entries: &mut IfdDecoder, photometric: usize, bits: usize) -> Result<Self> {
        Ok(match photometric {
            0 => Self::InvertedGrey,
            1 | 4 => Self::Grey,
            2 => Self::Rgb,
            3 => {
                let table: Vec<u16> = numbers(entries, Tag::ColorMap)?.into_iter().map(|entry| entry as u16).collect();
                ensure!(bits <= 16 && table.len() == 3 << bits, "the palette does not match the {bits}-bit indices");
                Self::Palette(table)
            }
            5 => Self::Cmyk,
            6 => {
                let block = match numbers(entries, Tag::ChromaSubsampling)?[..] {
                    [] => Size::new(2, 2),
                    [width @ 1..=4, height @ 1..=4] => Size::new(width, height),
                    _ => bail!("the chroma subsampling is invalid"),
                };
                let range = ratios(entries, 532).unwrap_or([0.0, 255.0, 128.0, 255.0, 128.0, 255.0]);
                let luma = ratios(entries, 529).unwrap_or([0.299, 0.587, 0.114]);
                Self::YCbCr { luma, reference: bytemuck::cast(range), block }
            }
            8 | 9 => Self::Lab { is_signed: photometric == 8 },
            other => bail!("photometric interpretation {other} is not supported"),
        })
    }
}

pub fn number(entries: &mut IfdDecoder, tag: Tag, default: usize) -> Result<usize> {
    Ok(numbers(entries, tag)?.first().copied().unwrap_or(default))
}

fn numbers(entries: &mut IfdDecoder, tag: Tag) -> Result<Vec<usize>> {
    Ok(entries.find_tag_unsigned_vec(tag).with_context(|| format!("its {tag:?} tag"))?.unwrap_or_default())
}

fn ratios<const N: usize>(entries: &mut IfdDecoder, tag: u16) -> Option<[f32; N]> {
    let Value::List(list) = entries.find_tag(Tag::from_u16_exhaustive(tag)).ok()?? else { return None };
    let ratio = |value| match value {
        Value::Rational(top, bottom) if bottom > 0 => Some(top as f32 / bottom as f32),
        _ => None,
    };
    list.into_iter().map(ratio).collect::<Option<Vec<_>>>()?.try_into().ok()
}
