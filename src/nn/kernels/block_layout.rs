//! How a block layer's weights are laid out, in memory and on disk.

use bytemuck::{Pod, Zeroable};

/// The outputs that are computed together: two of the widest vectors.
pub(super) const PANEL: usize = 32;
pub(super) const RUN: usize = 32;

/// One run of inputs for a panel of outputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    pub(super) scales: [f32; PANEL],
    /// Four inputs in a word, the first in its lowest byte.
    pub(super) words: [[i32; PANEL]; RUN / 4],
}
