//! An index as a wall of cards, each a picture with the words that are spoken over it and written in it.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};

use super::page::page;
use super::size_budget::{PAGE_BYTES, SizeBudget};
use super::timeline::{Lane, Shot, colour_of, timeline};
use super::video::{VideoLink, VideoLinks};
use super::widgets::{figure, file_name, grouped, playing, time_link, times};
use crate::base::text::{abbreviate, counted};
use crate::base::{Events, clock};
use crate::index::{Table, names};
use crate::media::encode_jpeg;
use crate::query::{Footage, Span};
use crate::session::Clock;
use crate::text::Cue;

const MAX_CARDS: usize = 400;
/// A shot longer than this, such as a whole lecture, gets several cards.
const PIECE_SECONDS: f64 = 30.0;
const PICTURE_SIDE: u32 = 320;
/// Shared evenly between the cards.
const MAX_WORDS_CHARACTERS: usize = 2_000_000;
const MAX_CLUSTER_CHOICES: usize = 200;

#[derive(Debug, PartialEq)]
struct Card {
    span: Span,
    /// Empty for sound alone.
    shots: Range<usize>,
    /// The part of `span` that the picture is from, and its shot.
    pictured: (Span, usize),
    has_event: bool,
}

/// `home` is the folder that the page is for.
pub fn storyboard(footage: &Footage, home: &Path, events: &Events) -> Result<String> {
    let (info, shots, cues) = (footage.info()?, footage.outline()?, footage.cues()?);
    let duration = info["duration"].as_f64().unwrap_or_default();
    let name = file_name(&footage.index().metadata().video.relative_path);
    let activity = footage.events_in_long_shots(PIECE_SECONDS)?;
    let cards = cards(&shots, &activity, duration);
    let has_pictures = !shots.is_empty() && footage.video_path().is_some();
    if !shots.is_empty() && !has_pictures {
        events.warn(format!("{name} is gone, so the storyboard has no pictures"));
    }

    let screen = footage.has_screen_text().then(|| footage.screen_text(events)).transpose()?;
    let (mut budget, mut rendered) = (SizeBudget::new(PAGE_BYTES), Vec::new());
    for (nth, card) in cards.iter().enumerate() {
        events.progress("drawing the storyboard", nth as u64, cards.len() as u64);
        let jpeg = has_pictures.then(|| picture(footage, card.pictured.0)).transpose();
        let jpeg = jpeg.inspect_err(|error| events.warn(format!("{error:#}"))).unwrap_or_default();
        let picture = jpeg.and_then(|jpeg| budget.picture(&jpeg, "A frame of the shot"));
        // Subtitles may run on past the last frame.
        let end = cards.get(nth + 1).map_or(f64::MAX, |next| next.span.start);
        // A transcript is read straight through, so it gives each cue once.
        let is_here = |cue: &&Cue| {
            cue.start >= card.span.start || (!shots.is_empty() && cue.end > card.span.start)
        };
        let spoken = cues[..cues.partition_point(|cue| cue.start < end)].iter().filter(is_here);
        let said = words(spoken, MAX_WORDS_CHARACTERS / cards.len());
        let written = screen.as_ref().map(|screen| screen.during(card.span).join("\n"));
        let written = abbreviate(&written.unwrap_or_default(), MAX_WORDS_CHARACTERS / cards.len());
        rendered.push(card.render(&shots, picture, &said, &written));
    }
    events.progress("drawing the storyboard", cards.len() as u64, cards.len() as u64);

    let lanes = lanes_of(footage, events)?;
    let prompt = match screen {
        Some(_) => Some("Search what is said or written"),
        None => (!cues.is_empty()).then_some("Search the subtitles"),
    };
    let clusters = info["n_clusters"].as_u64().unwrap_or_default() as usize;
    let count = |key: &str| grouped(info[key].as_u64().unwrap_or_default());
    let url = footage.video_path().and_then(|video| VideoLinks::new(home).to(video));
    let video = VideoLink {
        name: name.to_owned(),
        identity: footage.index().metadata().video.fingerprint.to_string(),
        url,
        duration: Some(duration),
        clock: Some(Clock::of(footage)?),
        ..VideoLink::default()
    };
    let body = html! {
        header.title { p.eyebrow { span { "Storyboard" } } h1 { (name) } }
        dl.figures {
            @if shots.is_empty() {
                (figure("Length", clock::format(duration), "sound alone"))
            } @else {
                (figure("Length", clock::format(duration), format!("{}×{} at {} fps", info["width"], info["height"], info["fps"])))
                (figure("Shots", count("n_shots"), "between transitions"))
                (figure("Scenes", count("n_scenes"), "runs of similar shots"))
                (figure("Clusters", count("n_clusters"), "similar scenes from anywhere"))
            }
            (figure("Subtitle cues", grouped(cues.len() as u64), info["subtitle_source"].as_str().unwrap_or_default()))
        }
        @if !lanes.is_empty() { section.card.padded.pinned { (timeline(&lanes, duration)) } }
        section #list {
            form.filters autocomplete="off" {
                @if clusters > 1 {
                    select name="cluster" aria-label="Cluster" {
                        option value="" { "Every cluster" }
                        @for id in 0..clusters.min(MAX_CLUSTER_CHOICES) { option value=(id) { "Cluster " (id) } }
                    }
                }
                @if let Some(prompt) = prompt { input type="search" name="words" placeholder=(prompt) aria-label=(prompt); }
                span.more #shown role="status" {}
            }
            div.board.spoken[shots.is_empty()] { @for card in rendered { (card) } }
        }
    };
    Ok(page(name, &video.article("storyboard", &body)))
}

