//! What an encoder's cosines mean. Every threshold on one is here.

use serde::Deserialize;

use super::names::FORMER_ENCODER;
use crate::base::{Events, Logistic};
use crate::models::hub::ModelFiles;

/// SigLIP 2 has the layout and the `model_type` of SigLIP. Gemma's vocabulary tells it apart.
const SIGLIP_2_TOKENS: usize = 256_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Calibration {
    /// From a frame's cosine with a text, less its [background](super::background), to whether the
    /// frame shows that. Even odds are where the best frame of a video is as likely right as wrong.
    pub text: Logistic,
    /// A frame whose cosine with the names of subjects is this far above its background is a slide.
    pub slide: f32,
    /// From the cosine of two pictures to whether they are of the same thing.
    pub picture: Logistic,
    /// A shot stays in the scene if its cosine with one of the scene's last shots reaches this.
    pub same_scene: f32,
    /// Clusters merge while the mean cosine between their scenes reaches this.
    pub same_cluster: f32,
}

impl Calibration {
    /// This and the next were set on the base models. `docs/performance.md` has the measurements.
    pub const SIGLIP_2: Self = Self {
        text: Logistic { midpoint: 0.085, slope: 100.0 },
        slide: 0.026,
        picture: Logistic { midpoint: 0.82, slope: 30.0 },
        same_scene: 0.75,
        same_cluster: 0.8,
    };

    pub const SIGLIP: Self = Self {
        text: Logistic { midpoint: 0.075, slope: 80.0 },
        slide: -0.005,
        picture: Logistic { midpoint: 0.8, slope: 30.0 },
        same_scene: 0.725,
        same_cluster: 0.8,
    };

    /// None of these is measured. The slope is CLIP's own scale. The LAION sets keep the pairs that
    /// it scores above about 0.26, and the background is guessed to be 0.11. The rest is SigLIP's.
    pub const CLIP: Self =
        Self { text: Logistic { midpoint: 0.15, slope: 100.0 }, slide: 0.15, ..Self::SIGLIP };

    /// That of a repository or folder. It reads one small file and downloads nothing; an encoder
    /// that is not at hand is taken for one of the defaults.
    pub fn of(encoder_name: &str) -> Self {
        let files = ModelFiles::locate(encoder_name, &Events::default()).ok();
        let files = files.filter(|files| files.at_hand("config.json").is_some());
        let unseen = if encoder_name == FORMER_ENCODER { Self::SIGLIP } else { Self::SIGLIP_2 };
        files.and_then(|files| Self::of_files(&files).ok()).unwrap_or(unseen)
    }

    pub(super) fn of_files(files: &ModelFiles) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Config {
            model_type: String,
            #[serde(default)]
            text_config: Text,
        }
        #[derive(Default, Deserialize)]
        struct Text {
            vocab_size: Option<usize>,
        }
        let config: Config = files.json("config.json")?;
        Ok(match (config.model_type.as_str(), config.text_config.vocab_size) {
            ("clip", _) => Self::CLIP,
            (_, Some(SIGLIP_2_TOKENS)) => Self::SIGLIP_2,
            _ => Self::SIGLIP,
        })
    }
}
