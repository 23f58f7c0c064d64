//! The one way out of the worker, shared by both languages.

use std::cell::{Cell as Flag, OnceCell};
use std::rc::Rc;
use std::sync::mpsc::Receiver;
use std::{io, process};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

use super::protocol::{self, FromWorker, Returned, ToWorker};
use super::script::Cell;
use crate::api::{Body, Cost, Function, Signature, name_video};

/// Calls a function of the standard library, with one value for each parameter.
pub type Helpers = Box<dyn Fn(&str, Vec<Value>) -> Result<Value>>;
/// Compiles the standard library's source.
pub type LoadHelpers = fn(&Rc<Link>, &str) -> Result<Helpers>;

pub struct Link {
    pub functions: Vec<Signature>,
    messages: Receiver<ToWorker>,
    stdlib: String,
    is_in_folder: bool,
    load_helpers: LoadHelpers,
    /// Loaded for the first call of one.
    helpers: OnceCell<Result<Helpers>>,
    /// The answer is in. A script may catch the error that says so, but it gets nothing more done.
    is_stopped: Flag<bool>,
}

impl Link {
    pub fn new(
        messages: Receiver<ToWorker>,
        functions: Vec<Signature>,
        stdlib: String,
        is_in_folder: bool,
        load_helpers: LoadHelpers,
    ) -> Self {
        Self {
            functions,
            messages,
            stdlib,
            is_in_folder,
            load_helpers,
            helpers: OnceCell::new(),
            is_stopped: Flag::new(false),
        }
    }

    pub fn call(self: &Rc<Self>, name: &str, arguments: Vec<Value>) -> Returned {
        if self.is_stopped() {
            return Returned::Stop;
        }
        let result = match Function::named(name) {
            Some(function @ Function { body: Body::Pure(body), .. }) => {
                function.apply(arguments, body)
            }
            Some(Function { body: Body::Helper, cost: Cost::Free, .. }) => {
                self.call_helper(name, arguments)
            }
            Some(Function { body: Body::Helper, .. }) => {
                self.call_helper(name, arguments).map(|found| self.with_video(found))
            }
            _ => return self.call_parent(name, arguments),
        };
        result.map_or_else(|error| Returned::Error(error.to_string()), Returned::Value)
    }

    fn call_parent(&self, name: &str, arguments: Vec<Value>) -> Returned {
        self.send(&FromWorker::Call { name: name.to_owned(), arguments });
        let Ok(ToWorker::Return(returned)) = self.messages.recv() else { process::exit(1) };
        self.is_stopped.set(returned == Returned::Stop);
        returned
    }

    /// The items of the global `subtitles`. It is no call, so a journal does not depend on when, or
    /// whether, it is asked for.
    pub fn subtitles(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        self.send(&FromWorker::NeedsSubtitles);
        let Ok(ToWorker::Subtitles(cues)) = self.messages.recv() else { process::exit(1) };
        cues.into_iter().map(|cue| json!(cue))
    }

    fn call_helper(self: &Rc<Self>, name: &str, arguments: Vec<Value>) -> Result<Value> {
        let signature = self
            .functions
            .iter()
            .find(|signature| signature.name == name)
            .context("it is not available")?;
        let helpers = self
            .helpers
            .get_or_init(|| (self.load_helpers)(self, &self.stdlib))
            .as_ref()
            .map_err(|error| anyhow!("{error}"))?;
        signature
            .bind(arguments)
            .and_then(|values| helpers(name, values))
            .map_err(|error| anyhow!("{signature}: {error}"))
    }

    /// In a folder, what a helper found must not pass for another video's after `use_video`.
    fn with_video(&self, mut found: Value) -> Value {
        if self.is_in_folder
            && let Returned::Value(Value::String(name)) = self.call_parent("use_video", Vec::new())
        {
            name_video(&mut found, &name);
        }
        found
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
        let similarity = |signature: &Signature| {
            let shares_words = signature
                .name
                .split('_')
                .filter(|word| word.len() > 3 && name.contains(word.trim_end_matches('s')));
            strsim::normalized_damerau_levenshtein(&name, &signature.name)
                + 0.2 * shares_words.count() as f64
        };
        self.functions
            .iter()
            .filter(|signature| similarity(signature) >= 0.6)
            .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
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
