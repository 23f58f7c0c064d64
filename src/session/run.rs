//! A live session: cells in, output and an answer out.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::boundary::Boundary;
use super::entry::{Entry, Start, seconds_since};
use super::journal::Journal;
use super::outcome::{CellReport, Summary, as_choice};
use super::playback::past_cells;
use super::recording::Recording;
use super::reuse::load_with_spares;
use super::scripts::Script;
use super::settings::Settings;
use super::state::State;
use super::subject::opening_cues;
use crate::api::{
    Answer, Budget, FUNCTIONS, Function, Ledger, ModelCall, ModelRole, Models, Usage,
};
use crate::base::Event;
use crate::query::Videos;
use crate::sandbox::{Cell, CellEnd, Limits, STANDARD_LIBRARY, Setup, Worker};

const MAX_OPTIONS: usize = 26;

pub struct Session {
    pub state: State,
    /// The recording whose replies are reused.
    pub reused: Option<Arc<Recording>>,
    /// Run before anything else.
    pub libraries: Vec<Script>,
    /// `None` after a kill, until the next cell needs one.
    worker: Option<Worker>,
    worker_program: Option<PathBuf>,
    limits: Limits,
    summary: Summary,
    answer: Option<Answer>,
}

impl Session {
    pub fn start(videos: Videos, models: Arc<Models>, settings: Settings) -> Result<Self> {
        let Settings {
            language,
            task,
            limits,
            budget,
            scoring,
            without,
            libraries,
            custom_functions,
            record,
            reuse,
            reuses_any_model,
            worker,
            cancelled,
            events,
        } = settings;
        ensure!(
            task.options.len() <= MAX_OPTIONS,
            "there are more options than the {MAX_OPTIONS} letters"
        );
        let offered = FUNCTIONS
            .iter()
            .filter(|function| !without.iter().any(|ability| ability.covers(function)));
        let mut functions: Vec<_> = offered.map(|function| function.signature.clone()).collect();
        for custom in &custom_functions {
            ensure!(
                Function::named(&custom.signature.name).is_none(),
                "there is a function named {} already",
                custom.signature.name
            );
            functions.push(custom.signature.clone());
        }
        let stdlib = STANDARD_LIBRARY.to_owned();
        let (globals, is_in_folder) = (task.to_globals(), videos.folder().is_some());
        let setup = Setup { language, functions, globals, stdlib, is_in_folder };

        let mut ledger = Ledger::new(budget, cancelled);
        ledger.ignores_model = reuses_any_model;
        let reused_path = reuse.as_ref().map(|recording| recording.path.clone());
        let is_same_run =
            |start: &Start| *start.task() == task && start.llm.as_deref() == models.llm_name();
        let reused = reuse
            .map(|recording| {
                load_with_spares(recording, is_same_run, &videos, &mut ledger, &events)
            })
            .transpose()?;
        let (queries, thumbnails) = Default::default();
        let mut state = State {
            videos,
            models,
            ledger,
            scoring,
            task,
            setup,
            custom_functions,
            events,
            insists_on_option: false,
            journal: Journal::default(),
            queries,
            thumbnails,
        };
        if let Some(path) = &record {
            state.record_to(path, limits, reused_path.as_deref())?;
        }
        let mut session = Self {
            state,
            reused,
            libraries: Vec::new(),
            worker: None,
            worker_program: worker,
            limits,
            summary: Summary::default(),
            answer: None,
        };
        for library in &libraries {
            ensure!(
                library.language.is_none_or(|own| own == language),
                "{} is not in {language}, the language of this run",
                library.name
            );
            session.run_script(library)?;
        }
        session.libraries = libraries;
        Ok(session)
    }

    /// Runs a script's cells up to its answer, or fails with the first error.
    pub fn run_script(&mut self, script: &Script) -> Result<Option<Answer>> {
        for cell in Cell::split(&script.name, &script.source) {
            let report = self.run_cell(&cell)?;
            match (report.answer, report.end.error()) {
                (Some(answer), _) => return Ok(Some(answer)),
                (None, Some(error)) if cell.may_fail => {
                    self.state.events.emit(Event::CellFailed(error))
                }
                (None, Some(error)) => bail!("{error}"),
                (None, None) => {}
            }
        }
        Ok(None)
    }

    /// The cell's own failure is in the report. An error here is the session's.
    pub fn run_cell(&mut self, cell: &Cell) -> Result<CellReport> {
        let mut worker = self.worker.take().map_or_else(|| self.restore(&[]), Ok)?;
        self.record(&Entry::Cell(cell.clone()))?;
        self.state.ledger.usage.cells += 1;
        let (started, bytes_before) = (Instant::now(), self.state.journal.bytes());
        let video_before = self.state.videos.current();
        let report = CellReport {
            end: CellEnd::Completed,
            output: String::new(),
            warnings: Vec::new(),
            answer: None,
            repeated_queries: Vec::new(),
        };
        let mut boundary = Boundary { state: &mut self.state, report, bytes_before };
        let end = worker.run(cell, &mut boundary);
        let report = CellReport { end: end.clone(), ..boundary.report };

        match end {
            CellEnd::Killed(_) => self.state.videos.set_current(video_before),
            _ => self.worker = Some(worker),
        }
        self.state.ledger.usage.failed_cells += u32::from(end.error().is_some());
        self.summary.output.push_str(&report.output);
        self.answer = report.answer.clone().or(self.answer.take());
        let (output, warnings) = (report.output.clone(), report.warnings.clone());
        self.record(&Entry::CellEnd { end, output, warnings, seconds: seconds_since(started) })?;
        Ok(report)
    }

