//! Safe wrappers around the system's libheif. Every `unsafe` call passes live objects that libheif
//! made, and buffers of the sizes that it asked for.

mod api;

use std::ffi::{CStr, CString, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};

use crate::pixels::Size;
use api::{Api, Object, Status};

/// Releases its object when dropped.
struct Owned(Object, unsafe extern "C" fn(Object));

impl Owned {
    fn make(release: unsafe extern "C" fn(Object), make: impl FnOnce(*mut Object) -> Status) -> Result<Self> {
        let mut object = null_mut();
        make(&raw mut object).check()?;
        Ok(Self(object, release))
    }

    fn context(api: &Api) -> Self {
        // SAFETY: it takes no arguments.
        Self(unsafe { (api.context_alloc)() }, api.context_free)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the object is live, and this is its only owner.
        unsafe { (self.1)(self.0) }
    }
}

/// A file's primary image.
pub struct File<'a> {
    api: &'static Api,
    handle: Owned,
    _context: Owned,
    _bytes: PhantomData<&'a [u8]>,
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let api = api::get()?;
        let context = Owned::context(api);
        // SAFETY: the bytes outlive the context.
        let handle = unsafe {
            (api.context_read_from_memory_without_copy)(context.0, bytes.as_ptr(), bytes.len(), null()).check()?;
            Owned::make(api.image_handle_release, |handle| (api.context_get_primary_image_handle)(context.0, handle))?
        };
        Ok(Self { api, handle, _context: context, _bytes: PhantomData })
    }

    fn ask(&self, question: unsafe extern "C" fn(Object) -> c_int) -> usize {
        // SAFETY: the handle is live.
        unsafe { question(self.handle.0) }.max(0) as usize
    }

    pub fn size(&self) -> Size {
        Size::new(self.ask(self.api.image_handle_get_width), self.ask(self.api.image_handle_get_height))
    }

    pub fn bits(&self) -> usize {
        self.ask(self.api.image_handle_get_luma_bits_per_pixel)
    }

    pub fn has_alpha(&self) -> bool {
        self.ask(self.api.image_handle_has_alpha_channel) != 0
    }

    pub fn is_premultiplied(&self) -> bool {
        self.ask(self.api.image_handle_is_premultiplied_alpha) != 0
    }

    /// Decodes the image to find out.
    pub fn is_monochrome(&self) -> bool {
        // SAFETY: the image is live.
        let chroma = |image: Owned| unsafe { (self.api.image_get_chroma_format)(image.0) };
        self.decode(api::AS_STORED, api::AS_STORED).is_ok_and(|image| chroma(image) == api::CHROMA_MONOCHROME)
    }

    /// Upright, with alpha if the file has it.
    pub fn decode_rgb(&self) -> Result<Picture> {
        let is_deep = self.bits() > 8;
        let image = self.decode(api::COLORSPACE_RGB, api::interleaved(is_deep, self.has_alpha()))?;
        let pixel_bytes = (3 + usize::from(self.has_alpha())) << usize::from(is_deep);
        let picture = Picture { api: self.api, image, channel: api::CHANNEL_INTERLEAVED, pixel_bytes };
        ensure!((picture.bits() > 8) == is_deep && picture.bits() <= 16, "the file's depth is not that of its pixels");
        Ok(picture)
    }

    fn decode(&self, colorspace: c_int, chroma: c_int) -> Result<Owned> {
        // SAFETY: the handle is live, and null options are the defaults.
        Owned::make(self.api.image_release, |image| unsafe {
            (self.api.decode_image)(self.handle.0, image, colorspace, chroma, null())
        })
    }

    pub fn icc(&self) -> Result<Option<Vec<u8>>> {
        // SAFETY: the buffer has the size that libheif gave.
        unsafe {
            let mut icc = vec![0; (self.api.image_handle_get_raw_color_profile_size)(self.handle.0)];
            if icc.is_empty() {
                return Ok(None);
            }
            (self.api.image_handle_get_raw_color_profile)(self.handle.0, icc.as_mut_ptr()).check()?;
            Ok(Some(icc))
        }
    }

    /// The numbers of the primaries and of the transfer curve.
    pub fn code_points(&self) -> Option<[u8; 2]> {
        let mut nclx = null_mut();
        // SAFETY: on success the pointer is to a profile that is ours to free.
        unsafe {
            (self.api.image_handle_get_nclx_color_profile)(self.handle.0, &raw mut nclx).check().ok()?;
            let points = nclx.as_ref().map(|nclx| [nclx.primaries as u8, nclx.transfer as u8]);
            (self.api.nclx_color_profile_free)(nclx);
            points
        }
    }

    pub fn metadata(&self, kind: &CStr) -> Result<Vec<Vec<u8>>> {
        let (api, handle, mut ids) = (self.api, self.handle.0, [0; 8]);
        // SAFETY: libheif is told how many ids fit, and each buffer has the size that it gave.
        unsafe {
            let count = (api.image_handle_get_list_of_metadata_block_IDs)(handle, kind.as_ptr(), ids.as_mut_ptr(), 8);
            let read = |&id| {
                let mut block = vec![0; (api.image_handle_get_metadata_size)(handle, id)];
                (api.image_handle_get_metadata)(handle, id, block.as_mut_ptr()).check().map(|()| block)
            };
            ids.iter().take(count.max(0) as usize).map(read).collect()
        }
    }
}

