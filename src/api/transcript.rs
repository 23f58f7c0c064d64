//! Reading and searching the subtitles.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Call;
use super::args::Args;
use super::values::Span;
use crate::base::clock;
use crate::base::text::abbreviate;
use crate::text::Cue;
use crate::text::phrase::{self, Transcript};

const MAX_MATCHES: usize = 50_000;
const DIGEST_LINE_CHARACTERS: usize = 200;

pub fn get_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (mut cues, range) = (cues(call, args)?, Span::from(args.range()?));
    cues.retain(|cue| range.overlaps((cue.start, cue.end).into()));
    Ok(json!(cues))
}

pub fn search_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (cues, pattern) = (cues(call, args)?, phrase::compile(args.text("pattern")?)?);
    let transcript = Transcript::new(&cues);
    let mut touched: Vec<usize> = transcript
        .find(&pattern, || call.check_deadline())?
        .into_iter()
        .flat_map(|found| found.cues)
        .collect();
    touched.dedup();
    Ok(touched.into_iter().map(|at| json!(cues[at])).collect())
}

pub fn find_times(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (cues, pattern) = (cues(call, args)?, phrase::compile(args.text("pattern")?)?);
    let transcript = Transcript::new(&cues);
    let found = transcript.find(&pattern, || call.check_deadline())?;
    ensure!(
        found.len() <= MAX_MATCHES,
        "there are more matches than the limit of {MAX_MATCHES}; narrow the pattern"
    );
    let describe = |found: phrase::Found<'_>| {
        let cues = &cues[found.cues];
        let end = cues.iter().map(|cue| cue.end).fold(0.0, f64::max);
        json!({"time": cues[0].start, "end": end, "text": found.text, "context": abbreviate(found.context, 1000)})
    };
    Ok(found.into_iter().map(describe).collect())
}

pub fn summarize_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let cues = cues(call, args)?;
    let count = args.count("max_lines", usize::MAX)?.min(cues.len());
    let line = |nth: usize| {
        let group = &cues[nth * cues.len() / count..(nth + 1) * cues.len() / count];
        let text =
            group.iter().map(|cue| cue.text.replace('\n', " ")).collect::<Vec<_>>().join(" ");
        format!("[{}] {}", clock::format(group[0].start), abbreviate(&text, DIGEST_LINE_CHARACTERS))
    };
    Ok((0..count).map(line).collect::<Vec<_>>().join("\n").into())
}

/// The cues that the script passed first, which may be a selection, or else the video's.
pub(super) fn cues(call: &Call<'_>, args: &Args<'_>) -> Result<Vec<Cue>> {
    let Some(given) = args.cues.as_ref().and_then(Value::as_array) else {
        return call.footage.cues();
    };
    let cue = |value: &Value| {
        let span = Span::from_value(value)?;
        Some(Cue { start: span.start, end: span.end, text: value["text"].as_str()?.to_owned() })
    };
    let cues: Option<Vec<Cue>> = given.iter().map(cue).collect();
    cues.context("an array as the first argument must hold cues, with start, end and text; for several phrases, write \"one|two\"")
}
