//! The MCP server: a folder of videos, offered to an agent that brings its own LLM.

mod config;
mod pictures;
mod progress;
mod protocol;
mod sandbox;
mod search;
mod service;
mod tools;

pub use config::Config;
pub use protocol::serve;
