//! Stores a row of results through its finish: `weight * base + gain * value + offset`, or a division by the base.

use fearless_simd::{Level, f32x16, prelude::*};

use super::rows::{CHUNK, store_vectors};
use crate::pixels::{Primitive, Sample};
use crate::{vectorized, with_primitive};

const LANES: usize = 16;

pub struct RowWriter<'r> {
    pub out: &'r mut [u8],
    pub sample: Sample,
    pub base: Option<(Sample, &'r [u8])>,
    /// The weight, the gain and the offset.
    pub factors: [f32; 3],
    pub divides: bool,

    pub level: Level,
}

impl RowWriter<'_> {
    /// A copy for a loop to keep in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> RowWriter<'_> {
        RowWriter { out: self.out, ..*self }
    }

    /// Stores as many of `values` as fit from column `x` on.
    #[inline(never)]
    pub fn write<V: Primitive>(&mut self, x: usize, values: &[V]) {
        let values = &values[..values.len().min((self.out.len() / self.sample.bytes()).saturating_sub(x))];
        if values.is_empty() {
            return;
        }

        // Each loop knows its types when it is compiled.
        let RowWriter { base, divides, level, .. } = *self;
        macro_rules! with {
            ($sample:expr, $base:expr, $divides:expr) => {
                vectorized!(level, simd => RowWriter { sample: $sample, base: $base, divides: $divides, ..self.reborrow() }.finish_all(simd, x, values))
            };
        }
        with_primitive!(self.sample, T => match base {
            None => with!(T::SAMPLE, None, false),
            Some((_, bytes)) if divides => with!(T::SAMPLE, Some((Sample::F32, bytes)), true),
            Some((sample, bytes)) => with_primitive!(sample, B => with!(T::SAMPLE, Some((B::SAMPLE, bytes)), false)),
        });
    }

    /// The same for at most a chunk, within a vector loop, so that waiting for memory overlaps with its arithmetic.
    #[inline(always)]
    pub fn write_inline<S: Simd>(&mut self, simd: S, x: usize, values: &[f32]) {
        if (x + values.len()) * self.sample.bytes() <= self.out.len() {
            return self.finish(simd, x, values);
        }
        // Copies, so that the others can stay in registers.
        let mut last = [0.0; CHUNK];
        last[..values.len()].copy_from_slice(values);
        self.reborrow().write(x, &last[..values.len()]);
    }

    #[inline(always)]
    fn finish_all<S: Simd, V: Primitive>(mut self, simd: S, x: usize, values: &[V]) {
        let (chunks, rest) = values.as_chunks::<CHUNK>();
        for (index, chunk) in chunks.iter().enumerate() {
            self.finish(simd, x + index * CHUNK, chunk);
        }
        if !rest.is_empty() {
            self.finish(simd, x + chunks.len() * CHUNK, rest);
        }
    }

    /// At most a chunk. It passes through arrays of its own, which stay in registers.
    #[inline(always)]
    fn finish<S: Simd, V: Primitive>(&mut self, simd: S, x: usize, values: &[V]) {
        let ([weight, gain, offset], count) = (self.factors, values.len().min(CHUNK));
        let mut results = floats(simd, &values[..count]);
        for result in &mut results {
            *result = result.mul_add(gain, offset);
        }
        if let Some((sample, bytes)) = self.base {
            let base = with_primitive!(sample, B => {
                floats::<S, B>(simd, bytemuck::cast_slice(&bytes[x * size_of::<B>()..][..count * size_of::<B>()]))
            });
            if self.divides {
                for (result, divisor) in results.iter_mut().zip(base) {
                    *result = divisor.simd_eq(0.0).select(f32x16::splat(simd, 0.0), *result / divisor);
                }
            } else {
                for (result, base) in results.iter_mut().zip(base) {
                    *result = base.mul_add(weight, *result);
                }
            }
        }
        let mut unstored = [0.0; CHUNK];
        store_vectors(results, &mut unstored);
        with_primitive!(self.sample, T => {
            let mut stored = [T::default(); CHUNK];
            for lane in 0..CHUNK {
                stored[lane] = T::from_raw(unstored[lane]);
            }
            self.out[x * size_of::<T>()..][..count * size_of::<T>()].copy_from_slice(bytemuck::cast_slice(&stored[..count]));
        });
    }
}

#[inline(always)]
fn floats<S: Simd, T: Primitive>(simd: S, samples: &[T]) -> [f32x16<S>; CHUNK / LANES] {
    let mut floats = [[0.0; LANES]; CHUNK / LANES];
    for (float, &sample) in floats.as_flattened_mut().iter_mut().zip(samples) {
        *float = sample.into();
    }
    let [a, b, c, d] = floats;
    [f32x16::load_array(simd, a), f32x16::load_array(simd, b), f32x16::load_array(simd, c), f32x16::load_array(simd, d)]
}
