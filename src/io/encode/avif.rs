//! AVIF at 8 or 10 bits, through the system's libheif.

use anyhow::Result;

use super::{Encoding, Sink};
use crate::io::libheif::{Extras, Picture};
use crate::pixels::{Image, Primitive, Sample};

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    // libheif 1.15 fails on grey of more than 8 bits, so that is stored as RGB.
    let is_deep = image.sample() == Sample::U16;
    let channels: &[usize] = match (image.channels(), is_deep) {
        (1, true) => &[0, 0, 0],
        (2, true) => &[0, 0, 0, 1],
        (count, _) => &[0, 1, 2, 3][..count],
    };
    let picture = if is_deep { picture::<u16>(image, channels, 10) } else { picture::<u8>(image, channels, 8) }?;
    let parameters = [
        (c"chroma", encoding.subsampling.at(encoding.quality).name().replace(':', "")),
        (c"speed", "7".to_owned()),
        (c"threads", rayon::current_num_threads().min(16).to_string()),
    ];
    let icc = super::profile(image, channels.len() < 3)?;
    let (exif, xmp) = (encoding.metadata.exif_block(true)?, encoding.metadata.xmp_packet());
    let extras = Extras { icc: icc.as_deref(), exif: exif.as_deref(), xmp: xmp.as_ref().map(String::as_bytes) };
    Ok(file.write_all(&picture.to_avif(encoding.quality, &parameters, extras)?)?)
}

fn picture<T: Primitive>(image: &Image, channels: &[usize], bits: usize) -> Result<Picture> {
    let white = ((1u32 << bits) - 1) as f32;
    Picture::new(image.size(), channels.len(), bits, |first, count, y, row| {
        let samples = super::interleave::<T>(image, y..y + 1);
        let wanted = samples
            .chunks(image.channels())
            .flat_map(|pixel| channels[first..first + count].iter().map(|&channel| pixel[channel]));
        for (code, sample) in bytemuck::cast_slice_mut::<u8, T>(row).iter_mut().zip(wanted) {
            *code = T::from_raw(sample.to_unit() * white);
        }
    })
}
