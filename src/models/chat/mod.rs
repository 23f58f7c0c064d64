//! Chat models: the trait that they all share, and those behind an HTTP API.

mod anthropic;
mod choice;
mod client;
mod endpoint;
mod failure;
mod message;
mod model;
mod ollama;
mod openai;
mod remote;

pub use choice::Choice;
pub use client::ChatClient;
pub use endpoint::Endpoint;
pub use failure::Fault;
pub use message::{Message, Reply, Role, Tokens};
pub use model::{Capacity, ChatModel, Picture, Prompt};
