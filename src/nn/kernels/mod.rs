//! The arithmetic of the int8, bf16 and fused layers, as plain functions on rows of floats.
//!
//! The matrix products and the vector code are rten's, which picks AVX-512, AVX2, NEON or portable
//! code when it runs. Work is spread over rayon's threads, and stays on one if the others are busy.

pub mod attention;
pub mod bf16;
pub mod causal;
pub mod coarse;
pub mod int8;
pub mod merging;
pub mod rows;
pub mod windows;

#[cfg(test)]
mod tests;
