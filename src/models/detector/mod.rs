//! DETR: the things in a picture, each with a label and a box.

mod labels;
mod resnet;
mod transformer;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use image::RgbImage;
use serde::Deserialize;

pub use self::labels::Label;
use self::resnet::ResNet;
use self::transformer::{Sizes, Transformer};
use super::hub::ModelFiles;
use crate::base::{Events, Rect};
use crate::nn::{FeatureMap, Precision, on_all_cores, values};

pub const DEFAULT_DETECTOR: &str = "facebook/detr-resnet-50";

/// The most that it was trained on.
const LONG_SIDE: f64 = 1333.0;
/// ImageNet's.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
/// Two queries whose boxes have this IoU have found the same thing.
const SAME_THING: f64 = 0.85;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Detection {
    pub label: Label,
    /// The label's probability.
    pub score: f32,
    pub region: Rect,
}

impl Detection {
    /// A score that is good enough to count. DETR gives 0.7 to much that is not there.
    pub const SURE: f32 = 0.9;
    /// One that is good enough to go on following a thing.
    pub const FAINT: f32 = 0.3;
}

/// How large it is shown a picture. The value is the short side, within what it was trained on.
#[derive(Debug, Clone, Copy)]
pub enum Resolution {
    /// For following things, where a later look makes up for a miss.
    Low = 480,
    /// For counting in one frame. It takes twice as long, and finds more small things.
    High = 672,
}

impl Resolution {
    /// What a picture of this size should be scaled to.
    pub fn size_for(self, width: u32, height: u32) -> (u32, u32) {
        let (short, long) = (f64::from(width.min(height)), f64::from(width.max(height)));
        let scale = (f64::from(self as u32) / short).min(LONG_SIDE / long);
        let side = |pixels: u32| ((f64::from(pixels) * scale).round() as u32).max(1);
        (side(width), side(height))
    }
}

#[derive(Deserialize)]
struct Config {
    #[serde(flatten)]
    sizes: Sizes,
    #[serde(default)]
    dilation: bool,
    id2label: BTreeMap<String, String>,
}

pub struct Detector {
    backbone: ResNet,
    transformer: Transformer,
}

impl Detector {
    /// `name` is a repository or a folder.
    pub fn open(name: &str, events: &Events) -> Result<Self> {
        let load = || Self::load(&ModelFiles::locate(name, events)?, Precision::Int8);
        load().context(
            "finding objects needs DETR (--detector names a folder with its config.json and model.safetensors)",
        )
    }

    /// `precision` is the backbone's, which is most of the work.
    fn load(files: &ModelFiles, precision: Precision) -> Result<Self> {
        let Config { sizes, dilation, id2label } = files.json("config.json")?;
        let is_listed = |label: Label| {
            id2label.get(&label.class().to_string()).is_some_and(|name| name == label.name())
        };
        ensure!(
            !dilation && Label::all().all(is_listed),
            "{} is not a DETR with COCO's labels and a plain ResNet",
            files.name()
        );
        let weights = files.weights()?;
        Ok(Self {
            backbone: ResNet::load(&weights, precision)?,
            transformer: Transformer::load(&weights, &sizes)?,
        })
    }

    /// Those that are at least [`Detection::FAINT`], best first, and each thing once.
    pub fn detect(&self, picture: &RgbImage) -> Result<Vec<Detection>> {
        let mut guesses = on_all_cores(|| self.guesses(picture))?;
        guesses.retain(|guess| guess.score >= Detection::FAINT && guess.region.area() > 0.0);
        guesses.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut found: Vec<Detection> = Vec::new();
        for guess in guesses {
            if found.iter().all(|better| better.region.iou(guess.region) < SAME_THING) {
                found.push(guess);
            }
        }
        Ok(found)
    }

    /// Each query's likeliest label.
    fn guesses(&self, picture: &RgbImage) -> Result<Vec<Detection>> {
        let normal = |pixel: &[u8; 3]| {
            [0, 1, 2].map(|at| (f32::from(pixel[at]) / 255.0 - MEAN[at]) / DEVIATION[at])
        };
        let pixels: Vec<[f32; 3]> = picture.as_chunks().0.iter().map(normal).collect();
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let input = FeatureMap { width, height, channels: 3, values: pixels.into_flattened() };
        let outputs = self.transformer.run(&self.backbone.features(&input)?)?;
        // The last class is for no thing at all.
        ensure!(
            outputs[0].shape()[1] == Label::CLASSES + 1,
            "the model has other classes than COCO's"
        );
        let guess = |(classes, logits): (&[f32], &[f32; 4])| {
            let score = |label: &Label| classes[label.class()];
            let label = Label::all().max_by(|a, b| score(a).total_cmp(&score(b)))?;
            let [x, y, width, height] = logits.map(|logit| 1.0 / (1.0 + f64::from(-logit).exp()));
            let region = Rect::from([x - width / 2.0, y - height / 2.0, width, height]);
            Some(Detection {
                label,
                score: score(&label),
                region: region.intersection(Rect::WHOLE),
            })
        };
        let classes = values(&outputs[0])?.chunks(Label::CLASSES + 1);
        Ok(classes.zip(values(&outputs[1])?.as_chunks().0).filter_map(guess).collect())
    }
}

#[cfg(test)]
mod tests;
