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
    with_vectors(
        #[inline(always)]
        |_| kernel(),
    )
}

/// The same, for a kernel that uses the instructions itself.
#[inline]
pub fn with_vectors<T>(kernel: impl FnOnce(Vectors) -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        // SAFETY: the processor has every feature that the function called enables.
        return unsafe {
            if is_x86_feature_detected!("avx512dq") {
                with_avx512(kernel)
            } else {
                with_avx2(kernel)
            }
        };
    }
    kernel(Vectors::Portable)
}

/// Proof of which instructions the processor has. It is a constant in each copy of a kernel.
#[derive(Clone, Copy)]
pub enum Vectors {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(Detected),
}

/// Only this module can make one.
#[derive(Clone, Copy)]
pub struct Detected(());

impl Vectors {
    /// Bit `i` of the result says whether `values[i] <= limit`. Takes at most 64 values, in eights.
    #[inline(always)]
    pub fn at_most_mask(self, values: &[f64], limit: f64) -> u64 {
        match self {
            Self::Portable => portable_mask(values, |value| value <= limit),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: this variant exists only once AVX2 was detected.
            Self::Avx2(_) => unsafe { at_most_mask_avx2(values, limit) },
        }
    }
}

/// Starts to bring `value` into the cache.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes nothing, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
    let _ = value;
}

/// Bit `i` of the result says whether `holds(values[i])`.
#[inline(always)]
pub fn portable_mask(values: &[f64], holds: impl Fn(f64) -> bool) -> u64 {
    values.iter().enumerate().fold(0, |mask, (lane, &value)| mask | u64::from(holds(value)) << lane)
}

// The compiler does not find the move-mask instruction by itself.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn at_most_mask_avx2(values: &[f64], limit: f64) -> u64 {
    use std::arch::x86_64::*;
    let mut mask = 0;
    for eight in values.chunks_exact(8).rev() {
        // SAFETY: the two loads read the chunk's eight values, and the caller checked for AVX2.
        let (low, high) = unsafe {
            let limit = _mm256_set1_pd(limit);
            let test =
                |at| _mm256_cmp_pd::<_CMP_LE_OQ>(_mm256_loadu_pd(eight.as_ptr().add(at)), limit);
            (_mm256_movemask_pd(test(0)), _mm256_movemask_pd(test(4)))
        };
        mask = mask << 8 | (high << 4 | low) as u64;
    }
    mask
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
unsafe fn with_avx2<T>(kernel: impl FnOnce(Vectors) -> T) -> T {
    kernel(Vectors::Avx2(Detected(())))
}

/// Older compilers lack AVX-512, and build this as a second copy of the AVX2 kernel.
#[cfg(target_arch = "x86_64")]
#[rustversion::attr(since(1.89), target_feature(enable = "avx512dq"))]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
unsafe fn with_avx512<T>(kernel: impl FnOnce(Vectors) -> T) -> T {
    kernel(Vectors::Avx2(Detected(())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_and_portable_masks_agree() {
        let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.5];
        let values: Vec<f64> =
            (0..59).map(|i| f64::from(i * 37 % 23) / 4.0 - 2.0).chain(special).collect();
        for lanes in [8, 56, 64] {
            for &limit in &values {
                let values = &values[64 - lanes..];
                assert_eq!(
                    with_vectors(|vectors| vectors.at_most_mask(values, limit)),
                    portable_mask(values, |value| value <= limit)
                );
            }
        }
    }
}
