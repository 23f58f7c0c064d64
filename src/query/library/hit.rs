//! What a library is asked, and what it answers.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use image::RgbImage;
use serde::{Deserialize, Serialize};

use crate::query::span::Span;

#[derive(Clone, Copy)]
pub enum Sought<'a> {
    /// Looked for in one way, or in all.
    Text(&'a str, Option<Kind>),
    Picture(&'a RgbImage),
}

impl<'a> Sought<'a> {
    const MAX_BYTES: usize = 1_000;

    /// A query as a person types it, trimmed.
    pub fn typed(text: &str) -> Result<&str> {
        let (text, limit) = (text.trim(), Self::MAX_BYTES);
        ensure!(!text.is_empty(), "the query is empty");
        ensure!(text.len() <= limit, "the query is past the limit of {limit} bytes");
        Ok(text)
    }

    pub(super) fn includes(self, kind: Kind) -> bool {
        match self {
            Self::Text(_, way) => way.is_none_or(|way| way == kind),
            Self::Picture(_) => kind == Kind::Picture,
        }
    }

    pub(super) fn text_for(self, kind: Kind) -> Option<&'a str> {
        let Self::Text(text, _) = self else { return None };
        self.includes(kind).then_some(text)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Picture,
    Subtitles,
    /// On screen.
    Text,
}

/// How many hits are wanted.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    pub in_all: usize,
    pub per_video: usize,
}

impl From<usize> for Limit {
    fn from(in_all: usize) -> Self {
        Self { in_all, per_video: in_all }
    }
}

pub struct LibraryHit {
    /// Its video's place in the library's entries.
    pub entry: usize,
    pub kind: Kind,
    pub span: Span,
    /// That of the best frame, of the first cue, or at which the text came.
    pub time: f64,
    /// Comparable within a kind only.
    pub score: f32,
    /// That this is what was sought. Comparable across kinds, videos and encoders.
    pub probability: f32,
    pub text: Option<String>,
    /// For text on screen: false if a letter differs from the query's, and was taken to be misread.
    pub is_exact: Option<bool>,
}

impl LibraryHit {
    pub fn is_good(&self) -> bool {
        self.probability >= 0.5
    }
}

/// Sorts and cuts short. Speech that was found both by its words and by its meaning is listed once.
pub(super) fn keep_likeliest(hits: &mut Vec<LibraryHit>, limit: Limit) {
    hits.sort_by(|a, b| b.probability.total_cmp(&a.probability).then(b.score.total_cmp(&a.score)));
    let mut said: HashMap<usize, Vec<Span>> = HashMap::new();
    let mut is_new = |hit: &LibraryHit| {
        let earlier = said.entry(hit.entry).or_default();
        let is_new = !earlier.iter().any(|span| span.overlaps(hit.span));
        earlier.extend(is_new.then_some(hit.span));
        is_new
    };
    let distinct = hits.drain(..).filter(|hit| hit.kind != Kind::Subtitles || is_new(hit));
    let mut counts: HashMap<usize, usize> = HashMap::new();
    let has_room = |hit: &LibraryHit| {
        *counts.entry(hit.entry).and_modify(|count| *count += 1).or_insert(1) <= limit.per_video
    };
    *hits = distinct.filter(has_room).take(limit.in_all).collect();
}
