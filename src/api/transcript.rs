//! Reading and searching the subtitles.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::args::Args;
use super::call::Call;
use crate::base::text::abbreviate;
use crate::query::transcript::{Mention, cues_within, digest, matching_cues, mentions};
use crate::query::{Footage, Span};
use crate::text::Cue;
use crate::text::phrase::Transcript;

const MAX_MATCHES: usize = 50_000;
const MAX_CONTEXT_CHARACTERS: usize = 2_000;

pub fn get_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    with_transcript(call.footage()?, args, |transcript| {
        Ok(json!(cues_within(transcript.cues(), args.range()?.into())))
    })
}

pub fn search_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    with_transcript(call.footage()?, args, |transcript| {
        Ok(json!(matching_cues(transcript, args.text("pattern")?, call)?))
    })
}

pub fn find_times(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    with_transcript(call.footage()?, args, |transcript| {
        let found = mentions(transcript, args.text("pattern")?, call)?;
        ensure!(
            found.len() <= MAX_MATCHES,
            "there are more matches than the limit of {MAX_MATCHES}; narrow the pattern"
        );
        let rows = found.into_iter().map(|Mention { span, text, context, .. }| {
            let context = abbreviate(context, MAX_CONTEXT_CHARACTERS);
            json!({"time": span.start, "end": span.end, "text": text, "context": context})
        });
        Ok(rows.collect())
    })
}

pub fn summarize_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    with_transcript(call.footage()?, args, |transcript| {
        Ok(digest(transcript.cues(), args.count("max_lines", usize::MAX)?).into())
    })
}

/// Runs `work` on the cues that the script passed first, which may be a selection, or else on the
/// video's.
pub(super) fn with_transcript(
    footage: &Footage,
    args: &Args<'_>,
    work: impl FnOnce(&Transcript) -> Result<Value>,
) -> Result<Value> {
    match args.cues.as_ref().and_then(Value::as_array) {
        Some(given) => work(&Transcript::new(read_cues(given)?)),
        None => work(footage.transcript()?),
    }
}

fn read_cues(given: &[Value]) -> Result<Vec<Cue>> {
    let cue = |value: &Value| {
        let span = Span::from_value(value)?;
        Some(Cue { start: span.start, end: span.end, text: value["text"].as_str()?.to_owned() })
    };
    let cues: Option<Vec<Cue>> = given.iter().map(cue).collect();
    cues.context("an array as the first argument must hold cues, with start, end and text; for several phrases, write \"one|two\"")
}
