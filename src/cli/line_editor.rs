//! Reading the REPL's lines at a terminal, with history and completion.

use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::{FileHistory, History};
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Context, Editor, Helper, Result};

use crate::api::FUNCTIONS;

pub struct LineEditor {
    history: FileHistory,
    file: Option<PathBuf>,
}

impl LineEditor {
    /// History is a comfort: the editor works without a `file` to keep it in.
    pub fn new(file: Option<PathBuf>) -> Self {
        let mut history = FileHistory::new();
        let _ = file.as_ref().map(|path| history.load(path));
        Self { history, file }
    }

    /// rustyline's editor takes Ctrl-C for as long as it exists, so it must be gone when a cell runs.
    pub fn read(&mut self, prompt: &str) -> Result<String> {
        let config = Config::builder().completion_type(CompletionType::List).build();
        let mut editor = Editor::with_history(config, std::mem::take(&mut self.history))?;
        editor.set_helper(Some(FunctionNames));
        let line = editor.readline(prompt);
        self.history = std::mem::take(editor.history_mut());
        line
    }

    pub fn remember(&mut self, cell: &str) {
        let _ = self.history.add(cell);
        let _ = self.file.as_ref().map(|path| self.history.append(path));
    }
}

struct FunctionNames;

impl Completer for FunctionNames {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<String>)> {
        let start =
            line[..cursor].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let names = FUNCTIONS.iter().map(|function| &function.signature.name);
        Ok((start, names.filter(|name| name.starts_with(&line[start..cursor])).cloned().collect()))
    }
}

impl Hinter for FunctionNames {
    type Hint = String;
}

impl Highlighter for FunctionNames {}

impl Validator for FunctionNames {}

impl Helper for FunctionNames {}
