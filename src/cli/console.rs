//! Results to stdout; progress, notes and warnings to stderr.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::base::cache::lock;
use crate::base::{Event, Events};

/// Where what a script prints should go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prints {
    /// It is the result.
    ToStdout,
    /// It is the way to the result.
    ToStderr,
    Nowhere,
}

#[derive(Clone)]
pub struct Console {
    /// It draws nothing unless stderr is a terminal.
    bar: Arc<Mutex<Option<ProgressBar>>>,
}

impl Console {
    pub fn new() -> Self {
        Self { bar: Arc::default() }
    }

    pub fn events(&self, prints: Prints) -> Events {
        let console = self.clone();
        Events::new(move |event| match event {
            Event::Progress { task, done, total } => console.progress(task, done, total),
            Event::Note(text) => console.say(text),
            Event::Warning(text) => console.say(&format!("warning: {text}")),
            Event::CellFailed(text) => console.error(text),
            Event::Turn { number, text } => {
                console.say(&format!("\n── turn {number} ──\n{}\n", text.trim()))
            }
            Event::Print(line) if prints == Prints::ToStdout => console.print(line),
            Event::Print(line) if prints == Prints::ToStderr => {
                console.say(&format!("│ {}", line.replace('\n', "\n│ ")))
            }
            Event::Print(_) => {}
        })
    }

    /// A line of the result. If nobody reads it any more, as after `| head`, the program is done.
    pub fn print(&self, line: &str) {
        match self.beside_bar(|| writeln!(io::stdout(), "{}", inert(line))) {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
            Err(error) => {
                self.error(&format!("cannot write the output: {error}"));
                std::process::exit(1);
            }
        }
    }

    pub fn print_json(&self, value: &impl Serialize) -> anyhow::Result<()> {
        self.print(&serde_json::to_string(value)?);
        Ok(())
    }

    pub fn say(&self, text: &str) {
        let _ = self.beside_bar(|| io::stderr().write_all(format!("{}\n", inert(text)).as_bytes()));
    }

    pub fn error(&self, text: &str) {
        self.clear_bar();
        self.say(&format!("error: {text}"));
    }

    fn progress(&self, task: &str, done: u64, total: u64) {
        if done >= total {
            return self.clear_bar();
        }
        let style = || {
            ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left")
                .expect("a valid template")
        };
        let mut slot = lock(&self.bar);
        let bar = slot.get_or_insert_with(|| ProgressBar::new(total).with_style(style()));
        let task = inert(task);
        if bar.message() != task {
            // The pace of the task before says nothing of this one's.
            bar.reset();
            bar.set_message(task.into_owned());
        }
        bar.set_length(total);
        bar.set_position(done);
    }

    fn clear_bar(&self) {
        if let Some(bar) = lock(&self.bar).take() {
            bar.finish_and_clear();
        }
    }

    fn beside_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*lock(&self.bar) {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

/// Subtitles, models and scripts must not steer the terminal. The escapes are JSON's, so JSON stays valid.
pub fn inert(text: &str) -> Cow<'_, str> {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let steers = |c: char| reorders(c) || (c.is_control() && !matches!(c, '\n' | '\t'));
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|c| if steers(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() })
        .collect()
}
