//! Searching the subtitles by meaning.

use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Call;
use super::args::Args;
use super::transcript::cues;
use super::values::rounded;
use crate::base::vector::dot;
use crate::text::Cue;

/// A passage takes cues until a sentence ends, a pause comes, or it has this many words.
const ENOUGH_WORDS: usize = 6;
const PAUSE_SECONDS: f64 = 2.0;
const BATCH: usize = 64;

pub fn search_in_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (cues, query, count) =
        (cues(call, args)?, args.text("query")?, args.count("n", usize::MAX)?);
    ensure!(
        !query.trim().is_empty() && query.len() <= 100_000,
        "`query` must have from 1 to 100000 bytes"
    );
    if cues.is_empty() {
        return Ok(json!([]));
    }
    let text_of = |passage: &Range<usize>| {
        cues[passage.clone()]
            .iter()
            .map(|cue| cue.text.replace('\n', " "))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let models = call.models;
    let encoder = call.wait(|| models.sentence_encoder())?;
    let embed = |text: String| {
        models.sentences.get_or_make(text.clone(), || Ok(encoder.embed(&text)?.into()))
    };
    let query = embed(query.to_owned())?;

    let mut scored: Vec<(Range<usize>, f32)> = Vec::new();
    for batch in passages(&cues).chunks(BATCH) {
        call.check_deadline()?;
        let score =
            |passage: &Range<usize>| Ok((passage.clone(), dot(&embed(text_of(passage))?, &query)));
        let is_new = batch.iter().any(|passage| models.sentences.get(&text_of(passage)).is_none());
        let work = || batch.par_iter().map(score).collect::<Result<Vec<_>>>();
        scored.extend(if is_new { call.wait(work)? } else { work()? });
    }
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut is_taken = vec![false; cues.len()];
    scored.retain(|(passage, _)| {
        let is_free = !is_taken[passage.clone()].contains(&true);
        is_taken[passage.clone()].iter_mut().for_each(|taken| *taken |= is_free);
        is_free
    });
    let describe = |(passage, score): &(Range<usize>, f32)| json!({"start": cues[passage.start].start, "end": cues[passage.end - 1].end, "text": text_of(passage), "score": rounded(*score)});
    Ok(scored.iter().take(count).map(describe).collect())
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
