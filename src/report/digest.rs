//! What a page needs of a run's calls, gathered as they go by, so that none stays in memory.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::timeline::{Lane, Marks};
use crate::api::{Cost, Function, video_of};
use crate::query::{Frame, Span};
use crate::sandbox::Returned;
use crate::session::{Call, Lines};

const MAX_ROWS_A_CELL: usize = 500;
/// The lanes for what calls read from the index besides shots and subtitles.
const OBSERVED: [(&str, &[&str]); 4] = [
    ("Transitions", &["get_transitions"]),
    ("Activity", &["get_activity"]),
    ("Written", &["get_screen_text", "search_screen_text", "read_text"]),
    ("Objects", &["detect_objects", "track_objects"]),
];

/// The rows of a cell's calls view. A loop of cheap calls is one row.
#[derive(Default)]
pub struct Rows {
    pub shown: Vec<Row>,
    pub calls_left_out: usize,
    /// The function whose further calls about that video join the last row.
    looping: Option<(String, Option<String>)>,
}

pub struct Row {
    /// Where its calls can be read again.
    pub lines: Lines,
    pub calls: usize,
    pub seconds: f64,
}

/// Where in the video some calls have been.
#[derive(Default)]
pub struct Coverage {
    searched: Marks,
    viewed: Marks,
    observed: [Marks; OBSERVED.len()],
}

/// By the function's name.
#[derive(Default)]
pub struct Counts(pub BTreeMap<String, Count>);

#[derive(Default)]
pub struct Count {
    pub calls: u64,
    pub errors: u64,
    pub seconds: f64,
}

impl Rows {
    pub fn add(&mut self, call: &Call, lines: Lines) {
        let is_cheap = kind_of(call) == Cost::Free && matches!(call.returned, Returned::Value(_));
        let joins = is_cheap && self.looping == Some((call.name.clone(), call.video.clone()));
        if let Some(row) = self.shown.last_mut().filter(|_| joins) {
            row.lines.extend_to(&lines);
            row.calls += 1;
            row.seconds += call.seconds;
        } else if self.shown.len() < MAX_ROWS_A_CELL {
            self.shown.push(Row { lines, calls: 1, seconds: call.seconds });
            self.looping = is_cheap.then(|| (call.name.clone(), call.video.clone()));
        } else {
            self.calls_left_out += 1;
            self.looping = None;
        }
    }
}

impl Coverage {
    /// Each hit of a search is as high as its share of the best score. In a folder, only what is of
    /// `video` counts.
    pub fn add(&mut self, call: &Call, video: Option<&str>, duration: f64) {
        let rows = rows_of(call);
        let own = || rows.iter().filter(|row| video.is_none() || video_of(row) == video);
        let timed = || own().filter_map(|row| Some((Span::from_value(row)?, row)));
        if kind_of(call) == Cost::Search {
            let best = best_score(rows);
            for (span, hit) in timed() {
                let height = hit["score"].as_f64().map_or(1.0, |score| score / best);
                self.searched.add(span, height, duration);
            }
        }
        for ((_, functions), marks) in OBSERVED.iter().zip(&mut self.observed) {
            if functions.contains(&call.name.as_str()) {
                timed().for_each(|(span, _)| marks.add(span, 1.0, duration));
            }
        }
        call.model_calls.iter().for_each(|asked| self.add_viewed(&asked.frames, video, duration));
    }

    pub fn add_viewed(&mut self, frames: &[Frame], video: Option<&str>, duration: f64) {
        let all = frames.iter().flat_map(|frame| frame.tiles.iter().chain([frame]));
        for frame in all.filter(|frame| video.is_none() || frame.video.as_deref() == video) {
            self.viewed.add((frame.time, frame.time).into(), 1.0, duration);
        }
    }

    pub fn observed(&self) -> impl Iterator<Item = Lane> {
        OBSERVED.iter().zip(&self.observed).filter_map(|((label, _), marks)| marks.lane(label))
    }

    pub fn searched_and_viewed(&self) -> impl Iterator<Item = Lane> {
        self.searched.lane("Searched").into_iter().chain(self.viewed.lane("Viewed"))
    }
}

impl Counts {
    pub fn add(&mut self, call: &Call) {
        let count = self.0.entry(call.name.clone()).or_default();
        count.calls += 1;
        count.errors += u64::from(matches!(call.returned, Returned::Error(_)));
        count.seconds += call.seconds;
    }

    pub fn calls(&self) -> u64 {
        self.0.values().map(|count| count.calls).sum()
    }
}

fn rows_of(call: &Call) -> &[Value] {
    if let Returned::Value(Value::Array(rows)) = &call.returned { rows } else { &[] }
}

/// The videos of a folder that a call was about, returned or showed to a model.
pub fn videos_of(call: &Call) -> BTreeSet<&str> {
    let frames = call.model_calls.iter().flat_map(|asked| &asked.frames);
    let viewed = frames.filter_map(|frame| frame.video.as_deref());
    rows_of(call).iter().filter_map(video_of).chain(viewed).chain(call.video.as_deref()).collect()
}

/// A search of the subtitles costs nothing, and is a search all the same.
pub fn kind_of(call: &Call) -> Cost {
    match call.name.as_str() {
        "search_subtitles" | "find_times" | "search_screen_text" | "get_activity" => Cost::Search,
        name => Function::named(name).map_or(Cost::Free, |function| function.cost),
    }
}

/// Always above 0.
pub fn best_score(hits: &[Value]) -> f64 {
    hits.iter().filter_map(|hit| hit["score"].as_f64()).fold(1e-9, f64::max)
}
