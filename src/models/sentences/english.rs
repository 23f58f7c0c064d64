//! The English MiniLM, from its ONNX file.

use anyhow::{Context, Result};
use tokenizers::Tokenizer;
use tract_onnx::prelude::*;

use crate::base::vector;
use crate::models::hub::ModelFiles;
use crate::nn::values;

pub const SENTENCE_ENCODER: &str = "Xenova/all-MiniLM-L6-v2";

/// The length that it was trained on, less its two markers.
const MAX_TOKENS: usize = 254;

pub struct SentenceEncoder {
    plan: Arc<TypedRunnableModel>,
    tokenizer: Tokenizer,
}

impl SentenceEncoder {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let path = files.get("onnx/model.onnx")?;
        let damaged = || format!("{} is damaged; delete it and try again", path.display());
        let mut model = onnx().model_for_path(&path).with_context(damaged)?;
        let shape: [TDim; 2] = [1.into(), model.symbols.sym("tokens").into()];
        for input in 0..3 {
            model.set_input_fact(input, i64::fact(shape.clone()).into())?;
        }
        model.set_output_fact(0, InferenceFact::default())?;
        Ok(Self { plan: model.into_optimized()?.into_runnable()?, tokenizer: files.tokenizer()? })
    }

    /// The mean of the tokens' states, as a unit vector.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let encoding = self.tokenizer.encode(text, true).map_err(anyhow::Error::from_boxed)?;
        let mut ids: Vec<i64> = encoding.get_ids().iter().map(|&id| id.into()).collect();
        ids.drain((MAX_TOKENS + 1).min(ids.len() - 1)..ids.len() - 1);
        let input = |values: &[i64]| Tensor::from_shape(&[1, ids.len()], values).map(TValue::from);
        let (mask, types) = (vec![1; ids.len()], vec![0; ids.len()]);
        let outputs = self.plan.run(tvec![input(&ids)?, input(&mask)?, input(&types)?])?;
        let states = values(&outputs[0])?;
        Ok(vector::centre(states.chunks(states.len() / ids.len())))
    }
}