/// An image in libheif's memory, seen through one of its planes.
pub struct Picture {
    api: &'static Api,
    image: Owned,
    channel: c_int,
    pixel_bytes: usize,
}

impl Picture {
    /// Grey or RGB, with or without alpha. `fill(first_channel, channels, y, row)` writes a row of one plane.
    pub fn new(
        size: Size,
        channels: usize,
        bits: usize,
        fill: impl Fn(usize, usize, usize, &mut [u8]),
    ) -> Result<Self> {
        let api = api::get()?;
        let [width, height] = [size.width, size.height].map(|side| side as c_int);
        let (colorspace, chroma, planes) = if channels < 3 {
            (api::COLORSPACE_MONOCHROME, api::CHROMA_MONOCHROME, &[api::CHANNEL_Y, api::CHANNEL_ALPHA][..channels])
        } else {
            (api::COLORSPACE_RGB, api::interleaved(bits > 8, channels == 4), &[api::CHANNEL_INTERLEAVED][..])
        };
        // SAFETY: it takes plain numbers.
        let image = Owned::make(api.image_release, |image| unsafe {
            (api.image_create)(width, height, colorspace, chroma, image)
        })?;
        let per_plane = channels / planes.len();
        let mut picture = Self { api, image, channel: 0, pixel_bytes: per_plane * bits.div_ceil(8) };
        for (index, &channel) in planes.iter().enumerate() {
            // SAFETY: the image is live.
            unsafe { (api.image_add_plane)(picture.image.0, channel, width, height, bits as c_int) }.check()?;
            picture.channel = channel;
            for (y, row) in picture.row_pointers().enumerate() {
                // SAFETY: nothing else refers to the row.
                fill(index, per_plane, y, unsafe { &mut *row });
            }
        }
        Ok(picture)
    }

    fn ask(&self, question: unsafe extern "C" fn(Object, c_int) -> c_int) -> usize {
        // SAFETY: the image is live.
        unsafe { question(self.image.0, self.channel) }.max(0) as usize
    }

    pub fn size(&self) -> Size {
        Size::new(self.ask(self.api.image_get_width), self.ask(self.api.image_get_height))
    }

    pub fn bits(&self) -> usize {
        self.ask(self.api.image_get_bits_per_pixel_range)
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: the rows live as long as the picture.
        self.row_pointers().map(|row| unsafe { &*row })
    }

    fn row_pointers(&self) -> impl Iterator<Item = *mut [u8]> {
        let (size, mut stride) = (self.size(), 0);
        // SAFETY: the image is live.
        let start = unsafe { (self.api.image_get_plane)(self.image.0, self.channel, &raw mut stride) };
        let (length, stride) = (size.width * self.pixel_bytes, stride.max(0) as usize);
        assert!(!start.is_null() && length <= stride, "libheif gave a plane of another layout");
        (0..size.height).map(move |y| std::ptr::slice_from_raw_parts_mut(start.wrapping_add(y * stride), length))
    }

    /// An AVIF file. Encoders differ in their `parameters`, and those that one lacks are passed over.
    pub fn to_avif(&self, quality: u8, parameters: &[(&CStr, String)], extras: Extras) -> Result<Vec<u8>> {
        unsafe extern "C" fn append(_: Object, data: *const u8, length: usize, file: *mut c_void) -> Status {
            // SAFETY: `file` is the vector below, and libheif lends `length` bytes.
            unsafe { (*file.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(data, length)) };
            Status::OK
        }
        let (api, image) = (self.api, self.image.0);
        let context = Owned::context(api);
        let mut file = Vec::<u8>::new();
        // SAFETY: each object is live until this block ends, and libheif copies the buffers.
        unsafe {
            let encoder = Owned::make(api.encoder_release, |encoder| {
                (api.context_get_encoder_for_format)(context.0, api::COMPRESSION_AV1, encoder)
            })?;
            (api.encoder_set_lossy_quality)(encoder.0, quality.into()).check()?;
            for (name, value) in parameters {
                (api.encoder_set_parameter)(encoder.0, name.as_ptr(), CString::new(value.as_str())?.as_ptr());
            }
            if let Some(icc) = extras.icc {
                (api.image_set_raw_color_profile)(image, c"prof".as_ptr(), icc.as_ptr(), icc.len()).check()?;
            }
            let handle = Owned::make(api.image_handle_release, |handle| {
                (api.context_encode_image)(context.0, image, encoder.0, null(), handle)
            })?;
            for (add, block) in
                [(api.context_add_exif_metadata, extras.exif), (api.context_add_XMP_metadata, extras.xmp)]
            {
                if let Some(block) = block {
                    add(context.0, handle.0, block.as_ptr(), block.len().try_into()?).check()?;
                }
            }
            (api.context_write)(context.0, &mut api::Writer { version: 1, write: append }, (&raw mut file).cast())
                .check()?;
        }
        Ok(file)
    }
}

/// What is stored beside the pixels.
pub struct Extras<'a> {
    pub icc: Option<&'a [u8]>,
    pub exif: Option<&'a [u8]>,
    pub xmp: Option<&'a [u8]>,
}
