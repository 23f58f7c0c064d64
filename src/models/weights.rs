//! A publisher's safetensors file, mapped and read tensor by tensor.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};
use tract_onnx::prelude::Tensor;

pub const WEIGHTS_FILE: &str = "model.safetensors";

#[derive(Clone)]
pub struct Weights {
    path: PathBuf,
    map: Arc<Mmap>,
    data_start: usize,
    metadata: Arc<Metadata>,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        // SAFETY: a mapped file must not change. The hub's blobs are named by their content and
        // never rewritten; a model folder must be left alone while it is in use.
        let map = unsafe { Mmap::map(&file) }?;
        let (header_length, metadata) = SafeTensors::read_metadata(&map).with_context(|| {
            let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            format!(
                "the weights in {} are damaged; delete the file and fetch it again",
                real_path.display()
            )
        })?;
        let data_start = size_of::<u64>() + header_length;
        Ok(Self { path: path.to_owned(), map: map.into(), data_start, metadata: metadata.into() })
    }

    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let (info, bytes) = self.find(name)?;
        Tensor::from_shape(&info.shape, &widen(info.dtype, bytes)?)
    }

    /// Some rows of a table, one after another, without reading the rest of it.
    pub fn rows(&self, name: &str, ids: &[u32]) -> Result<Vec<f32>> {
        let (info, bytes) = self.find(name)?;
        let row_count = info.shape.first().copied().unwrap_or(0);
        let mut values = Vec::new();
        for &id in ids {
            ensure!(
                (id as usize) < row_count,
                "the tokenizer does not belong to {}",
                self.path.display()
            );
            let row_bytes = bytes.len() / row_count;
            values.extend(widen(info.dtype, &bytes[id as usize * row_bytes..][..row_bytes])?);
        }
        Ok(values)
    }

    fn find(&self, name: &str) -> Result<(&TensorInfo, &[u8])> {
        let info = self.metadata.info(name).with_context(|| {
            format!("{} is not the kind of model expected: it has no {name}", self.path.display())
        })?;
        let (start, end) = info.data_offsets;
        Ok((info, &self.map[self.data_start..][start..end]))
    }
}

fn widen(dtype: Dtype, bytes: &[u8]) -> Result<Vec<f32>> {
    Ok(match dtype {
        Dtype::F32 => bytemuck::pod_collect_to_vec(bytes),
        Dtype::F16 => bytes.as_chunks().0.iter().map(|&b| f16::from_le_bytes(b).to_f32()).collect(),
        Dtype::BF16 => {
            bytes.as_chunks().0.iter().map(|&b| bf16::from_le_bytes(b).to_f32()).collect()
        }
        other => bail!("weights of type {other} are not supported; use the model's float version"),
    })
}
