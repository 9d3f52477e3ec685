//! Looks up floats by 8-bit codes.

use fearless_simd::{f32x16, prelude::*, u8x64, u16x32};

use crate::pixels::look_up_codes;

#[repr(C, align(64))]
pub struct ByteTable {
    /// Each of the values' four bytes, as a table of its own.
    bytes: [[u8; 256]; 4],
    pub values: [f32; 256],
}

impl ByteTable {
    pub fn new(values: &[f32; 256]) -> Self {
        Self { bytes: std::array::from_fn(|byte| values.map(|value| value.to_le_bytes()[byte])), values: *values }
    }

    /// Fills at least the first `count` of `out`.
    #[inline(always)]
    pub fn look_up<S: Simd>(&self, simd: S, codes: &[u8], out: &mut [f32], count: usize) {
        // Shuffles pay where a table of bytes fits in four registers.
        let chunks = if S::u8s::LEN < 64 { 0 } else { codes.len().min(out.len()) / 64 };
        for (out, codes) in out.as_chunks_mut::<64>().0.iter_mut().zip(codes.as_chunks().0).take(chunks) {
            let (codes, [a, b, c, d]) = (u8x64::load_array_ref(simd, codes), &self.bytes);
            let low = look_up_codes(simd, a, codes).interleave(look_up_codes(simd, b, codes));
            let high = look_up_codes(simd, c, codes).interleave(look_up_codes(simd, d, codes));
            for (out, (low, high)) in out.chunks_exact_mut(32).zip([(low.0, high.0), (low.1, high.1)]) {
                let (first, second) = low.bitcast::<u16x32<S>>().interleave(high.bitcast::<u16x32<S>>());
                first.bitcast::<f32x16<S>>().store_slice(&mut out[..16]);
                second.bitcast::<f32x16<S>>().store_slice(&mut out[16..]);
            }
        }
        if 64 * chunks < count {
            self.one_by_one(&codes[64 * chunks..count], &mut out[64 * chunks..]);
        }
    }

    /// Stays outside the vector code, since the processor's gathers are slower than plain loads.
    #[inline(never)]
    fn one_by_one(&self, codes: &[u8], out: &mut [f32]) {
        out.iter_mut().zip(codes).for_each(|(out, &code)| *out = self.values[usize::from(code)]);
    }
}
