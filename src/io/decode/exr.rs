//! OpenEXR: the data window of the first layer, at its largest level.

use std::io::Cursor;

use anyhow::{Context, Result};
use exr::meta::MetaData;
use exr::prelude::{FlatSamples, ReadChannels, ReadLayers};
use rayon::prelude::*;

use super::{Decoded, Interleaved, Profile, Request, as_counts, color};
use crate::io::metadata::Tags;
use crate::pixels::Size;

pub(super) fn decode(bytes: &[u8], request: &Request) -> Result<Decoded> {
    let headers = MetaData::read_from_buffered(bytes, false)?.headers;
    let header = headers.iter().find(|header| !header.deep).context("deep images are not supported")?;
    let size = Size::new(header.layer_size.width(), header.layer_size.height());
    request.admit(size, header.channels.list.len() * 4)?;

    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let file = reader.first_valid_layer().all_attributes().from_buffered(Cursor::new(bytes))?;
    let stored = &file.layer_data.channel_data.list;
    let names: Vec<String> = stored.iter().map(|channel| channel.name.to_string()).collect();
    let chosen = choose_channels(&names);
    let channels: Vec<&FlatSamples> = chosen.iter().map(|&index| &stored[index].sample_data).collect();

    let mut pixels = Interleaved::<f32>::new(size, channels.len())?;
    pixels.samples().par_chunks_mut(channels.len()).with_min_len(4096).enumerate().for_each(|(index, pixel)| {
        for (sample, channel) in pixel.iter_mut().zip(&channels) {
            *sample = channel.value_by_flat_index(index).to_f32();
        }
    });
    if channels.len().is_multiple_of(2) {
        pixels.unpremultiply();
    }
    let image = pixels.into_image()?;
    let image = if matches!(channels[0], FlatSamples::U32(_)) { as_counts(image) } else { image };

    let xy =
        |all: exr::meta::attribute::Chromaticities| [all.white, all.red, all.green, all.blue].map(|xy| [xy.0, xy.1]);
    let primaries = file.attributes.chromaticities.filter(|&all| !color::adds_nothing(&xy(all)));
    let profile = primaries.map_or(Profile::Untagged, |all| Profile::from_primaries(Some(xy(all)), Some(1.0)));
    let mut decoded = Decoded::new(image, profile, Tags { primaries, ..Tags::default() });
    if chosen.len() < names.len() || headers.len() > 1 {
        let chosen: Vec<&str> = chosen.iter().map(|&index| names[index].as_str()).collect();
        decoded.warnings.push(format!("only these channels of the file are read: {}", chosen.join(", ")));
    }
    Ok(decoded)
}

/// RGB, or else luminance, or else the first channel, and then any alpha. Renderers put a layer's name before each.
fn choose_channels(names: &[String]) -> Vec<usize> {
    let find = |layer: &str, channel: &str| {
        names.iter().position(|name| name.strip_prefix(layer).is_some_and(|rest| rest.eq_ignore_ascii_case(channel)))
    };
    let mut layers: Vec<&str> = names.iter().map(|name| &name[..name.rfind('.').map_or(0, |dot| dot + 1)]).collect();
    layers.sort_by_key(|layer| (!layer.is_empty(), !layer.ends_with("Combined.")));
    let in_layer = |layer: &str| {
        let mut chosen = [&["R", "G", "B"][..], &["Y"]]
            .into_iter()
            .find_map(|wanted| wanted.iter().map(|channel| find(layer, channel)).collect::<Option<Vec<_>>>())?;
        chosen.extend(find(layer, "A"));
        Some(chosen)
    };
    layers.into_iter().find_map(in_layer).unwrap_or(vec![0])
}
