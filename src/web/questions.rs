//! The questions that were asked on the page. One thread answers them in turn, and records each.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow};
use axum::http::StatusCode;
use serde::Serialize;

use super::reply::{OrStatus, Progress};
use crate::agent::{self, AgentSettings};
use crate::api::{ModelChoice, Models};
use crate::base::cache::lock;
use crate::base::text::abbreviate;
use crate::base::{Event, Events};
use crate::planner::Planner;
use crate::query::Videos;
use crate::sandbox::Language;
use crate::session::{Entry, Recording, Session, Settings, Summary, Task, recording_name};

const MOST_WAITING: usize = 32;
/// Older ones are still found by their recordings.
const MOST_REMEMBERED: usize = 200;
const MOST_STEPS: usize = 40;

pub type MakeSettings = Box<dyn Fn(Task, &Events) -> Result<Settings> + Send>;

pub struct Answerer {
    pub agent: AgentSettings,
    pub settings: MakeSettings,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Waiting,
    Running,
    Done,
    Stopped,
    Failed,
}

#[derive(Clone, Serialize)]
pub struct Question {
    /// The name of its recording, without the extension.
    pub id: String,
    pub question: String,
    pub state: Stage,
    pub progress: Option<Progress>,
    /// The last things that happened while it ran.
    pub steps: VecDeque<String>,
    #[serde(flatten)]
    pub summary: Summary,
}

pub struct Questions {
    shared: Arc<Shared>,
    queue: Sender<(String, Videos)>,
}

struct Shared {
    /// The oldest first.
    all: Mutex<VecDeque<Question>>,
    /// Stops the one that is running.
    stops: Arc<AtomicBool>,
    recordings: PathBuf,
}

impl Stage {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Waiting | Self::Running)
    }
}

impl Questions {
    /// The models report to whichever question is running, so they are made here.
    pub fn start(
        answerer: Answerer,
        models: ModelChoice,
        recordings: PathBuf,
        terminal: Events,
    ) -> (Self, Arc<Models>) {
        let shared = Arc::new(Shared { all: Mutex::default(), stops: Arc::default(), recordings });
        let (hearer, worker) = (Arc::clone(&shared), Arc::clone(&shared));
        let events = Events::new(move |event| hearer.hear(event, &terminal))
            .cancelled_by(Arc::clone(&shared.stops));
        let models = Arc::new(Models::new(models, &events));
        let (own_models, (queue, asked)) = (Arc::clone(&models), channel::<(String, Videos)>());
        std::thread::spawn(move || {
            let planner = Planner::default();
            for (id, videos) in asked {
                let Some(question) = worker.begin(&id) else { continue };
                let answer = AssertUnwindSafe(|| {
                    let settings = Settings {
                        record: Some(worker.recording_of(&id)),
                        cancelled: Arc::clone(&worker.stops),
                        ..(answerer.settings)(Task { question, ..Task::default() }, &events)?
                    };
                    answer(videos, &own_models, settings, &planner, &answerer.agent)
                });
                let result = catch_unwind(answer);
                worker.end(&id, result.unwrap_or(Err(anyhow!("probe failed on this question"))));
            }
        });
        (Self { shared, queue }, models)
    }

    /// `subject` is the path of the video or the folder. Gives the question's id.
    pub fn ask(&self, question: String, videos: Videos, subject: &Path) -> Result<String> {
        let id = recording_name(subject).trim_end_matches(".jsonl").to_owned();
        let mut all = lock(&self.shared.all);
        (all.iter().filter(|own| !own.state.is_over()).count() < MOST_WAITING)
            .then_some(())
            .ok_or(format!("{MOST_WAITING} questions are waiting already"))
            .or_status(StatusCode::TOO_MANY_REQUESTS)?;
        if all.len() >= MOST_REMEMBERED
            && let Some(oldest) = all.iter().position(|own| own.state.is_over())
        {
            all.remove(oldest);
        }
        all.push_back(Question::new(&id, question, Stage::Waiting));
        self.queue.send((id.clone(), videos)).ok().context("no more questions can be answered")?;
        Ok(id)
    }

    pub fn stop(&self, id: &str) {
        self.shared.change(id, |question| match question.state {
            Stage::Waiting => question.state = Stage::Stopped,
            Stage::Running => self.shared.stops.store(true, Ordering::Relaxed),
            _ => {}
        });
    }

