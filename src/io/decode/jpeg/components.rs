//! A JPEG's components as it stores them, before any enlarging or colour conversion.

use anyhow::Result;
use libjpeg_turbo_rs::Decoder;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::MAX_SIDE;
use crate::pixels::Layout;

/// Fills a plane for each component. Both libraries give libjpeg's very samples. zune-jpeg is the faster, but only
/// takes flawless sequential files here; libjpeg-turbo reads the others, or says what is wrong with them.
pub fn read(bytes: &[u8], decoder: Decoder, layouts: &[Layout], planes: &mut [&mut [u8]]) -> Result<()> {
    if !decoder.header().is_progressive && read_flawless(bytes, layouts, planes).is_ok() {
        return Ok(());
    }
    let raw = decoder.decode_raw().map_err(super::explain)?;
    for ((plane, layout), (stored, &pitch)) in
        planes.iter_mut().zip(layouts).zip(raw.planes.iter().zip(&raw.plane_widths))
    {
        for (row, stored) in plane.chunks_mut(layout.pitch()).zip(stored.chunks(pitch)) {
            row[..layout.size.width].copy_from_slice(&stored[..layout.size.width]);
        }
    }
    Ok(())
}

fn read_flawless(bytes: &[u8], layouts: &[Layout], planes: &mut [&mut [u8]]) -> Result<(), DecodeErrors> {
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(MAX_SIDE).set_max_height(MAX_SIDE);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers()?;
    let mut session = decoder.raw_output();
    session.set_input_complete();
    session.decode_into_planes_strided(planes, &Vec::from_iter(layouts.iter().map(|layout| layout.pitch())))
}
