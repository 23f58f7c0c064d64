//! One run: the question, the answer with its evidence, the cost, the timeline and the turns.

use maud::{Markup, html};
use serde_json::Value;

use super::size_budget::SizeBudget;
use super::steps::steps;
use super::timeline::{Lane, timeline};
use super::trace::Trace;
use super::video::VideoLink;
use super::widgets::{
    figure, file_name, grouped, left_out, playing, text_of, time_link, times, took,
};
use crate::api::{Answer, ModelUsage};
use crate::base::clock;
use crate::base::text::{abbreviate, clip, counted};
use crate::eval::Scored;
use crate::query::Span;

const MAX_CARDS: usize = 8;
const MAX_SPANS: usize = 200;
const MAX_TEXT: usize = 4000;

/// `scored` is the run's line in an evaluation, and `video` the link to its video.
pub fn article(
    trace: &Trace<'_>,
    scored: Option<&Scored>,
    video: VideoLink,
    budget: &mut SizeBudget,
) -> Markup {
    let (start, duration) = (trace.start, trace.duration());
    let expected: Vec<Span> = scored
        .iter()
        .flat_map(|scored| scored.expected_spans.iter().flatten())
        .map(|&[start, end]| Span { start, end })
        .collect();
    let mut lanes = Lane::structure(&start.video.shots, duration);
    lanes.extend(Lane::observed(&trace.steps, duration));
    lanes.extend(
        [
            Lane::spans("Subtitles", trace.cues().map(|(span, _)| span), duration),
            Lane::searched(&trace.steps, duration),
            Lane::viewed(&trace.steps, duration),
            Lane::spans("Cited", trace.evidence(), duration),
            Lane::spans("Expected", expected.iter().copied(), duration),
        ]
        .into_iter()
        .flatten(),
    );
    html! {
        article.run data-name=(abbreviate(trace.video_name(), 255)) data-video=[video.url] data-length=(duration)
            data-origin=[video.origin] data-lead=(video.lead) {
            header.title {
                p.eyebrow {
                    span { (abbreviate(trace.video_name(), 120)) }
                    span { (clock::format(duration)) }
                    span { (abbreviate(&start.started_at.replace('T', " ").replace('Z', " UTC"), 30)) }
                }
                h1 dir="auto" { (clip(&trace.title(), MAX_TEXT)) }
            }
            section.outcome.card {
                div.answer { (answer(trace)) }
                @if let Some(scored) = scored.filter(|scored| !scored.scores.is_empty()) {
                    div.truth { (truth(scored, &expected)) }
                }
                @if trace.evidence().next().is_some() { div.evidence { (evidence(trace, budget)) } }
            }
            (figures(trace))
            @if duration > 0.0 && !lanes.is_empty() { section.card.padded { (timeline(&lanes, duration)) } }
            @if !trace.steps.is_empty() { (steps(trace, budget)) }
        }
    }
}

/// An option's letter is followed by its text.
pub fn spelled(answer: &Value, options: &[String]) -> String {
    let text = text_of(answer);
    match ('A'..='Z').zip(options).find(|(letter, _)| text == letter.to_string()) {
        Some((letter, option)) => format!("{letter}. {option}"),
        None => text,
    }
}

fn answer(trace: &Trace<'_>) -> Markup {
    let options = &trace.task.options;
    let text = trace
        .answer
        .filter(|answer| !answer.value.is_null())
        .map(|answer| spelled(&answer.value, options));
    let confidence = trace.answer.and_then(|answer| answer.confidence).filter(|_| text.is_some());
    let chosen = trace.answer.map(|answer| text_of(&answer.value));
    html! {
        h2 { "Answer" }
        @match text {
            Some(text) => p.value.long[text.len() > 60] dir="auto" { (clip(&text, MAX_TEXT)) },
            None => p.value.none { "None was given" },
        }
        @if let Some(note) = trace.answer.and_then(|answer| answer.note.as_ref()) {
            p.more dir="auto" { (clip(note, MAX_TEXT)) }
        }
        @if let Some(confidence) = confidence {
            p.more { @if let Some(doubt) = Answer::doubt(confidence) { (doubt) ". " } "Confidence " (confidence) }
        }
        @if let Some(error) = trace.error { pre.error { (clip(error, MAX_TEXT)) } }
        @if !options.is_empty() {
            ol.options {
                @for (letter, option) in ('A'..='Z').zip(options) {
                    li.chosen[chosen == Some(letter.to_string())] { b { (letter) } span dir="auto" { (abbreviate(option, 500)) } }
                }
            }
        }
        @if !trace.task.args.is_empty() {
            p.more { "args: " code { (abbreviate(&Value::from(trace.task.args.clone()).to_string(), 500)) } }
        }
    }
}

