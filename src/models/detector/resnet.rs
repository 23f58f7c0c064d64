//! DETR's backbone: a ResNet of bottleneck blocks, with `timm`'s names.

use anyhow::Result;
use rayon::prelude::*;

use crate::nn::{Convolution, FeatureMap, Precision, Spares, Then, Weights, Window};

const PREFIX: &str = "model.backbone.conv_encoder.model";
const STAGES: usize = 4;

pub struct ResNet {
    stem: Convolution,
    blocks: Vec<Bottleneck>,
}

struct Bottleneck {
    narrow: Convolution,
    spatial: Convolution,
    widen: Convolution,
    /// In the first block of a stage, where the shape changes.
    shortcut: Option<Convolution>,
}

impl ResNet {
    pub fn load(weights: &Weights, precision: Precision) -> Result<Self> {
        let name = |stage: usize, block: usize| format!("{PREFIX}.layer{stage}.{block}");
        let blocks_of = |stage: usize| {
            let exists = move |&block: &usize| {
                block == 0 || weights.has(&format!("{}.conv1.weight", name(stage, block)))
            };
            (0..).take_while(exists).map(move |block| (stage, block))
        };
        let load = |(stage, block): (usize, usize)| {
            let layer = |parts: [&str; 2], stride| {
                let [convolution, norm] =
                    parts.map(|part| format!("{}.{part}", name(stage, block)));
                Convolution::load(weights, [&convolution, &norm], stride, precision)
            };
            let stride = if stage > 1 && block == 0 { 2 } else { 1 };
            let shortcut = (block == 0).then(|| layer(["downsample.0", "downsample.1"], stride));
            Ok(Bottleneck {
                narrow: layer(["conv1", "bn1"], 1)?,
                spatial: layer(["conv2", "bn2"], stride)?,
                widen: layer(["conv3", "bn3"], 1)?,
                shortcut: shortcut.transpose()?,
            })
        };
        let places: Vec<(usize, usize)> = (1..=STAGES).flat_map(blocks_of).collect();
        let (convolution, norm) = (format!("{PREFIX}.conv1"), format!("{PREFIX}.bn1"));
        Ok(Self {
            // It is a thirtieth of the work, and all else is built on it.
            stem: Convolution::load(weights, [&convolution, &norm], 2, Precision::Exact)?,
            blocks: places.into_par_iter().map(load).collect::<Result<_>>()?,
        })
    }

    /// The features are a 32nd as wide and as high as the picture.
    pub fn features(&self, picture: &FeatureMap) -> Result<FeatureMap> {
        let spares = &Spares::default();
        let stem = self.stem.apply(picture, Then::Relu, spares)?;
        let pooled = Window::centred(3, 2).max_pool(&stem, spares);
        spares.keep(stem);
        self.blocks.iter().try_fold(pooled, |mut input, block| {
            let narrow = block.narrow.apply(&input, Then::Relu, spares)?;
            let inner = block.spatial.apply(&narrow, Then::Relu, spares)?;
            spares.keep(narrow);
            if let Some(shortcut) = &block.shortcut {
                let residual = shortcut.apply(&input, Then::Nothing, spares)?;
                spares.keep(std::mem::replace(&mut input, residual));
            }
            let output = block.widen.apply(&inner, Then::AddAndRelu(&input), spares)?;
            spares.keep(inner);
            spares.keep(input);
            Ok(output)
        })
    }
}
