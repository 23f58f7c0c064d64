//! The calls view: what a cell asked of the video and the models, and what came back.

use anyhow::{Context, Result};
use maud::{Markup, html};
use serde_json::Value;

use super::digest::{Row, Rows, best_score, kind_of};
use super::size_budget::SizeBudget;
use super::trace::Trace;
use super::widgets::{
    MAX_TEXT, bar, left_out, of_video, playing, text_of, time, time_link, times, took,
};
use crate::api::{Cost, ModelCall, video_of};
use crate::base::text::{abbreviate, clip, counted, escaped_for_url};
use crate::query::{Frame, Span};
use crate::sandbox::Returned;
use crate::session::Call;

const MAX_HITS_SHOWN: usize = 12;
const MAX_ARGUMENT: usize = 160;

pub fn calls(rows: &Rows, trace: &Trace<'_>, budget: &mut SizeBudget) -> Markup {
    let render = |own: &Row, budget: &mut SizeBudget| {
        row(own, trace, budget)
            .unwrap_or_else(|error| html! { pre.error { (format!("{error:#}")) } })
    };
    html! {
        (budget.list(&rows.shown, "more row", render))
        @if rows.calls_left_out > 0 { (left_out(&counted(rows.calls_left_out, "more call"))) }
        @if rows.shown.is_empty() { p.more { "No calls." } }
    }
}

fn row(row: &Row, trace: &Trace<'_>, budget: &mut SizeBudget) -> Result<Markup> {
    let mut calls = Call::read(&row.lines).take(MAX_HITS_SHOWN);
    let call = &calls.next().context("the call is missing")??;
    let class = match (&call.returned, kind_of(call)) {
        (Returned::Error(_), _) => "failed",
        (Returned::Stop, _) => "cited",
        (_, Cost::Model) => "viewed",
        (_, Cost::Search) => "searched",
        (_, Cost::Free) => "free",
    };
    let heading = html! {
        code {
            (signature(call))
            @if let Some(name) = call.video.as_ref().filter(|_| names_its_video(call)) { " " span.chip { (abbreviate(name, 60)) } }
            @if row.calls > 1 { " " span.chip { "×" (row.calls) } }
        }
        @if row.seconds >= 0.001 { span.took { (took(row.seconds)) } }
    };
    if call.returned == Returned::Stop {
        return Ok(html! { div.call.cited { div.heading { (heading) } } });
    }
    Ok(html! {
        details.call.(class) open[class != "free"] {
            summary.heading { (heading) }
            (budget.list(&call.model_calls, "more request", |asked, budget| exchange(asked, call, trace, budget)))
            (returned(call))
            @for again in calls {
                @let again = again?;
                code.again { (signature(&again)) }
                (returned(&again))
            }
            @if row.calls > MAX_HITS_SHOWN { p.more { "and " (row.calls - MAX_HITS_SHOWN) " more" } }
        }
    })
}

fn returned(call: &Call) -> Markup {
    match &call.returned {
        Returned::Error(error) => html! { pre.error { (clip(error, MAX_TEXT)) } },
        Returned::Value(value) if call.model_calls.is_empty() => result(value),
        _ => html! {},
    }
}

fn signature(call: &Call) -> Markup {
    let arguments: Vec<String> = call.arguments.iter().take(10).map(argument).collect();
    html! { b { (abbreviate(&call.name, 80)) } "(" (arguments.join(", ")) ")" }
}

/// The others span the folder, or are about no video.
fn names_its_video(call: &Call) -> bool {
    !["search_all", "get_videos", "use_video", "llm_query", "final_answer"]
        .contains(&call.name.as_str())
}

/// Frames, hits and lists of them are named, not spelled out.
fn argument(value: &Value) -> String {
    let items = value.as_array().map_or(&[][..], Vec::as_slice);
    let is_result =
        ["kind", "score", "duration", "text"].iter().any(|key| value.get(key).is_some());
    let name = match (value["tiles"].as_array(), Span::from_value(value).filter(|_| is_result)) {
        (Some(tiles), _) => format!("a sheet of {}", tiles.len()),
        (None, Some(span)) => times(span),
        _ if !items.is_empty() && items.iter().all(is_frame) => counted(items.len(), "frame"),
        _ if items.iter().any(|item| item.is_object() || item[0].is_string()) => {
            counted(items.len(), "item")
        }
        _ => return abbreviate(&value.to_string(), MAX_ARGUMENT),
    };
    format!("‹{name}›")
}

fn is_frame(value: &Value) -> bool {
    value["kind"] == "frame"
}

