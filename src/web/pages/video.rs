//! One video: the player, its tracks along a timeline, its chapters and its transcript.

use anyhow::Result;
use axum::http::StatusCode;
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::layout::Layout;
use super::parts::{action, ask_form, breadcrumbs, empty, progress, sentence};
use crate::base::text::{abbreviate, capitalised};
use crate::base::{Events, clock};
use crate::export::{Format, Sort};
use crate::index::{Shape, names};
use crate::query::{Entry, Footage, Span};
use crate::report::widgets::{file_name, playing};
use crate::report::{lanes_of, page, timeline};
use crate::web::address::{Pick, address, link};
use crate::web::indexing::{Job, gains_by};
use crate::web::listing::{Listed, Readiness, stored_chapters};
use crate::web::reply::OrStatus;
use crate::web::site::Site;

/// More would make the page slow. They are all in an export.
const MOST_CUES: usize = 20_000;

#[derive(Deserialize)]
pub struct PageRequest {
    video: String,
    /// The marked moment.
    start: Option<f64>,
    end: Option<f64>,
}

pub fn video(site: &Site, PageRequest { video, start, end }: PageRequest) -> Result<Response> {
    let file = site.catalog.file(&video).or_status(StatusCode::NOT_FOUND)?;
    let footage = file.entry().map(|entry| entry.open()).transpose()?;
    let has_failed = site.indexing.state(|state| state.troubles.contains_key(&video));
    // They take a moment, where chapters that need captions take minutes.
    if !has_failed && footage.as_ref().map_or(Ok(false), Footage::lacks_spoken_chapters)? {
        site.indexing.hurry(Job { video: video.clone(), track: Some(names::CHAPTERS.to_owned()) });
    }
    let (listed, queued) = site.indexing.state(|state| {
        let jobs = state.jobs().filter(|job| job.video == video);
        (Listed::of(&video, &file, state), Vec::from_iter(jobs.filter_map(|job| job.track.clone())))
    });
    let heading = |facts: &Markup| {
        html! { header.title { (breadcrumbs(site, &video)) h1 dir="auto" { (file_name(&video)) } (facts) } }
    };
    let is_busy = !queued.is_empty() || listed.state != Readiness::Ready;
    let layout =
        Layout { title: file_name(&video), poll: is_busy.then_some(1_000), ..Layout::default() };
    let Some((entry, footage)) = file.entry().zip(footage) else {
        return Ok(layout.around(site, &html! { (heading(&html! {})) (not_ready(site, &listed)) }));
    };
    let marked = start.map(|start| Pick { video: video.clone(), start, end: end.unwrap_or(start) });
    let marked = marked.map(|pick| pick.span_in(entry)).transpose()?;
    let lanes = lanes_of(&footage, &Events::default())?;
    let facts = html! {
        p.eyebrow {
            span { (clock::format(entry.duration)) }
            @if footage.has_pictures() { span { (entry.facts.width) "×" (entry.facts.height) } span { (entry.facts.codec) } }
        }
    };
    let within_marks = html! {
        label.more #within hidden[marked.is_none()] { input type="checkbox" name="within" checked; " Only about the marked moment" }
    };
    let content = html! {
        div.stage {
            (page::player())
            section #lanes.card.padded data-live { (timeline(&lanes, entry.duration)) }
            (marks(marked, footage.has_pictures()))
            div #ask { (ask_form("Ask about this video", &json!({"video": video}), &within_marks)) }
        }
        div.side {
            form.ask action="/search" role="search" {
                input type="hidden" name="video" value=(video);
                input type="search" name="q" placeholder="Search this video" aria-label="Search this video" required dir="auto";
                button.button { "Find" }
            }
            div #tracks data-live {
                (chapters(&footage)?)
                (transcript(&footage)?)
                (additions(site, &listed, entry, &footage, &queued))
                (exports(&video, &footage))
            }
        }
    };
    let page = html! { (heading(&facts)) (link(&video, entry).article("watch", &content)) };
    Ok(Layout { has_own_player: true, ..layout }.around(site, &page))
}

