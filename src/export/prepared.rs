//! A result that is ready for its encoder, and the search for the quality that fits a size.

use std::io::{Cursor, Seek, Write};
use std::path::Path;

use anyhow::{Result, bail};

use super::{ByteSize, Options, Profile};
use crate::chain::{Chain, Step};
use crate::engine::{Engine, Output, Progress, Rendered};
use crate::io::{self, Encoding, Format, Metadata, Source};
use crate::pixels::{ColorSpace, Image};

/// Has the size, depth and colour space to be stored.
pub struct Prepared {
    pub image: Image,
    pub metadata: Metadata,
    pub format: Format,
}

/// A file in memory.
pub struct Encoded {
    pub bytes: Vec<u8>,
    pub quality: u8,
    /// What the format could not keep.
    pub notes: Vec<String>,
}

impl Prepared {
    pub fn render(
        engine: &Engine,
        source: &Source,
        chain: &Chain,
        options: &Options,
        format: Format,
        progress: &Progress,
    ) -> Result<Self> {
        let sample = options.depth.unwrap_or(format.depth_for(source.image.sample()));
        let space = match (format, options.profile) {
            (Format::Exr, _) if source.image.holds_counts => None,
            (Format::Exr, Profile::Keep) if source.metadata.has_exr_primaries() => None,
            (Format::Exr, _) => Some(ColorSpace::linear()),
            (_, Profile::Srgb) => Some(ColorSpace::srgb()),
            (_, Profile::Keep) => None,
        };
        let output =
            Output { sample: Some(sample), space, background: (!format.has_alpha()).then_some(options.background) };

        let mut chain = chain.clone();
        if let Some(long_edge) = options.long_edge {
            let size = engine.result_size(&source.image, &chain)?;
            if size.width.max(size.height) > long_edge {
                chain.steps.push(Step::parse(&format!("resize:long_edge={long_edge}"))?);
            }
        }
        let Rendered { image, from_source } = engine.render(&source.image, &chain, &output, progress)?;
        Ok(Self { metadata: source.metadata.for_export(options.metadata, &image, from_source), image, format })
    }

    /// Writes atomically. The notes say what the format could not keep.
    pub fn write(&self, options: &Options, path: &Path, overwrite: bool, progress: &Progress) -> Result<Vec<String>> {
        let fitted = options.max_bytes.map(|_| self.encode(options, progress)).transpose()?;
        io::atomic::write(path, overwrite, |file| {
            let notes = match fitted {
                Some(Encoded { bytes, quality, mut notes }) => {
                    file.write_all(&bytes)?;
                    notes.push(format!("quality {quality} gives {}", ByteSize(bytes.len() as u64)));
                    notes
                }
                None => self.encode_into(file, options, options.quality, progress)?,
            };
            progress.check()?;
            Ok(notes)
        })
    }

    /// Under a size limit, bisects for the highest quality that fits, which takes seven tries or eight.
    pub fn encode(&self, options: &Options, progress: &Progress) -> Result<Encoded> {
        let attempt = |quality| {
            progress.check()?;
            let mut file = Cursor::new(Vec::new());
            let notes = self.encode_into(&mut file, options, quality, progress)?;
            anyhow::Ok(Encoded { bytes: file.into_inner(), quality, notes })
        };
        let Some(limit) = options.max_bytes else { return attempt(options.quality) };
        let (mut best, mut fits, mut too_high, mut smallest) = (None, 0, options.quality + 1, 0);
        // A ceiling that the user chose often fits as it is.
        let mut quality = if options.quality < 100 { options.quality } else { 50 };
        while fits < quality {
            let encoded = attempt(quality)?;
            match encoded.bytes.len() as u64 {
                length if length <= limit.0 => (best, fits) = (Some(encoded), quality),
                length => (too_high, smallest) = (quality, length),
            }
            quality = fits.midpoint(too_high);
        }
        let Some(best) = best else {
            let smallest = ByteSize(smallest);
            bail!("even at quality 1 the file takes {smallest}, over the limit of {limit}; shrink it or strip metadata")
        };
        Ok(best)
    }

    fn encode_into(
        &self,
        file: &mut (impl Write + Seek),
        options: &Options,
        quality: u8,
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let encoding = Encoding {
            format: self.format,
            quality,
            subsampling: options.subsampling,
            lossless: options.lossless,
            metadata: &self.metadata,
            proceed: &|| Ok(progress.check()?),
        };
        io::encode(&self.image, &encoding, file)
    }
}
