//! What an encoder's cosines mean. Every threshold on one is here.

use serde::Deserialize;

use crate::base::Events;
use crate::models::hub::ModelFiles;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Calibration {
    /// A text that scores less with a picture is not worth a second look.
    pub hopeless_text: f32,
    /// Enough to choose a text by, if its rivals score far less.
    pub fair_text: f32,
    /// What is known to be in the video is taken to be where it scores this.
    pub likely_text: f32,
    /// A text seldom reaches this with a picture unless it fits.
    pub good_text: f32,
    /// Pictures of different things seldom reach this.
    pub good_picture: f32,
    /// What an LLM is told is a strong hit, for a text and for a picture.
    pub strong_text: f32,
    pub strong_picture: f32,
    /// A shot stays in the scene if its cosine with one of the scene's last shots reaches this.
    pub same_scene: f32,
    /// Clusters merge while the mean cosine between their scenes reaches this.
    pub same_cluster: f32,
    /// A frame belongs to a moment if it scores this share of the best frame's score.
    pub moment_share: f32,
}

impl Calibration {
    /// Set on the base model. `docs/performance.md` and `docs/folders.md` have the measurements.
    pub const SIGLIP: Self = Self {
        hopeless_text: 0.02,
        fair_text: 0.04,
        likely_text: 0.06,
        good_text: 0.075,
        good_picture: 0.8,
        strong_text: 0.1,
        strong_picture: 0.85,
        same_scene: 0.725,
        same_cluster: 0.8,
        moment_share: 0.7,
    };

    /// None of these is measured. `good_text` and `strong_text` are a rule of thumb: the LAION sets
    /// keep the pairs that CLIP scores above 0.26 to 0.3. The lower steps are guesses, and the
    /// values for pictures and moments are SigLIP's.
    pub const CLIP: Self = Self {
        hopeless_text: 0.18,
        fair_text: 0.22,
        likely_text: 0.24,
        good_text: 0.26,
        strong_text: 0.3,
        ..Self::SIGLIP
    };

    /// That of a repository or folder. It reads one small file and downloads nothing; an encoder
    /// that is not at hand is taken for a SigLIP.
    pub fn of(encoder_name: &str) -> Self {
        #[derive(Deserialize)]
        struct Config {
            model_type: String,
        }
        let files = ModelFiles::locate(encoder_name, &Events::default()).ok();
        let files = files.filter(|files| files.at_hand("config.json").is_some());
        let config = files.and_then(|files| files.json::<Config>("config.json").ok());
        config.map_or(Self::SIGLIP, |config| Self::of_model_type(&config.model_type))
    }

    pub(super) fn of_model_type(model_type: &str) -> Self {
        if model_type == "clip" { Self::CLIP } else { Self::SIGLIP }
    }
}
