//! Hits in what is said, by its words and by its meaning, and in what is written on screen.

use anyhow::Result;

use super::hit::{Kind, LibraryHit};
use crate::models::MultilingualEncoder;
use crate::query::embedder::Embedder;
use crate::query::footage::Footage;
use crate::query::screen_text::ScreenText;
use crate::query::supervisor::Supervisor;
use crate::query::transcript::span_of;
use crate::text::phrase::Keywords;

/// A paraphrase is never as sure as the words themselves.
const SUREST_PARAPHRASE: f32 = 0.85;

pub fn spoken_hits(
    keywords: &Keywords,
    entry: usize,
    footage: &Footage,
    count: usize,
) -> Result<Vec<LibraryHit>> {
    let transcript = footage.transcript()?;
    let hits = transcript.rank(keywords).into_iter().take(count).map(|found| {
        let cues = &transcript.cues()[found.cues.clone()];
        let words: Vec<&str> = cues.iter().flat_map(|cue| cue.text.split_whitespace()).collect();
        LibraryHit {
            entry,
            kind: Kind::Subtitles,
            span: span_of(cues),
            time: cues[0].start,
            score: found.score,
            probability: keywords.probability(found.score),
            text: Some(words.join(" ")),
            is_exact: None,
        }
    });
    Ok(hits.collect())
}

pub fn written_hits(query: &str, entry: usize, screen: &ScreenText) -> Vec<LibraryHit> {
    let keywords = Keywords::new(query);
    let hits = screen.rank(query).into_iter().map(|found| LibraryHit {
        entry,
        kind: Kind::Text,
        span: found.span,
        time: found.span.start,
        score: found.score,
        probability: keywords.probability(found.score),
        text: Some(found.text),
        is_exact: Some(!found.is_forgiven),
    });
    hits.collect()
}

pub fn paraphrase_probability(cosine: f32) -> f32 {
    SUREST_PARAPHRASE * MultilingualEncoder::CALIBRATION.probability(cosine)
}

/// Every query has a nearest passage, so those that are hardly nearer than any other are left out.
pub fn paraphrases(
    meaning: &[f32],
    entry: usize,
    footage: &Footage,
    count: usize,
    embedder: &Embedder,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<LibraryHit>> {
    let passages = footage.nearest_passages(meaning, count, embedder, supervisor)?;
    let related = passages.into_iter().filter(|found| found.score >= MultilingualEncoder::RELATED);
    let hits = related.map(|found| LibraryHit {
        entry,
        kind: Kind::Subtitles,
        span: found.span,
        time: found.span.start,
        score: found.score,
        probability: paraphrase_probability(found.score),
        text: Some(found.text),
        is_exact: None,
    });
    Ok(hits.collect())
}
