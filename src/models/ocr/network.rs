//! An ONNX network that takes pictures of any size.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use image::RgbImage;
use tract_onnx::prelude::*;

use crate::base::cache::{Lazy, Lru};
use crate::nn::{FeatureMap, Precision, Trunk};

/// What follows the trunk gets a plan for each size, in which tract is three times as fast. A plan has
/// its own copy of the weights, which is why few are kept.
const PLANS: usize = 6;

pub struct Network {
    path: PathBuf,
    trunk: Trunk,
    rest: InferenceModel,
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
            let mut proto = onnx.proto_model_for_path(path)?;
            let trunk =
                Trunk::split_off(proto.graph.as_mut().context("it has no graph")?, Precision::Int8);
            let entry = proto.metadata_props.iter().find(|entry| entry.key == key);
            let rest = onnx.model_for_proto_model(&proto)?;
            let network = Self { path: path.into(), trunk, rest, plans: Lru::new(PLANS) };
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
        let input = colours.normalised(picture, width as usize);
        let size = format!("{width} {}", picture.height());
        let slot = self.plans.get_or_make(size, || Ok(Arc::default()))?;
        let run = || {
            let maps = rayon::scope(|_| self.trunk.run(input))?;
            let plan = slot.get_or_make(|| {
                let mut model = self.rest.clone();
                for (nth, map) in maps.iter().enumerate() {
                    model.set_input_fact(nth, f32::fact(map.shape()).into())?;
                }
                model.into_optimized()?.into_runnable()
            })?;
            let outputs = plan.run(maps.into_iter().map(TValue::from).collect())?;
            outputs.into_iter().next().map(TValue::into_tensor).context("it has no output")
        };
        let failure = || format!("cannot run {} as a network of PP-OCR", self.path.display());
        run().with_context(failure)
    }
}

impl Colours {
    fn normalised(&self, picture: &RgbImage, width: usize) -> FeatureMap {
        let levels: [[f32; 256]; 3] = std::array::from_fn(|at| {
            std::array::from_fn(|level| (level as f32 / 255.0 - self.mean[at]) / self.deviation[at])
        });
        let mut map = FeatureMap::zeros(width, picture.height() as usize, 3);
        let rows = picture.chunks(3 * picture.width() as usize);
        for (values, row) in map.values.chunks_mut(3 * width).zip(rows) {
            for (values, pixel) in values.as_chunks_mut().0.iter_mut().zip(row.as_chunks::<3>().0) {
                // PaddleOCR's networks take blue first, as OpenCV decodes it.
                *values = [0, 1, 2].map(|at| levels[at][usize::from(pixel[2 - at])]);
            }
        }
        map
    }
}
