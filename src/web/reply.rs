//! Turning results and errors into responses.

use std::fmt::Display;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

use crate::base::cache::lock;
use crate::base::{Event, Events};

/// An error that is the request's fault. Any other is the server's.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    status: StatusCode,
    message: String,
}

pub trait OrStatus<T> {
    fn or_status(self, status: StatusCode) -> Result<T>;
}

impl<T, E: Display> OrStatus<T> for Result<T, E> {
    fn or_status(self, status: StatusCode) -> Result<T> {
        self.map_err(|error| Refusal { status, message: format!("{error:#}") }.into())
    }
}

/// Refuses the request as a bad one unless the `condition` holds.
pub fn require(condition: bool, message: impl Display) -> Result<()> {
    condition.then_some(()).ok_or(message).or_status(StatusCode::BAD_REQUEST)
}

pub fn status_of(error: &anyhow::Error) -> StatusCode {
    error.downcast_ref().map_or(StatusCode::INTERNAL_SERVER_ERROR, |own: &Refusal| own.status)
}

pub fn json(value: &impl Serialize) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], json!(value).to_string()).into_response()
}

pub fn json_error(error: &anyhow::Error) -> Response {
    (status_of(error), json(&json!({"error": format!("{error:#}")}))).into_response()
}

/// Gives the result of `work`, and the notes and warnings on the way, each once.
pub fn with_notes<T>(work: impl FnOnce(&Events) -> Result<T>) -> Result<(T, Vec<String>)> {
    let notes: Arc<Mutex<Vec<String>>> = Arc::default();
    let heard = Arc::clone(&notes);
    let result = work(&Events::new(move |event| {
        let (Event::Note(text) | Event::Warning(text)) = event else { return };
        let mut notes = lock(&heard);
        if !notes.iter().any(|known| known == text) {
            notes.push(text.to_owned());
        }
    }))?;
    Ok((result, std::mem::take(&mut lock(&notes))))
}

/// How far a long task has come.
#[derive(Clone, Serialize)]
pub struct Progress {
    pub task: String,
    /// From 0 to 1.
    pub share: f64,
}

impl Progress {
    /// `None` once it is over.
    pub fn of(task: &str, done: u64, total: u64) -> Option<Self> {
        (done < total).then(|| Self { task: task.to_owned(), share: done as f64 / total as f64 })
    }
}
