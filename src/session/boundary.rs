//! Serving a live cell's calls. Budgets and recording happen here, once, for both languages.

use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};

use super::entry::{self, Entry, seconds_since};
use super::outcome::{CellReport, as_choice};
use super::state::State;
use super::subject::opening_cues;
use crate::api::{Body, Cost, Function, Means, Trace};
use crate::base::Event;
use crate::base::text::abbreviate;
use crate::sandbox::{Host, Response, Returned};
use crate::text::Cue;

/// The journal keeps every call, so a cell's calls cannot go on for ever.
const MAX_CELL_TRAFFIC: usize = 256 << 20;
const MAX_WARNINGS: usize = 20;

pub(super) struct Boundary<'a> {
    pub state: &'a mut State,
    pub report: CellReport,
    /// The journal's size when the cell began.
    pub bytes_before: usize,
}

impl Host for Boundary<'_> {
    fn call(&mut self, name: &str, arguments: Vec<Value>, deadline: Instant) -> Result<Response> {
        let started = Instant::now();
        let mut trace = Trace::default();
        let patience = self.state.ledger.patience();
        let returned = patience
            .during(|| self.dispatch(name, arguments.clone(), deadline, &mut trace))
            .unwrap_or_else(|error| Returned::Error(format!("{error:#}")));
        trace.warnings.iter().for_each(|warning| self.warn(warning));
        if matches!(returned, Returned::Value(_)) {
            self.note_query(name, &arguments);
        }

        let frames: Vec<_> =
            trace.model_calls.iter().flat_map(|call| call.frames.clone()).collect();
        let (name, seconds) = (name.to_owned(), seconds_since(started));
        let call = entry::Call {
            name,
            video: trace.video,
            arguments,
            returned: returned.clone(),
            model_calls: trace.model_calls,
            seconds,
        };
        self.state.journal.append(&Entry::Call(call))?;
        let drawing = Instant::now();
        frames.into_iter().try_for_each(|frame| self.state.record_thumbnail(frame))?;
        ensure!(
            self.state.journal.bytes() - self.bytes_before <= MAX_CELL_TRAFFIC,
            "the cell's calls passed the limit of {} MiB; keep a result in a variable instead of asking again",
            MAX_CELL_TRAFFIC >> 20
        );
        Ok(Response { returned, waited: trace.waited + drawing.elapsed() })
    }

    fn subtitles(&self) -> Result<Vec<Cue>> {
        Ok(opening_cues(&self.state.videos)?.to_vec())
    }

    fn print(&mut self, line: &str) {
        self.state.events.emit(Event::Print(line));
        self.report.output.extend([line, "\n"]);
    }

    fn warn(&mut self, text: &str) {
        let warnings = &mut self.report.warnings;
        if warnings.len() < MAX_WARNINGS && !warnings.iter().any(|known| known == text) {
            self.state.events.warn(text);
            warnings.push(text.to_owned());
        }
    }

    fn may_go_on(&self) -> Result<()> {
        self.state.ledger.check_time()
    }
}

impl Boundary<'_> {
    fn dispatch(
        &mut self,
        name: &str,
        arguments: Vec<Value>,
        deadline: Instant,
        trace: &mut Trace,
    ) -> Result<Returned> {
        let state = &mut *self.state;
        if let Some(custom) =
            state.custom_functions.iter_mut().find(|custom| custom.signature.name == name)
        {
            let result = custom
                .signature
                .bind(arguments)
                .and_then(|values| (custom.body)(&values).map_err(|error| anyhow!(error)));
            return result
                .map(Returned::Value)
                .map_err(|error| anyhow!("{}: {error}", custom.signature));
        }
        let is_offered = state.setup.functions.iter().any(|signature| signature.name == name);
        let function = Function::named(name)
            .filter(|_| is_offered)
            .ok_or_else(|| anyhow!("`{name}` is not available in this run"))?;
        match function.body {
            Body::Pure(body) => function.apply(arguments, body).map(Returned::Value),
            Body::Helper => Err(anyhow!("`{name}` runs in the worker")),
            Body::Probe(body) | Body::Subtitles(body) => {
                let means = Means {
                    videos: &state.videos,
                    models: &state.models,
                    ledger: &mut state.ledger,
                    scoring: state.scoring,
                    deadline,
                };
                function
                    .apply(arguments, |args| means.serve(body, args, trace))
                    .map(Returned::Value)
            }
            Body::Final(body) => {
                trace.video = state.videos.current();
                let answer = function.apply(arguments, |args| {
                    let answer =
                        body(args)?.located(state.setup.is_in_folder, trace.video.as_deref())?;
                    for name in answer.evidence.iter().filter_map(|cited| cited.video()) {
                        let entry = state.videos.folder().and_then(|own| own.entry_named(name));
                        ensure!(
                            entry.is_some(),
                            "the evidence names {name:?}, and get_videos() does not"
                        );
                    }
                    Ok(answer)
                })?;
                let (answer, is_choice) = as_choice(answer, &state.task.options);
                if !is_choice {
                    let value = abbreviate(&answer.value.to_string(), 60);
                    let complaint = format!(
                        "the answer {value} is none of the options; answer with an option's letter, such as \"A\""
                    );
                    ensure!(!state.insists_on_option, complaint);
                    trace.warnings.push(complaint);
                }
                self.report.answer = Some(answer);
                Ok(Returned::Stop)
            }
        }
    }

    fn note_query(&mut self, name: &str, arguments: &[Value]) {
        if Function::named(name).is_some_and(|function| function.cost > Cost::Free) {
            let cell = self.state.ledger.usage.cells;
            let key = crate::base::Fingerprint::of_bytes(
                json!([name, arguments, self.state.videos.current()]).to_string().as_bytes(),
            );
            if *self.state.queries.entry(key.to_string()).or_insert(cell) < cell {
                let subject = arguments
                    .first()
                    .map(|first| abbreviate(&first.to_string(), 60))
                    .unwrap_or_default();
                self.report.repeated_queries.push(format!("{name}({subject}, ...)"));
            }
        }
    }
}
