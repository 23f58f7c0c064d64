//! `probe repl`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use rustyline::error::ReadlineError;

use super::console::{Console, Prints};
use super::flags::{ModelFlags, RecordFlags, ScriptFlags};
use super::index_flags::IndexFlags;
use super::line_editor::LineEditor;
use super::run::show_answer;
use crate::api::FUNCTIONS;
use crate::sandbox::Cell;
use crate::session::{Session, Summary, Task};

#[derive(clap::Args)]
pub struct Args {
    /// A video, its index, or a folder of videos
    #[arg(value_name = "VIDEO|DIR")]
    video: PathBuf,
    /// Set the global `question`
    #[arg(short, long)]
    question: Option<String>,
    /// Add to the global `options`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    option: Vec<String>,
    #[command(flatten)]
    script: ScriptFlags,
    #[command(flatten)]
    record: RecordFlags,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    index: IndexFlags,
}

/// With piped input the exit status is the last cell's, as in a shell.
pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let events = console.events(Prints::ToStdout);
    let task = Task {
        question: args.question.clone().unwrap_or_default(),
        options: args.option.clone(),
        ..Task::default()
    };
    let mut settings = args.script.settings(task, None, &events)?;
    args.record.apply(&mut settings)?;
    let models = args.models.load_to_reuse(settings.reuse.as_deref(), &events)?;
    let session = Session::start(args.index.open_any(&args.video, &events)?, models, settings)?;
    let mut repl = Repl { session, console, has_failed: false };
    let result = if io::stdin().is_terminal() { repl.converse() } else { repl.read_piped() };
    match repl.session.finish(result).error {
        Some(error) => anyhow::bail!(error),
        None => Ok(if repl.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }),
    }
}

struct Repl<'a> {
    session: Session,
    console: &'a Console,
    has_failed: bool,
}

impl Repl<'_> {
    fn read_piped(&mut self) -> Result<()> {
        let mut source = String::new();
        for line in io::stdin().lines() {
            let line = line.context("the input is not UTF-8 text")?;
            match Cell::separator(&line) {
                Some(_) => self.run_cell(std::mem::take(&mut source), false)?,
                None => source.extend([line.trim_start_matches('\u{feff}'), "\n"]),
            }
        }
        self.run_cell(source, false)
    }

    fn converse(&mut self) -> Result<()> {
        let cancelled = Arc::clone(&self.session.state.ledger.cancelled);
        // The first Ctrl-C stops the cell. A second, while a model keeps it waiting, ends the program.
        signal_hook::flag::register_conditional_shutdown(
            signal_hook::consts::SIGINT,
            130,
            Arc::clone(&cancelled),
        )?;
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&cancelled))?;
        let language = self.session.state.setup.language;
        let folder =
            crate::base::folders::state().filter(|folder| std::fs::create_dir_all(folder).is_ok());
        let mut editor =
            LineEditor::new(folder.map(|folder| folder.join(format!("history.{language}"))));
        self.console.say("`help` or `help WORD` lists functions, and Tab completes them. Ctrl-C stops a cell; Ctrl-D leaves.");

        let mut source = String::new();
        loop {
            let line = match editor.read(&if source.is_empty() {
                format!("{language}> ")
            } else {
                "  ... ".to_owned()
            }) {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => {
                    source.clear();
                    continue;
                }
                Err(ReadlineError::Eof) => return Ok(()),
                Err(error) => return Err(error.into()),
            };
            source.extend([line.as_str(), "\n"]);
            if !line.is_empty() && language.is_unfinished(&source) {
                continue;
            }
            let cell = std::mem::take(&mut source);
            editor.remember(cell.trim_end());
            let words: Vec<&str> = cell
                .split(|c: char| c.is_whitespace() || "();".contains(c))
                .filter(|word| !word.is_empty())
                .collect();
            match words[..] {
                ["exit" | "quit"] => return Ok(()),
                ["help"] => self.help(""),
                ["help", word] => self.help(word.trim_matches(['"', '\''])),
                _ => self.run_cell(cell, true)?,
            }
            cancelled.store(false, Ordering::Relaxed);
            self.has_failed = false;
        }
    }

    fn help(&self, word: &str) {
        let mut named =
            FUNCTIONS.iter().filter(|function| function.signature.name.contains(word)).peekable();
        if named.peek().is_none() {
            self.console.say(&format!("no function has {word:?} in its name"));
        }
        named.for_each(|function| {
            self.console.print(&format!("{}\n    {}", function.signature, function.summary))
        });
    }

    fn run_cell(&mut self, source: String, echo: bool) -> Result<()> {
        if source.trim().is_empty() {
            return Ok(());
        }
        let name = format!("cell {}", self.session.state.ledger.usage.cells + 1);
        let report = self.session.run_cell(&Cell { echo, ..Cell::new(name, source) })?;
        self.has_failed = report.end.error().inspect(|error| self.console.error(error)).is_some();
        let mut summary = Summary::default();
        summary.set_answer(report.answer);
        show_answer(&summary, self.console);
        Ok(())
    }
}
