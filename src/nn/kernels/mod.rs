//! The arithmetic of the quantised and the fused layers, as plain functions on rows of floats.
//!
//! The products in floats and the vector code are rten's, which picks AVX-512, AVX2, NEON or portable
//! code when it runs. Work is spread over rayon's threads, and stays on one if the others are busy.

pub mod attention;
mod block_layout;
pub mod blocks;
pub mod causal;
pub mod coarse;
pub mod direct;
pub mod exponential;
pub mod int8;
mod integer;
pub mod maps;
pub mod memory;
pub mod merging;
pub mod rows;
pub mod windows;

#[cfg(test)]
mod tests;
