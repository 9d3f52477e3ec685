//! Makes plain errors of what codecs and panics give.

use anyhow::Result;

/// Each codec wraps the error of its reader or writer in its own.
pub(super) fn system_error(error: &anyhow::Error) -> Option<&std::io::Error> {
    match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(png::DecodingError::IoError(error)), ..)
        | (_, Some(png::EncodingError::IoError(error)), ..)
        | (.., Some(tiff::TiffError::IoError(error)), _)
        | (.., Some(image::ImageError::IoError(error))) => Some(error),
        _ => error.chain().find_map(|cause| cause.downcast_ref()),
    }
}

/// The error of work that panicked.
#[derive(Debug)]
pub struct Panic(String);

impl std::fmt::Display for Panic {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "internal error: {}", self.0)
    }
}

impl std::error::Error for Panic {}

/// Turns a panic, such as a codec's on a damaged file, into an error.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Panic(message.unwrap_or("no details").into()).into())
    })
}
