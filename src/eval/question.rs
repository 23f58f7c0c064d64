//! One question, whichever benchmark it came from.

use std::path::PathBuf;

use serde_json::Value;

use crate::session::Task;
use crate::text::Cue;

#[derive(Debug, Clone, Default)]
pub struct Question {
    pub id: String,
    pub video: PathBuf,
    /// It counts towards each.
    pub types: Vec<String>,
    /// The benchmark's own group for the video's length.
    pub duration_group: Option<String>,
    pub duration: Option<f64>,
    pub text: String,
    pub options: Vec<String>,
    pub subject: Option<String>,
    pub subtitles: Subtitles,
    /// Never shown to a script.
    pub truth: Truth,
    /// Why the record cannot be asked. It then counts as wrong.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub enum Subtitles {
    /// Whatever indexing finds.
    #[default]
    OfTheVideo,
    File(PathBuf),
    /// LongVideoBench's JSON, timed for a longer video that the clip starts `offset` seconds into.
    Shifted {
        path: PathBuf,
        offset: f64,
    },
    Given(std::sync::Arc<[Cue]>),
}

#[derive(Debug, Clone, Default)]
pub struct Truth {
    pub answer: Expected,
    pub spans: Option<Vec<[f64; 2]>>,
}

impl Truth {
    /// Whether there is anything to score an answer by.
    pub fn is_known(&self) -> bool {
        self.spans.is_some() || !matches!(self.answer, Expected::Withheld | Expected::Spans)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Expected {
    /// As in a test set.
    #[default]
    Withheld,
    /// Any of these letters: an option may be listed twice. None, if the answer matches no option.
    Choice(Vec<char>),
    Count(f64),
    List(Vec<String>),
    Text(String),
    /// The spans are the answer.
    Spans,
}

#[derive(Clone, Copy)]
pub enum Answerer {
    Script,
    Llm,
    Planner,
}

impl Question {
    /// An LLM and the planner need telling that a bare description is to be located.
    pub fn task(&self, answerer: Answerer) -> Task {
        let text = &self.text;
        let question = match (&self.truth.answer, answerer) {
            (Expected::Spans, Answerer::Llm) => format!(
                "When is this on screen? Answer with an array of [start, end], the surest first: {text}"
            ),
            (Expected::Spans, Answerer::Planner) if !text.contains('?') => {
                format!("When do we see {}?", text.trim().trim_end_matches('.'))
            }
            _ => text.clone(),
        };
        let args = self
            .subject
            .iter()
            .map(|subject| ("subject".to_owned(), Value::from(subject.as_str())))
            .collect();
        Task { question, options: self.options.clone(), args }
    }

    /// The benchmark's group, or else a band of the video's length.
    pub fn duration_label(&self, measured: Option<f64>) -> Option<String> {
        let bands = [
            (120.0, "up to 2 min"),
            (900.0, "2 to 15 min"),
            (3600.0, "15 to 60 min"),
            (f64::MAX, "over 60 min"),
        ];
        let band = |seconds: f64| {
            bands.iter().find(|(limit, _)| seconds <= *limit).map(|(_, label)| (*label).to_owned())
        };
        self.duration_group.clone().or_else(|| band(self.duration.or(measured)?))
    }
}
