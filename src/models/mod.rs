//! Networks that run on this machine, chat models that run elsewhere, and the hub they come from.

pub mod chat;
mod encoder;
mod graph;
mod http;
mod hub;
mod kernels;
mod llama;
mod minilm;
mod operator;
mod quick;
mod smolvlm;
pub mod speech;
mod tower;
mod weights;

pub use encoder::{DEFAULT_ENCODER, Effort, Encoder, PictureEncoder, TextEncoder};
pub use hub::ModelFiles;
pub use minilm::{SENTENCE_ENCODER, SentenceEncoder};
pub use smolvlm::{EMBEDDED_VLM, Sight, SmolVlm};

#[cfg(test)]
mod tests;
