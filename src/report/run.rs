//! One run: the question, the answer with its evidence, the cost, the timeline and the turns.

use maud::{Markup, html};
use serde_json::Value;

use super::outcome::{MAX_SPANS, Outcome};
use super::size_budget::SizeBudget;
use super::steps::steps;
use super::timeline::{Lane, timeline};
use super::trace::Trace;
use super::video::VideoLink;
use super::widgets::{
    MAX_TEXT, figure, file_name, grouped, left_out, of_video, playing, time_link, times, took,
};
use crate::api::{Citation, ModelUsage};
use crate::base::clock;
use crate::base::text::{abbreviate, clip, counted};
use crate::eval::Scored;
use crate::query::Span;

const MAX_CARDS: usize = 8;
/// So many videos of a folder get a timeline.
const MAX_TIMELINES: usize = 8;

/// `scored` is the run's line in an evaluation, and `video` the link to its video.
pub fn article(
    trace: &Trace<'_>,
    scored: Option<&Scored>,
    video: &VideoLink,
    budget: &mut SizeBudget,
) -> Markup {
    let (start, duration, outcome) =
        (trace.start, trace.duration(), Outcome::of_run(trace, scored));
    let mut lanes = Lane::structure(&start.video.shots, duration);
    lanes.extend(trace.coverage.observed());
    lanes.extend(Lane::spans("Subtitles", trace.cues().map(|(span, _)| span), duration));
    lanes.extend(trace.coverage.searched_and_viewed());
    lanes.extend(Lane::spans("Cited", trace.evidence().iter().map(Citation::span), duration));
    lanes.extend(Lane::spans("Expected", outcome.expected_spans(), duration));
    let arguments = html! {
        @if !trace.task.args.is_empty() {
            p.more { "args: " code { (abbreviate(&Value::from(trace.task.args.clone()).to_string(), 500)) } }
        }
    };
    video.article("run", &html! {
        header.title {
            p.eyebrow {
                span { (abbreviate(trace.video_name(), 120)) }
                span { @if start.is_in_folder() { (counted(start.videos.len(), "video")) } @else { (clock::format(duration)) } }
                span { (abbreviate(&start.started_at.replace('T', " ").replace('Z', " UTC"), 30)) }
            }
            h1 dir="auto" { (clip(&trace.title(), MAX_TEXT)) }
        }
        (outcome.card(&arguments, trace.evidence().first().map(|_| evidence(trace, budget))))
        (figures(trace))
        @if duration > 0.0 && !lanes.is_empty() { section.card.padded { (timeline(&lanes, duration)) } }
        (members(trace, video))
        @if !trace.steps.is_empty() { (steps(trace, budget)) }
    })
}

/// Each video of a folder that the page can play. Those that are cited come first, and have a timeline.
fn members(trace: &Trace<'_>, folder: &VideoLink) -> Markup {
    let cited = |name| trace.evidence().iter().filter(move |cited| cited.video() == Some(name));
    let mut touched: Vec<_> = trace.members.iter().collect();
    touched.sort_by_cached_key(|(name, _)| cited(**name).next().is_none());
    html! {
        @for (nth, (name, (member, coverage))) in touched.into_iter().enumerate() {
            @let evidence = Lane::spans("Cited", cited(name).map(Citation::span), member.duration);
            @let lanes = Vec::from_iter(coverage.observed().chain(coverage.searched_and_viewed()).chain(evidence));
            @let content = html! {
                @if nth < MAX_TIMELINES && !lanes.is_empty() {
                    section.card.padded { h3 dir="auto" { (abbreviate(name, 200)) } (timeline(&lanes, member.duration)) }
                }
            };
            @if let Some(link) = folder.members.get(*name) { (of_video(Some(name), link.article("member", &content))) }
        }
    }
}

/// A question of an evaluation that has no run to show, as when its answer was made elsewhere.
pub fn article_of_score(scored: &Scored, video: &VideoLink) -> Markup {
    let spans = scored.row.evidence.iter().take(MAX_SPANS);
    let evidence = (spans.len() > 0).then(|| {
        html! {
            div.times { @for &[start, end] in spans { (time_link(Span { start, end })) } }
        }
    });
    video.article(
        "run",
        &html! {
            header.title {
                p.eyebrow { span { (abbreviate(&video.name, 120)) } }
                h1 dir="auto" { (clip(&scored.question, MAX_TEXT)) }
            }
            (Outcome::of_score(scored).card(&html! {}, evidence))
        },
    )
}

fn evidence(trace: &Trace<'_>, budget: &mut SizeBudget) -> Markup {
    let spans = trace.evidence();
    html! {
        div.frames {
            @for cited in spans.iter().take(MAX_CARDS) {
                @let span = cited.span();
                @let picture = trace.thumbnail_in(cited).and_then(|jpeg| budget.picture(&jpeg, "A frame of the evidence"));
                @let said: Vec<&str> = trace.cues().filter(|(cue, _)| cue.overlaps(span)).map(|(_, text)| text).take(20).collect();
                (of_video(cited.video(), html! {
                    figure {
                        (playing(span, "still plays", &html! {
                            @if let Some(picture) = picture { (picture) }
                            span.stamp { (times(span)) }
                        }))
                        @if let Some(name) = cited.video() { figcaption dir="auto" { (abbreviate(name, 160)) } }
                        @if !said.is_empty() { figcaption dir="auto" { q { (abbreviate(&said.join(" "), 160)) } } }
                    }
                }))
            }
        }
        @if spans.len() > MAX_CARDS {
            div.times {
                @for cited in spans.iter().take(MAX_SPANS).skip(MAX_CARDS) {
                    span { @if let Some(name) = cited.video() { (abbreviate(name, 80)) " " } (of_video(cited.video(), time_link(cited.span()))) }
                }
            }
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
    let calls = trace.counts.calls() as usize;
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
