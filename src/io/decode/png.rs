//! PNG.

use std::io::Cursor;

use anyhow::Result;
use png::{BitDepth, Info, Limits, Transformations};

use super::{Decoded, Interleaved, Profile, Request, color, size_of_image};
use crate::io::metadata::{Density, DensityUnit, Tags, xmp};

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: 1 << 30 });
    decoder.set_transformations(Transformations::EXPAND);
    let (width, height) = decoder.read_header_info()?.size();
    let size = size_of_image(width, height).checked()?;
    let mut reader = decoder.read_info()?;
    let (color, depth) = reader.output_color_type();
    let channels = color.samples();
    request.admit(size, channels * depth as usize / 8)?;

    let image = if depth == BitDepth::Sixteen {
        let mut pixels = Interleaved::<u16>::new(size, channels)?;
        reader.next_frame(pixels.bytes())?;
        pixels.samples().iter_mut().for_each(|sample| *sample = u16::from_be(*sample));
        pixels.into_image()?
    } else {
        let mut pixels = Interleaved::<u8>::new(size, channels)?;
        reader.next_frame(pixels.bytes())?;
        pixels.into_image()?
    };
    // Metadata may follow the pixels.
    let warning = reader.finish().err().map(|error| format!("the file is damaged after its pixels: {error}"));

    let info = reader.info();
    let packet =
        info.utf8_text.iter().find(|text| text.keyword == xmp::PNG_KEYWORD).and_then(|text| text.get_text().ok());
    let tags = Tags {
        density: density(info),
        ..Tags::new(info.exif_metadata.as_deref(), packet.as_ref().map(String::as_bytes))
    };
    let decoded = Decoded { warnings: warning.into_iter().collect(), ..Decoded::new(image, profile(info), tags) };
    Ok(decoded.first_frame_if(info.animation_control.is_some_and(|animation| animation.num_frames > 1)))
}

fn profile(info: &Info) -> Profile {
    if let Some(icc) = &info.icc_profile {
        return Profile::Icc(icc.to_vec());
    }
    if let Some(cicp) = info.coding_independent_code_points {
        return Profile::from_cicp(cicp.color_primaries, cicp.transfer_function);
    }
    // A gamma of 2.2 is how writers that know no better say sRGB.
    let gamma = info.gama_chunk.map(|gamma| gamma.into_value().recip());
    let gamma = gamma.filter(|gamma| (0.1..10.0).contains(gamma) && (gamma - 2.2).abs() > 0.03);
    let chromaticities = info
        .chrm_chunk
        .map(|all| [all.white, all.red, all.green, all.blue].map(|(x, y)| [x.into_value(), y.into_value()]))
        .filter(|all| !color::adds_nothing(all));
    if info.srgb.is_some() {
        Profile::Srgb
    } else if gamma.is_some() || chromaticities.is_some() {
        Profile::from_primaries(chromaticities, gamma)
    } else {
        Profile::Untagged
    }
}

fn density(info: &Info) -> Option<Density> {
    let stored = info.pixel_dims?;
    let [x, y] = [stored.xppu, stored.yppu].map(f64::from);
    // Whole dots an inch come back as such, though PNG has rounded them to the metre.
    let per_inch =
        |per_metre: f64| Some((per_metre * 0.0254).round()).filter(|dpi| (dpi / 0.0254).round() == per_metre);
    match (stored.unit, per_inch(x).zip(per_inch(y))) {
        (png::Unit::Unspecified, _) => Density::new(x, y, DensityUnit::Unknown),
        (png::Unit::Meter, Some((x, y))) => Density::new(x, y, DensityUnit::Inch),
        (png::Unit::Meter, None) => Density::new(x / 100.0, y / 100.0, DensityUnit::Centimetre),
    }
}
