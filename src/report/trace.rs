//! A recording, arranged as a reader follows it. One that ends early is shown as far as it goes.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::widgets::file_name;
use crate::api::{Answer, Budget, Cost, Function, Ledger, ModelCall, ModelRole, Usage};
use crate::models::chat::Reply;
use crate::query::{Frame, Span};
use crate::sandbox::{Cell, CellEnd};
use crate::session::{Call, Entry, Recording, Start, Task};

pub struct Trace<'a> {
    pub start: &'a Start,
    pub task: Task,
    /// The LLM's system prompt and first message.
    pub prompt: Option<(&'a str, &'a str)>,
    /// The cells of earlier answers, whose variables this run has.
    pub inherited: Vec<&'a Cell>,
    pub steps: Vec<Step<'a>>,
    pub answer: Option<&'a Answer>,
    pub error: Option<&'a str>,
    pub usage: Usage,
    thumbnails: HashMap<String, (&'a Frame, &'a str)>,
}

/// An LLM's turn with its cells, a cell that no turn wrote, or an agent's look at some frames.
#[derive(Default)]
pub struct Step<'a> {
    pub title: String,
    pub reply: Option<&'a Reply>,
    pub cells: Vec<CellRun<'a>>,
    pub looked: &'a [Frame],
    pub feedback: Option<&'a str>,
    pub seconds: f64,
}

pub struct CellRun<'a> {
    pub cell: &'a Cell,
    pub calls: Vec<&'a Call>,
    /// `None` if the recording stops inside the cell.
    pub end: Option<&'a CellEnd>,
    pub output: &'a str,
    pub warnings: &'a [String],
}

impl<'a> Trace<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let (inherited, own) = Entry::split_at_restart(&recording.entries);
        let cell_of =
            |entry: &'a Entry| if let Entry::Cell(cell) = entry { Some(cell) } else { None };
        let mut trace = Self {
            start: &recording.start,
            task: recording.start.task().clone(),
            prompt: None,
            inherited: inherited.iter().filter_map(cell_of).collect(),
            steps: Vec::new(),
            answer: None,
            error: Some("The recording ends early: the run was interrupted, or is still going."),
            usage: Usage::default(),
            thumbnails: HashMap::new(),
        };
        own.iter().for_each(|entry| trace.add(entry));
        if !matches!(own.last(), Some(Entry::End { .. })) {
            trace.usage = trace.usage_so_far();
        }
        trace
    }

    fn add(&mut self, entry: &'a Entry) {
        let step = self.steps.last_mut();
        match entry {
            Entry::Start(_) | Entry::Restart => {}
            Entry::Question { text } => self.task.question.clone_from(text),
            Entry::Prompt { system, user } => self.prompt = Some((system, user)),
            Entry::Turn { number, reply, seconds, .. } => self.steps.push(Step {
                title: format!("Turn {number}"),
                reply: Some(reply),
                seconds: *seconds,
                ..Step::default()
            }),
            Entry::Look { frames } => {
                self.steps.push(Step { title: "Look".into(), looked: frames, ..Step::default() })
            }
            Entry::Cell(cell) => {
                let run = CellRun { cell, calls: Vec::new(), end: None, output: "", warnings: &[] };
                match step.filter(|step| step.reply.is_some() && step.feedback.is_none()) {
                    Some(turn) => turn.cells.push(run),
                    None => self.steps.push(Step {
                        title: file_name(&cell.name).to_owned(),
                        cells: vec![run],
                        ..Step::default()
                    }),
                }
            }
            Entry::Call(call) => {
                if let Some(run) = step.and_then(|step| step.cells.last_mut()) {
                    run.calls.push(call);
                }
            }
            Entry::CellEnd { end, output, warnings, seconds } => {
                if let Some(step) = step
                    && let Some(run) = step.cells.last_mut()
                {
                    (run.end, run.output, run.warnings) = (Some(end), output, warnings);
                    step.seconds += seconds;
                }
            }
            Entry::Feedback { text } => {
                step.into_iter().for_each(|step| step.feedback = Some(text))
            }
            Entry::Thumbnail { frame, jpeg } => {
                self.thumbnails.insert(json!(frame).to_string(), (frame, jpeg));
            }
            Entry::End { answer, error, usage } => {
                (self.answer, self.error, self.usage) =
                    (answer.as_ref(), error.as_deref(), usage.clone());
            }
        }
    }

    fn usage_so_far(&self) -> Usage {
        let mut ledger = Ledger::new(Budget::default(), Default::default());
        let blank = ModelCall::new(ModelRole::Llm, "", Value::Null, Vec::new(), 0);
        for step in &self.steps {
            if let Some(reply) = step.reply {
                ledger.charge(&ModelCall { reply: reply.clone(), ..blank.clone() });
                ledger.usage.turns += 1;
            }
            step.calls().flat_map(|call| &call.model_calls).for_each(|call| ledger.charge(call));
            ledger.count_frames(step.looked);
            ledger.usage.cells += step.cells.len() as u32;
            ledger.usage.failed_cells +=
                step.cells.iter().filter(|run| run.error().is_some()).count() as u32;
            ledger.usage.seconds += step.seconds;
        }
        ledger.usage
    }

    pub fn title(&self) -> String {
        match self.task.question.trim() {
            "" => format!("A run on {}", self.video_name()),
            question => question.to_owned(),
        }
    }

    pub fn video_name(&self) -> &str {
        file_name(&self.start.video.path)
    }

    pub fn duration(&self) -> f64 {
        self.start.video.info["duration"].as_f64().unwrap_or_default()
    }

    pub fn evidence(&self) -> impl Iterator<Item = Span> {
        let spans = self.answer.into_iter().flat_map(|answer| &answer.evidence);
        spans.map(|&[start, end]| Span { start, end })
    }

    pub fn cues(&self) -> impl Iterator<Item = (Span, &'a str)> {
        let cues = self.start.globals.subtitles.iter();
        cues.map(|cue| ((cue.start, cue.end).into(), cue.text.as_str()))
    }

    /// In base64.
    pub fn thumbnail(&self, frame: &Frame) -> Option<&'a str> {
        self.thumbnails.get(&json!(frame).to_string()).map(|&(_, jpeg)| jpeg)
    }

    /// The plain picture nearest to the middle of `span`, if one lies in it.
    pub fn thumbnail_in(&self, span: Span) -> Option<&'a str> {
        let distance = |frame: &Frame| (frame.time - span.at(0.5)).abs();
        let inside = self.thumbnails.values().filter(|(frame, _)| {
            frame.is_plain() && span.overlaps((frame.time, frame.time).into())
        });
        let nearest = inside.min_by(|(a, _), (b, _)| {
            distance(a).total_cmp(&distance(b)).then(a.time.total_cmp(&b.time))
        });
        nearest.map(|&(_, jpeg)| jpeg)
    }
}

impl<'a> Step<'a> {
    pub fn calls(&self) -> impl Iterator<Item = &'a Call> {
        self.cells.iter().flat_map(|run| run.calls.iter().copied())
    }
}

/// A search of the subtitles costs nothing, and is a search all the same.
pub fn kind_of(call: &Call) -> Cost {
    match call.name.as_str() {
        "search_subtitles" | "find_times" | "search_screen_text" | "get_activity" => Cost::Search,
        name => Function::named(name).map_or(Cost::Free, |function| function.cost),
    }
}

impl CellRun<'_> {
    pub fn error(&self) -> Option<&str> {
        self.end.and_then(CellEnd::error)
    }
}
