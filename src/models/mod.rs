//! Models that run on this machine, chat models that run elsewhere, and the hub they come from.

mod bert;
pub mod chat;
mod detector;
mod encoder;
mod http;
mod hub;
pub mod ocr;
mod patience;
mod proxy;
mod reader;
mod sentences;
pub mod speech;
mod tokenizer;
mod vlm;

pub use detector::{DEFAULT_DETECTOR, Detection, Detector, Label, Resolution};
pub use encoder::{
    Background, Calibration, Contrast, DEFAULT_ENCODER, Encoder, FORMER_ENCODER, Fidelity,
    PictureEncoder, TextEncoder,
};
pub use hub::ModelFiles;
pub use patience::Patience;
pub use reader::{EXTRACTOR, Extractor, RANKER, Ranker};
pub use sentences::{
    MULTILINGUAL_ENCODER, MultilingualEncoder, SENTENCE_ENCODER, SentenceEncoder, WordEncoder,
};
pub use vlm::{EMBEDDED_VLM, EmbeddedVlm, FORMER_VLM};

#[cfg(test)]
mod tests;
