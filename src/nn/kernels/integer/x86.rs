//! The vectors of x86 processors.
//!
//! Only `detect` makes a `self`, so to have one is to know that its instructions exist.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable};

use super::vectors::Vectors;

/// What most laptops have.
#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }
}

impl Vectors for Avx2 {
    type Vector = __m256i;

    #[inline(always)]
    fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma")]
        #[inline(never)]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` was detected.
        unsafe { run(work) }
    }

    /// Widening a 16-bit sum costs as much as multiplying, so eight products are added up first.
    #[inline(always)]
    fn add_bytes(self, sums: __m256i, levels: [i32; 4], weights: &[__m256i; 4]) -> __m256i {
        // SAFETY: `self` was detected.
        unsafe {
            let mut narrow = _mm256_setzero_si256();
            for (four, &weights) in levels.into_iter().zip(weights) {
                let pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(four), weights);
                narrow = _mm256_add_epi16(narrow, pairs);
            }
            _mm256_add_epi32(sums, _mm256_madd_epi16(narrow, _mm256_set1_epi16(1)))
        }
    }

    #[inline(always)]
    fn add_words(self, sums: __m256i, levels: i32, weights: __m256i) -> __m256i {
        // SAFETY: `self` was detected.
        unsafe { _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_set1_epi32(levels), weights)) }
    }

    #[inline(always)]
    fn widen(self, bytes: __m256i, odd: bool) -> __m256i {
        // SAFETY: `self` was detected.
        unsafe {
            _mm256_srai_epi16::<8>(_mm256_sll_epi16(bytes, _mm_cvtsi32_si128(8 * i32::from(!odd))))
        }
    }

    #[inline(always)]
    fn add_scaled(self, totals: __m256i, sums: __m256i, scales: __m256i, factor: f32) -> __m256i {
        // SAFETY: `self` was detected.
        unsafe {
            let scales = _mm256_mul_ps(_mm256_castsi256_ps(scales), _mm256_set1_ps(factor));
            let totals = _mm256_castsi256_ps(totals);
            _mm256_castps_si256(_mm256_fmadd_ps(_mm256_cvtepi32_ps(sums), scales, totals))
        }
    }

    #[inline(always)]
    fn prefetch(self, lanes: *const i32) {
        // SAFETY: `self` was detected.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(lanes.cast()) }
    }
}

/// With VNNI. It has twice as many registers, so two of them make a vector.
#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let has_all = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vnni");
        has_all.then_some(Self(()))
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pair([__m512i; 2]);

// SAFETY: zeros are valid lanes.
unsafe impl Zeroable for Pair {}
// SAFETY: it is 128 bytes without padding, and any bytes will do.
unsafe impl Pod for Pair {}

impl Vectors for Avx512 {
    type Vector = Pair;

    #[inline(always)]
    fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
        #[inline(never)]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` was detected.
        unsafe { run(work) }
    }

    #[inline(always)]
    fn add_bytes(self, mut sums: Pair, levels: [i32; 4], weights: &[Pair; 4]) -> Pair {
        for (four, weights) in levels.into_iter().zip(weights) {
            for (sum, weights) in sums.0.iter_mut().zip(weights.0) {
                // SAFETY: `self` was detected.
                *sum = unsafe { _mm512_dpbusd_epi32(*sum, _mm512_set1_epi32(four), weights) };
            }
        }
        sums
    }

    #[inline(always)]
    fn add_words(self, mut sums: Pair, levels: i32, weights: Pair) -> Pair {
        for (sum, weights) in sums.0.iter_mut().zip(weights.0) {
            // SAFETY: `self` was detected.
            *sum = unsafe { _mm512_dpwssd_epi32(*sum, _mm512_set1_epi32(levels), weights) };
        }
        sums
    }

    #[inline(always)]
    fn widen(self, mut bytes: Pair, odd: bool) -> Pair {
        for half in &mut bytes.0 {
            // SAFETY: `self` was detected.
            *half = unsafe {
                _mm512_srai_epi16::<8>(_mm512_sll_epi16(
                    *half,
                    _mm_cvtsi32_si128(8 * i32::from(!odd)),
                ))
            };
        }
        bytes
    }

    #[inline(always)]
    fn add_scaled(self, mut totals: Pair, sums: Pair, scales: Pair, factor: f32) -> Pair {
        for ((total, sum), scale) in totals.0.iter_mut().zip(sums.0).zip(scales.0) {
            // SAFETY: `self` was detected.
            unsafe {
                let scale = _mm512_mul_ps(_mm512_castsi512_ps(scale), _mm512_set1_ps(factor));
                let before = _mm512_castsi512_ps(*total);
                *total =
                    _mm512_castps_si512(_mm512_fmadd_ps(_mm512_cvtepi32_ps(sum), scale, before));
            }
        }
        totals
    }

    #[inline(always)]
    fn prefetch(self, lanes: *const i32) {
        for half in [lanes, lanes.wrapping_add(Self::LANES / 2)] {
            // SAFETY: `self` was detected.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(half.cast()) }
        }
    }
}
