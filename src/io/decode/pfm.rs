//! Portable float maps: four words of header, then rows of floats from the bottom up.

use anyhow::{Context, Result, ensure};

use super::{Decoded, Interleaved, Profile, Request, TRUNCATED};
use crate::pixels::Size;

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let mut rest = bytes;
    let mut word = || {
        let start = rest.trim_ascii_start();
        let (word, after) = start.split_at(start.iter().position(u8::is_ascii_whitespace).context(TRUNCATED)?);
        rest = after;
        anyhow::Ok(String::from_utf8_lossy(word))
    };
    let channels = if word()? == "PF" { 3 } else { 1 };
    let size = Size::new(word()?.parse().context("the width")?, word()?.parse().context("the height")?);
    let is_little_endian = word()?.parse::<f32>().context("the scale")? < 0.0;
    request.admit(size, channels * 4)?;

    let length = size.area() * channels * 4;
    let data = &rest[if rest.starts_with(b"\r\n") && rest.len() == length + 2 { 2 } else { 1 }..];
    ensure!(data.len() >= length, TRUNCATED);
    let mut pixels = Interleaved::<f32>::new(size, channels)?;
    let row_length = pixels.row_length();
    for (row, stored) in pixels.samples().chunks_mut(row_length).rev().zip(data.as_chunks().0.chunks(row_length)) {
        for (sample, &stored) in row.iter_mut().zip(stored) {
            *sample = if is_little_endian { f32::from_le_bytes(stored) } else { f32::from_be_bytes(stored) };
        }
    }
    Ok(Decoded::new(pixels.into_image()?, Profile::Untagged, Default::default()))
}
