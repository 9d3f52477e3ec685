//! EXIF fields: reading, choosing and writing them, in a block of their own or in a TIFF's directories.

use std::io::Cursor;

use anyhow::{Context as _, Result};
use exif::{Context, Field, In, Rational, SRational, Tag, Value};
use tiff::tags::Type;

pub fn new(tag: Tag, value: Value) -> Field {
    Field { tag, ifd_num: In::PRIMARY, value }
}

/// The main image's fields, as many as can be read. `None` if the block is not EXIF at all.
pub fn parse(block: &[u8]) -> Option<Vec<Field>> {
    let block = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
    let read = exif::Reader::new().continue_on_error(true).read_raw(block.to_vec());
    let exif = read.or_else(|error| error.distill_partial_result(|_| {})).ok()?;
    Some(exif.fields().filter(|field| field.ifd_num == In::PRIMARY).cloned().collect())
}

pub fn write(fields: &[Field]) -> Result<Vec<u8>> {
    let mut sorted: Vec<&Field> = fields.iter().collect();
    sorted.sort_by_key(|field| field.tag.number());
    let mut writer = exif::experimental::Writer::new();
    sorted.into_iter().for_each(|field| writer.push_field(field));
    let mut block = Cursor::new(Vec::new());
    writer.write(&mut block, false).context("the EXIF data cannot be written")?;
    Ok(block.into_inner())
}

pub fn find(fields: &[Field], tag: Tag) -> Option<&Value> {
    fields.iter().find(|field| field.tag == tag).map(|field| &field.value)
}

pub fn number(fields: &[Field], tag: Tag) -> Option<u32> {
    find(fields, tag)?.get_uint(0)
}

pub fn text(fields: &[Field], tag: Tag) -> Option<String> {
    let Value::Ascii(lines) = find(fields, tag)? else { return None };
    Some(String::from_utf8_lossy(lines.first()?).trim().to_owned())
}

/// With its unit, and a fraction rounded as a camera shows it.
pub fn readable(field: &Field) -> String {
    let rounded = |value: f64| (1e3 * value).round();
    let value = match &field.value {
        Value::Rational(list) if field.tag.context() == Context::Exif && list.iter().all(|part| part.denom > 0) => {
            let round = |part: &Rational| match part.to_f64() {
                seconds if field.tag == Tag::ExposureTime && seconds > 0.0 && seconds < 0.3 => {
                    Rational { num: 1, denom: seconds.recip().round() as u32 }
                }
                value if (0.1..1e6).contains(&value) => Rational { num: rounded(value) as u32, denom: 1000 },
                _ => *part,
            };
            match list.iter().map(round).collect::<Vec<_>>() {
                list if field.tag == Tag::ExposureTime && list.first().is_some_and(|time| time.num > 1) => {
                    return format!("{} s", list[0].to_f64());
                }
                list => Value::Rational(list),
            }
        }
        Value::SRational(list) if list.iter().all(|part| part.to_f64().abs() < 1e6) => Value::SRational(
            list.iter().map(|part| SRational { num: rounded(part.to_f64()) as i32, denom: 1000 }).collect(),
        ),
        other => other.clone(),
    };
    new(field.tag, value).display_value().with_unit(()).to_string()
}

/// Whether a field still holds once the pixels are decoded, edited and stored anew.
pub fn survives_editing(field: &Field) -> bool {
    const DOCUMENT_NAME: u16 = 269;
    const PAGE_NAME: u16 = 285;
    const HOST_COMPUTER: u16 = 316;
    const RATING: u16 = 18246;
    const RATING_PERCENT: u16 = 18249;
    const WINDOWS_TITLE: u16 = 40091;
    const WINDOWS_SUBJECT: u16 = 40095;
    const WINDOWS_PADDING: u16 = 59932;
    const WINDOWS_OFFSET: u16 = 59933;
    match field.tag {
        _ if matches!(field.value, Value::Unknown(..)) => false,
        Tag::ImageDescription => {
            text(std::slice::from_ref(field), field.tag).is_some_and(|text| !describes_layout(&text))
        }
        Tag::Make | Tag::Model | Tag::Software | Tag::DateTime | Tag::Artist | Tag::Copyright => true,
        Tag(Context::Tiff, number) => matches!(
            number,
            DOCUMENT_NAME | PAGE_NAME | HOST_COMPUTER | RATING | RATING_PERCENT | WINDOWS_TITLE..=WINDOWS_SUBJECT
        ),
        // Maker notes hold previews of the unedited picture, positions, and offsets that break when they move.
        Tag::MakerNote | Tag::InteropIFDPointer | Tag::PixelXDimension | Tag::PixelYDimension | Tag::ColorSpace => {
            false
        }
        Tag::ComponentsConfiguration | Tag::CompressedBitsPerPixel | Tag::Gamma => false,
        Tag(Context::Exif, number) => !matches!(number, WINDOWS_PADDING | WINDOWS_OFFSET),
        Tag(context, _) => context == Context::Gps,
    }
}

