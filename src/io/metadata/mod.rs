//! EXIF, XMP, IPTC and pixel size: what is kept of them, and how an edit changes them.

mod density;
pub(super) mod fields;
pub(super) mod xmp;

use std::sync::Arc;

use anyhow::Result;
use exif::{Context, Field, In, Tag, Value};
use serde::{Deserialize, Serialize};

pub use density::{Density, DensityUnit};

use super::orientation::Orientation;
use crate::pixels::{ColorSpace, Conversion, Image, Transform};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum MetadataPolicy {
    /// Keep EXIF, XMP, IPTC and pixel size
    #[default]
    Keep,
    /// Keep all but GPS data
    NoGps,
    /// Keep only the colour profile
    Strip,
}

/// Metadata as a decoder finds it.
#[derive(Default)]
pub(super) struct Tags {
    pub exif: Vec<Field>,
    pub xmp: Option<Vec<u8>>,
    pub iptc: Option<Vec<u8>>,
    /// The container's own, which goes before EXIF's.
    pub density: Option<Density>,
    pub primaries: Option<exr::meta::attribute::Chromaticities>,
    pub exif_is_damaged: bool,
}

impl Tags {
    pub fn new(exif: Option<&[u8]>, xmp: Option<&[u8]>) -> Self {
        let exif = exif.map(fields::parse);
        let exif_is_damaged = matches!(exif, Some(None));
        Self {
            exif: exif.flatten().unwrap_or_default(),
            xmp: xmp.map(<[u8]>::to_vec),
            exif_is_damaged,
            ..Self::default()
        }
    }

    pub fn orientation(&self) -> Orientation {
        fields::number(&self.exif, Tag::Orientation).map_or(Orientation::UPRIGHT, Orientation)
    }

    /// Cameras set to Adobe RGB embed no profile, and say so in this way.
    pub fn says_adobe_rgb(&self) -> bool {
        fields::number(&self.exif, Tag::ColorSpace) != Some(1)
            && fields::text(&self.exif, Tag::InteroperabilityIndex).is_some_and(|index| index == "R03")
    }
}

/// Describes the upright image, and holds no thumbnail. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub(super) exif: Arc<[Field]>,
    /// The packet's root element.
    pub(super) xmp: Option<Arc<str>>,
    pub(super) iptc: Option<Arc<[u8]>>,
    /// An OpenEXR source's, for writing it again unconverted.
    pub(super) primaries: Option<exr::meta::attribute::Chromaticities>,
    pub density: Option<Density>,
}

impl Metadata {
    pub(super) fn new(tags: Tags, orientation: Orientation, warnings: &mut Vec<String>) -> Self {
        if tags.exif_is_damaged {
            warnings.push("the EXIF data is damaged, so it is left out, and the image may not be upright".into());
        }
        let density = tags.density.or_else(|| Density::from_fields(&tags.exif));
        let xmp = tags.xmp.and_then(|packet| {
            xmp::read(&packet).inspect_err(|error| warnings.push(format!("the XMP data is left out: {error}"))).ok()
        });
        Self {
            exif: tags.exif.into_iter().filter(fields::survives_editing).collect(),
            xmp: xmp.map(Arc::from),
            iptc: tags.iptc.map(Arc::from),
            primaries: tags.primaries,
            density: density.map(|density| if orientation.transposes() { density.transposed() } else { density }),
        }
    }

    /// The metadata to write beside `result`, whose pixels came from the source's through `from_source`.
    pub fn for_export(&self, policy: MetadataPolicy, result: &Image, from_source: Transform) -> Self {
        if policy == MetadataPolicy::Strip {
            return Self { primaries: self.primaries, ..Self::default() };
        }
        let without_gps = policy == MetadataPolicy::NoGps;
        let moved = from_source != Transform::IDENTITY;
        let is_dropped =
            |tag: Tag| (without_gps && tag.context() == Context::Gps) || (moved && fields::is_in_source_pixels(tag));
        let mut exif: Vec<Field> = self.exif.iter().filter(|field| !is_dropped(field.tag)).cloned().collect();
        if !exif.is_empty() {
            let is_srgb = matches!(result.space.conversion_to(&ColorSpace::srgb()), Ok(Conversion::Identity));
            exif.push(fields::new(Tag::Orientation, Value::Short(vec![1])));
            if exif.iter().any(|field| field.tag.context() == Context::Exif) {
                exif.extend([
                    fields::new(Tag::PixelXDimension, Value::Long(vec![result.size().width as u32])),
                    fields::new(Tag::PixelYDimension, Value::Long(vec![result.size().height as u32])),
                    fields::new(Tag::ColorSpace, Value::Short(vec![if is_srgb { 1 } else { 0xffff }])),
                ]);
            }
        }
        Self {
            exif: exif.into(),
            xmp: self
                .xmp
                .clone()
                .and_then(|xmp| if without_gps { xmp::without_gps(&xmp).map(Arc::from) } else { Some(xmp) }),
            density: self.density.and_then(|density| density.through(from_source)),
            ..self.clone()
        }
    }

    /// EXIF as JPEG, PNG, WebP and AVIF store it. `density` is for formats with no place of their own for it.
    pub(super) fn exif_block(&self, needs_density: bool) -> Result<Option<Vec<u8>>> {
        if self.exif.is_empty() && !(needs_density && self.density.is_some()) {
            return Ok(None);
        }
        let density = self.density.into_iter().flat_map(|density| density.in_standard_unit().fields());
        fields::write(&self.exif.iter().cloned().chain(density).collect::<Vec<_>>()).map(Some)
    }

    pub(super) fn xmp_packet(&self) -> Option<String> {
        self.xmp.as_deref().map(xmp::packet)
    }

    /// Each EXIF tag's name and value, for people to read.
    pub fn exif_entries(&self) -> Vec<(String, String)> {
        let named = self.exif.iter().filter(|field| field.tag.description().is_some() && field.ifd_num == In::PRIMARY);
        let show = |field: &Field| fields::text(&self.exif, field.tag).unwrap_or_else(|| fields::readable(field));
        named.map(|field| (field.tag.to_string(), show(field))).collect()
    }

    pub fn has_gps(&self) -> bool {
        self.exif.iter().any(|field| field.tag == Tag::GPSLatitude) || self.xmp.as_deref().is_some_and(xmp::has_gps)
    }

    pub fn xmp(&self) -> Option<&str> {
        self.xmp.as_deref()
    }

    pub fn has_iptc(&self) -> bool {
        self.iptc.is_some()
    }

    /// Whether the values are linear light in primaries that an OpenEXR file can name again.
    pub fn has_exr_primaries(&self) -> bool {
        self.primaries.is_some()
    }
}
