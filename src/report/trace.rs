//! A recording, arranged as a reader follows it. One that ends early is shown as far as it goes.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde_json::{Value, json};

use super::digest::{Counts, Coverage, Rows, videos_of};
use super::widgets::file_name;
use crate::api::{Answer, Budget, Citation, Ledger, ModelCall, ModelRole, Usage};
use crate::models::chat::Reply;
use crate::query::{Frame, Span};
use crate::sandbox::{Cell, CellEnd};
use crate::session::{Call, Entry, Lines, Member, Recording, Start, Task};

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
    pub coverage: Coverage,
    /// The videos of a folder that the run touched, each with its own coverage.
    pub members: BTreeMap<&'a str, (&'a Member, Coverage)>,
    pub counts: Counts,
    listed: HashMap<&'a str, &'a Member>,
    thumbnails: HashMap<String, (Frame, Lines)>,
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
    pub coverage: Coverage,
}

pub struct CellRun<'a> {
    pub cell: &'a Cell,
    pub rows: Rows,
    /// `None` if the recording stops inside the cell.
    pub end: Option<&'a CellEnd>,
    pub output: &'a str,
    pub warnings: &'a [String],
}

impl<'a> Trace<'a> {
    pub fn of(recording: &'a Recording) -> Result<Self> {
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
            coverage: Coverage::default(),
            members: BTreeMap::new(),
            counts: Counts::default(),
            listed: recording.start.videos.iter().map(|own| (own.name.as_str(), own)).collect(),
            thumbnails: HashMap::new(),
        };
        let mut ledger = Ledger::new(Budget::default(), Default::default());
        own.iter().try_for_each(|entry| trace.add(entry, &mut ledger))?;
        if !matches!(own.last(), Some(Entry::End { .. })) {
            trace.usage = trace.usage_so_far(ledger);
        }
        Ok(trace)
    }

    /// `ledger` is charged for what the calls asked of models.
    fn add(&mut self, entry: &'a Entry, ledger: &mut Ledger) -> Result<()> {
        let duration = self.duration();
        let step = self.steps.last_mut();
        match entry {
            Entry::Start(_) | Entry::Restart | Entry::Call(_) | Entry::Thumbnail { .. } => {}
            Entry::Question { text } => self.task.question.clone_from(text),
            Entry::Prompt { system, user } => self.prompt = Some((system, user)),
            Entry::Turn { number, reply, seconds, .. } => self.steps.push(Step {
                title: format!("Turn {number}"),
                reply: Some(reply),
                seconds: *seconds,
                ..Step::default()
            }),
            Entry::Look { frames } => {
                let mut look = Step { title: "Look".into(), looked: frames, ..Step::default() };
                if !self.start.is_in_folder() {
                    look.coverage.add_viewed(frames, None, duration);
                    self.coverage.add_viewed(frames, None, duration);
                }
                for name in frames.iter().filter_map(|frame| frame.video.as_deref()) {
                    if let Some((member, coverage)) = self.member(name) {
                        coverage.add_viewed(frames, Some(name), member.duration);
                    }
                }
                self.steps.push(look);
            }
            Entry::Cell(cell) => {
                let run =
                    CellRun { cell, rows: Rows::default(), end: None, output: "", warnings: &[] };
                match step.filter(|step| step.reply.is_some() && step.feedback.is_none()) {
                    Some(turn) => turn.cells.push(run),
                    None => self.steps.push(Step {
                        title: file_name(&cell.name).to_owned(),
                        cells: vec![run],
                        ..Step::default()
                    }),
                }
            }
            Entry::Spooled(spooled) => {
                for own in Entry::read(&spooled.lines) {
                    match own? {
                        (Entry::Call(call), line) => self.add_call(&call, line, ledger),
                        (Entry::Thumbnail { frame, .. }, line) => {
                            self.thumbnails.insert(json!(frame).to_string(), (frame, line));
                        }
                        _ => {}
                    }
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
            Entry::End { answer, error, usage } => {
                (self.answer, self.error, self.usage) =
                    (answer.as_ref(), error.as_deref(), usage.clone());
                for name in self.evidence().iter().filter_map(Citation::video) {
                    self.member(name);
                }
            }
        }
        Ok(())
    }

    fn add_call(&mut self, call: &Call, line: Lines, ledger: &mut Ledger) {
        let duration = self.duration();
        let Some(step) = self.steps.last_mut() else { return };
        let Some(run) = step.cells.last_mut() else { return };
        run.rows.add(call, line);
        if !self.start.is_in_folder() {
            step.coverage.add(call, None, duration);
            self.coverage.add(call, None, duration);
        }
        for name in videos_of(call) {
            if let Some((member, coverage)) = self.member(name) {
                coverage.add(call, Some(name), member.duration);
            }
        }
        self.counts.add(call);
        call.model_calls.iter().for_each(|asked| ledger.charge(asked));
    }

    /// Adds it to those that the run touched.
    fn member(&mut self, name: &str) -> Option<&mut (&'a Member, Coverage)> {
        let member = *self.listed.get(name)?;
        Some(self.members.entry(&member.name).or_insert((member, Coverage::default())))
    }

    fn usage_so_far(&self, mut ledger: Ledger) -> Usage {
        let blank = ModelCall::new(ModelRole::Llm, "", Value::Null, Vec::new(), 0);
        for step in &self.steps {
            if let Some(reply) = step.reply {
                ledger.charge(&ModelCall { reply: reply.clone(), ..blank.clone() });
                ledger.usage.turns += 1;
            }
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
        file_name(self.start.video.path.trim_end_matches('/'))
    }

    pub fn duration(&self) -> f64 {
        self.start.video.info["duration"].as_f64().unwrap_or_default()
    }

    pub fn evidence(&self) -> &'a [Citation] {
        self.answer.map_or(&[], |answer| &answer.evidence)
    }

    pub fn cues(&self) -> impl Iterator<Item = (Span, &'a str)> {
        let cues = self.start.globals.subtitles.iter();
        cues.map(|cue| ((cue.start, cue.end).into(), cue.text.as_str()))
    }

    /// In base64.
    pub fn thumbnail(&self, frame: &Frame) -> Option<String> {
        jpeg_in(&self.thumbnails.get(&json!(frame).to_string())?.1)
    }

    /// The plain picture nearest to the middle of what is cited, if one lies in it.
    pub fn thumbnail_in(&self, cited: &Citation) -> Option<String> {
        let span = cited.span();
        let distance = |frame: &Frame| (frame.time - span.at(0.5)).abs();
        let inside = self.thumbnails.values().filter(|(frame, _)| {
            frame.is_plain()
                && frame.video.as_deref() == cited.video()
                && span.overlaps((frame.time, frame.time).into())
        });
        let nearest = inside.min_by(|(a, _), (b, _)| {
            distance(a).total_cmp(&distance(b)).then(a.time.total_cmp(&b.time))
        });
        jpeg_in(&nearest?.1)
    }
}

fn jpeg_in(line: &Lines) -> Option<String> {
    match Entry::read(line).next()? {
        Ok((Entry::Thumbnail { jpeg, .. }, _)) => Some(jpeg),
        _ => None,
    }
}

impl CellRun<'_> {
    pub fn error(&self) -> Option<&str> {
        self.end.and_then(CellEnd::error)
    }
}
