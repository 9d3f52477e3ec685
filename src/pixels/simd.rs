//! Chooses an instruction set at run time.

use fearless_simd::{prelude::*, u8x64};

/// A byte for each 8-bit code. Fast only where that fits in four registers.
pub struct CodeTable<S: Simd> {
    quarters: [u8x64<S>; 4],
    /// Hidden from the compiler, whose own test for 128 waits for the previous look-up's result.
    half: u8x64<S>,
}

impl<S: Simd> CodeTable<S> {
    #[inline(always)]
    pub fn new(simd: S, table: &[u8; 256]) -> Self {
        let mut quarters = [u8x64::splat(simd, 0); 4];
        for (quarter, bytes) in quarters.iter_mut().zip(table.as_chunks().0) {
            *quarter = u8x64::load_array_ref(simd, bytes);
        }
        Self { quarters, half: u8x64::splat(simd, std::hint::black_box(128)) }
    }

    #[inline(always)]
    pub fn at(&self, codes: u8x64<S>) -> u8x64<S> {
        let ([a, b, c, d], within) = (self.quarters, codes & 127);
        codes.simd_lt(self.half).select(a.concat_swizzle_dyn(b, within), c.concat_swizzle_dyn(d, within))
    }
}

/// In each run of four elements of `BYTES` bytes, swaps the element's place with its vector's. No byte leaves its
/// block of sixteen, which is far cheaper than a shuffle across the vector.
#[inline(always)]
pub fn transposed_fours<S: Simd, const BYTES: usize>(simd: S, [a, b, c, d]: [u8x64<S>; 4]) -> [u8x64<S>; 4] {
    #[inline(always)]
    fn exchange<S: Simd>(simd: S, first: u8x64<S>, second: u8x64<S>, distance: usize) -> [u8x64<S>; 2] {
        let places = places(simd) & 15;
        let (partners, is_near) = (places ^ distance as u8, (places & distance as u8).simd_eq(0));
        [
            is_near.select(first, second.swizzle_dyn_within_blocks(partners)),
            is_near.select(first.swizzle_dyn_within_blocks(partners), second),
        ]
    }
    let ([a, b], [c, d]) = (exchange(simd, a, b, BYTES), exchange(simd, c, d, BYTES));
    let ([a, c], [b, d]) = (exchange(simd, a, c, 2 * BYTES), exchange(simd, b, d, 2 * BYTES));
    [a, b, c, d]
}

/// 0, 1, 2... 63.
#[inline(always)]
pub fn places<S: Simd>(simd: S) -> u8x64<S> {
    u8x64::from_fn(simd, |place| place as u8)
}

/// Runs `$body` compiled for AVX-512 or AVX2 if `$level` has it, and for the target's baseline (SSE2, NEON) if not.
/// What `$body` calls must be `#[inline(always)]`.
#[macro_export]
macro_rules! vectorized {
    ($level:expr, $simd:pat => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        {
            use fearless_simd::Simd as _;
            let level: fearless_simd::Level = $level;
            if let Some(token) = level.as_avx512() {
                let $simd = token;
                token.vectorize(#[inline(always)] || $body)
            } else if let Some(token) = level.as_avx2() {
                let $simd = token;
                token.vectorize(#[inline(always)] || $body)
            } else {
                let token = level.as_sse2().expect("x86-64 has SSE2");
                let $simd = token;
                token.vectorize(#[inline(always)] || $body)
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!($level, $simd => $body)
    }};
}

/// Asks for the start of `bytes`: enough of it for the processor's own prefetcher to take over.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    for line in bytes.chunks(64).take(32) {
        prefetch_line(line, 0);
    }
}

/// Asks for the cache line of one sample, which may lie beyond `_samples`.
#[inline(always)]
pub fn prefetch_line<T>(_samples: &[T], _index: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch has no effect but on timing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(_samples.as_ptr().wrapping_add(_index).cast()) };
    }
}
