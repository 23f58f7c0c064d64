//! Running scripts, and asking an LLM.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::error::Error;
use crate::agent;
use crate::api::{Answer, Citation, ModelChoice, Models};
use crate::base::{Event, Events};
use crate::indexer::{self, IndexOptions, Policy};
use crate::planner::Planner;
use crate::query::Footage;
use crate::sandbox::Language;
use crate::session::{self, CustomFunction, Script, Settings};

/// What a script or an LLM produced.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// What was passed to `final_answer`, if it was called.
    pub answer: Option<Value>,
    /// The answer's evidence, as `[start, end]` in seconds.
    pub evidence: Vec<[f64; 2]>,
    /// The chance that the answer is right, from 0 to 1, if its author gave one. The planner always does.
    pub confidence: Option<f64>,
    /// A remark on the answer. If that is null, it says what was looked for and where.
    pub note: Option<String>,
    /// Everything that was printed.
    pub output: String,
}

/// The settings of a [`Session`] that has not started.
#[must_use]
pub struct Builder {
    video: PathBuf,
    settings: Settings,
    llm: (Option<String>, Option<String>),
    vlm: (Option<String>, Option<String>),
    invalid: Option<anyhow::Error>,
}

impl Builder {
    /// The scripts' language; Rhai by default.
    pub fn language(mut self, language: Language) -> Self {
        self.settings.language = language;
        self
    }

    /// Sets the globals `question` and `options`.
    pub fn question(mut self, question: &str, options: &[&str]) -> Self {
        self.settings.task.question = question.to_owned();
        self.settings.task.options = options.iter().map(|&option| option.to_owned()).collect();
        self
    }

    /// Sets a key of the global `args`.
    pub fn arg(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings.task.args.insert(key.to_owned(), value.into());
        self
    }

    /// Adds a function, declared as in `"tag(shot_id, label, weight=1, note?)"`.
    ///
    /// `body` runs in this process, outside the sandbox, and gets one value for each parameter.
    /// Its error becomes the script's. `summary` tells an LLM what the function returns.
    ///
    /// ```no_run
    /// let builder = probe::Session::builder("talk.mp4").function(
    ///     "speaker(shot_id)",
    ///     "the name of whoever speaks in that shot",
    ///     |arguments| match arguments[0].as_u64() {
    ///         Some(0) => Ok("the host".into()),
    ///         Some(_) => Ok("a guest".into()),
    ///         None => Err("expected a shot's id".into()),
    ///     },
    /// );
    /// ```
    pub fn function(
        mut self,
        declaration: &str,
        summary: &str,
        body: impl FnMut(&[Value]) -> Result<Value, String> + Send + 'static,
    ) -> Self {
        match declaration.parse() {
            Ok(signature) => self.settings.custom_functions.push(CustomFunction {
                signature,
                summary: summary.to_owned(),
                body: Box::new(body),
            }),
            Err(error) => self.invalid = Some(error),
        }
        self
    }

    /// The LLM, as `--llm` and `--llm-url` name it.
    pub fn llm(mut self, model: &str, url: Option<&str>) -> Self {
        self.llm = (Some(model.to_owned()), url.map(str::to_owned));
        self
    }

    /// The VLM, as `--vlm` and `--vlm-url` name it; the embedded one by default.
    pub fn vlm(mut self, model: &str, url: Option<&str>) -> Self {
        self.vlm = (Some(model.to_owned()), url.map(str::to_owned));
        self
    }

