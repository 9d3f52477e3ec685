//! WebP, lossy or lossless. The format has no grey, so grey is stored as RGB.

use std::ffi::c_int;

use anyhow::{Context, Result, anyhow, ensure};
use libwebp_sys::{WebPConfig, WebPEncode, WebPPicture, WebPPictureFree, WebPPictureImportRGB, WebPPictureImportRGBA};

use super::{Encoding, Sink};
use crate::pixels::{Image, Size};

/// From here on, a lossless file takes libwebp's quickest method, which holds far less.
const QUICK_LOSSLESS_PIXELS: usize = 10_000_000;
/// From here on, a lossy file's block modes may outgrow the format's 512 KB for them, and libwebp would start over
/// again and again with fewer. So it starts with few.
const FEW_MODES_PIXELS: usize = 16_000_000;
/// From here on, libwebp is told not to hold every coefficient, which costs a few percent in size.
const LOW_MEMORY_PIXELS: usize = 32_000_000;

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    let Size { width, height } = image.size();
    crate::pixels::release_idle_memory();
    let simple = compress(image, encoding)?;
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
    let length = parts.iter().map(|part| part.len()).sum::<usize>() as u32;
    Ok([b"RIFF", &length.to_le_bytes()[..]].iter().chain(&parts).try_for_each(|part| file.write_all(part))?)
}

/// What libwebp's callbacks are given.
struct Output<'a> {
    bytes: Vec<u8>,
    proceed: &'a dyn Fn() -> Result<()>,
}

/// A file with no metadata.
fn compress(image: &Image, encoding: &Encoding) -> Result<Vec<u8>> {
    // SAFETY, for both: `custom_ptr` is the `Output` below, libwebp calls them only on the encoding thread, and it
    // lends `length` bytes.
    unsafe extern "C" fn append(data: *const u8, length: usize, picture: *const WebPPicture) -> c_int {
        if length > 0 {
            unsafe { (*(*picture).custom_ptr.cast::<Output>()).bytes.extend(std::slice::from_raw_parts(data, length)) };
        }
        1
    }
    unsafe extern "C" fn may_proceed(_: c_int, picture: *const WebPPicture) -> c_int {
        unsafe { ((*(*picture).custom_ptr.cast::<Output>()).proceed)() }.is_ok().into()
    }

    let unusable = |()| anyhow!("libwebp cannot be set up");
    let (mut config, mut picture) = (WebPConfig::new().map_err(unusable)?, WebPPicture::new().map_err(unusable)?);
    let pixels = image.size().area();
    if encoding.lossless {
        // Here quality is effort, and `exact` keeps the colour under transparent pixels.
        (config.lossless, config.exact, config.quality) = (1, 1, 25.0);
        config.method = if pixels > QUICK_LOSSLESS_PIXELS { 0 } else { 2 };
    } else {
        (config.quality, config.low_memory) = (encoding.quality.into(), (pixels > LOW_MEMORY_PIXELS).into());
        config.partition_limit = if pixels > FEW_MODES_PIXELS { 80 } else { 0 };
    }
    let mut output = Output { bytes: Vec::new(), proceed: encoding.proceed };
    (picture.width, picture.height) = (image.size().width as c_int, image.size().height as c_int);
    (picture.use_argb, picture.custom_ptr) = (encoding.lossless.into(), (&raw mut output).cast());
    picture.writer = Some(append);
    picture.progress_hook = Some(may_proceed);
    // SAFETY: the pixels fill the picture's size and are copied by the import, and `output` outlives the encoding.
    let is_encoded = unsafe {
        let imported = match (image.channels(), picture.width) {
            (3, width) => WebPPictureImportRGB(&raw mut picture, image.to_interleaved::<u8>().as_ptr(), 3 * width),
            (_, width) => WebPPictureImportRGBA(&raw mut picture, super::rgba(image).as_ptr(), 4 * width),
        };
        let is_encoded = imported != 0 && WebPEncode(&raw const config, &raw mut picture) != 0;
        WebPPictureFree(&raw mut picture);
        is_encoded
    };
    (encoding.proceed)()?;
    ensure!(is_encoded, "libwebp failed: {:?}", picture.error_code);
    Ok(output.bytes)
}

fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [name, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat()
}
