//! Exports one image.

use std::path::Path;

use anyhow::{Result, ensure};

use super::protected::Protected;
use super::{Options, Profile};
use crate::chain::{Chain, Step};
use crate::engine::{Engine, Output, Progress, Rendered};
use crate::io::{self, Encoding, Format, Source};
use crate::pixels::{ColorSpace, Image, Sample, Transfer};

/// Writes atomically, and never over the source or a file that the chain names.
pub fn export_one(
    engine: &Engine,
    source: &Source,
    chain: &Chain,
    options: &Options,
    destination: &Path,
    overwrite: bool,
    progress: &Progress,
) -> Result<()> {
    export_with_notes(engine, source, chain, options, destination, overwrite, progress).map(drop)
}

/// The notes say what the format could not keep.
pub fn export_with_notes(
    engine: &Engine,
    source: &Source,
    chain: &Chain,
    options: &Options,
    destination: &Path,
    overwrite: bool,
    progress: &Progress,
) -> Result<Vec<String>> {
    let format = options.format_for(destination)?;
    Protected::of(chain.files().chain([source.path.as_path()])).check(destination)?;
    ensure!(overwrite || !io::resolve(destination).exists(), "{} already exists", destination.display());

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
    let Rendered { image, from_source } = render(engine, &source.image, chain, &output, options.long_edge, progress)?;

    let encoding = Encoding {
        format,
        quality: options.quality,
        subsampling: options.subsampling,
        lossless: options.lossless,
        metadata: &source.metadata.for_export(options.metadata, &image, from_source),
        proceed: &|| Ok(progress.check()?),
    };
    let mut notes = io::atomic::write(destination, overwrite, |file| {
        let notes = io::encode(&image, &encoding, file)?;
        progress.check()?;
        Ok(notes)
    })?;
    if sample == Sample::U8 && !image.is_grey() && image.space.transfer()[0] == Transfer::Linear {
        notes.push("linear light in 8 bits shows bands in the shadows; converting to sRGB avoids them".into());
    }
    Ok(notes)
}

/// Puts the result on the clipboard as 8-bit sRGB.
pub fn copy_to_clipboard(engine: &Engine, image: &Image, chain: &Chain, progress: &Progress) -> Result<()> {
    let output = Output { sample: Some(Sample::U8), space: Some(ColorSpace::srgb()), background: None };
    io::clipboard::copy(&engine.render(image, chain, &output, progress)?.image)
}

fn render(
    engine: &Engine,
    image: &Image,
    chain: &Chain,
    output: &Output,
    long_edge: Option<usize>,
    progress: &Progress,
) -> Result<Rendered> {
    let mut chain = chain.clone();
    if let Some(long_edge) = long_edge {
        let size = engine.result_size(image, &chain)?;
        if size.width.max(size.height) > long_edge {
            chain.steps.push(Step::parse(&format!("resize:long_edge={long_edge}"))?);
        }
    }
    engine.render(image, &chain, output, progress)
}
