//! A TIFF's pages and their metadata.

use std::collections::HashSet;
use std::io::Cursor;

use anyhow::Result;
use exif::{Context, Field};
use tiff::Directory;
use tiff::decoder::{Decoder, IfdDecoder, Limits};
use tiff::tags::{ByteOrder, IfdPointer, Tag, Type, ValueBuffer};

use super::page::Page;
use crate::io::metadata::{Tags, fields};

pub struct Directories<'a> {
    decoder: Decoder<Cursor<&'a [u8]>>,
    pages: Vec<IfdPointer>,
}

impl<'a> Directories<'a> {
    pub fn read(bytes: &'a [u8], warnings: &mut Vec<String>) -> Result<Self> {
        let mut limits = Limits::default();
        // No tag is larger than its file.
        limits.ifd_value_size = limits.ifd_value_size.max(bytes.len());
        let mut decoder = Decoder::new(Cursor::new(bytes))?.with_limits(limits);
        let (mut pages, mut seen, mut next) = (Vec::new(), HashSet::new(), decoder.ifd_pointer());
        let first = next;
        while let Some(pointer) = next.filter(|pointer| seen.insert(pointer.0)) {
            let Ok(directory) = decoder.read_directory(pointer) else {
                warnings.push(format!("the file is truncated or damaged after page {}", pages.len()));
                break;
            };
            // Bit 0 marks a thumbnail or a level of a pyramid, and bit 2 a mask.
            let kind = decoder.read_directory_tags(&directory).find_tag_unsigned::<u32>(Tag::NewSubfileType);
            if kind.ok().flatten().unwrap_or(0) & 0b101 == 0 {
                pages.push(pointer);
            }
            next = directory.next();
        }
        if pages.is_empty() {
            pages.extend(first);
        }
        Ok(Self { decoder, pages })
    }

    pub fn pages(&self) -> usize {
        self.pages.len()
    }

    /// A page's layout, metadata and ICC profile.
    pub fn page(&mut self, index: usize) -> Result<(Page, Tags, Option<Vec<u8>>)> {
        let is_big_endian = self.decoder.byte_order() == ByteOrder::BigEndian;
        let directory = self.decoder.read_directory(self.pages[index])?;
        let mut entries = self.decoder.read_directory_tags(&directory);
        let page = Page::read(&mut entries, is_big_endian)?;
        let [xmp, iptc, icc] = [700, 33723, 34675].map(|tag| stored_bytes(&mut entries, Tag::from_u16_exhaustive(tag)));
        let children = [(Tag::ExifDirectory, Context::Exif), (Tag::GpsDirectory, Context::Gps)]
            .map(|(tag, context)| Some((entries.find_tag(tag).ok()??.into_ifd_pointer().ok()?, context)));

        let mut tags = Tags { xmp, iptc, exif: self.fields(&directory, Context::Tiff), ..Tags::default() };
        for (pointer, context) in children.into_iter().flatten() {
            match self.decoder.read_directory(pointer) {
                Ok(child) => tags.exif.extend(self.fields(&child, context)),
                Err(_) => tags.exif_is_damaged = true,
            }
        }
        if index > 0 && fields::find(&tags.exif, exif::Tag::ImageDescription).is_none() {
            // ImageJ and OME describe a whole stack, with its unit of length, on the first page.
            let first = self.decoder.read_directory(self.pages[0])?;
            let fields = self.fields(&first, Context::Tiff);
            tags.exif.extend(fields.into_iter().filter(|field| field.tag == exif::Tag::ImageDescription));
        }
        Ok((page, tags, icc))
    }

    fn fields(&mut self, directory: &Directory, context: Context) -> Vec<Field> {
        const PHOTOSHOP_LAYERS: u16 = 37724;
        let mut entries = self.decoder.read_directory_tags(directory);
        let field = |(tag, _): (Tag, _)| {
            let mut buffer = ValueBuffer::empty(Type::BYTE);
            entries.find_tag_buf(tag, &mut buffer).ok()??;
            buffer.set_byte_order(ByteOrder::native());
            let value = fields::from_entry(buffer.data_type(), buffer.as_bytes())?;
            Some(fields::new(exif::Tag(context, tag.to_u16()), value))
        };
        directory.iter().filter(|(tag, _)| tag.to_u16() != PHOTOSHOP_LAYERS).filter_map(field).collect()
    }
}

/// A tag's bytes as they lie in the file, whatever type it claims.
pub fn stored_bytes(entries: &mut IfdDecoder, tag: Tag) -> Option<Vec<u8>> {
    let mut buffer = ValueBuffer::empty(Type::BYTE);
    entries.find_tag_buf(tag, &mut buffer).ok()??;
    Some(buffer.as_bytes().to_vec())
}
