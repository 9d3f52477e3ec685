//! Files: images in and out, their metadata, look-up tables and saved chains.

pub mod atomic;
mod cache;
mod chain_file;
pub mod clipboard;
pub mod cube;
mod decode;
mod encode;
mod failure;
mod format;
mod jpeg_markers;
mod libheif;
mod limits;
mod metadata;
mod orientation;
mod path;
mod source;

pub use cache::FileCache;
pub use encode::{Encoding, Subsampling, encode};
use failure::system_error;
pub use failure::{Panic, without_panic};
pub use format::{EXTENSIONS, Format, has_image_extension};
pub use limits::{MAX_CHAIN_BYTES, MAX_CUBE_BYTES, MAX_IMAGE_BYTES, read_at_most};
use limits::{check_memory, read_text, within_limit};
pub use metadata::{Density, DensityUnit, Metadata, MetadataPolicy};
pub use path::resolve;
pub use source::{Source, decode, open, open_admitted, open_page};
