//! Attention in which a token sees only itself and those before it, as in a decoder.

use anyhow::Result;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::Softmax;

const TOKENS_AT_ONCE: usize = 32;

thread_local! {
    static GEMM: GemmExecutor = GemmExecutor::new();
}

/// The keys and values that a group of heads shares: a row of each for every token so far.
#[derive(Clone, Default)]
pub struct KeysAndValues {
    pub keys: Vec<f32>,
    pub values: Vec<f32>,
}

/// `queries` are those of the last `count` tokens in `groups`: head after head, each `width` long.
/// The results are laid out in the same way.
pub fn causal_attention(
    queries: &[f32],
    count: usize,
    width: usize,
    groups: &[KeysAndValues],
) -> Result<Vec<f32>> {
    let share = queries.len() / count / groups.len();
    let attend = |(group, seen): (usize, &KeysAndValues)| {
        let own = queries.chunks(share).skip(group).step_by(groups.len());
        let own = own.collect::<Vec<_>>().concat();
        GEMM.with(|gemm| seen.mix(gemm, &own, share / width, width))
    };
    let mixed: Vec<Vec<f32>> = groups.par_iter().enumerate().map(attend).collect::<Result<_>>()?;
    let part = |at: usize| &mixed[at % groups.len()][at / groups.len() * share..][..share];
    Ok((0..count * groups.len()).map(part).collect::<Vec<_>>().concat())
}

impl KeysAndValues {
    fn mix(
        &self,
        gemm: &GemmExecutor,
        queries: &[f32],
        heads: usize,
        width: usize,
    ) -> Result<Vec<f32>> {
        let mut before = (self.keys.len() - queries.len() / heads) / width;
        let (mut mixed, mut scores) = (vec![0.0; queries.len()], Vec::new());
        let block = TOKENS_AT_ONCE * heads * width;
        for (queries, mixed) in queries.chunks(block).zip(mixed.chunks_mut(block)) {
            let seen = before + queries.len() / width / heads;
            scores.resize(queries.len() / width * seen, 0.0);
            gemm.gemm(
                &mut scores,
                GemmInputA::Unpacked(matrix(queries, width)),
                GemmInputB::Unpacked(matrix(&self.keys[..seen * width], width).transposed()),
                GemmOptions { alpha: (width as f32).sqrt().recip(), ..GemmOptions::default() },
            )?;
            for (row, scores) in scores.chunks_mut(seen).enumerate() {
                let (past, future) = scores.split_at_mut(before + row / heads + 1);
                Softmax::new_mut(past).dispatch();
                future.fill(0.0);
            }
            gemm.gemm(
                mixed,
                GemmInputA::Unpacked(matrix(&scores, seen)),
                GemmInputB::Unpacked(matrix(&self.values[..seen * width], width)),
                GemmOptions::default(),
            )?;
            before = seen;
        }
        Ok(mixed)
    }
}

fn matrix(rows: &[f32], width: usize) -> Matrix<'_> {
    NdTensorView::from_data([rows.len() / width, width], rows)
}