fn truth(scored: &Scored, spans: &[Span]) -> Markup {
    html! {
        h2 { "Expected" }
        @if !scored.expected.is_null() {
            p.value.long dir="auto" { (clip(&spelled(&scored.expected, &scored.options), MAX_TEXT)) }
        }
        div.times { @for &span in spans.iter().take(MAX_SPANS) { (time_link(span)) } }
        p.scores {
            @for (name, score) in scored.scores.iter().take(20) {
                span.chip { (abbreviate(name, 40)) " " (format!("{score:.2}")) }
            }
        }
    }
}

fn evidence(trace: &Trace<'_>, budget: &mut SizeBudget) -> Markup {
    let spans: Vec<Span> = trace.evidence().collect();
    html! {
        h2 { "Evidence" }
        div.frames {
            @for &span in spans.iter().take(MAX_CARDS) {
                @let picture = trace.thumbnail_in(span).and_then(|jpeg| budget.picture(jpeg, "A frame of the evidence"));
                @let said: Vec<&str> = trace.cues().filter(|(cue, _)| cue.overlaps(span)).map(|(_, text)| text).take(20).collect();
                figure {
                    (playing(span, "still plays", &html! {
                        @if let Some(picture) = picture { (picture) }
                        span.stamp { (times(span)) }
                    }))
                    @if !said.is_empty() { figcaption dir="auto" { q { (abbreviate(&said.join(" "), 160)) } } }
                }
            }
        }
        @if spans.len() > MAX_CARDS {
            div.times { @for &span in spans.iter().take(MAX_SPANS).skip(MAX_CARDS) { (time_link(span)) } }
        }
        @if spans.len() > MAX_SPANS { (left_out(&counted(spans.len() - MAX_SPANS, "more span"))) }
    }
}

fn figures(trace: &Trace<'_>) -> Markup {
    let usage = &trace.usage;
    let model = |label: &str, used: ModelUsage, name: &str| {
        let tokens = used.tokens;
        let mut remark = format!("{} in, {} out", grouped(tokens.input), grouped(tokens.output));
        for (count, what) in [(tokens.cached, "cached"), (used.reused, "replies reused")] {
            remark.extend((count > 0).then(|| format!(", {} {what}", grouped(count))));
        }
        html! {
            @if used.calls > 0 || used.reused > 0 {
                (figure(label, grouped(tokens.input.saturating_add(tokens.output)), format!("{remark}\n{}", abbreviate(file_name(name), 80))))
            }
        }
    };
    let failures = match usage.failed_cells {
        0 => "none failed".to_owned(),
        failed => format!("{failed} failed"),
    };
    let calls = trace.steps.iter().flat_map(|step| step.calls()).count();
    html! {
        dl.figures {
            @if usage.turns > 0 {
                (figure("Turns", usage.turns.to_string(), format!("{}, {failures}", counted(usage.cells as usize, "cell"))))
            } @else {
                (figure("Cells", usage.cells.to_string(), failures))
            }
            (figure("Frames viewed", grouped(usage.frames), counted(usage.vlm.calls as usize, "VLM call")))
            (model("LLM tokens", usage.llm, trace.start.llm.as_deref().unwrap_or_default()))
            (model("VLM tokens", usage.vlm, &trace.start.vlm))
            (figure("Time", took(usage.seconds), counted(calls, "function call")))
        }
    }
}