/// What the index holds, as the lanes of a timeline. No track is built for it.
pub fn lanes_of(footage: &Footage, events: &Events) -> Result<Vec<Lane>> {
    let (shots, duration) = (footage.outline()?, footage.summary()?.duration);
    let mut lanes = Lane::structure(&shots, duration);
    if !shots.is_empty() {
        let all = footage.transitions(Span::ALL, &mut &Events::default())?.into_iter();
        let gradual = all.filter(|own| own.start < own.end).map(|own| (own.start, own.end).into());
        lanes.extend(Lane::spans("Transitions", gradual, duration));
    }
    let stored = |label, track| {
        let table =
            footage.index().listed(track).map(|_| footage.track(track, events)).transpose()?;
        let (starts, ends) = table.as_ref().and_then(Table::bounds).unwrap_or_default();
        let spans = starts.iter().zip(ends).map(|(&start, &end)| Span { start, end });
        anyhow::Ok(Lane::spans(label, spans, duration))
    };
    lanes.extend(stored("Objects", names::OBJECTS)?);
    let activity = footage.events_in_long_shots(PIECE_SECONDS)?.into_iter();
    lanes.extend(Lane::spans("Activity", activity, duration));
    let cues = footage.cues()?.iter().map(|cue| (cue.start, cue.end).into());
    lanes.extend(Lane::spans("Subtitles", cues, duration));
    lanes.extend(stored("Written", names::TEXT)?);
    Ok(lanes)
}

/// A card for each of `events`, and for each shot or piece of what is left of one. Where that is too
/// many, neighbours share a card, which shows an event if it has one.
fn cards(shots: &[Shot], events: &[Span], duration: f64) -> Vec<Card> {
    // An event takes a card, and may add one by dividing the piece that it lies in.
    let spare_cards = MAX_CARDS.saturating_sub(2 * events.len()).max(1);
    let piece_seconds = PIECE_SECONDS.max(duration / spare_cards as f64);
    let is_event = |span: Span| {
        let later = events.partition_point(|event| event.end <= span.start);
        events.get(later).is_some_and(|event| event.overlaps(span))
    };
    let spans = shots.iter().map(|shot| Span { start: shot.0, end: shot.1 });
    let spans = spans.chain(shots.is_empty().then_some(Span { start: 0.0, end: duration }));
    let mut pieces: Vec<(Span, usize)> = Vec::new();
    let parts = |(shot, whole): (usize, Span)| {
        let next =
            move |part: &Span| (part.end < whole.end).then(|| whole.part_at(part.end, events));
        let parts = std::iter::successors(Some(whole.part_at(whole.start, events)), next);
        parts.map(move |part| (shot, part))
    };
    for (shot, span) in spans.enumerate().flat_map(parts) {
        let seconds = if is_event(span) { piece_seconds * 2.0 } else { piece_seconds };
        let count = (span.duration() / seconds).round().max(1.0);
        let at = |nth: usize| span.at(nth as f64 / count);
        pieces.extend(
            (0..count as usize).map(|nth| (Span { start: at(nth), end: at(nth + 1) }, shot)),
        );
    }
    let count = pieces.len().min(MAX_CARDS);
    let card = |nth: usize| {
        let group = &pieces[nth * pieces.len() / count..(nth + 1) * pieces.len() / count];
        let (first, last) = (group[0], group[group.len() - 1]);
        let longest = group.iter().max_by(|(a, _), (b, _)| {
            is_event(*a).cmp(&is_event(*b)).then(a.duration().total_cmp(&b.duration()))
        });
        Card {
            span: Span { start: first.0.start, end: last.0.end },
            shots: first.1..(last.1 + 1).min(shots.len()),
            pictured: *longest.unwrap_or(&first),
            has_event: group.iter().any(|(span, _)| is_event(*span)),
        }
    };
    (0..count).map(card).collect()
}

