//! HEIC and AVIF, through the system's libheif.

use anyhow::Result;

use super::{Decoded, Interleaved, Profile, Request};
use crate::io::libheif::{File, Picture};
use crate::io::metadata::Tags;
use crate::pixels::{Image, Primitive};

/// Whether the file's `ftyp` box lists one of `brands`.
pub(super) fn has_brand(bytes: &[u8], brands: &[&[u8; 4]]) -> bool {
    let [length, [b'f', b't', b'y', b'p'], listed @ ..] = bytes.as_chunks::<4>().0 else { return false };
    listed
        .iter()
        .take((u32::from_be_bytes(*length) as usize / 4).saturating_sub(2))
        .any(|brand| brands.contains(&brand))
}

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let file = File::read(bytes)?;
    request.admit(file.size(), if file.bits() > 8 { 8 } else { 4 })?;
    let picture = file.decode_rgb()?;
    let image = if picture.bits() > 8 { to_image::<u16>(&file, &picture) } else { to_image::<u8>(&file, &picture) }?;

    let profile = match (file.icc()?, file.code_points()) {
        (Some(icc), _) => Profile::Icc(icc),
        (None, Some([primaries, transfer])) => Profile::from_cicp(primaries, transfer),
        (None, None) => Profile::Untagged,
    };
    let (exif, xmp) = (file.metadata(c"Exif")?, file.metadata(c"mime")?);
    // The block starts with the distance to its TIFF header.
    let exif = exif.first().and_then(|block| {
        let (distance, rest) = block.split_first_chunk()?;
        rest.get(u32::from_be_bytes(*distance) as usize..)
    });
    let xmp = xmp.iter().find(|block| block.windows(7).any(|word| word == b"rdf:RDF"));
    let decoded = Decoded::new(image, profile, Tags::new(exif, xmp.map(Vec::as_slice)));
    Ok(Decoded { is_upright: true, ..decoded }.first_frame_if(has_brand(bytes, &[b"avis", b"msf1"])))
}

fn to_image<T: Primitive>(file: &File, picture: &Picture) -> Result<Image> {
    let stored = 3 + usize::from(file.has_alpha());
    let rows = || picture.rows().map(bytemuck::cast_slice::<u8, T>);
    // Asking the codec means decoding again, so only an image that could be grey is asked about.
    let is_neutral = rows().all(|row| row.chunks(stored).all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]));
    let skipped = if is_neutral && file.is_monochrome() { 2 } else { 0 };

    let mut pixels = Interleaved::<T>::new(picture.size().checked()?, stored - skipped)?;
    let (channels, row_length) = (pixels.channels, pixels.row_length());
    let scale = T::SAMPLE.white() / ((1u32 << picture.bits()) - 1) as f32;
    for (row, codes) in pixels.samples().chunks_mut(row_length).zip(rows()) {
        for (pixel, codes) in row.chunks_mut(channels).zip(codes.chunks(stored)) {
            pixel.iter_mut().zip(&codes[skipped..]).for_each(|(to, &code)| *to = T::from_raw(code.into() * scale));
        }
    }
    if file.has_alpha() && file.is_premultiplied() {
        pixels.unpremultiply();
    }
    pixels.into_image()
}
