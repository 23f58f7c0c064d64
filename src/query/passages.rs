//! Searching the subtitles by meaning.

use std::ops::Range;

use anyhow::Result;

use super::embedder::Embedder;
use super::span::Span;
use super::supervisor::Supervisor;
use super::transcript::text_of;
use crate::base::vector::dot;
use crate::text::Cue;

/// A passage takes cues until a sentence ends, a pause comes, or it has this many words.
const ENOUGH_WORDS: usize = 6;
const PAUSE_SECONDS: f64 = 2.0;
const BATCH: usize = 64;

pub struct Passage {
    pub span: Span,
    pub text: String,
    pub score: f32,
}

/// The `count` passages nearest in meaning to `query`, best first. They share no cue.
pub fn search_passages(
    cues: &[Cue],
    query: &str,
    count: usize,
    embedder: &Embedder,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<Passage>> {
    if cues.is_empty() {
        return Ok(Vec::new());
    }
    let query = embedder.sentences(&[query.to_owned()], supervisor)?.remove(0);
    let mut scored: Vec<(Range<usize>, f32)> = Vec::new();
    for batch in passages(cues).chunks(BATCH) {
        supervisor.go_on()?;
        let texts: Vec<String> = batch.iter().map(|run| text_of(&cues[run.clone()])).collect();
        let vectors = embedder.sentences(&texts, supervisor)?;
        scored.extend(batch.iter().cloned().zip(vectors.iter().map(|vector| dot(vector, &query))));
    }
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut is_taken = vec![false; cues.len()];
    scored.retain(|(passage, _)| {
        let is_free = !is_taken[passage.clone()].contains(&true);
        is_taken[passage.clone()].iter_mut().for_each(|taken| *taken |= is_free);
        is_free
    });
    let describe = |(passage, score): (Range<usize>, f32)| Passage {
        span: Span { start: cues[passage.start].start, end: cues[passage.end - 1].end },
        text: text_of(&cues[passage]),
        score,
    };
    Ok(scored.into_iter().take(count).map(describe).collect())
}

/// One for each cue, because sentences begin anywhere in subtitles that have no punctuation.
fn passages(cues: &[Cue]) -> Vec<Range<usize>> {
    let passage = |first: usize| {
        let mut words = 0;
        let last = (first..cues.len()).find(|&at| {
            words += cues[at].text.split_whitespace().count().max(1);
            let is_pause =
                cues.get(at + 1).is_none_or(|next| next.start - cues[at].end > PAUSE_SECONDS);
            words >= ENOUGH_WORDS || is_pause || cues[at].text.ends_with(['.', '?', '!', '。'])
        });
        first..last.unwrap_or(first) + 1
    };
    (0..cues.len()).map(passage).collect()
}
