//! What crosses the worker's pipe: one JSON value a line. Both ends are the same build.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::script::{Cell, Language};
use crate::api::Signature;
use crate::text::Cue;

/// Set in the worker's environment, which holds nothing else of the parent's but the library path.
pub const WORKER_VARIABLE: &str = "PROBE_SANDBOX_WORKER";
/// The longest line that the parent takes from a worker.
pub const MAX_MESSAGE_BYTES: u64 = 32 << 20;
/// Deeper values could not be read back, from the pipe or from a recording.
pub const MAX_VALUE_DEPTH: usize = 100;
/// The global that a worker asks for when a script first reads it, since it can be large.
pub const SUBTITLES: &str = "subtitles";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub language: Language,
    pub functions: Vec<Signature>,
    /// All but [`SUBTITLES`].
    pub globals: Map<String, Value>,
    /// The helpers' source.
    pub stdlib: String,
    pub is_in_folder: bool,
}

#[derive(Serialize, Deserialize)]
pub enum ToWorker {
    Start { setup: Setup, memory_bytes: u64 },
    Run(Cell),
    Return(Returned),
    Subtitles(Vec<Cue>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Returned {
    Value(Value),
    Error(String),
    /// The answer is in: end the cell, and keep its variables.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub enum FromWorker {
    Ready { version: String },
    Print(String),
    Warning(String),
    Call { name: String, arguments: Vec<Value> },
    NeedsSubtitles,
    Done { error: Option<String> },
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)?;
    pipe.flush()
}

/// The next message. A line over `limit` is `FileTooLarge`, and the pipe's end `UnexpectedEof`.
pub fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead, limit: u64) -> io::Result<T> {
    let mut line = Vec::new();
    match pipe.take(limit).read_until(b'\n', &mut line)? as u64 {
        length if length == limit => Err(io::ErrorKind::FileTooLarge.into()),
        _ => Ok(serde_json::from_slice(&line)?),
    }
}