fn not_ready(site: &Site, listed: &Listed) -> Markup {
    let again = |label| action(label, "/api/index", &json!({"video": listed.name}));
    let content = match listed.state {
        Readiness::Failed => empty(
            "This file could not be indexed",
            &html! {
                p role="alert" { (sentence(listed.error.as_deref().unwrap_or_default())) }
                (again("Try again"))
            },
        ),
        Readiness::Waiting => empty("This video is waiting to be indexed", &again("Index it next")),
        _ => empty(
            "This video is being indexed",
            &html! { @if let Some(own) = &listed.progress { (progress(site, own)) } },
        ),
    };
    html! { div #unready data-live { (content) } }
}

fn marks(marked: Option<Span>, has_pictures: bool) -> Markup {
    html! {
        div #marks.chips data-in=[marked.map(|own| own.start)] data-out=[marked.map(|own| own.end)] {
            button.button type="button" data-mark="in" aria-keyshortcuts="i" { "Mark in " kbd { "I" } }
            button.button type="button" data-mark="out" aria-keyshortcuts="o" { "Mark out " kbd { "O" } }
            button #marked.time type="button" title="Play the marked moment" hidden {}
            button.pick type="button" aria-pressed="false" aria-keyshortcuts="p" hidden { "Pick" }
            @if has_pictures { button #like.button type="button" { "More like this frame" } }
        }
    }
}

/// A click plays on from there.
fn line(Span { start, end }: Span, duration: f64, text: &str) -> Markup {
    let content = html! { span.time { (clock::format(start)) } span dir="auto" { (abbreviate(text, 1_000)) } };
    html! { li data-at=(start) data-until=(end) { (playing(Span { start, end: duration }, "line", &content)) } }
}

fn chapters(footage: &Footage) -> Result<Markup> {
    let rows = stored_chapters(footage)?.map(|table| table.to_rows()).unwrap_or_default();
    let duration = footage.summary()?.duration;
    Ok(html! {
        section #chapters.card hidden[rows.is_empty()] {
            h2 { "Chapters" }
            ol.lines { @for row in &rows { (line((row.start, row.end).into(), duration, row.text.as_deref().unwrap_or_default())) } }
        }
    })
}

fn transcript(footage: &Footage) -> Result<Markup> {
    let (cues, duration) = (footage.cues()?, footage.summary()?.duration);
    Ok(html! {
        section #transcript.card {
            h2 { "Transcript" }
            ol.lines { @for cue in cues.iter().take(MOST_CUES) { (line((cue.start, cue.end).into(), duration, &cue.text)) } }
            @if cues.len() > MOST_CUES { p.more { "The rest is in the export below." } }
            @if cues.is_empty() {
                p.more {
                    @if !footage.index().metadata().facts.has_audio { "This video has no sound." }
                    @else if footage.index().listed(names::SPEECH).is_some() { "No speech was heard." }
                    @else { "There is none yet." }
                }
            }
        }
    })
}

/// A button for each costly track that is missing.
fn additions(
    site: &Site,
    listed: &Listed,
    entry: &Entry,
    footage: &Footage,
    queued: &[String],
) -> Markup {
    let offers = [
        (names::SPEECH, "Transcribe", true),
        (names::CHAPTERS, "Make chapters", true),
        (names::TEXT, "Read screen text", footage.has_pictures()),
        (names::OBJECTS, "Find objects", footage.has_pictures()),
    ];
    let is_missing = |track| footage.index().listed(track).is_none() && gains_by(entry, track);
    html! {
        div.additions {
            div.chips {
                @for (track, label, is_possible) in offers {
                    @if queued.iter().any(|own| own == track) {
                        button.button type="button" disabled { (label) "…" }
                    } @else if is_possible && is_missing(track) {
                        (action(label, "/api/index", &json!({"video": listed.name, "track": track})))
                    }
                }
            }
            @if let Some(own) = &listed.progress { (progress(site, own)) }
            @if let Some(error) = &listed.error { p.error role="alert" { (sentence(error)) } }
        }
    }
}

fn exports(video: &str, footage: &Footage) -> Markup {
    let is_speech = |name: &str| Sort::of_track(footage, name) == Sort::Speech;
    let stored =
        footage.tracks().into_iter().filter(|own| own.shape == Shape::Spans && own.rows > 0);
    let others = stored.map(|own| own.name).filter(|name| !is_speech(name));
    let tracks =
        footage.subtitle_source().map(|_| names::SUBTITLES.to_owned()).into_iter().chain(others);
    html! {
        details #exports.aside {
            summary { "Export" }
            dl {
                @for track in tracks {
                    dt { (capitalised(&track)) }
                    dd {
                        @for format in Format::suiting(Sort::of_track(footage, &track)).iter().map(|own| own.name()) {
                            a href=(address("/api/export", &[("video", video), ("track", &track), ("format", &format)])) data-saves { (format) } " "
                        }
                    }
                }
            }
        }
    }
}
