//! Images in host memory, and what their samples mean.

mod color;
mod geometry;
mod image;
mod interleave;
mod lut;
mod memory;
mod planes;
mod sample;
mod simd;
mod transform;

pub use color::{ColorSpace, Conversion, Transfer, encode_profile};
pub use geometry::{Rect, Size};
pub use image::Image;
pub use interleave::interleave;
pub use lut::{Lut, LutTable};
pub use memory::{Block, host_memory, release_idle_memory};
pub use planes::{Layout, Planes};
pub use sample::{Primitive, Sample};
pub use simd::{CodeTable, places, prefetch, prefetch_line, transposed_fours};
pub use transform::Transform;
