//! The lines of a recording, which `docs/recordings.md` describes. Released fields keep their meaning;
//! a new one needs `#[serde(default)]`, and anything more a new version and a migration.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::clock::Clock;
use super::spool::Lines;
use crate::api::{Answer, ModelCall, Signature, Usage};
use crate::models::chat::Reply;
use crate::query::{Frame, Scoring};
use crate::sandbox::{Cell, CellEnd, Language, Limits, Returned, Setup};
use crate::text::Cue;

/// A run over one video is still written as format 1, which earlier releases read.
pub const RECORDING_VERSION: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry {
    Start(Box<Start>),
    /// What the LLM is told before its first turn.
    Prompt {
        system: String,
        user: String,
    },
    Turn {
        number: u32,
        model: String,
        reply: Reply,
        seconds: f64,
    },
    Cell(Cell),
    Call(Call),
    /// A small JPEG, in base64, of a frame that a model saw or that the answer cites.
    Thumbnail {
        frame: Frame,
        jpeg: String,
    },
    CellEnd {
        end: CellEnd,
        output: String,
        warnings: Vec<String>,
        seconds: f64,
    },
    /// What the LLM is told after a turn, which also marks the turn as complete.
    Feedback {
        text: String,
    },
    /// What an agent over MCP says it is working on. Scripts do not see it.
    Question {
        text: String,
    },
    /// An agent over MCP was shown these.
    Look {
        frames: Vec<Frame>,
    },
    /// The cells so far belong to earlier answers, and are here for the variables that they made.
    Restart,
    End {
        answer: Option<Answer>,
        error: Option<String>,
        usage: Usage,
    },
    /// No line of its own: in a run that is read back, it stands for the calls and thumbnails here.
    #[serde(skip)]
    Spooled(Spooled),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spooled {
    pub lines: Lines,
    /// `None` if they are all thumbnails.
    pub last_call: Option<Lines>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub version: u32,
    pub probe: String,
    pub started_at: String,
    /// Or the folder.
    pub video: VideoRecord,
    /// The folder's, in format 2.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub videos: Vec<Member>,
    pub llm: Option<String>,
    pub vlm: String,
    pub limits: Limits,
    #[serde(default)]
    pub scoring: Scoring,
    pub language: Language,
    pub functions: Vec<Signature>,
    pub globals: Globals,
    /// The helpers' source, so that improving a helper breaks no replay.
    #[serde(default)]
    pub stdlib: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Globals {
    #[serde(flatten)]
    pub task: Task,
    #[serde(default)]
    pub subtitles: Vec<Cue>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VideoRecord {
    /// As it was named to probe.
    pub path: String,
    /// For a report that is made from another folder.
    #[serde(default)]
    pub absolute_path: String,
    pub fingerprint: String,
    pub encoder: String,
    /// What `get_video_info` returns.
    pub info: Value,
    /// `[start, end, scene_id, cluster_id]` for each shot.
    pub shots: Vec<(f64, f64, usize, u32)>,
    /// Without it, times count from the first picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
}

/// One video of a folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub fingerprint: String,
    pub duration: f64,
    pub clock: Clock,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    /// The video of a folder that it was about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub video: Option<String>,
    pub arguments: Vec<Value>,
    pub returned: Returned,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub model_calls: Vec<ModelCall>,
    pub seconds: f64,
}

/// What a run is asked: the script's globals, less the subtitles.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub question: String,
    pub options: Vec<String>,
    pub args: Map<String, Value>,
}

impl Entry {
    pub fn parse(line: &[u8]) -> serde_json::Result<Self> {
        // To find the tag, serde would first copy the whole result.
        match line.starts_with(br#"{"type":"call","#) {
            true => serde_json::from_slice(line).map(Self::Call),
            false => serde_json::from_slice(line),
        }
    }

    /// Each of the entries in `lines`, with its own line.
    pub fn read(lines: &Lines) -> impl Iterator<Item = Result<(Self, Lines)>> + use<> {
        lines.read().map(|line| {
            let (text, place) = line?;
            Ok((Self::parse(text.as_bytes())?, place))
        })
    }

    /// Visits `entries` as they were written, with those that are spooled.
    pub fn for_each_line(
        entries: &[Self],
        mut visit: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        entries.iter().try_for_each(|entry| match entry {
            Self::Spooled(spooled) => Self::read(&spooled.lines).try_for_each(|own| visit(&own?.0)),
            entry => visit(entry),
        })
    }

    /// Splits a recording's entries into what it inherited from earlier answers, and its own.
    pub fn split_at_restart(entries: &[Self]) -> (&[Self], &[Self]) {
        entries.split_at(entries.iter().rposition(|entry| *entry == Self::Restart).unwrap_or(0))
    }
}

impl Call {
    /// The calls among `lines`.
    pub fn read(lines: &Lines) -> impl Iterator<Item = Result<Self>> + use<> {
        Entry::read(lines).filter_map(|entry| match entry {
            Ok((Entry::Call(call), _)) => Some(Ok(call)),
            Ok(_) => None,
            Err(error) => Some(Err(error)),
        })
    }
}

impl Start {
    pub fn task(&self) -> &Task {
        &self.globals.task
    }

    pub fn is_in_folder(&self) -> bool {
        !self.videos.is_empty()
    }

    /// What the run's workers were started with.
    pub fn setup(&self) -> Setup {
        Setup {
            language: self.language,
            functions: self.functions.clone(),
            globals: self.task().to_globals(),
            stdlib: self.stdlib.clone(),
            is_in_folder: self.is_in_folder(),
        }
    }
}

impl Task {
    pub fn to_globals(&self) -> Map<String, Value> {
        Map::from_iter([
            ("args".into(), self.args.clone().into()),
            ("options".into(), self.options.clone().into()),
            ("question".into(), self.question.clone().into()),
        ])
    }
}

/// Times in a recording are for people, who need no more than milliseconds.
pub fn seconds_since(start: std::time::Instant) -> f64 {
    start.elapsed().as_millis() as f64 / 1e3
}
