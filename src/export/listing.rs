//! What every format is written from: a track's rows, or moments of any videos.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::source::Source;
use crate::base::Events;
use crate::base::text::capitalised;
use crate::index::{Shape, Table, names};
use crate::query::{Entry, Footage, Span};

pub struct Listing {
    pub title: String,
    pub(super) sort: Sort,
    pub(super) rows: Vec<Excerpt>,
    pub(super) sources: Vec<Rc<Source>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Speech,
    Chapters,
    Spans,
    /// A series or vectors.
    Numbers,
    /// Hits or picks, which may be of several videos.
    Moments,
}

pub(super) struct Excerpt {
    pub source: Rc<Source>,
    pub span: Span,
    /// Its words, or else a name such as "Shot 3".
    pub text: String,
    /// For a table, in order.
    pub fields: Vec<(String, Value)>,
}

pub struct Moment<'a> {
    pub entry: &'a Entry,
    pub span: Span,
    pub text: String,
    /// For a table, in order. They include its video and its times.
    pub fields: Vec<(&'static str, Value)>,
}

impl Sort {
    /// Known before a missing track is built.
    pub fn of_track(footage: &Footage, name: &str) -> Self {
        let stored = footage.tracks().into_iter().find(|track| track.name == name);
        match name.split('.').next().unwrap_or(name) {
            names::SUBTITLES | names::SPEECH => Self::Speech,
            names::CHAPTERS => Self::Chapters,
            names::PASSAGES => Self::Numbers,
            _ if stored.is_some_and(|track| track.shape != Shape::Spans) => Self::Numbers,
            _ => Self::Spans,
        }
    }
}

impl Listing {
    /// `subtitles` are those that scripts see, which may be a transcript. A missing track is built.
    pub fn of_track(footage: &Footage, name: &str, events: &Events) -> Result<Self> {
        let source = Rc::new(Source::of(footage)?);
        let (file, sort) = (source.file_name(), Sort::of_track(footage, name));
        let table = match name {
            names::SUBTITLES => {
                let remedy = if source.has_sound { "; --transcribe makes them" } else { "" };
                ensure!(footage.subtitle_source().is_some(), "{file} has no subtitles{remedy}");
                Table::of_cues(footage.cues()?)?
            }
            _ => footage.track(name, events)?,
        };
        if table.rows == 0 {
            events.warn(format!("the track `{name}` of {file} is empty"));
        }
        let noun = capitalised(name.strip_suffix('s').unwrap_or(name));
        let excerpt = |at: usize| {
            let row = table.row(at);
            let unnamed = || format!("{noun} {}", row.id.map_or(at, |id| id as usize));
            let text = row.text.clone().or(row.label.clone()).unwrap_or_else(unnamed);
            let fields = table.fields(at).map(|(key, field)| (key.to_owned(), json!(field)));
            let span = Span { start: row.start, end: row.end };
            Excerpt { source: Rc::clone(&source), span, text, fields: fields.collect() }
        };
        let rows = (0..table.rows).map(excerpt).collect();
        Ok(Self { title: format!("{file}: {name}"), sort, rows, sources: vec![source] })
    }

    pub fn of_moments<'a>(
        title: &str,
        moments: impl IntoIterator<Item = Moment<'a>>,
    ) -> Result<Self> {
        let (mut rows, mut sources, mut places) = (Vec::new(), Vec::new(), HashMap::new());
        for Moment { entry, span, text, fields } in moments {
            let place = *places.entry(&entry.index).or_insert(sources.len());
            if place == sources.len() {
                sources.push(Rc::new(Source::of(&entry.open()?)?));
            }
            let fields = fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
            rows.push(Excerpt { source: Rc::clone(&sources[place]), span, text, fields });
        }
        Ok(Self { title: title.to_owned(), sort: Sort::Moments, rows, sources })
    }

    /// For a format that counts frames.
    pub(super) fn tell_caveats(&self, events: &Events) {
        self.sources.iter().flat_map(|source| &source.caveats).for_each(|own| events.warn(own));
    }

    /// The rows that have frames to cut.
    pub(super) fn cuts(&self, events: &Events) -> Vec<&Excerpt> {
        self.tell_caveats(events);
        let has_frames = |row: &&Excerpt| !row.source.frames_of(row.span).is_empty();
        let cuts: Vec<&Excerpt> = self.rows.iter().filter(has_frames).collect();
        if cuts.len() < self.rows.len() {
            let (lost, all) = (self.rows.len() - cuts.len(), self.rows.len());
            events
                .warn(format!("left out, as they lie past the video's end: {lost} of {all} rows"));
        }
        cuts
    }
}

/// With no line end or other control character in it.
pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}
