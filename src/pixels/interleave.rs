//! Converts between planes and the interleaved samples that codecs use.

use anyhow::{Result, ensure};
use fearless_simd::Level;
use rayon::prelude::*;

use super::{Image, Layout, Planes, Primitive, Size};
use crate::vectorized;

impl Image {
    /// An untagged image from rows of grey, grey and alpha, RGB or RGBA samples.
    pub fn from_interleaved<T: Primitive>(size: Size, channels: usize, samples: &[T]) -> Result<Self> {
        size.checked()?;
        ensure!((1..=4).contains(&channels), "{channels} channels are neither grey nor RGB");
        ensure!(samples.len() == size.area() * channels, "the pixel data does not fill {size}");
        let layout = Layout { size, planes: if channels < 3 { 1 } else { 3 }, sample: T::SAMPLE };
        let mut color = Planes::new(layout)?;
        let mut alpha = (channels > layout.planes).then(|| Planes::new(Layout { planes: 1, ..layout })).transpose()?;

        let mut rows: Vec<Vec<&mut [T]>> = (0..size.height).map(|_| Vec::with_capacity(channels)).collect();
        for planes in std::iter::once(&mut color).chain(&mut alpha) {
            for (index, row) in planes.bytes_mut().chunks_mut(layout.row_bytes()).enumerate() {
                rows[index % size.height].push(bytemuck::cast_slice_mut(row));
            }
        }
        let level = Level::new();
        rows.into_par_iter().zip(samples.par_chunks(size.width * channels)).for_each(|(planes, pixels)| {
            vectorized!(level, _ => match channels {
                1 => split::<T, 1>(pixels, planes),
                2 => split::<T, 2>(pixels, planes),
                3 => split::<T, 3>(pixels, planes),
                _ => split::<T, 4>(pixels, planes),
            });
        });
        Ok(Self::new(color, alpha))
    }

    /// Writes row `y` as `width * channels` samples. `T` is the image's own sample type.
    pub fn interleave_row<T: Primitive>(&self, y: usize, pixels: &mut [T]) {
        let row = |channel| {
            let (planes, plane) = self.channel(channel);
            planes.row::<T>(plane, y)
        };
        interleave(self.channels(), row, pixels);
    }

    pub fn to_interleaved<T: Primitive>(&self) -> Vec<T> {
        let row_length = self.size().width * self.channels();
        let mut samples = vec![T::default(); row_length * self.size().height];
        samples.par_chunks_mut(row_length).enumerate().for_each(|(y, row)| self.interleave_row(y, row));
        samples
    }
}

/// Writes one row of up to four channels as pixels.
pub fn interleave<'r, T: Primitive>(channels: usize, row: impl Fn(usize) -> &'r [T], pixels: &mut [T]) {
    vectorized!(Level::new(), _ => match channels {
        1 => join([0].map(&row), pixels),
        2 => join([0, 1].map(&row), pixels),
        3 => join([0, 1, 2].map(&row), pixels),
        _ => join([0, 1, 2, 3].map(&row), pixels),
    });
}

#[inline(always)]
fn split<T: Copy, const N: usize>(pixels: &[T], planes: Vec<&mut [T]>) {
    let pixels = pixels.as_chunks::<N>().0;
    for (channel, plane) in planes.into_iter().enumerate().take(N) {
        for (sample, pixel) in plane.iter_mut().zip(pixels) {
            *sample = pixel[channel];
        }
    }
}

#[inline(always)]
fn join<T: Copy, const N: usize>(planes: [&[T]; N], pixels: &mut [T]) {
    let pixels = pixels.as_chunks_mut::<N>().0;
    let planes = planes.map(|plane| &plane[..pixels.len()]);
    for (x, pixel) in pixels.iter_mut().enumerate() {
        // Sample by sample, since stores of whole three-byte pixels do not vectorise.
        for channel in 0..N {
            pixel[channel] = planes[channel][x];
        }
    }
}