    /// Takes over part of an earlier run as if it had just happened, at no cost.
    pub fn adopt(&mut self, entries: &[Entry]) -> Result<()> {
        for past in past_cells(entries)? {
            self.state.ledger.usage.cells += 1;
            self.state.ledger.usage.failed_cells += u32::from(past.end.error().is_some());
            self.summary.output.push_str(past.output);
            self.state.videos.set_current(past.chosen_video()?.or(self.state.videos.current()));
            let answer = past.answer(self.state.setup.is_in_folder)?;
            let answer = answer.map(|answer| as_choice(answer, &self.state.task.options).0);
            self.answer = answer.or(self.answer.take());
        }
        Entry::for_each_line(entries, |entry| {
            match entry {
                Entry::Turn { model, reply, .. } => self.charge_turn(model, reply, true),
                Entry::Call(call) => call.model_calls.iter().for_each(|asked| {
                    self.state.ledger.charge(&ModelCall { reused: true, ..asked.clone() })
                }),
                _ => {}
            }
            self.record(entry)
        })?;
        self.worker = None;
        Ok(())
    }

    pub fn charge_turn(&mut self, model: &str, reply: &crate::models::chat::Reply, reused: bool) {
        let call = ModelCall::new(ModelRole::Llm, model, Value::Null, Vec::new(), 0);
        self.state.ledger.charge(&ModelCall { reply: reply.clone(), reused, ..call });
        self.state.ledger.usage.turns += 1;
    }

    pub fn record(&mut self, entry: &Entry) -> Result<()> {
        self.state.journal.append(entry)
    }

    pub fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()
    }

    pub fn output(&self) -> &str {
        &self.summary.output
    }

    /// Closes the recording with the run's `result`.
    pub fn finish(&mut self, result: Result<()>) -> Summary {
        let usage = Usage {
            seconds: (self.state.ledger.elapsed() * 1e3).round() / 1e3,
            ..self.state.ledger.usage.clone()
        };
        let error = result.err().map(|error| format!("{error:#}"));
        let end =
            Entry::End { answer: self.answer.clone(), error: error.clone(), usage: usage.clone() };
        let evidence = self.answer.as_ref().map_or(&[][..], |answer| &answer.evidence);
        let closed = self.state.record_evidence(evidence).and_then(|()| self.record(&end));
        self.summary.set_answer(self.answer.clone());
        Summary {
            usage,
            error: error.or(closed.err().map(|error| format!("{error:#}"))),
            ..self.summary.clone()
        }
    }

    /// Begins another run, with a fresh `budget` and the variables of the one that has finished.
    pub fn restart(&mut self, record: &Path, budget: Budget) -> Result<()> {
        self.state.record_to(record, self.limits, None)?;
        self.begin_run(budget)
    }

    /// If the run has an answer or has had an LLM's turns, ends it and begins another in the same
    /// recording, with the same variables.
    pub fn restart_if_asked(&mut self) -> Result<()> {
        if self.answer.is_none() && self.state.ledger.usage.turns == 0 {
            return Ok(());
        }
        if let Some(error) = self.finish(Ok(())).error {
            bail!(error);
        }
        self.begin_run(self.state.ledger.budget)
    }

    fn begin_run(&mut self, budget: Budget) -> Result<()> {
        self.record(&Entry::Restart)?;
        let state = &mut self.state;
        state.ledger = Ledger::new(budget, Arc::clone(&state.ledger.cancelled));
        (state.queries, state.thumbnails, self.summary, self.answer) = Default::default();
        Ok(())
    }

    /// Whether the cells in `entries`, run after this session's, do what they did when they were recorded.
    pub fn can_adopt(&self, entries: &[Entry]) -> bool {
        self.restore(entries).is_ok()
    }

    /// A new worker in the state that the journal describes, followed by `more`.
    fn restore(&self, more: &[Entry]) -> Result<Worker> {
        let mut worker = Worker::start(
            self.worker_program.as_deref(),
            &self.state.setup,
            self.limits.for_playback(),
        )?;
        let entries = self.state.journal.entries()?;
        for past in
            past_cells(&entries)?.iter().chain(&past_cells(more)?).filter(|past| !past.was_killed())
        {
            past.play(&mut worker, &|| Ok(opening_cues(&self.state.videos)?.to_vec()))
                .with_context(|| format!("cannot restore the variables of {}", past.label()))?;
        }
        worker.set_time_limit(self.limits.seconds);
        Ok(worker)
    }
}
