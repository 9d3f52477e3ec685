//! Chooses an instruction set at run time.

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