/// Anything with times is a table, whose rows play.
fn result(value: &Value) -> Markup {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let timed =
        items.iter().map(|item| Some((Span::from_value(item).filter(|_| item.is_object())?, item)));
    let Some(mut hits) = timed.collect::<Option<Vec<(Span, &Value)>>>() else {
        return html! { pre { (clip(&text_of(value), MAX_TEXT / 4)) } };
    };
    if hits.len() > MAX_HITS_SHOWN {
        let score = |item: &Value| item["score"].as_f64().unwrap_or_default();
        hits.sort_by(|(_, a), (_, b)| score(b).total_cmp(&score(a)));
        hits.truncate(MAX_HITS_SHOWN);
    }
    let best = best_score(items);
    html! {
        @if hits.is_empty() {
            p.more { "Nothing." }
        } @else if items.iter().all(is_frame) {
            div.times { @for &(span, item) in &hits { (of_video(video_of(item), time_link(span))) } }
        } @else {
            table.hits { @for &(span, item) in &hits { (hit(span, item, best)) } }
        }
        @if items.len() > hits.len() {
            @let which = if items[0]["score"].is_number() { "best" } else { "first" };
            p.more { "The " (which) " " (hits.len()) " of " (items.len()) "." }
        }
    }
}

fn hit(span: Span, item: &Value, best: f64) -> Markup {
    let id = ["shot", "scene"]
        .iter()
        .find_map(|level| Some(format!("{level} {}", item[format!("{level}_id")].as_u64()?)));
    let text = item.get("context").or(item.get("text")).map(|text| abbreviate(&text_of(text), 300));
    let measure = item["score"].as_f64().map(|score| (score, score / best));
    let measure =
        measure.or(item["motion"].as_f64().filter(|_| id.is_none()).map(|motion| (motion, motion)));
    html! {
        tr {
            td { (of_video(video_of(item), time_link(span))) }
            @if let Some(name) = video_of(item).filter(|_| item.get("by").is_some()) { td.id dir="auto" { (abbreviate(name, 40)) } }
            @if let Some(id) = id { td.id { (id) } }
            @if let Some(text) = text { td.text dir="auto" { (text) } }
            @if let Some((value, share)) = measure {
                td.share { (bar(share, None)) }
                td.number { (format!("{value:.3}")) }
            }
        }
    }
}

/// One question to a model: each frame that it saw, beside what it said.
fn exchange(asked: &ModelCall, call: &Call, trace: &Trace<'_>, budget: &mut SizeBudget) -> Markup {
    let prompt = match asked.prompt.as_array() {
        Some(turns) => {
            turns.iter().map(|turn| text_of(&turn["content"])).collect::<Vec<_>>().join("\n\n")
        }
        None => text_of(&asked.prompt),
    };
    let is_in_heading =
        call.arguments.first() == Some(&asked.prompt) && prompt.len() < MAX_ARGUMENT / 2;
    let reply = &asked.reply.text;
    let captions = captions(reply, &asked.frames);
    html! {
        div.exchange {
            @if !is_in_heading { p.prompt dir="auto" { (clip(&prompt, MAX_TEXT)) } }
            div.seen {
                @if !asked.frames.is_empty() { (frames(&asked.frames, captions.as_deref(), trace, budget)) }
                @if captions.is_none() { p.reply dir="auto" { (clip(reply, MAX_TEXT)) } }
                @if !asked.manner.options.is_empty() { (options(asked)) }
            }
            @if asked.reply.is_truncated { span.chip { "cut off at " (asked.max_tokens) " tokens" } }
            @if asked.reused { span.chip { "reused" } }
        }
    }
}

fn options(asked: &ModelCall) -> Markup {
    html! {
        table.hits {
            @for (option, &probability) in asked.manner.options.iter().zip(&asked.reply.probabilities) {
                tr {
                    td.text dir="auto" { (abbreviate(option, 300)) }
                    td.share { (bar(probability, None)) }
                    td.number { (format!("{probability:.3}")) }
                }
            }
        }
    }
}

/// A model that sees one picture at a time gives a labelled line for each.
fn captions<'a>(reply: &'a str, frames: &[Frame]) -> Option<Vec<&'a str>> {
    let caption =
        |(line, frame): (&'a str, &Frame)| line.strip_prefix(&format!("[{:.1}s]", frame.time));
    let is_one_each = frames.len() > 1 && reply.lines().count() == frames.len();
    is_one_each.then(|| reply.lines().zip(frames).map(caption).collect())?
}

pub fn frames(
    frames: &[Frame],
    captions: Option<&[&str]>,
    trace: &Trace<'_>,
    budget: &mut SizeBudget,
) -> Markup {
    html! {
        div.frames {
            @for (nth, frame) in frames.iter().take(Frame::MAX_TILES).enumerate() {
                @let label = match frame.tiles.len() {
                    0 if frame.crop.is_some() => format!("{}, cropped", time(frame.time)),
                    0 => time(frame.time),
                    tiles => counted(tiles, "frame"),
                };
                @let picture = trace.thumbnail(frame).and_then(|jpeg| budget.picture(&jpeg, &format!("The frame at {label}")));
                figure.sheet[!frame.tiles.is_empty()] data-of=[frame.video.as_ref().map(|name| escaped_for_url(name.as_bytes()))] {
                    (playing((frame.time, frame.time).into(), "still", &html! {
                        @if let Some(picture) = picture { (picture) }
                        span.stamp { (label) }
                    }))
                    @if let Some(captions) = captions { figcaption dir="auto" { (clip(captions[nth].trim(), MAX_TEXT / 8)) } }
                }
            }
        }
    }
}
