//! What a session is started with.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde_json::Value;

use super::entry::Task;
use super::recording::Recording;
use super::scripts::Script;
use crate::api::{Ability, Budget, Signature};
use crate::base::Events;
use crate::query::Scoring;
use crate::sandbox::{Language, Limits};

#[derive(Default)]
pub struct Settings {
    pub language: Language,
    pub task: Task,
    pub limits: Limits,
    pub budget: Budget,
    pub scoring: Scoring,
    /// Left out of the API, and so of the prompt.
    pub without: Vec<Ability>,
    /// Run before anything else.
    pub libraries: Vec<Script>,
    pub custom_functions: Vec<CustomFunction>,
    pub record: Option<PathBuf>,
    /// Replies to take from here instead of from the models.
    pub reuse: Option<Arc<Recording>>,
    /// Take them whichever model gave them, because the run names none.
    pub reuses_any_model: bool,
    /// The program to run as the worker, if not this one.
    pub worker: Option<PathBuf>,
    /// Set it to stop the current cell.
    pub cancelled: Arc<AtomicBool>,
    pub events: Events,
}

/// Takes one value for each declared parameter.
pub type CustomBody = Box<dyn FnMut(&[Value]) -> Result<Value, String> + Send>;

/// A function that an embedding program adds to the API.
pub struct CustomFunction {
    pub signature: Signature,
    pub summary: String,
    pub body: CustomBody,
}
