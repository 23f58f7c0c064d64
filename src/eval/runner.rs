//! Asking every question that has no result yet.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow, bail};

use super::judge::judge;
use super::question::{Answerer, Question};
use super::results::{ResultsFolder, file_name_for};
use super::row::Row;
use super::sets::read_cues;
use crate::agent::{self, AgentSettings};
use crate::api::Models;
use crate::base::cache::lock;
use crate::base::{Events, text};
use crate::indexer::{self, IndexOptions, IndexedVideo, Policy};
use crate::models::chat::ChatClient;
use crate::planner::Planner;
use crate::query::Footage;
use crate::sandbox::was_stopped_from_outside;
use crate::session::{Recording, Script, Session, Settings, Task};

pub struct Runner<'a> {
    /// `None` has the LLM answer, or the planner if there is none.
    pub script: Option<Script>,
    pub agent: AgentSettings,
    pub planner: Planner,
    /// Makes a session's settings for a question.
    pub settings: &'a (dyn Fn(Task) -> Result<Settings> + Sync),
    pub models: Arc<Models>,
    pub judge: Option<ChatClient>,
    pub index: IndexOptions,
    pub index_folder: Option<PathBuf>,
    pub hides_subtitles: bool,
    pub retries_failed: bool,
    pub jobs: usize,
    pub events: Events,
}

/// Why each video that could not be indexed failed, so that it is not tried for each of its questions.
type Failures = Mutex<HashMap<PathBuf, String>>;

impl Runner<'_> {
    /// Only a failure to save a result ends the run.
    pub fn run(&self, questions: &[Question], results: &ResultsFolder) -> Result<()> {
        let is_open = |question: &&Question| {
            // A scheduler signals every process of a job, and may reach the worker first.
            let is_retried =
                |error: String| self.retries_failed || was_stopped_from_outside(&error);
            results.get(&question.id).is_none_or(|row| row.error.is_some_and(is_retried))
        };
        let open: Vec<&Question> = questions.iter().filter(is_open).collect();
        let (next, done, failures) = (
            AtomicUsize::new(0),
            AtomicUsize::new(questions.len() - open.len()),
            Failures::default(),
        );
        if open.len() < questions.len() {
            self.events.note(format!(
                "resuming: {} of {} done",
                questions.len() - open.len(),
                text::counted(questions.len(), "question")
            ));
        }
        let work = || {
            while let Some(question) = open.get(next.fetch_add(1, Ordering::Relaxed)) {
                let mut row = Row { id: question.id.clone(), ..Row::default() };
                if let Err(error) = self.answer(question, &results.path, &failures, &mut row) {
                    row.error = Some(format!("{error:#}"));
                }
                let outcome = row
                    .error
                    .as_ref()
                    .map_or_else(|| row.answer.to_string(), |error| format!("failed: {error}"));
                results.add(row).inspect_err(|_| next.store(open.len(), Ordering::Relaxed))?;
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                let outcome = text::abbreviate(outcome.lines().next().unwrap_or_default(), 200);
                self.events.note(format!(
                    "[{done}/{}] {}: {outcome}",
                    questions.len(),
                    question.id
                ));
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (0..self.jobs.min(open.len())).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    fn answer(
        &self,
        question: &Question,
        folder: &Path,
        failures: &Failures,
        row: &mut Row,
    ) -> Result<()> {
        if let Some(fault) = &question.fault {
            bail!("{fault}");
        }
        let indexed = self.open(&question.video, failures)?;
        let duration = *row.duration.insert(indexed.index.timeline()?.duration());
        let cues = if self.hides_subtitles {
            Some(Vec::new())
        } else {
            read_cues(&question.subtitles, duration, &self.events)?
        };

        let answerer = match (&self.script, &self.models.llm) {
            (Some(_), _) => Answerer::Script,
            (None, Some(_)) => Answerer::Llm,
            (None, None) => Answerer::Planner,
        };
        let mut settings = (self.settings)(question.task(answerer))?;
        let recording = folder.join(
            row.recording.insert(format!("recordings/{}.jsonl", file_name_for(&question.id))),
        );
        // An interrupted question has been paid for in part.
        let fingerprint = indexed.index.metadata().video.fingerprint.to_string();
        settings.reuse = Recording::read(&recording)
            .ok()
            .filter(|old| old.start.video.fingerprint == fingerprint)
            .map(Arc::new);
        settings.record = Some(recording);
        let mut session = Session::start(
            Footage::new(indexed).with_cues(cues).into(),
            Arc::clone(&self.models),
            settings,
        )?;
        let result = match &self.script {
            Some(script) => session.run_script(script).map(drop),
            None if self.models.llm.is_none() => self.planner.ask(&mut session),
            None => agent::ask(&mut session, &self.agent),
        };
        let summary = session.finish(result);
        // A second failure is recorded beside the first.
        let recorded =
            session.state.recording_path().and_then(|path| path.strip_prefix(folder).ok());
        row.recording = recorded.map(|path| path.display().to_string()).or(row.recording.take());
        (row.confidence, row.note) = (summary.confidence, summary.note);
        row.evidence = summary.evidence.iter().map(|cited| cited.times()).collect();
        (row.answer, row.usage, row.error) = (summary.answer, summary.usage, summary.error);
        if let Some(client) =
            self.judge.as_ref().filter(|_| row.error.is_none() && !row.answer.is_null())
        {
            row.verdict = judge(client, question, &row.answer)?;
        }
        Ok(())
    }

    /// One video at a time: indexing uses every core.
    fn open(&self, video: &Path, failures: &Failures) -> Result<IndexedVideo> {
        let mut failures = lock(failures);
        if let Some(failure) = failures.get(video) {
            bail!("{failure}");
        }
        let mut options = self.index.clone();
        if let Some(folder) = &self.index_folder {
            std::fs::create_dir_all(folder)?;
            // Two benchmarks, or two of one's tasks, may each have a `1.mp4`.
            let whole = video.canonicalize().unwrap_or_else(|_| video.to_owned());
            let name = whole
                .iter()
                .rev()
                .take(2)
                .map(|part| part.to_string_lossy())
                .collect::<Vec<_>>()
                .join(" ");
            let place = |name: &str| folder.join(format!("{}.probe", file_name_for(name)));
            let is_free = indexer::check_output(&place(&name), video, None).is_ok();
            options.output =
                Some(if is_free { place(&name) } else { place(&whole.to_string_lossy()) });
        }
        indexer::open_or_build(video, &options, Policy::Use, &self.events).map_err(|error| {
            anyhow!(failures.entry(video.to_owned()).or_insert(format!("{error:#}")).clone())
        })
    }
}
