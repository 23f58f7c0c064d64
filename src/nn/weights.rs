//! A publisher's safetensors, in one file or in shards, mapped and read tensor by tensor as f32.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use memmap2::{Mmap, UncheckedAdvice};
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};
use tract_onnx::prelude::Tensor;

use crate::base::Fingerprint;

#[derive(Clone)]
pub struct Weights {
    /// What stands for all the shards in messages.
    path: PathBuf,
    shards: Arc<[Shard]>,
}

struct Shard {
    path: PathBuf,
    map: Arc<Mmap>,
    data_start: usize,
    metadata: Metadata,
}

impl Shard {
    fn open(path: &Path) -> Result<Self> {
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
        Ok(Self { path: path.to_owned(), map: map.into(), data_start, metadata })
    }
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_shards(path, &[path.to_owned()])
    }

    /// `index` is the file that lists them.
    pub fn open_shards(index: &Path, shards: &[PathBuf]) -> Result<Self> {
        let shards = shards.iter().map(|path| Shard::open(path)).collect::<Result<_>>()?;
        Ok(Self { path: index.to_owned(), shards })
    }

    /// Indexes store it, so that of a single file must stay the file's own.
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        let prints = self.shards.iter().map(|shard| Fingerprint::of_file(&shard.path));
        Ok(match &prints.collect::<Result<Vec<_>, _>>()?[..] {
            [only] => *only,
            all => Fingerprint::of_bytes(
                all.iter().map(|print| print.to_string()).collect::<String>().as_bytes(),
            ),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.shards.iter().any(|shard| shard.metadata.info(name).is_some())
    }

    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let stored = self.find(name)?;
        Tensor::from_shape(&stored.shape, &stored.widen(stored.bytes.clone()))
    }

    /// A tensor with two axes, to be read row by row.
    pub fn matrix(&self, name: &str) -> Result<Stored> {
        let stored = self.find(name)?;
        ensure!(stored.shape.len() == 2, "{name} in {} is not a matrix", self.path.display());
        Ok(stored)
    }

    /// Some rows of a table, one after another, without reading the rest of it.
    pub fn rows(&self, name: &str, ids: &[u32]) -> Result<Vec<f32>> {
        let table = self.matrix(name)?;
        ensure!(
            ids.iter().all(|&id| (id as usize) < table.shape[0]),
            "the tokenizer does not belong to {}",
            self.path.display()
        );
        Ok(ids.iter().flat_map(|&id| table.row(id as usize)).collect())
    }

    fn find(&self, name: &str) -> Result<Stored> {
        let found = self.shards.iter().find_map(|shard| Some((shard, shard.metadata.info(name)?)));
        let (shard, info) = found.with_context(|| {
            format!("{} is not the kind of model expected: it has no {name}", self.path.display())
        })?;
        let TensorInfo { dtype, shape, data_offsets: (start, end) } = info.clone();
        ensure!(
            matches!(dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16),
            "weights of type {dtype} are not supported; use the model's float version"
        );
        let bytes = shard.data_start + start..shard.data_start + end;
        Ok(Stored { map: Arc::clone(&shard.map), dtype, shape, bytes })
    }
}

/// One tensor, still in the file.
pub struct Stored {
    map: Arc<Mmap>,
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Range<usize>,
}

impl Stored {
    pub fn shape(&self) -> [usize; 2] {
        [self.shape[0], self.shape[1]]
    }

    pub fn row(&self, row: usize) -> Vec<f32> {
        let length = self.bytes.len() / self.shape[0];
        self.widen(self.bytes.start + row * length..self.bytes.start + (row + 1) * length)
    }

    fn widen(&self, bytes: Range<usize>) -> Vec<f32> {
        let bytes = &self.map[bytes];
        match self.dtype {
            Dtype::F16 => bytemuck::pod_collect_to_vec::<_, f16>(bytes).to_f32_vec(),
            Dtype::BF16 => bytemuck::pod_collect_to_vec::<_, bf16>(bytes).to_f32_vec(),
            _ => bytemuck::pod_collect_to_vec(bytes),
        }
    }
}

/// A network keeps its own copy, so the file's pages would only swell the process.
impl Drop for Stored {
    fn drop(&mut self) {
        let Range { start, end } = self.bytes;
        // SAFETY: the mapping is of a file and is never written, so a dropped page reads back the same.
        let _ = unsafe {
            self.map.unchecked_advise_range(UncheckedAdvice::DontNeed, start, end - start)
        };
    }
}
