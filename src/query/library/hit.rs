//! What a library is asked, and what it answers.

use image::RgbImage;
use serde::Serialize;

use crate::query::span::Span;

#[derive(Clone, Copy)]
pub enum Sought<'a> {
    /// Looked for in one way, or in both.
    Text(&'a str, Option<Kind>),
    Picture(&'a RgbImage),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Picture,
    Subtitles,
}

pub struct LibraryHit {
    /// Its video's place in the library's entries.
    pub entry: usize,
    pub kind: Kind,
    pub span: Span,
    /// That of the best frame, or of the first cue.
    pub time: f64,
    /// Comparable within a kind only.
    pub score: f32,
    pub is_good: bool,
    pub text: Option<String>,
}
