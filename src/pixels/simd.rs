//! Chooses an instruction set at run time.

use fearless_simd::{prelude::*, u8x64};

/// Fast only where the table fits in four registers.
#[inline(always)]
pub fn look_up_codes<S: Simd>(simd: S, table: &[u8; 256], codes: u8x64<S>) -> u8x64<S> {
    let (quarters, within) = (table.as_chunks::<64>().0, codes & 127);
    let low =
        u8x64::load_array_ref(simd, &quarters[0]).concat_swizzle_dyn(u8x64::load_array_ref(simd, &quarters[1]), within);
    let high =
        u8x64::load_array_ref(simd, &quarters[2]).concat_swizzle_dyn(u8x64::load_array_ref(simd, &quarters[3]), within);
    codes.simd_lt(128).select(low, high)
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

/// Asks for the start of `_bytes`: enough of it for the processor's own prefetcher to take over.
#[inline]
pub fn prefetch(_bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for line in _bytes.chunks(64).take(32) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch has no effect but on timing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) };
    }
}
