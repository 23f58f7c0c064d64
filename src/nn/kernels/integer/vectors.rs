//! What the kernels need of a processor.

use bytemuck::Pod;

/// A value is the proof that the processor has these instructions.
///
/// The methods are single instructions only inside [`Self::enabled`], into which they must be inlined.
pub trait Vectors: Copy + Send + Sync + 'static {
    /// Lanes of 32 bits. The registers hold sixteen of these.
    type Vector: Pod + Send + Sync;
    const LANES: usize = size_of::<Self::Vector>() / 4;

    fn enabled<T>(self, work: impl FnOnce() -> T) -> T;

    /// Adds to each lane the sixteen products of the unsigned bytes of `levels` with the signed ones
    /// in that lane of `weights`. The products of every other pair must add up in 16 bits.
    fn add_bytes(
        self,
        sums: Self::Vector,
        levels: [i32; 4],
        weights: &[Self::Vector; 4],
    ) -> Self::Vector;

    /// Adds to each lane the two products of the 16-bit `levels` with that lane of `weights`.
    fn add_words(self, sums: Self::Vector, levels: i32, weights: Self::Vector) -> Self::Vector;

    /// The odd signed bytes or else the even ones, widened to 16 bits.
    fn widen(self, bytes: Self::Vector, odd: bool) -> Self::Vector;

    /// Adds to `totals` the integer `sums` times `scales` and `factor`. All but the sums are floats.
    fn add_scaled(
        self,
        totals: Self::Vector,
        sums: Self::Vector,
        scales: Self::Vector,
        factor: f32,
    ) -> Self::Vector;

    /// Starts to bring a vector into the cache. The address need not be valid.
    fn prefetch(self, lanes: *const i32);
}

#[inline(always)]
pub fn lanes<V: Pod>(vector: &V) -> &[i32] {
    bytemuck::cast_slice(std::slice::from_ref(vector))
}
