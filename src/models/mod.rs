//! Networks that run on this machine, chat models that run elsewhere, and the hub they come from.

pub mod chat;
mod graph;
mod http;
mod hub;
mod llama;
mod minilm;
mod siglip;
mod smolvlm;
pub mod speech;
mod tower;
mod weights;

pub use hub::ModelFiles;
pub use minilm::{SENTENCE_ENCODER, SentenceEncoder};
pub use siglip::{DEFAULT_ENCODER, Encoder, PictureEncoder, TextEncoder};
pub use smolvlm::{EMBEDDED_VLM, Sight, SmolVlm};

#[cfg(test)]
mod tests;
