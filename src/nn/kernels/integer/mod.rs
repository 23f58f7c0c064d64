//! Matrix products in integers, written once for any [`Vectors`].
//!
//! They are faster than the library's, which serve on a processor that has none of those.

mod attention;
mod blocks;
mod bytes;
mod vectors;
mod words;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::LazyLock;

pub use self::attention::Head;
use self::bytes::Panels;
pub use self::bytes::{BytePanels, Levels, Scaling};
use self::vectors::Vectors;
use super::block_layout::{Block, PANEL};

pub trait Kernels: Send + Sync {
    /// `levels` has a row of `inputs` for each output.
    fn panels(&self, levels: &[i8], inputs: usize) -> Box<dyn BytePanels>;

    /// By panel and then by token. `blocks` is by panel and then by run.
    fn blocks(&self, blocks: &[Block], tokens: &[f32], inputs: usize) -> Vec<Vec<[f32; PANEL]>>;

    /// The mixed values, query by query.
    fn attend(&self, head: &Head<'_>) -> Vec<f32>;
}

impl<V: Vectors> Kernels for V {
    fn panels(&self, levels: &[i8], inputs: usize) -> Box<dyn BytePanels> {
        Box::new(Panels::new(*self, levels, inputs))
    }

    fn blocks(&self, blocks: &[Block], tokens: &[f32], inputs: usize) -> Vec<Vec<[f32; PANEL]>> {
        blocks::products(*self, blocks, tokens, inputs)
    }

    fn attend(&self, head: &Head<'_>) -> Vec<f32> {
        head.attend(*self)
    }
}

/// Those that this processor can run, the fastest first.
fn available() -> Vec<Box<dyn Kernels>> {
    #[cfg(target_arch = "x86_64")]
    {
        // The variable is for timing and testing probe, and no part of its interface.
        let wide =
            x86::Avx512::detect().filter(|_| std::env::var_os("PROBE_AVX2_KERNELS").is_none());
        let wide = wide.map(|own| Box::new(own) as _);
        wide.into_iter().chain(x86::Avx2::detect().map(|own| Box::new(own) as _)).collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    Vec::new()
}

static AVAILABLE: LazyLock<Vec<Box<dyn Kernels>>> = LazyLock::new(available);

pub fn fastest() -> Option<&'static dyn Kernels> {
    AVAILABLE.first().map(Box::as_ref)
}

/// Every way in which this processor can take a product.
#[cfg(test)]
pub fn each_or_none() -> impl Iterator<Item = Option<&'static dyn Kernels>> {
    AVAILABLE.iter().map(|kernels| Some(kernels.as_ref())).chain([None])
}
