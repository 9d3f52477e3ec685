//! OpenEXR in 32-bit floats, with colour multiplied by alpha as the format requires.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::BlockDescription;
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType};
use exr::meta::header::Header;
use exr::prelude::Compression;
use flate2::write::ZlibEncoder;

use super::{Encoding, Sink};
use crate::pixels::{ColorSpace, Image, Size};

const COMPRESSION: Compression = Compression::ZIP16;
const DEFLATE_LEVEL: u32 = 3;

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    let (Size { width, height }, rows) = (image.size(), COMPRESSION.scan_lines_per_block());
    let colors = if image.is_grey() { &["Y"][..] } else { &["B", "G", "R"] };
    let names = image.alpha.iter().map(|_| &"A").chain(colors);
    let channels = names.map(|&name| ChannelDescription::named(name, SampleType::F32)).collect();
    let mut header = Header::new("".into(), (width, height), channels).with_encoding(
        COMPRESSION,
        BlockDescription::ScanLines,
        LineOrder::Increasing,
    );
    header.own_attributes.layer_name = None;
    header.shared_attributes.chromaticities =
        encoding.metadata.primaries.filter(|_| image.space != ColorSpace::linear());

    let mut outcome = Ok(());
    let finished = exr::block::write(file, [header].into_iter().collect(), true, |_, writer| {
        let block = |rows: Range<usize>| Ok((rows.start, compressed(lines(image, rows))?));
        outcome = super::in_strips(image, encoding, rows, block, |(top, compressed_pixels_le)| {
            let block = CompressedScanLineBlock { y_coordinate: top.try_into()?, compressed_pixels_le };
            Ok(writer.write_chunk(
                top / rows,
                Chunk { layer_index: 0, compressed_block: CompressedBlock::ScanLine(block) },
            )?)
        });
        if outcome.is_ok() { Ok(()) } else { Err(exr::error::Error::Aborted) }
    });
    outcome.and(finished.map_err(Into::into))
}

/// Row by row, the channels in the order of their names.
fn lines(image: &Image, rows: Range<usize>) -> Vec<[u8; 4]> {
    let mut samples = Vec::with_capacity(rows.len() * image.size().width * image.channels());
    for y in rows {
        let alpha = image.alpha.as_ref().map(|alpha| alpha.row::<f32>(0, y));
        samples.extend(alpha.into_iter().flatten().map(|alpha| alpha.to_le_bytes()));
        for row in (0..image.color.layout().planes).rev().map(|plane| image.color.row::<f32>(plane, y)) {
            match alpha {
                Some(alpha) => {
                    samples.extend(row.iter().zip(alpha).map(|(color, alpha)| (color * alpha).to_le_bytes()))
                }
                None => samples.extend(row.iter().map(|color| color.to_le_bytes())),
            }
        }
    }
    samples
}

/// The format's ZIP: the even bytes and then the odd ones, as differences, deflated. The `exr` crate's own is far slower.
fn compressed(samples: Vec<[u8; 4]>) -> Result<Vec<u8>> {
    let pairs = samples.as_flattened().as_chunks::<2>().0;
    let halves: Vec<u8> = pairs.iter().map(|pair| pair[0]).chain(pairs.iter().map(|pair| pair[1])).collect();
    let steps = halves.iter().zip(&halves[1..]).map(|(before, byte)| byte.wrapping_sub(*before) ^ 128);
    let differences: Vec<u8> = std::iter::once(halves[0]).chain(steps).collect();
    let mut stream = ZlibEncoder::new(Vec::new(), flate2::Compression::new(DEFLATE_LEVEL));
    stream.write_all(&differences)?;
    // A block that does not shrink is stored as it is.
    Ok(Some(stream.finish()?).filter(|bytes| bytes.len() < halves.len()).unwrap_or_else(|| samples.into_flattened()))
}
