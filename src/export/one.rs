//! Exports one image.

use std::borrow::Borrow;
use std::path::Path;

use anyhow::Result;

use super::protected::check_destination;
use super::{Options, Prepared, data_notes};
use crate::chain::Chain;
use crate::engine::{Engine, Output, Progress};
use crate::io::{self, Metadata, Source};
use crate::pixels::{ColorSpace, Image, Sample, Transfer};

/// Writes atomically, and never over the source or a file that the chain names. The notes say what the format could
/// not keep. A source that is handed over makes room for the encoder.
pub fn export_one(
    engine: &Engine,
    held: impl Borrow<Source>,
    chain: &Chain,
    options: &Options,
    destination: &Path,
    overwrite: bool,
    progress: &Progress,
) -> Result<Vec<String>> {
    let (source, format) = (held.borrow(), options.format_for(destination)?);
    check_destination(destination, overwrite, chain.files().chain([source.path.as_path()]))?;
    let prepared = Prepared::render(engine, source, chain, options, format, progress)?;
    let clipping = prepared.clipping(engine, &source.image, chain, progress)?;
    let rescaling = data_notes::rescaling(engine, &source.image, chain, progress)?;
    drop(held);
    let (mut notes, image) = (prepared.write(options, destination, overwrite, progress)?, &prepared.image);
    notes.extend(rescaling.into_iter().chain(clipping));
    if image.sample() == Sample::U8 && !image.is_grey() && image.space.transfer()[0] == Transfer::Linear {
        notes.push("linear light in 8 bits shows bands in the shadows; converting to sRGB avoids them".into());
    }
    Ok(notes)
}

/// Writes measurements, such as scores or differences, as they are and with no metadata.
pub fn save_map(image: Image, destination: &Path, overwrite: bool) -> Result<()> {
    let options = Options { quality: 100, lossless: true, ..Options::default() };
    let prepared = Prepared { image, metadata: Metadata::default(), format: options.format_for(destination)? };
    prepared.write(&options, destination, overwrite, &Progress::default()).map(drop)
}

/// Puts the result on the clipboard as 8-bit sRGB.
pub fn copy_to_clipboard(engine: &Engine, image: &Image, chain: &Chain, progress: &Progress) -> Result<()> {
    let output = Output { sample: Some(Sample::U8), space: Some(ColorSpace::srgb()), background: None };
    io::clipboard::copy(&engine.render(image, chain, &output, progress)?.image)
}
