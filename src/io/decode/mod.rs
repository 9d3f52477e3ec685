//! From a file's bytes to pixels. The content decides the format.

mod color;
mod exr;
mod heif;
mod jpeg;
mod jxl;
mod pfm;
mod png;
mod raw;
mod simple;
mod tiff;

use anyhow::{Context, Result, bail, ensure};

use super::metadata::Tags;
use crate::pixels::{Block, ColorSpace, Image, Primitive, Size};

pub(super) struct Request<'a> {
    pub page: usize,
    pub admit: &'a dyn Fn(usize) -> Result<()>,
}

impl Request<'_> {
    /// Every decoder calls this once, before it makes room for pixels.
    fn admit(&self, size: Size, pixel_bytes: usize) -> Result<Size> {
        let bytes = size.checked()?.area() * pixel_bytes;
        // The samples are held twice while they are sorted into planes.
        super::check_memory(2 * bytes)?;
        (self.admit)(bytes)?;
        Ok(size)
    }

    pub fn check_page(&self, pages: usize) -> Result<()> {
        ensure!(self.page < pages, "there is no page {}: the file has {pages}", self.page + 1);
        Ok(())
    }
}

pub(super) struct Decoded {
    pub image: Image,
    pub profile: Profile,
    pub tags: Tags,
    /// The codec has turned the image already, so EXIF's orientation does not apply.
    pub is_upright: bool,
    pub pages: usize,
    pub warnings: Vec<String>,
}

impl Decoded {
    fn new(image: Image, profile: Profile, tags: Tags) -> Self {
        Self { image, profile, tags, is_upright: false, pages: 1, warnings: Vec::new() }
    }

    fn first_frame_if(mut self, is_animated: bool) -> Self {
        self.warnings.extend(is_animated.then(|| "only the first frame of the animation is read".to_owned()));
        self
    }
}

/// What a file says about its colours.
pub(super) enum Profile {
    Untagged,
    Srgb,
    Icc(Vec<u8>),
    /// By primaries and a transfer curve.
    Described(Box<moxcms::ColorProfile>),
    /// The decoder has converted to sRGB through the file's ICC profile.
    Applied,
}

impl From<Option<Vec<u8>>> for Profile {
    fn from(icc: Option<Vec<u8>>) -> Self {
        icc.map_or(Self::Untagged, Self::Icc)
    }
}

type Decoder = fn(&[u8], &Request) -> Result<Decoded>;

/// The format's name, and the image.
pub(super) fn any(bytes: &[u8], request: &Request) -> Result<(&'static str, Decoded)> {
    let (name, decoder) = super::without_panic(|| identify(bytes))?;
    let decoded = super::without_panic(|| decoder(bytes, request));
    let decoded = decoded.map_err(|error| if ends_early(&error) { anyhow::anyhow!(TRUNCATED) } else { error });
    Ok((name, decoded.with_context(|| format!("reading it as {name}"))?))
}

const TRUNCATED: &str = "the file is truncated";

fn ends_early(error: &anyhow::Error) -> bool {
    super::system_error(error).is_some_and(|error| error.kind() == std::io::ErrorKind::UnexpectedEof)
}

fn identify(bytes: &[u8]) -> Result<(&'static str, Decoder)> {
    const RAW: (&str, Decoder) = ("camera RAW", raw::decode);
    Ok(match bytes {
        [] => bail!("the file is empty"),
        [0xff, 0xd8, 0xff, ..] => ("JPEG", jpeg::decode),
        [0x89, b'P', b'N', b'G', ..] => ("PNG", png::decode),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] if raw::is_in_tiff(bytes) => RAW,
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => ("TIFF", tiff::decode),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ("WebP", simple::webp),
        [b'G', b'I', b'F', b'8', ..] => ("GIF", simple::gif),
        [b'B', b'M', ..] => ("BMP", simple::bmp),
        [b'P', b'1'..=b'7', b' ' | b'\t' | b'\r' | b'\n' | b'#', ..] => ("PNM", simple::pnm),
        [b'P', b'F' | b'f', b' ' | b'\t' | b'\r' | b'\n', ..] => ("PFM", pfm::decode),
        [b'#', b'?', ..] => ("Radiance HDR", simple::hdr),
        [0x76, 0x2f, 0x31, 0x01, ..] => ("OpenEXR", exr::decode),
        [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => ("JPEG XL", jxl::decode),
        _ if heif::has_brand(bytes, &[b"avif", b"avis"]) => ("AVIF", heif::decode),
        _ if heif::has_brand(bytes, &[b"heic", b"heix", b"mif1", b"msf1"]) => ("HEIC", heif::decode),
        _ if raw::is_recognised(bytes) => RAW,
        _ => bail!("it is not an image in a supported format"),
    })
}

/// Interleaved samples in pooled memory, of arbitrary content until a decoder fills them.
struct Interleaved<T> {
    size: Size,
    channels: usize,
    memory: Block,
    sample: std::marker::PhantomData<T>,
}

impl<T: Primitive> Interleaved<T> {
    fn new(size: Size, channels: usize) -> Result<Self> {
        let memory = Block::new(size.area() * channels * size_of::<T>())?;
        Ok(Self { size, channels, memory, sample: std::marker::PhantomData })
    }

    fn row_length(&self) -> usize {
        self.size.width * self.channels
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut self.memory.bytes_mut()[..self.size.area() * self.channels * size_of::<T>()]
    }

    fn samples(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes())
    }

    fn into_image(mut self) -> Result<Image> {
        Image::from_interleaved(self.size, self.channels, self.samples())
    }
}

fn size_of_image(width: u32, height: u32) -> Size {
    Size::new(width as usize, height as usize)
}

fn as_counts(image: Image) -> Image {
    Image { holds_counts: true, space: ColorSpace::srgb(), ..image }
}
