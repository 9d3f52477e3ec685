//! WebP, lossy or lossless. The format has no grey, so grey is stored as RGB.

use anyhow::{Context, Result, anyhow};

use super::{Encoding, Sink};
use crate::pixels::{Image, Size};

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    let Size { width, height } = image.size();
    let mut config = webp::WebPConfig::new().map_err(|()| anyhow!("libwebp cannot be set up"))?;
    config.thread_level = 1;
    if encoding.lossless {
        // Here quality is effort, and `exact` keeps the colour under transparent pixels.
        (config.lossless, config.exact, config.quality, config.method) = (1, 1, 25.0, 2);
    } else {
        config.quality = encoding.quality.into();
    }
    let (pixels, layout) = match image.channels() {
        3 => (image.to_interleaved(), webp::PixelLayout::Rgb),
        _ => (super::rgba(image), webp::PixelLayout::Rgba),
    };
    let simple = webp::Encoder::new(&pixels, layout, width as u32, height as u32)
        .encode_advanced(&config)
        .map_err(|error| anyhow!("libwebp failed: {error:?}"))?;
    // libwebp adds a header chunk of its own for lossy alpha.
    let picture = simple.get(12..).context("libwebp wrote no picture")?;
    let picture = if picture.starts_with(b"VP8X") { &picture[18..] } else { picture };

    let icc = super::profile(image, false)?;
    let (exif, xmp) = (encoding.metadata.exif_block(true)?, encoding.metadata.xmp_packet().map(String::into_bytes));
    let has_alpha = image.alpha.as_ref().is_some_and(|alpha| !alpha.is_all_white());
    let flags = [icc.is_some(), has_alpha, exif.is_some(), xmp.is_some(), false];
    let mut header = vec![flags.into_iter().fold(0, |bits, flag| (bits | u8::from(flag)) << 1), 0, 0, 0];
    header.extend([width, height].into_iter().flat_map(|side| (side as u32 - 1).to_le_bytes().into_iter().take(3)));

    let optional = |name, data: Option<Vec<u8>>| data.map(|data| chunk(name, &data)).unwrap_or_default();
    let parts: [&[u8]; 6] = [
        b"WEBP",
        &chunk(b"VP8X", &header),
        &optional(b"ICCP", icc),
        picture,
        &optional(b"EXIF", exif),
        &optional(b"XMP ", xmp),
    ];
    Ok(file.write_all(&chunk(b"RIFF", &parts.concat()))?)
}

fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [name, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat()
}
