//! The benchmarks of counting and of locating in time.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::record::Record;
use super::source::Source;
use crate::base::clock;
use crate::eval::labels::label_key;
use crate::eval::metrics::{items_in, numbers_in};
use crate::eval::question::{Expected, Question, Subtitles};

pub fn ec_bench(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    static SPAN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([0-9]+:[0-9:.]+)[\s,-]+([0-9]+:[0-9:.]+)").expect("a valid pattern")
    });
    static YOUTUBE_ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:v=|youtu\.be/|/live/|/shorts/)([\w-]+)").expect("a valid pattern")
    });
    question.id = record.text("question_id")?;
    let (task, video) = (record.text("task_type")?, record.text("video_id")?);
    question.types = [vec![task.clone()], record.texts("question_type")?].concat();
    question.text = record.text("question")?;
    let name =
        source.companions.addresses.get(&video).and_then(|address| YOUTUBE_ID.captures(address));
    question.video = source
        .video(&["video_list", "data/video_list"], name.as_ref().map_or(&video, |name| &name[1]));
    question.subtitles = source
        .companions
        .transcripts
        .get(&video)
        .cloned()
        .map_or(Subtitles::OfTheVideo, Subtitles::Given);

    // Pairs are read inside their brackets, so that one bad time does not shift all that follow.
    let clips = record.optional_text("clips").unwrap_or_default();
    let pairs = clips.split(']').flat_map(|bracket| SPAN.captures_iter(bracket));
    let spans =
        pairs.filter_map(|pair| Some([clock::parse(&pair[1]).ok()?, clock::parse(&pair[2]).ok()?]));
    question.truth.spans = Some(spans.filter(|[start, end]| start <= end).collect::<Vec<_>>())
        .filter(|spans| !spans.is_empty());
    if let Some(answer) = record.get("answer") {
        question.truth.answer = match label_key(&task).as_str() {
            "counting" => Expected::Count(
                *numbers_in(answer)
                    .first()
                    .with_context(|| format!("the count {answer} is no number"))?,
            ),
            _ => Expected::List(items_in(answer)),
        };
    }
    Ok(())
}

pub fn charades(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    let line = record.text("charades_line")?;
    let parse = || {
        let (head, sentence) = line.split_once("##")?;
        let [name, start, end] = head.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        Some((name, [clock::parse(start).ok()?, clock::parse(end).ok()?], sentence))
    };
    let (name, span, sentence) = parse().context("it is not `VIDEO START END##sentence`")?;
    question.id = format!("{name}-{}", source.position);
    question.video = source.video(&["Charades_v1_480", "Charades_v1", "videos"], name);
    sentence.trim().clone_into(&mut question.text);
    (question.truth.answer, question.truth.spans) = (Expected::Spans, Some(vec![span]));
    Ok(())
}

pub fn qv_highlights(
    record: &Record<'_>,
    source: &Source<'_>,
    question: &mut Question,
) -> Result<()> {
    question.id = record.text("qid")?;
    question.duration = record.number("duration")?;
    question.video = source.video(&["videos"], &record.text("vid")?);
    question.text = record.text("query")?;
    (question.truth.answer, question.truth.spans) =
        (Expected::Spans, record.spans("relevant_windows")?);
    Ok(())
}
