//! Samples stored one channel after another, so that every filter is written for one channel.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use rayon::prelude::*;

use super::memory::Block;
use super::{Primitive, Sample, Size};
use crate::with_primitive;

/// How planes lie in memory, on the host and on a device alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: Size,
    pub planes: usize,
    pub sample: Sample,
}

impl Layout {
    /// Rows are padded to a multiple of this many samples, which vector code may overrun.
    pub const ROW_ALIGNMENT: usize = 64;

    /// Samples from one row to the next.
    pub fn pitch(self) -> usize {
        // An odd multiple keeps the rows of a window in different cache sets.
        (self.size.width.div_ceil(Self::ROW_ALIGNMENT) | 1) * Self::ROW_ALIGNMENT
    }

    pub fn row_bytes(self) -> usize {
        self.pitch() * self.sample.bytes()
    }

    pub fn plane_bytes(self) -> usize {
        self.row_bytes() * self.size.height
    }

    pub fn bytes(self) -> usize {
        self.plane_bytes() * self.planes
    }

    pub fn with_size(self, size: Size) -> Self {
        Self { size, ..self }
    }

    pub fn with_sample(self, sample: Sample) -> Self {
        Self { sample, ..self }
    }
}

pub struct Planes {
    layout: Layout,
    memory: Block,
    id: u64,
    all_white: OnceLock<bool>,
}

impl Planes {
    /// Planes of arbitrary content, for the caller to fill.
    pub fn new(layout: Layout) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Ok(Self { layout, memory: Block::new(layout.bytes())?, id, all_white: OnceLock::new() })
    }

    /// Fills planes from `value(plane, x, y)` on the 0..1 scale.
    pub fn from_fn(layout: Layout, value: impl Fn(usize, usize, usize) -> f32 + Sync) -> Result<Self> {
        let mut planes = Self::new(layout)?;
        let Size { width, height } = layout.size;
        planes.bytes_mut().par_chunks_mut(layout.row_bytes()).enumerate().for_each(|(index, row)| {
            with_primitive!(layout.sample, T => {
                for (x, sample) in bytemuck::cast_slice_mut::<u8, T>(row)[..width].iter_mut().enumerate() {
                    *sample = T::from_unit(value(index / height, x, index % height));
                }
            });
        });
        Ok(planes)
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Distinguishes these planes from all others in the process.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn bytes(&self) -> &[u8] {
        &self.memory.bytes()[..self.layout.bytes()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.memory.bytes_mut()[..self.layout.bytes()]
    }

    /// A row with its padding.
    #[inline]
    pub fn padded_row<T: bytemuck::Pod>(&self, plane: usize, y: usize) -> &[T] {
        let length = self.layout.row_bytes();
        bytemuck::cast_slice(&self.memory.bytes()[(plane * self.layout.size.height + y) * length..][..length])
    }

    #[inline]
    pub fn row<T: Primitive>(&self, plane: usize, y: usize) -> &[T] {
        debug_assert_eq!(T::SAMPLE, self.layout.sample);
        &self.padded_row(plane, y)[..self.layout.size.width]
    }

    /// One sample on the 0..1 scale.
    pub fn value(&self, plane: usize, x: usize, y: usize) -> f32 {
        with_primitive!(self.layout.sample, T => self.row::<T>(plane, y)[x].to_unit())
    }

    /// Whether any row of any plane satisfies `test`.
    fn any_row<T: Primitive>(&self, test: impl Fn(&[T]) -> bool + Sync) -> bool {
        let height = self.layout.size.height;
        (0..self.layout.planes * height).into_par_iter().any(|index| test(self.row(index / height, index % height)))
    }

    /// Whether every sample is exactly 1, as in an alpha channel that hides nothing.
    pub fn is_all_white(&self) -> bool {
        *self.all_white.get_or_init(|| {
            with_primitive!(self.layout().sample, T => {
                let white = T::from_unit(1.0);
                !self.any_row(|row: &[T]| row.iter().fold(false, |found, &v| found | (v != white)))
            })
        })
    }
}

impl fmt::Debug for Planes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Planes #{} {:?}", self.id, self.layout)
    }
}
