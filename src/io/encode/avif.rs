//! AVIF at 8 or 12 bits, through the system's libheif. Its version 1.15 aborts the process when asked for 10.

use anyhow::Result;

use super::{Encoding, Sink};
use crate::io::libheif::{Extras, Picture};
use crate::pixels::{Image, Primitive, Sample};

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    crate::pixels::release_idle_memory();
    let picture = if image.sample() == Sample::U8 { picture::<u8>(image, 8) } else { picture::<u16>(image, 12) }?;
    let parameters = [
        (c"chroma", encoding.subsampling.at(encoding.quality).name().replace(':', "")),
        (c"speed", "7".to_owned()),
        (c"threads", rayon::current_num_threads().min(16).to_string()),
    ];
    let icc = super::profile(image, image.is_grey())?;
    let (exif, xmp) = (encoding.metadata.exif_block(true)?, encoding.metadata.xmp_packet());
    let extras = Extras { icc: icc.as_deref(), exif: exif.as_deref(), xmp: xmp.as_ref().map(String::as_bytes) };
    Ok(file.write_all(&picture.to_avif(encoding.quality, &parameters, extras)?)?)
}

fn picture<T: Primitive>(image: &Image, bits: usize) -> Result<Picture> {
    let white = ((1u32 << bits) - 1) as f32;
    Picture::new(image.size(), image.channels(), bits, |first, count, y, row| {
        let samples = super::interleave::<T>(image, y..y + 1);
        let wanted = samples.chunks(image.channels()).flat_map(|pixel| &pixel[first..first + count]);
        for (code, sample) in bytemuck::cast_slice_mut::<u8, T>(row).iter_mut().zip(wanted) {
            *code = T::from_raw(sample.to_unit() * white);
        }
    })
}
