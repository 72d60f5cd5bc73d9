//! Run-time choice of vector instructions.
//!
//! Kernels are plain Rust, compiled once for each instruction set. Rust neither
//! fuses nor reorders floating-point operations, so every copy gives the same bits.
#![allow(unsafe_code)]

/// Runs `kernel` with the widest vectors that the processor has.
///
/// Only code inlined into the closure benefits: mark it, and what it calls, `#[inline(always)]`.
#[inline]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        // SAFETY: the processor has every feature that `with_avx2` enables.
        return unsafe { with_avx2(kernel) };
    }
    kernel()
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi2,popcnt")]
unsafe fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
    kernel()
}
