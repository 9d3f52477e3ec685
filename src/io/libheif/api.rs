//! The part of libheif's C interface that is used, as of version 1.12, loaded when first needed.
#![allow(non_snake_case, reason = "the names are those of heif.h")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail};
use libloading::Library;

/// A context, image handle, image or encoder.
pub type Object = *mut c_void;

pub const COLORSPACE_RGB: c_int = 1;
pub const COLORSPACE_MONOCHROME: c_int = 2;
pub const CHROMA_MONOCHROME: c_int = 0;
/// As a colour space or a chroma format: whatever the file holds.
pub const AS_STORED: c_int = 99;
pub const CHANNEL_Y: c_int = 0;
pub const CHANNEL_ALPHA: c_int = 6;
pub const CHANNEL_INTERLEAVED: c_int = 10;
pub const COMPRESSION_AV1: c_int = 4;

/// The chroma format of interleaved RGB in this machine's byte order.
pub fn interleaved(is_deep: bool, has_alpha: bool) -> c_int {
    let without_alpha = match (is_deep, cfg!(target_endian = "big")) {
        (false, _) => 10,
        (true, true) => 12,
        (true, false) => 14,
    };
    without_alpha + c_int::from(has_alpha)
}

#[repr(C)]
pub struct Status {
    code: c_int,
    subcode: c_int,
    message: *const c_char,
}

impl Status {
    pub const OK: Self = Self { code: 0, subcode: 0, message: c"".as_ptr() };

    pub fn check(self) -> Result<()> {
        const UNSUPPORTED_CODEC: c_int = 3000;
        const NO_DECODER: c_int = 6003;
        if self.code == 0 {
            return Ok(());
        }
        // SAFETY: libheif's messages are never null, and last until the next call on their context.
        let message = unsafe { CStr::from_ptr(self.message) }.to_string_lossy();
        match self.subcode {
            UNSUPPORTED_CODEC | NO_DECODER => bail!(
                "libheif lacks this codec ({}); on Debian or Ubuntu, install libheif-plugin-libde265 to read HEIC, \
                 libheif-plugin-dav1d to read AVIF, or libheif-plugin-aomenc to write it",
                message.trim()
            ),
            _ => bail!("{}", message.trim()),
        }
    }
}

/// The start of `heif_color_profile_nclx`.
#[repr(C)]
pub struct Nclx {
    version: u8,
    pub primaries: c_int,
    pub transfer: c_int,
}

#[repr(C)]
pub struct Writer {
    pub version: c_int,
    pub write: unsafe extern "C" fn(Object, *const u8, usize, *mut c_void) -> Status,
}

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn bind(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of heif.h, and the library lives as long as the pointers.
                unsafe { Ok(Self { $($name: *library.get(concat!("heif_", stringify!($name)))?,)* _library: library }) }
            }
        }
    };
}

api! {
    context_alloc() -> Object;
    context_free(Object);
    context_read_from_memory_without_copy(Object, *const u8, usize, *const c_void) -> Status;
    context_get_primary_image_handle(Object, *mut Object) -> Status;
    context_get_encoder_for_format(Object, c_int, *mut Object) -> Status;
    context_encode_image(Object, Object, Object, *const c_void, *mut Object) -> Status;
    context_add_exif_metadata(Object, Object, *const u8, c_int) -> Status;
    context_add_XMP_metadata(Object, Object, *const u8, c_int) -> Status;
    context_write(Object, *mut Writer, *mut c_void) -> Status;
    image_handle_release(Object);
    image_handle_get_width(Object) -> c_int;
    image_handle_get_height(Object) -> c_int;
    image_handle_has_alpha_channel(Object) -> c_int;
    image_handle_is_premultiplied_alpha(Object) -> c_int;
    image_handle_get_luma_bits_per_pixel(Object) -> c_int;
    image_handle_get_list_of_metadata_block_IDs(Object, *const c_char, *mut u32, c_int) -> c_int;
    image_handle_get_metadata_size(Object, u32) -> usize;
    image_handle_get_metadata(Object, u32, *mut u8) -> Status;
    image_handle_get_raw_color_profile_size(Object) -> usize;
    image_handle_get_raw_color_profile(Object, *mut u8) -> Status;
    image_handle_get_nclx_color_profile(Object, *mut *mut Nclx) -> Status;
    nclx_color_profile_free(*mut Nclx);
    decode_image(Object, *mut Object, c_int, c_int, *const c_void) -> Status;
    image_create(c_int, c_int, c_int, c_int, *mut Object) -> Status;
    image_release(Object);
    image_add_plane(Object, c_int, c_int, c_int, c_int) -> Status;
    image_get_plane(Object, c_int, *mut c_int) -> *mut u8;
    image_get_width(Object, c_int) -> c_int;
    image_get_height(Object, c_int) -> c_int;
    image_get_chroma_format(Object) -> c_int;
    image_get_bits_per_pixel_range(Object, c_int) -> c_int;
    image_set_raw_color_profile(Object, *const c_char, *const u8, usize) -> Status;
    encoder_release(Object);
    encoder_set_lossy_quality(Object, c_int) -> Status;
    encoder_set_parameter(Object, *const c_char, *const c_char) -> Status;
}

/// Names a libheif to load instead of the system's.
const OVERRIDE: &str = "HALATION_LIBHEIF";

pub fn get() -> Result<&'static Api> {
    static API: LazyLock<Result<Api, String>> = LazyLock::new(|| load().map_err(|error| error.to_string()));
    API.as_ref().map_err(|cause| {
        anyhow!("HEIC and AVIF need libheif 1.12 or later: install libheif1 (Debian, Ubuntu) or libheif ({cause})")
    })
}

fn load() -> Result<Api, libloading::Error> {
    let usual = if cfg!(target_os = "linux") { "libheif.so.1".into() } else { libloading::library_filename("heif") };
    // SAFETY: libheif's initialisers only register its codecs.
    let library = unsafe { Library::new(std::env::var_os(OVERRIDE).unwrap_or(usual)) }?;
    // SAFETY: as declared in heif.h, where a null pointer means the defaults. Before 1.13 there is no such call.
    unsafe {
        if let Ok(init) = library.get::<unsafe extern "C" fn(*const c_void) -> Status>("heif_init") {
            init(std::ptr::null());
        }
    }
    Api::bind(library)
}
