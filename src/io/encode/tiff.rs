//! TIFF in deflated strips, and BigTIFF where the file might pass 4 GB.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use exif::{Context, Field, Value};
use flate2::{Compression, write::ZlibEncoder};
use tiff::Directory;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::Tag;

use super::{Encoding, Sink};
use crate::io::metadata::{DensityUnit, fields};
use crate::pixels::{Image, Primitive, Sample};

const STRIP_BYTES: usize = 256 << 10;
const DEFLATE_LEVEL: u32 = 2;

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    if image.size().area() * image.channels() * image.sample().bytes() < 4_000_000_000 {
        write_kind::<TiffKindStandard>(image, encoding, file)
    } else {
        write_kind::<TiffKindBig>(image, encoding, file)
    }
}

fn write_kind<K: TiffKind>(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    let rows_in_strip = super::rows_in(image, STRIP_BYTES).min(image.size().height);
    let mut all_fields = encoding.metadata.exif.to_vec();
    // A later field replaces an earlier one with its tag.
    all_fields.extend(image_fields(image, encoding, rows_in_strip)?);

    let mut encoder = TiffEncoder::<_, K>::new_generic(file)?;
    let mut children = Vec::new();
    for (tag, context) in [(Tag::ExifDirectory, Context::Exif), (Tag::GpsDirectory, Context::Gps)] {
        if all_fields.iter().any(|field| field.tag.context() == context) {
            let mut child = encoder.extra_directory()?;
            write_fields(&mut child, &all_fields, context)?;
            children.push((tag, child.finish_with_offsets()?.offset));
        }
    }

    let mut directory = encoder.image_directory()?;
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    super::in_strips(
        image,
        encoding,
        rows_in_strip,
        |rows| deflate(image, rows),
        |strip| {
            offsets.push(K::convert_offset(write_aligned(&mut directory, &strip)?)?);
            lengths.push(K::convert_offset(strip.len() as u64)?);
            Ok(())
        },
    )?;
    directory.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    directory.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
    children.into_iter().try_for_each(|(tag, offset)| directory.write_tag(tag, offset))?;
    write_fields(&mut directory, &all_fields, Context::Tiff)?;
    Ok(directory.finish()?)
}

fn image_fields(image: &Image, encoding: &Encoding, rows_in_strip: usize) -> Result<Vec<Field>> {
    let field = |tag: Tag, value| fields::new(exif::Tag(Context::Tiff, tag.to_u16()), value);
    let short = |tag, value: u16| field(tag, Value::Short(vec![value]));
    let long = |tag, value: usize| field(tag, Value::Long(vec![value as u32]));
    let (metadata, channels, is_float) = (encoding.metadata, image.channels(), image.sample() == Sample::F32);
    let mut list = vec![
        long(Tag::ImageWidth, image.size().width),
        long(Tag::ImageLength, image.size().height),
        long(Tag::RowsPerStrip, rows_in_strip),
        short(Tag::SamplesPerPixel, channels as u16),
        short(Tag::PlanarConfiguration, 1),
        short(Tag::PhotometricInterpretation, if image.is_grey() { 1 } else { 2 }),
        short(Tag::Compression, 8),
        // The float predictor is one that many readers lack.
        short(Tag::Predictor, if is_float { 1 } else { 2 }),
        field(Tag::BitsPerSample, Value::Short(vec![image.sample().bits() as u16; channels])),
        field(Tag::SampleFormat, Value::Short(vec![if is_float { 3 } else { 1 }; channels])),
    ];
    let [xmp, iptc, icc] = [700, 33723, 34675].map(Tag::from_u16_exhaustive);
    list.extend(image.alpha.is_some().then(|| short(Tag::ExtraSamples, 2)));
    list.extend(super::profile(image, image.is_grey())?.map(|bytes| field(icc, Value::Undefined(bytes, 0))));
    list.extend(metadata.xmp_packet().map(|packet| field(xmp, Value::Byte(packet.into_bytes()))));
    list.extend(metadata.iptc.as_ref().map(|bytes| field(iptc, Value::Undefined(bytes.to_vec(), 0))));
    if let Some(density) = metadata.density {
        // ImageJ's way of naming the unit takes the description, and suits only what ImageJ reads.
        let is_free = fields::find(&metadata.exif, exif::Tag::ImageDescription).is_none();
        if density.unit == DensityUnit::Micrometre && is_free && channels == 1 {
            list.extend(density.fields());
            list.push(field(Tag::ImageDescription, Value::Ascii(vec![b"ImageJ=1.11a\nunit=micron\n".to_vec()])));
        } else {
            list.extend(density.in_standard_unit().fields());
        }
    }
    Ok(list)
}

type Writer<'a, 'b, K> = DirectoryEncoder<'a, &'b mut dyn Sink, K>;

fn write_fields<K: TiffKind>(directory: &mut Writer<K>, list: &[Field], context: Context) -> Result<()> {
    let mut entries = Directory::empty();
    for field in list.iter().filter(|field| field.tag.context() == context) {
        let Some((kind, bytes)) = fields::to_entry(&field.value) else { continue };
        entries.extend([(Tag::from_u16_exhaustive(field.tag.number()), directory.write_entry_bytes(kind, &bytes)?)]);
        write_aligned(directory, &[])?;
    }
    directory.extend_from(&entries);
    Ok(())
}

/// Writes `bytes`, and pads the file so that what follows starts at an even offset.
fn write_aligned<K: TiffKind>(directory: &mut Writer<K>, bytes: &[u8]) -> Result<u64> {
    let offset = directory.write_data(bytes)?;
    if (offset + bytes.len() as u64) % 2 == 1 {
        directory.write_data(0u8)?;
    }
    Ok(offset)
}

fn deflate(image: &Image, rows: Range<usize>) -> Result<Vec<u8>> {
    let mut stream = ZlibEncoder::new(Vec::new(), Compression::new(DEFLATE_LEVEL));
    match image.sample() {
        Sample::U8 => stream.write_all(&differences(image, rows, u8::wrapping_sub)),
        Sample::U16 => stream.write_all(bytemuck::cast_slice(&differences(image, rows, u16::wrapping_sub))),
        Sample::F32 => stream.write_all(bytemuck::cast_slice(&super::interleave::<f32>(image, rows))),
    }?;
    Ok(stream.finish()?)
}

/// Each sample less the one to its left.
fn differences<T: Primitive>(image: &Image, rows: Range<usize>, subtract: impl Fn(T, T) -> T) -> Vec<T> {
    let (samples, channels) = (super::interleave::<T>(image, rows), image.channels());
    let mut differences = Vec::with_capacity(samples.len());
    for row in samples.chunks(image.size().width * channels) {
        differences.extend_from_slice(&row[..channels]);
        differences.extend(row[channels..].iter().zip(row).map(|(&own, &left)| subtract(own, left)));
    }
    differences
}
