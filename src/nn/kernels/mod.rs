//! The arithmetic of the quantised and the fused layers, as plain functions on rows of floats.
//!
//! The matrix products and the vector code are rten's, which picks AVX-512, AVX2, NEON or portable
//! code when it runs. Only `avx2` is for one kind of processor. Work is spread over rayon's threads, and stays on one if the others are busy.

pub mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod block_layout;
pub mod blocks;
pub mod causal;
pub mod coarse;
pub mod int8;
pub mod maps;
pub mod memory;
pub mod merging;
pub mod rows;
pub mod windows;

#[cfg(test)]
mod tests;