/// ImageJ, OME and tifffile describe a stack's shape here, and would misread a single image that claimed it.
fn describes_layout(description: &str) -> bool {
    description.starts_with("ImageJ=") || description.starts_with("{\"shape\"") || description.contains("<OME")
}

pub fn is_in_source_pixels(tag: Tag) -> bool {
    matches!(
        tag,
        Tag::SubjectArea
            | Tag::SubjectLocation
            | Tag::FocalPlaneXResolution
            | Tag::FocalPlaneYResolution
            | Tag::FocalPlaneResolutionUnit
    )
}

/// A value from a TIFF entry's bytes, which are in this machine's order.
pub fn from_entry(kind: Type, bytes: &[u8]) -> Option<Value> {
    fn list<T: bytemuck::Pod>(bytes: &[u8]) -> Vec<T> {
        bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }
    Some(match kind {
        Type::BYTE => Value::Byte(bytes.to_vec()),
        Type::ASCII => {
            Value::Ascii(bytes.strip_suffix(&[0]).unwrap_or(bytes).split(|&b| b == 0).map(<[u8]>::to_vec).collect())
        }
        Type::SHORT => Value::Short(list(bytes)),
        Type::LONG => Value::Long(list(bytes)),
        Type::RATIONAL => {
            Value::Rational(list(bytes).into_iter().map(|[num, denom]: [u32; 2]| Rational { num, denom }).collect())
        }
        Type::SBYTE => Value::SByte(list(bytes)),
        Type::UNDEFINED => Value::Undefined(bytes.to_vec(), 0),
        Type::SSHORT => Value::SShort(list(bytes)),
        Type::SLONG => Value::SLong(list(bytes)),
        Type::SRATIONAL => {
            Value::SRational(list(bytes).into_iter().map(|[num, denom]: [i32; 2]| SRational { num, denom }).collect())
        }
        Type::FLOAT => Value::Float(list(bytes)),
        Type::DOUBLE => Value::Double(list(bytes)),
        _ => return None,
    })
}

/// The reverse of [`from_entry`].
pub fn to_entry(value: &Value) -> Option<(Type, Vec<u8>)> {
    fn bytes<T: bytemuck::Pod>(list: &[T]) -> Vec<u8> {
        bytemuck::cast_slice(list).to_vec()
    }
    Some(match value {
        Value::Byte(list) => (Type::BYTE, list.clone()),
        Value::Ascii(lines) => (Type::ASCII, lines.iter().flat_map(|line| line.iter().copied().chain([0])).collect()),
        Value::Short(list) => (Type::SHORT, bytes(list)),
        Value::Long(list) => (Type::LONG, bytes(list)),
        Value::Rational(list) => (Type::RATIONAL, list.iter().flat_map(|r| bytes(&[r.num, r.denom])).collect()),
        Value::SByte(list) => (Type::SBYTE, bytes(list)),
        Value::Undefined(list, _) => (Type::UNDEFINED, list.clone()),
        Value::SShort(list) => (Type::SSHORT, bytes(list)),
        Value::SLong(list) => (Type::SLONG, bytes(list)),
        Value::SRational(list) => (Type::SRATIONAL, list.iter().flat_map(|r| bytes(&[r.num, r.denom])).collect()),
        Value::Float(list) => (Type::FLOAT, bytes(list)),
        Value::Double(list) => (Type::DOUBLE, bytes(list)),
        Value::Unknown(..) => return None,
    })
}