    /// The newest first.
    pub fn recent(&self, count: usize) -> Vec<Question> {
        lock(&self.shared.all).iter().rev().take(count).cloned().collect()
    }

    /// One that was asked before the server started is read from its recording.
    pub fn find(&self, id: &str, root: &Path) -> Result<Question> {
        if let Some(known) = self.shared.change(id, |question| question.clone()) {
            return Ok(known);
        }
        let recording = self.recording(id, root)?;
        let mut question =
            Question::new(id, recording.start.task().question.clone(), Stage::Stopped);
        if let Some(Entry::End { answer, error, usage }) = recording.entries.last() {
            question.state = if error.is_some() { Stage::Failed } else { Stage::Done };
            question.summary.set_answer(answer.clone());
            (question.summary.error, question.summary.usage) = (error.clone(), usage.clone());
        }
        Ok(question)
    }

    /// Runs over videos outside `root` are kept in the same folder, and are not given out.
    pub fn recording(&self, id: &str, root: &Path) -> Result<Recording> {
        let is_inside = |own: &Recording| {
            let subject = Path::new(&own.start.video.absolute_path);
            subject.starts_with(root) && subject.iter().all(|part| part != "..")
        };
        let path = (!id.contains('/')).then(|| self.shared.recording_of(id));
        (path.and_then(|path| Recording::read(&path).ok()).filter(is_inside))
            .ok_or_else(|| format!("there is no question {:?}", abbreviate(id, 100)))
            .or_status(StatusCode::NOT_FOUND)
    }
}

impl Question {
    fn new(id: &str, question: String, state: Stage) -> Self {
        let (steps, summary) = Default::default();
        Self { id: id.to_owned(), question, state, progress: None, steps, summary }
    }
}

impl Shared {
    fn recording_of(&self, id: &str) -> PathBuf {
        self.recordings.join(format!("{id}.jsonl"))
    }

    fn change<T>(&self, id: &str, change: impl FnOnce(&mut Question) -> T) -> Option<T> {
        lock(&self.all).iter_mut().find(|own| own.id == id).map(change)
    }

    /// Gives its words, unless it was stopped while it waited.
    fn begin(&self, id: &str) -> Option<String> {
        self.change(id, |question| {
            (question.state == Stage::Waiting).then(|| {
                question.state = Stage::Running;
                question.question.clone()
            })
        })?
    }

    fn end(&self, id: &str, result: Result<Summary>) {
        let failure = |error| Summary { error: Some(format!("{error:#}")), ..Summary::default() };
        let summary = result.unwrap_or_else(failure);
        self.change(id, |question| {
            question.state = match (self.stops.swap(false, Ordering::Relaxed), &summary.error) {
                (_, None) => Stage::Done,
                (true, _) => Stage::Stopped,
                (false, _) => Stage::Failed,
            };
            (question.summary, question.progress) = (summary, None);
        });
    }

    /// With no question running, it is a search that downloads a model.
    fn hear(&self, event: Event<'_>, terminal: &Events) {
        let mut all = lock(&self.all);
        let Some(running) = all.iter_mut().find(|own| own.state == Stage::Running) else {
            return terminal.emit(event);
        };
        match event {
            Event::Progress { task, done, total } => {
                running.progress = Progress::of(task, done, total)
            }
            Event::Note(text)
            | Event::Warning(text)
            | Event::Print(text)
            | Event::CellFailed(text)
            | Event::Turn { text, .. } => {
                running.steps.push_back(abbreviate(text.trim(), 2_000));
                running.steps.drain(..running.steps.len().saturating_sub(MOST_STEPS));
            }
        }
    }
}

fn answer(
    videos: Videos,
    models: &Arc<Models>,
    mut settings: Settings,
    planner: &Planner,
    agent: &AgentSettings,
) -> Result<Summary> {
    match models.llm {
        Some(_) => drop(settings.budget.vlm_calls.get_or_insert(AgentSettings::DEFAULT_VLM_CALLS)),
        None => (settings.language, settings.libraries) = (Language::Rhai, Vec::new()),
    }
    let mut session = Session::start(videos, Arc::clone(models), settings)?;
    let result = match models.llm {
        Some(_) => agent::ask(&mut session, agent),
        None => planner.ask(&mut session),
    };
    Ok(session.finish(result))
}
