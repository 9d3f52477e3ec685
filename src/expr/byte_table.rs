//! Looks up floats by 8-bit codes.

use fearless_simd::{f32x16, prelude::*, u8x64};

use crate::pixels::{CodeTable, places, transposed_fours};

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
        // The codes are dealt out as the transposition will collect them.
        let order = (places(simd) >> 2) | ((places(simd) & 3) << 4);
        let [a, b, c, d] = &self.bytes;
        let [a, b, c, d] =
            [CodeTable::new(simd, a), CodeTable::new(simd, b), CodeTable::new(simd, c), CodeTable::new(simd, d)];
        for (out, codes) in out.as_chunks_mut::<64>().0.iter_mut().zip(codes.as_chunks().0).take(chunks) {
            let codes = u8x64::load_array_ref(simd, codes).swizzle_dyn(order);
            let bytes = [a.at(codes), b.at(codes), c.at(codes), d.at(codes)];
            for (out, values) in out.as_chunks_mut().0.iter_mut().zip(transposed_fours::<S, 1>(simd, bytes)) {
                values.bitcast::<f32x16<S>>().store_array(out);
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
