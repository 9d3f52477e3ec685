//! The formats that are written, and the extensions that are read.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::pixels::{Sample, Size};

/// For file dialogs and for searching folders. A file's content decides how it is read.
pub const EXTENSIONS: &[&str] = &[
    "jpg", "jpeg", "jpe", "jfif", "png", "apng", "tif", "tiff", "btf", "webp", "gif", "bmp", "pbm", "pgm", "ppm",
    "pnm", "pam", "pfm", "exr", "hdr", "jxl", "heic", "heif", "hif", "avif", "3fr", "ari", "arw", "cr2", "cr3", "crw",
    "dcr", "dcs", "dng", "erf", "fff", "iiq", "kdc", "mef", "mos", "mrw", "nef", "nrw", "orf", "ori", "pef", "raf",
    "raw", "rw2", "rwl", "srw",
];

pub fn has_image_extension(path: &Path) -> bool {
    EXTENSIONS.contains(&extension_of(path).as_str())
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Jpeg,
    Png,
    Tiff,
    WebP,
    Avif,
    Exr,
}

impl Format {
    pub const ALL: [Self; 6] = [Self::Jpeg, Self::Png, Self::Tiff, Self::WebP, Self::Avif, Self::Exr];

    pub fn name(self) -> &'static str {
        match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::Tiff => "TIFF",
            Self::WebP => "WebP",
            Self::Avif => "AVIF",
            Self::Exr => "OpenEXR",
        }
    }

    /// The usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Jpeg => &["jpg", "jpeg", "jpe", "jfif"],
            Self::Png => &["png"],
            Self::Tiff => &["tif", "tiff"],
            Self::WebP => &["webp"],
            Self::Avif => &["avif"],
            Self::Exr => &["exr"],
        }
    }

    pub fn extension(self) -> &'static str {
        self.extensions()[0]
    }

    /// Narrowest first. AVIF stores 12 bits of a 16-bit image.
    pub fn depths(self) -> &'static [Sample] {
        match self {
            Self::Jpeg | Self::WebP => &[Sample::U8],
            Self::Png | Self::Avif => &[Sample::U8, Sample::U16],
            Self::Tiff => &Sample::ALL,
            Self::Exr => &[Sample::F32],
        }
    }

    /// The narrowest depth that holds `source`, or else the widest.
    pub fn depth_for(self, source: Sample) -> Sample {
        let depths = self.depths();
        depths.iter().copied().find(|&depth| depth >= source).unwrap_or(depths[depths.len() - 1])
    }

    pub fn has_alpha(self) -> bool {
        self != Self::Jpeg
    }

    /// Whether a quality setting applies.
    pub fn is_lossy(self) -> bool {
        matches!(self, Self::Jpeg | Self::WebP | Self::Avif)
    }

    pub fn check_size(self, size: Size) -> Result<()> {
        let limit = match self {
            // The format allows 65535, but libjpeg, and so most programs, stop here.
            Self::Jpeg => 65500,
            Self::WebP => 16383,
            Self::Avif => 32767,
            Self::Png | Self::Tiff | Self::Exr => Size::MAX_SIDE,
        };
        ensure!(
            size.width.max(size.height) <= limit,
            "{size} is past {self}'s limit of {limit} pixels a side; resize it, or choose PNG or TIFF"
        );
        Ok(())
    }

    /// The format that a file's extension names.
    pub fn from_path(path: &Path) -> Option<Self> {
        extension_of(path).parse().ok()
    }

    /// The source's own format if it can be written, or else the one nearest in kind.
    pub fn nearest_to(source: &Path) -> Self {
        Self::from_path(source).unwrap_or_else(|| match extension_of(source).as_str() {
            "heic" | "heif" | "hif" => Self::Jpeg,
            "hdr" => Self::Exr,
            "apng" | "gif" | "bmp" | "pbm" | "pgm" | "ppm" | "pnm" | "pam" | "jxl" => Self::Png,
            _ => Self::Tiff,
        })
    }
}

impl std::str::FromStr for Format {
    type Err = anyhow::Error;

    fn from_str(extension: &str) -> Result<Self> {
        let wanted = extension.trim().trim_start_matches('.').to_ascii_lowercase();
        Self::ALL.into_iter().find(|format| format.extensions().contains(&wanted.as_str())).with_context(|| {
            format!("`{extension}` is not a format that can be written: {}", Self::ALL.map(Self::extension).join(", "))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
