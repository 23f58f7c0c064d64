//! The one way out of the worker, shared by both languages.

use std::cell::Cell as Flag;
use std::sync::mpsc::Receiver;
use std::{io, process};

use anyhow::{Result, bail};
use serde_json::Value;

use super::protocol::{self, FromWorker, Returned, ToWorker};
use super::script::Cell;
use crate::api::{Body, Function, Signature};

pub struct Link {
    pub functions: Vec<Signature>,
    messages: Receiver<ToWorker>,
    /// The answer is in. A script may catch the error that says so, but it gets nothing more done.
    is_stopped: Flag<bool>,
}

impl Link {
    pub fn new(messages: Receiver<ToWorker>, functions: Vec<Signature>) -> Self {
        Self { functions, messages, is_stopped: Flag::new(false) }
    }

    pub fn call(&self, name: &str, arguments: Vec<Value>) -> Returned {
        if self.is_stopped() {
            return Returned::Stop;
        }
        if let Some(function @ Function { body: Body::Pure(body), .. }) = Function::named(name) {
            return function
                .apply(arguments, body)
                .map_or_else(|error| Returned::Error(error.to_string()), Returned::Value);
        }
        self.send(&FromWorker::Call { name: name.to_owned(), arguments });
        let Ok(ToWorker::Return(returned)) = self.messages.recv() else { process::exit(1) };
        self.is_stopped.set(returned == Returned::Stop);
        returned
    }

    pub fn print(&self, line: &str) {
        if !self.is_stopped() {
            self.send(&FromWorker::Print(line.to_owned()));
        }
    }

    pub fn warn(&self, text: String) {
        self.send(&FromWorker::Warning(text));
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.get()
    }

    /// The declaration of the function whose name is most like `name`, if any is.
    pub fn nearest_function(&self, name: &str) -> Option<&Signature> {
        let name = name.to_lowercase();
        let likeness = |signature: &Signature| {
            let shares_words = signature
                .name
                .split('_')
                .filter(|word| word.len() > 3 && name.contains(word.trim_end_matches('s')));
            strsim::normalized_damerau_levenshtein(&name, &signature.name)
                + 0.2 * shares_words.count() as f64
        };
        self.functions
            .iter()
            .filter(|signature| likeness(signature) >= 0.6)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    }

    pub fn next_cell(&self) -> Result<Cell> {
        self.is_stopped.set(false);
        match self.messages.recv()? {
            ToWorker::Run(cell) => Ok(cell),
            _ => bail!("the worker expected a cell"),
        }
    }

    pub fn finish_cell(&self, result: Result<(), String>) {
        self.send(&FromWorker::Done { error: result.err().filter(|_| !self.is_stopped()) });
    }

    fn send(&self, message: &FromWorker) {
        if protocol::send(&mut io::stdout(), message).is_err() {
            process::exit(0);
        }
    }
}
