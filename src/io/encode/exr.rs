//! OpenEXR in 32-bit floats, with colour multiplied by alpha as the format requires.

use anyhow::Result;
use exr::prelude::{AnyChannel, AnyChannels, Blocks, Compression, FlatSamples, LineOrder, WritableImage};

use super::{Encoding, Sink};
use crate::pixels::{ColorSpace, Image, Planes, Size};

pub(super) fn write(image: &Image, encoding: &Encoding, file: &mut dyn Sink) -> Result<()> {
    let Size { width, height } = image.size();
    let flat = |planes: &Planes, plane| (0..height).map(|y| planes.row::<f32>(plane, y)).collect::<Vec<_>>().concat();
    let alpha = image.alpha.as_ref().map(|alpha| flat(alpha, 0));
    let mut channels = Vec::new();
    for (plane, &name) in if image.is_grey() { &["Y"][..] } else { &["R", "G", "B"] }.iter().enumerate() {
        let mut samples = flat(&image.color, plane);
        samples.iter_mut().zip(alpha.iter().flatten()).for_each(|(sample, alpha)| *sample *= alpha);
        channels.push(AnyChannel::new(name, FlatSamples::F32(samples)));
    }
    channels.extend(alpha.map(|alpha| AnyChannel::new("A", FlatSamples::F32(alpha))));

    let layout = exr::prelude::Encoding {
        compression: Compression::ZIP16,
        blocks: Blocks::ScanLines,
        line_order: LineOrder::Increasing,
    };
    let mut exr =
        exr::prelude::Image::from_encoded_channels((width, height), layout, AnyChannels::sort(channels.into()));
    exr.attributes.chromaticities = encoding.metadata.primaries.filter(|_| image.space != ColorSpace::linear());
    Ok(exr.write().to_buffered(file)?)
}