    /// The limit on a cell's own computing; 30 s by default.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.limits.seconds = limit.as_secs_f64();
        self
    }

    /// Records the session to a file, which is complete once the session is dropped.
    pub fn record(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.record = Some(path.into());
        self
    }

    /// Runs scripts in this program, such as the `probe` binary of the same version, and not in a
    /// copy of yours. Then yours need not call [`worker_hook`](crate::worker_hook).
    pub fn worker(mut self, program: impl Into<PathBuf>) -> Self {
        self.settings.worker = Some(program.into());
        self
    }

    /// Hears of progress, warnings and output as they happen. The library itself prints nothing.
    ///
    /// ```no_run
    /// let builder = probe::Session::builder("talk.mp4").on_event(|event| {
    ///     if let probe::Event::Progress { task, done, total } = event {
    ///         eprintln!("{task}: {done} of {total}");
    ///     }
    /// });
    /// ```
    pub fn on_event(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.settings.events = Events::new(listener);
        self
    }

    /// Opens the index, and builds it first if it is missing or outdated.
    pub fn start(self) -> Result<Session, Error> {
        self.try_start().map(Session).map_err(Error)
    }

    fn try_start(self) -> anyhow::Result<session::Session> {
        let Self { video, settings, llm, vlm, invalid } = self;
        invalid.map_or(Ok(()), Err)?;
        let choice = ModelChoice::from_names(
            (llm.0.as_deref(), llm.1.as_deref()),
            (vlm.0.as_deref(), vlm.1.as_deref()),
        )?;
        let indexed = indexer::open_or_build(
            &video,
            &IndexOptions::default(),
            Policy::Use,
            &settings.events,
        )?;
        session::Session::start(
            Footage::new(indexed).into(),
            Models::new(choice, &settings.events).into(),
            settings,
        )
    }
}

/// A sandbox over one video. Variables and functions last from one script to the next, also past
/// a script that failed or was stopped at a limit.
pub struct Session(session::Session);

impl Session {
    /// `video` is a video or its index.
    pub fn builder(video: impl Into<PathBuf>) -> Builder {
        Builder {
            video: video.into(),
            settings: Settings::default(),
            llm: (None, None),
            vlm: (None, None),
            invalid: None,
        }
    }

    /// Runs a script. Its error shows the line, with a caret.
    ///
    /// ```no_run
    /// # fn main() -> Result<(), probe::Error> {
    /// let mut session = probe::Session::builder("talk.mp4").arg("subject", "a chart").start()?;
    /// session.run("let hits = search_in_shots(args.subject);")?;
    /// let outcome = session.run("final_answer(hits[0].time, hits);")?;
    /// println!("{:?}, from {} spans", outcome.answer, outcome.evidence.len());
    /// # Ok(())
    /// # }
    /// ```
    pub fn run(&mut self, script: &str) -> Result<Outcome, Error> {
        self.outcome_of(|session| session.run_script(&Script::inline(script)))
    }

    /// Has the LLM answer the session's question. Each call asks anew, with 20 turns and 200 VLM calls
    /// of its own, whatever was answered before. The variables are kept. With no LLM the built-in planner
    /// answers, if the session's language is Rhai.
    ///
    /// ```no_run
    /// # fn main() -> Result<(), probe::Error> {
    /// let outcome = probe::Session::builder("talk.mp4")
    ///     .question("Where is the talk held?", &["indoors", "outdoors"])
    ///     .llm("openai/gpt-5-mini", None)
    ///     .start()?
    ///     .ask()?;
    /// println!("{:?}", outcome.answer);
    /// # Ok(())
    /// # }
    /// ```
    pub fn ask(&mut self) -> Result<Outcome, Error> {
        self.0.restart_if_asked().map_err(Error)?;
        self.outcome_of(|session| {
            match session.state.models.llm {
                Some(_) => agent::ask_between_scripts(session)?,
                None => Planner::default().ask(session)?,
            }
            Ok(session.answer().cloned())
        })
    }

    fn outcome_of(
        &mut self,
        work: impl FnOnce(&mut session::Session) -> anyhow::Result<Option<Answer>>,
    ) -> Result<Outcome, Error> {
        let printed = self.0.output().len();
        let given = work(&mut self.0).map_err(Error)?;
        let is_answered = given.is_some();
        let Answer { value, evidence, confidence, note } = given.unwrap_or_default();
        Ok(Outcome {
            answer: is_answered.then_some(value),
            evidence: evidence.iter().map(Citation::times).collect(),
            confidence,
            note,
            output: self.0.output()[printed..].to_owned(),
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.0.finish(Ok(()));
    }
}
