//! The parent's side: starting a worker, serving its calls, and killing it when it goes too far.

use std::io::{self, BufReader, PipeReader, PipeWriter, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::child::{Child, Pipes};
use super::protocol::{
    self, FromWorker, MAX_MESSAGE_BYTES, Returned, Setup, ToWorker, WORKER_VARIABLE,
};
use super::script::Cell;
use crate::base::text::abbreviate;
use crate::text::Cue;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CANCELLATION_POLL: Duration = Duration::from_millis(50);
const WORKER_ENDED: &str = "ended the sandbox's worker";
const MAX_OUTPUT_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// For one cell's own computing.
    pub seconds: f64,
    pub memory_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 30.0, memory_mib: 1024 }
    }
}

impl Limits {
    /// A cell that once finished in time must finish again, on a busier or a slower machine.
    pub fn for_playback(self) -> Self {
        Self { seconds: self.seconds * 4.0, ..self }
    }
}

/// The world, as a cell sees it. An error from any method kills the cell.
pub trait Host {
    /// `deadline` is when the cell's time runs out, if the call waits for nothing.
    fn call(&mut self, name: &str, arguments: Vec<Value>, deadline: Instant) -> Result<Response>;
    /// The global `subtitles`. A worker asks at most once.
    fn subtitles(&self) -> Result<Vec<Cue>>;
    fn print(&mut self, line: &str);
    fn warn(&mut self, text: &str);
    /// Asked many times a second.
    fn may_go_on(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Response {
    pub returned: Returned,
    /// How much of the call's time is not the script's.
    pub waited: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CellEnd {
    Completed,
    /// With an error. What the cell did before it stands.
    Failed(String),
    /// The worker is gone, and its variables with it.
    Killed(String),
}

impl CellEnd {
    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Completed => None,
            Self::Failed(message) | Self::Killed(message) => Some(message),
        }
    }
}

/// Whether a run's `error` is that someone signalled its worker to end, which says nothing of the script.
pub fn was_stopped_from_outside(error: &str) -> bool {
    [libc::SIGHUP, libc::SIGINT, libc::SIGKILL, libc::SIGTERM]
        .iter()
        .any(|signal| error.ends_with(&format!("{WORKER_ENDED} (signal {signal})")))
}

pub struct Worker {
    child: Child,
    input: PipeWriter,
    errors: PipeReader,
    messages: Receiver<io::Result<FromWorker>>,
    limits: Limits,
}

impl Worker {
    /// `program` is one that calls `worker_hook`; by default, this one.
    pub fn start(program: Option<&Path>, setup: &Setup, limits: Limits) -> Result<Self> {
        let remedy = "call probe::worker_hook() first in main, or name a program that does";
        // Otherwise a program without the hook would start copies of itself without end.
        ensure!(
            std::env::var_os(WORKER_VARIABLE).is_none(),
            "this process was meant to be a worker; {remedy}"
        );
        let spare = program.is_none().then(Child::spare).flatten();
        let program = program.map_or_else(std::env::current_exe, |path| Ok(path.to_owned()))?;
        let (child, Pipes { input, output, errors }) = spare
            .map_or_else(|| Child::spawn(&program), Ok)
            .with_context(|| format!("cannot start the sandbox's worker, {}", program.display()))?;

        let (sender, messages) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            loop {
                let message = protocol::receive(&mut output, MAX_MESSAGE_BYTES);
                let is_last = message.is_err();
                if sender.send(message).is_err() || is_last {
                    break;
                }
            }
        });
        let mut worker = Self { child, input, errors, messages, limits };
        match worker.messages.recv_timeout(START_TIMEOUT) {
            Ok(Ok(FromWorker::Ready { version })) if version == env!("CARGO_PKG_VERSION") => {}
            Ok(Ok(FromWorker::Ready { version })) => {
                bail!("the worker {} is of another version, {version}", program.display())
            }
            _ => bail!("{} did not start as a worker; {remedy}", program.display()),
        }
        let memory_bytes = limits.memory_mib.saturating_mul(1 << 20);
        protocol::send(&mut worker.input, &ToWorker::Start { setup: setup.clone(), memory_bytes })?;
        Ok(worker)
    }

    pub fn set_time_limit(&mut self, seconds: f64) {
        self.limits.seconds = seconds;
    }

    /// After [`CellEnd::Killed`] the worker is of no more use.
    pub fn run(&mut self, cell: &Cell, host: &mut dyn Host) -> CellEnd {
        self.serve(cell, host).unwrap_or_else(|error| {
            self.child.kill();
            CellEnd::Killed(format!("{error:#}"))
        })
    }

    fn serve(&mut self, cell: &Cell, host: &mut dyn Host) -> Result<CellEnd> {
        let seconds = self.limits.seconds;
        let mut deadline = Instant::now() + Duration::from_secs_f64(seconds.clamp(0.0, 1e9));
        let mut output_bytes = 0;
        self.send(&ToWorker::Run(cell.clone()))?;
        loop {
            host.may_go_on()?;
            let left = deadline.saturating_duration_since(Instant::now());
            ensure!(
                !left.is_zero(),
                "{} was stopped at the time limit of {seconds} s (--timeout)",
                cell.name
            );
            let message = match self.messages.recv_timeout(left.min(CANCELLATION_POLL)) {
                Ok(Ok(message)) => message,
                Err(RecvTimeoutError::Timeout) => continue,
                Ok(Err(error)) if error.kind() == io::ErrorKind::FileTooLarge => {
                    bail!(
                        "{} passed out a value over the limit of {} MiB",
                        cell.name,
                        MAX_MESSAGE_BYTES >> 20
                    )
                }
                _ => bail!("{} {}", cell.name, self.cause_of_death()),
            };
            if let FromWorker::Print(text) | FromWorker::Warning(text) = &message {
                output_bytes += text.len() + 1;
                ensure!(
                    output_bytes <= MAX_OUTPUT_BYTES,
                    "{} was stopped at the output limit of {} MiB",
                    cell.name,
                    MAX_OUTPUT_BYTES >> 20
                );
            }
            match message {
                FromWorker::Print(line) => {
                    let started = Instant::now();
                    host.print(&line);
                    // A pager that is not reading is not the script's doing.
                    deadline += started.elapsed().saturating_sub(CANCELLATION_POLL);
                }
                FromWorker::Warning(text) => host.warn(&text),
                FromWorker::Call { name, arguments } => {
                    let response = host.call(&name, arguments, deadline)?;
                    deadline += response.waited;
                    if Instant::now() < deadline {
                        self.send(&ToWorker::Return(response.returned))?;
                    }
                }
                FromWorker::NeedsSubtitles => {
                    let started = Instant::now();
                    self.send(&ToWorker::Subtitles(host.subtitles()?))?;
                    deadline += started.elapsed();
                }
                FromWorker::Done { error } => {
                    return Ok(error.map_or(CellEnd::Completed, CellEnd::Failed));
                }
                FromWorker::Ready { .. } => bail!("the worker started twice"),
            }
        }
    }

    fn send(&mut self, message: &ToWorker) -> Result<()> {
        protocol::send(&mut self.input, message)
            .or_else(|_| bail!("the script {}", self.cause_of_death()))
    }

    /// Rust's runtime says on stderr why it aborts.
    fn cause_of_death(&mut self) -> String {
        let signal = self.child.kill().signal();
        let mut last_words = String::new();
        let _ = (&self.errors).take(4096).read_to_string(&mut last_words);
        if ["memory allocation", "capacity overflow", "bad_alloc"]
            .iter()
            .any(|sign| last_words.contains(sign))
        {
            format!("was stopped at the memory limit of {} MiB (--memory)", self.limits.memory_mib)
        } else if last_words.contains("overflowed its stack") {
            "was stopped at the stack limit: its data or its calls nest too deeply".to_owned()
        } else {
            let cause = signal.map_or_else(
                || abbreviate(last_words.trim(), 300),
                |signal| format!("signal {signal}"),
            );
            format!("{WORKER_ENDED} ({cause})")
        }
    }
}