/// In base64.
fn picture(footage: &Footage, span: Span) -> Result<String> {
    let picture = footage.small_picture(footage.quick_time_in(span)?, PICTURE_SIDE)?;
    Ok(BASE64_STANDARD.encode(encode_jpeg(&picture, PICTURE_SIDE, 65)?))
}

fn words<'a>(cues: impl Iterator<Item = &'a Cue>, limit: usize) -> String {
    let words: Vec<&str> = cues.flat_map(|cue| cue.text.split_whitespace()).take(limit).collect();
    abbreviate(&words.join(" "), limit)
}

impl Card {
    fn render(&self, shots: &[Shot], picture: Option<Markup>, said: &str, written: &str) -> Markup {
        let mut clusters: Vec<String> =
            shots[self.shots.clone()].iter().map(|shot| shot.3.to_string()).collect();
        clusters.sort();
        clusters.dedup();
        let shot = shots.get(self.pictured.1);
        html! {
            figure.card.(shot.map_or_else(String::new, |shot| colour_of(shot.3)))
                data-tags=(serde_json::json!({"cluster": clusters})) data-from=(self.span.start) {
                @match shot {
                    Some(&(_, _, scene, cluster)) => {
                        (playing(self.span, "still plays", &html! {
                            @if let Some(picture) = picture { (picture) }
                            span.stamp { (times(self.span)) }
                        }))
                        p.place {
                            @if self.shots.len() == 1 { "Shot " (self.shots.start) } @else { (counted(self.shots.len(), "shot")) " from " (self.shots.start) }
                            @if self.has_event { " · activity" }
                            span { "scene " (scene) " · cluster " (cluster) }
                        }
                    }
                    None => (time_link(self.span)),
                }
                @if !written.is_empty() { p.written data-words dir="auto" title="Text on screen" { (written) } }
                @if !said.is_empty() { figcaption data-words dir="auto" { (said) } }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_event_has_a_card_with_its_own_edges() {
        let events: Vec<Span> =
            (1..=150).map(|nth| f64::from(nth) * 500.0).map(|at| (at, at + 4.0).into()).collect();
        let cards = cards(&[(0.0, 86_400.0, 0, 0)], &events, 86_400.0);
        let shown = cards.iter().filter(|card| card.has_event).map(|card| card.pictured.0);
        assert_eq!(shown.collect::<Vec<_>>(), events);
        assert!(cards.len() <= MAX_CARDS);
        assert!(cards.windows(2).all(|pair| pair[0].span.end == pair[1].span.start));
    }

    #[test]
    fn cards_tile_the_video_and_are_never_too_many() {
        let even = |count: usize, each: f64| -> Vec<Shot> {
            (0..count).map(|id| (id as f64 * each, (id + 1) as f64 * each, 0, 0)).collect()
        };
        for (shots, duration, expected) in [
            (even(7, 3.0), 21.0, 7),
            (even(1, 600.0), 600.0, 20),
            (even(1, 86_400.0), 86_400.0, MAX_CARDS),
            (even(9_999, 2.0), 19_998.0, MAX_CARDS),
            (Vec::new(), 90.0, 3),
        ] {
            let cards = cards(&shots, &[], duration);
            assert_eq!(cards.len(), expected);
            assert_eq!((cards[0].span.start, cards[expected - 1].span.end), (0.0, duration));
            assert!(cards.windows(2).all(|pair| pair[0].span.end == pair[1].span.start));
            assert_eq!(cards[expected - 1].shots.end, shots.len());
        }
    }
}
