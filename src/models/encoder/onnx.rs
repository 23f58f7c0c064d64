//! CLIP or SigLIP in a folder of ONNX files, as `optimum` exports them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tract_onnx::prelude::*;

use super::calibration::Calibration;
use super::towers::{Facts, Fidelity, PictureTower, TextTower, Towers};
use crate::base::Fingerprint;
use crate::models::hub::ModelFiles;
use crate::nn::{on_all_cores, values};

/// What `config.json` says, of which it leaves out whatever equals the base model's value.
#[derive(Deserialize)]
struct Config {
    model_type: String,
    projection_dim: Option<usize>,
    #[serde(default)]
    text_config: Part,
    #[serde(default)]
    vision_config: Part,
}

#[derive(Default, Deserialize)]
struct Part {
    hidden_size: Option<usize>,
    image_size: Option<usize>,
    max_position_embeddings: Option<usize>,
}

#[derive(Clone, Copy, Deserialize)]
struct Colours {
    image_mean: [f32; 3],
    image_std: [f32; 3],
}

pub struct Exported {
    /// The vision tower's file and the text tower's, which may be the same.
    paths: [PathBuf; 2],
    is_clip: bool,
    colours: Colours,
    side: usize,
    length: usize,
    dimensions: usize,
}

impl Exported {
    /// The towers' files, if `files` is a folder that has them. SigLIP's own weights come first,
    /// being faster to run.
    pub fn find(files: &ModelFiles) -> Option<[PathBuf; 2]> {
        let folder = Some(Path::new(files.name())).filter(|folder| folder.is_absolute())?;
        let is_siglip = files.json("config.json").is_ok_and(|c: Config| c.model_type == "siglip");
        let layouts = [["vision_model.onnx", "text_model.onnx"], ["model.onnx"; 2]];
        [folder.to_owned(), folder.join("onnx")]
            .iter()
            .flat_map(|folder| layouts.map(|names| names.map(|name| folder.join(name))))
            .find(|paths| paths.iter().all(|path| path.is_file()))
            .filter(|_| !(is_siglip && files.has_weights_at_hand()))
    }

    pub(super) fn open(
        files: &ModelFiles,
        paths: [PathBuf; 2],
    ) -> Result<(Facts, Box<dyn Towers>)> {
        let Config { model_type, projection_dim, text_config: text, vision_config: vision } =
            files.json("config.json")?;
        let is_clip = model_type == "clip";
        ensure!(
            is_clip || model_type == "siglip",
            "the encoder {} is a {model_type} model; export a CLIP or a SigLIP model",
            files.name()
        );
        let (dimensions, length) = match is_clip {
            true => (projection_dim.unwrap_or(512), text.max_position_embeddings.unwrap_or(77)),
            false => {
                (vision.hidden_size.unwrap_or(768), text.max_position_embeddings.unwrap_or(64))
            }
        };
        let side = vision.image_size.unwrap_or(224);
        // Past 2 GB, the weights lie in a file beside the graph.
        let parts = paths.iter().flat_map(|path| [path.clone(), path.with_extension("onnx_data")]);
        let prints = parts.filter(|path| path.is_file()).map(|path| Fingerprint::of_file(&path));
        let prints: String = prints.map(|print| Ok(print?.to_string())).collect::<Result<_>>()?;
        let facts = Facts {
            fingerprint: Fingerprint::of_bytes(prints.as_bytes()),
            picture_side: side as u32,
            text_length: length,
            calibration: Calibration::of_files(files)?,
        };
        let colours = files.json("preprocessor_config.json")?;
        Ok((facts, Box::new(Self { paths, is_clip, colours, side, length, dimensions })))
    }

    /// The part of a file that leads from `inputs`, of those that it has, to one vector.
    fn load(
        &self,
        path: &Path,
        inputs: &[&str],
        fact: TypedFact,
        output: &str,
    ) -> Result<Arc<TypedRunnableModel>> {
        let load = || {
            let mut model = onnx()
                .with_ignore_output_shapes(true)
                .with_ignore_value_info(true)
                .model_for_path(path)?;
            // CLIP's pooled state has not been through the projection, and SigLIP has none.
            let pooled = (!self.is_clip).then_some("pooler_output");
            let mut names = [output].into_iter().chain(pooled);
            let outlet = names.find_map(|name| model.find_outlet_label(name));
            model
                .select_output_outlets(&[outlet.with_context(|| format!("it has no {output}"))?])?;
            let nodes = inputs.iter().map_while(|name| model.node_id_by_name(name).ok());
            let outlets: Vec<OutletId> = nodes.map(OutletId::from).collect();
            ensure!(!outlets.is_empty(), "it takes no {}", inputs[0]);
            model.set_input_outlets(&outlets)?;
            for input in 0..outlets.len() {
                model.set_input_fact(input, fact.clone().into())?;
            }
            model.compact()?;
            let model = model.into_optimized()?;
            let size = model.output_fact(0)?.shape.volume();
            ensure!(
                size == self.dimensions.into(),
                "its vectors have {size} values, not the {} of config.json",
                self.dimensions
            );
            model.into_runnable()
        };
        load().with_context(|| format!("cannot use {} as an encoder", path.display()))
    }
}

impl Towers for Exported {
    fn pictures(&self, _: Fidelity) -> Result<PictureTower> {
        let (shape, colours) = ([1, 3, self.side, self.side], self.colours);
        let plan =
            self.load(&self.paths[0], &["pixel_values"], f32::fact(shape), "image_embeds")?;
        Ok(Box::new(move |picture| {
            let plane = |channel: usize| {
                let (mean, deviation) = (colours.image_mean[channel], colours.image_std[channel]);
                picture
                    .pixels()
                    .map(move |pixel| (f32::from(pixel[channel]) / 255.0 - mean) / deviation)
            };
            let pixels = Tensor::from_shape(&shape, &(0..3).flat_map(plane).collect::<Vec<_>>())?;
            Ok(values(&plan.run(tvec![pixels.into()])?[0])?.into())
        }))
    }

    fn text(&self, _: Fidelity) -> Result<TextTower> {
        let (shape, is_clip) = ([1, self.length], self.is_clip);
        let inputs = ["input_ids", "attention_mask"];
        let plan = self.load(&self.paths[1], &inputs, i64::fact(shape), "text_embeds")?;
        Ok(Box::new(move |phrase| {
            let ids: Vec<i64> = phrase.ids.iter().map(|&id| id.into()).collect();
            let mask = (0..ids.len()).map(|at| i64::from(!is_clip || at <= phrase.end)).collect();
            let inputs = [ids, mask].into_iter().take(plan.model().inputs.len());
            let inputs = inputs.map(|input| Ok(Tensor::from_shape(&shape, &input)?.into()));
            on_all_cores(|| {
                let outputs = plan.run(inputs.collect::<Result<_>>()?)?;
                Ok((values(&outputs[0])?.into(), Vec::new()))
            })
        }))
    }
}
