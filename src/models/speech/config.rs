//! The sizes of a Whisper model.

use serde::Deserialize;

/// The encoder's positions, one for each 20 ms audio frame.
pub const POSITIONS: usize = 1500;
pub const EPSILON: f32 = 1e-5;

#[derive(Debug, Clone, Deserialize)]
pub struct Config {
    pub num_mel_bins: usize,
    pub max_target_positions: usize,
    pub vocab_size: usize,
    pub decoder_layers: usize,
    pub decoder_attention_heads: usize,
    pub d_model: usize,
    pub encoder_layers: usize,
    pub encoder_attention_heads: usize,
}
