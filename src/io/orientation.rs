//! Turns decoded pixels upright.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use crate::pixels::{Image, Planes, Primitive};
use crate::with_primitive;

/// Rows of the result that are made together, so that a turn reads whole cache lines.
const BAND: usize = 64;

/// EXIF's number, from 1 to 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Orientation(pub u32);

impl Orientation {
    pub const UPRIGHT: Self = Self(1);

    pub fn transposes(self) -> bool {
        matches!(self.0, 5..=8)
    }

    pub fn apply(self, mut image: Image) -> Result<Image> {
        if matches!(self.0, 2..=8) {
            for planes in std::iter::once(&mut image.color).chain(&mut image.alpha) {
                *planes = Arc::new(with_primitive!(planes.layout().sample, T => self.turn::<T>(planes))?);
            }
        }
        Ok(image)
    }

    fn turn<T: Primitive>(self, stored: &Planes) -> Result<Planes> {
        let from = stored.layout();
        let layout = if self.transposes() { from.with_size(from.size.transposed()) } else { from };
        let (width, height, pitch) = (layout.size.width, layout.size.height, layout.pitch());
        // Both are along the upright image's axes.
        let (mirror_x, mirror_y) = (matches!(self.0, 2 | 3 | 6 | 7), matches!(self.0, 3 | 4 | 7 | 8));
        let mut upright = Planes::new(layout)?;
        let samples: &mut [T] = bytemuck::cast_slice_mut(upright.bytes_mut());
        for (plane, samples) in samples.chunks_mut(pitch * height).enumerate() {
            let source: &[T] =
                bytemuck::cast_slice(&stored.bytes()[plane * from.plane_bytes()..][..from.plane_bytes()]);
            let source_pitch = from.pitch();
            samples.par_chunks_mut(pitch * BAND).enumerate().for_each(|(band, rows)| {
                let source_y = |row| if mirror_y { height - 1 - (band * BAND + row) } else { band * BAND + row };
                if self.transposes() {
                    for left in (0..width).step_by(BAND) {
                        let right = width.min(left + BAND);
                        for (index, row) in rows.chunks_mut(pitch).enumerate() {
                            let column = source[left * source_pitch + source_y(index)..].iter().step_by(source_pitch);
                            row[left..right].iter_mut().zip(column).for_each(|(to, from)| *to = *from);
                        }
                    }
                }
                for (index, row) in rows.chunks_mut(pitch).enumerate() {
                    if !self.transposes() {
                        row[..width].copy_from_slice(stored.row(plane, source_y(index)));
                    }
                    if mirror_x {
                        row[..width].reverse();
                    }
                }
            });
        }
        Ok(upright)
    }
}
