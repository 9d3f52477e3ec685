//! JPEG XL.

use anyhow::{Result, anyhow, ensure};
use jxl_oxide::color::ColourSpace;
use jxl_oxide::image::BitDepth;
use jxl_oxide::{AuxBoxData, EnumColourEncoding, JxlImage, RenderingIntent};

use super::{Decoded, Interleaved, Profile, Request, TRUNCATED, size_of_image};
use crate::io::metadata::Tags;
use crate::pixels::Sample;
use crate::with_primitive;

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let mut file = JxlImage::builder().read(bytes).map_err(|error| anyhow!(error))?;
    ensure!(file.num_loaded_keyframes() > 0, TRUNCATED);
    // A lossy file does not store its samples in its profile's space. Where they cannot be brought back
    // there, they come as linear light, as they do from libjxl, and that needs more than 8 bits.
    let is_linear = file.image_header().metadata.xyb_encoded
        && file.original_icc().is_some()
        && matches!(file.rendered_cicp(), Some([1, 13, ..]) | None);
    if is_linear {
        let mut linear = EnumColourEncoding::srgb_linear(RenderingIntent::Relative);
        if file.pixel_format().is_grayscale() {
            linear.colour_space = ColourSpace::Grey;
        }
        file.request_color_encoding(linear);
    }
    let header = &file.image_header().metadata;
    let sample = match header.bit_depth {
        BitDepth::IntegerSample { bits_per_sample: ..=8 } if !is_linear => Sample::U8,
        BitDepth::IntegerSample { bits_per_sample: ..=16 } => Sample::U16,
        _ => Sample::F32,
    };
    let format = file.pixel_format();
    // The codec works in floats at any depth.
    let size = request.admit(size_of_image(file.width(), file.height()), format.channels() * 4)?;
    let is_premultiplied = header.ec_info.iter().find_map(|channel| channel.alpha_associated()) == Some(true);

    let frame = file.render_frame(0).map_err(|error| anyhow!(error))?;
    let icc = file.rendered_icc();
    let mut profile = match file.rendered_cicp() {
        Some([1, 13, ..]) if file.original_icc().is_none() => Profile::Srgb,
        _ => Profile::Icc(icc.clone()),
    };
    let image = with_primitive!(sample, T => {
        let mut pixels = Interleaved::<T>::new(size, format.channels())?;
        let written = frame.stream().write_to_buffer(pixels.samples());
        ensure!(written == pixels.samples().len(), "the frame does not fill the image");
        if format.has_black() {
            (pixels, profile) = pixels.cmyk_to_srgb(Some(&icc), true)?;
        }
        if is_premultiplied {
            pixels.unpremultiply();
        }
        pixels.into_image()?
    });

    fn present<T>(data: AuxBoxData<T>) -> Option<T> {
        data.map(Some).unwrap_or(None)
    }
    let exif = file.aux_boxes().first_exif().ok().and_then(present);
    let exif = exif.and_then(|exif| exif.payload().get(exif.tiff_header_offset() as usize..));
    let tags = Tags::new(exif, present(file.aux_boxes().first_xml()));
    Ok(Decoded { is_upright: true, ..Decoded::new(image, profile, tags) }
        .first_frame_if(file.num_loaded_keyframes() > 1))
}
