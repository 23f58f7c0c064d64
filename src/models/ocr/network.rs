//! An ONNX network that takes pictures of any size.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use image::RgbImage;
use tract_onnx::prelude::*;

use crate::base::cache::{Lazy, Lru};
use crate::nn::on_all_cores;

/// tract's convolutions are three times as fast when it knows their sizes, so each size gets a
/// plan. A plan has its own copy of the weights, which is why few are kept.
const PLANS: usize = 6;

pub struct Network {
    path: PathBuf,
    model: InferenceModel,
    plans: Lru<Arc<Lazy<Arc<TypedRunnableModel>>>>,
}

/// The mean and deviation that each plane is normalised by, in the planes' order.
pub struct Colours {
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
}

impl Network {
    /// With the value of one key in the file's metadata.
    pub fn load(path: &Path, key: &str) -> Result<(Self, Option<String>)> {
        let load = || {
            let onnx = onnx().with_ignore_output_shapes(true).with_ignore_value_info(true);
            let proto = onnx.proto_model_for_path(path)?;
            let entry = proto.metadata_props.iter().find(|entry| entry.key == key);
            let model = onnx.model_for_proto_model(&proto)?;
            let network = Self { path: path.into(), model, plans: Lru::new(PLANS) };
            anyhow::Ok((network, entry.map(|entry| entry.value.clone())))
        };
        load().with_context(|| {
            format!("{} is damaged or is no ONNX file; delete or replace it", path.display())
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The first output for the picture, with zeros to its right as far as `width`.
    pub fn run(&self, picture: &RgbImage, width: u32, colours: &Colours) -> Result<Tensor> {
        let (width, height) = (width as usize, picture.height() as usize);
        let mut planes = vec![0.0; 3 * height * width];
        // PaddleOCR's networks take blue first, as OpenCV decodes it.
        for (at, plane) in planes.chunks_mut(height * width).enumerate() {
            let levels: [f32; 256] = std::array::from_fn(|level| {
                (level as f32 / 255.0 - colours.mean[at]) / colours.deviation[at]
            });
            let rows = picture.chunks(3 * picture.width() as usize);
            for (values, row) in plane.chunks_mut(width).zip(rows) {
                for (value, pixel) in values.iter_mut().zip(row.chunks_exact(3)) {
                    *value = levels[usize::from(pixel[2 - at])];
                }
            }
        }
        let shape = [1, 3, height, width];
        let input = Tensor::from_shape(&shape, &planes)?;
        let slot = self.plans.get_or_make(format!("{shape:?}"), || Ok(Arc::default()))?;
        let run = || {
            let plan = slot.get_or_make(|| {
                let model = self.model.clone().with_input_fact(0, f32::fact(shape).into())?;
                model.into_optimized()?.into_runnable()
            })?;
            let first = || {
                plan.run(tvec![input.into()])
                    .map(|all| all.into_iter().next().map(TValue::into_tensor))
            };
            // In the pool, the other threads have pictures or lines of their own.
            let is_alone = rayon::current_thread_index().is_none();
            if is_alone { on_all_cores(first) } else { first() }?.context("it has no output")
        };
        let failure = || format!("cannot run {} as a network of PP-OCR", self.path.display());
        run().with_context(failure)
    }
}
