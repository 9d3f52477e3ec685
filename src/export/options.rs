//! What an export is to be like.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::ByteSize;
use crate::io::{Format, MetadataPolicy, Subsampling};
use crate::pixels::Sample;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// `None` follows the destination's extension, or in a folder each source's format.
    pub format: Option<Format>,
    /// `None` keeps the source's, where the format allows.
    pub depth: Option<Sample>,
    /// From 1 to 100, for JPEG, lossy WebP and AVIF.
    pub quality: u8,
    /// The quality is lowered until the file is no larger.
    pub max_bytes: Option<ByteSize>,
    pub subsampling: Subsampling,
    /// For WebP.
    pub lossless: bool,
    pub profile: Profile,
    pub metadata: MetadataPolicy,
    /// The sRGB colour behind transparency, in a format that has none.
    pub background: [u8; 3],
    /// A larger result is shrunk until its longer side has this many pixels.
    pub long_edge: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// Keep the source's colour space, and embed its profile
    #[default]
    Keep,
    /// Convert to sRGB
    Srgb,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: None,
            depth: None,
            quality: 90,
            max_bytes: None,
            subsampling: Subsampling::default(),
            lossless: false,
            profile: Profile::default(),
            metadata: MetadataPolicy::default(),
            background: [255; 3],
            long_edge: None,
        }
    }
}

impl Options {
    /// The format to write at `destination`, if these options suit it.
    pub fn format_for(&self, destination: &Path) -> Result<Format> {
        let named = Format::from_path(destination);
        let format = self.format.or(named).with_context(|| {
            let known = Format::ALL.map(Format::extension).join(", ");
            format!("{} does not end in a format that can be written: {known}", destination.display())
        })?;
        let is_misnamed = named != Some(format) && crate::io::has_image_extension(destination);
        ensure!(!is_misnamed, "{} is not a name for a {format} file", destination.display());
        self.check(format)?;
        Ok(format)
    }

    /// Whether `format` is written with a quality.
    pub fn is_lossy(&self, format: Format) -> bool {
        format.is_lossy() && !(self.lossless && format == Format::WebP)
    }

    pub fn check(&self, format: Format) -> Result<()> {
        ensure!(
            self.max_bytes.is_none() || self.is_lossy(format),
            "lossless {format} has no quality to lower; a size limit is for JPEG, lossy WebP and AVIF"
        );
        if let Some(depth) = self.depth {
            let depths: Vec<String> = format.depths().iter().map(Sample::to_string).collect();
            ensure!(format.depths().contains(&depth), "{format} holds {} samples, not {depth}", depths.join(" or "));
        }
        Ok(())
    }
}
