//! Chat models: the trait that they all share, and those behind an HTTP API.

mod anthropic;
mod choice;
mod client;
mod endpoint;
mod failure;
mod habits;
mod message;
mod model;
mod ollama;
mod openai;
mod remote;
mod room;
mod thinking;

pub use choice::Choice;
pub use client::{ChatClient, ChatRequest};
pub use endpoint::Endpoint;
pub use failure::Fault;
pub use message::{Message, Reply, Role, Tokens};
pub use model::{Capacity, ChatModel, Picture, Prompt};
pub use room::MIN_REPLY_TOKENS;
pub use thinking::without_thinking;
