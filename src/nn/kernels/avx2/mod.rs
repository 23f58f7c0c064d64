//! Integer products for x86 processors that have AVX2 and nothing wider, as most laptops do.

mod blocks;
mod bytes;
mod words;

pub use blocks::block_products;
pub use bytes::Panels;
pub use words::{ROWS, Words};

/// With AVX-512, the library's kernels are faster.
pub fn suits_this_processor() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && !rten_simd::is_avx512_supported()
}
