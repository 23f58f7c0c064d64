//! From speech, headings, scenes and captions to chapters.

use anyhow::Result;

use super::boundaries::{self, Change, STRONG, usual_count};
use super::material::{Material, says_enough};
use super::titles::{self, Embed};
use super::topics::{self, Sentence};
use crate::text::Cue;

/// Seconds. People speak of a slide a little before or after they turn to it.
const SPEECH_REACH: f64 = 5.0;
/// Screen text is read twice a second, and a scene's start is exact.
const TEXT_REACH: f64 = 1.0;
/// What is left of a change while the speech, or a slide's heading, goes on through it.
const DAMPING: f32 = 0.35;
/// Headings that are up for less of a chapter, or of the video, are more likely signs.
const HEADED_SHARE: f64 = 0.4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Heading,
    Speech,
    Caption,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Quote {
    pub text: String,
    pub source: Source,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Chapter {
    pub start: f64,
    pub end: f64,
    pub title: Option<Quote>,
    pub sentence: Option<Quote>,
}

/// They tile the video. Only a video with nothing to quote has a chapter without a title.
pub fn outline(material: &Material, embed: &Embed<'_>) -> Result<Vec<Chapter>> {
    let texts = Vec::from_iter(material.sentences.iter().map(|cue| cue.text.as_str()));
    let meanings = if texts.is_empty() { Vec::new() } else { embed(&texts)? };
    let sentences = material.sentences.iter().cloned().zip(meanings);
    let sentences = Vec::from_iter(sentences.map(|(cue, meaning)| Sentence { cue, meaning }));

    let edges = boundaries::edges(&changes(material, &sentences), material.duration);
    let mut chapters: Vec<Chapter> = Vec::new();
    for (&start, &end) in edges.iter().zip(&edges[1..]) {
        let chapter = describe(start, end, material, &sentences, &chapters, embed)?;
        match chapters.last_mut() {
            Some(last) if chapter.title.is_none() || chapter.title == last.title => last.end = end,
            Some(last) if last.title.is_none() => *last = Chapter { start: last.start, ..chapter },
            _ => chapters.push(chapter),
        }
    }
    Ok(chapters)
}

fn overlap(cue: &Cue, start: f64, end: f64) -> f64 {
    (cue.end.min(end) - cue.start.max(start)).max(0.0)
}

/// The first of those that take up the most of the range.
fn longest(cues: &[Cue], start: f64, end: f64) -> Option<&Cue> {
    let seconds = |cue: &Cue| overlap(cue, start, end);
    let within = cues.iter().rev().filter(|cue| seconds(cue) > 0.0);
    within.max_by(|a, b| seconds(a).total_cmp(&seconds(b)))
}

fn are_headed(headings: &[Cue], start: f64, end: f64) -> bool {
    let seconds: f64 = headings.iter().map(|heading| overlap(heading, start, end)).sum();
    seconds >= HEADED_SHARE * (end - start)
}

fn changes(material: &Material, sentences: &[Sentence]) -> Vec<Change> {
    let Material { duration, headings, .. } = material;
    let damped = |change: Change, goes_on: bool| Change {
        strength: change.strength * if goes_on { DAMPING } else { 1.0 },
        ..change
    };
    let reach = boundaries::usual_length(*duration) / 2.0;
    let is_spoken = |start, end| {
        let within = material.sentences.iter().filter(|cue| overlap(cue, start, end) > 0.0);
        says_enough(within, reach)
    };
    let keeps_heading = |time: f64, margin: f64| {
        headings.iter().any(|heading| heading.start + margin < time && time < heading.end - margin)
    };
    let scenes = material.scene_changes.iter().map(|&change| {
        let time = change.time;
        let is_spoken_over = is_spoken(time - reach, time) && is_spoken(time, time + reach);
        damped(change, is_spoken_over || keeps_heading(time, TEXT_REACH))
    });
    let strength = if are_headed(headings, 0.0, *duration) { STRONG + 0.05 } else { 0.3 };
    // What has no heading, such as a demonstration, starts where one goes.
    let starts = headings.iter().map(|heading| heading.start);
    let gaps = headings.iter().zip(starts.clone().skip(1).chain([*duration]));
    let ends = gaps.filter(|(own, next)| next - own.end > SPEECH_REACH).map(|(own, _)| own.end);
    let slides = starts.chain(ends).map(|time| Change { time, strength });
    let seen = boundaries::joined(scenes.collect(), slides.collect(), TEXT_REACH);
    let topics = topics::changes(sentences, usual_count(*duration)).into_iter();
    let topics = topics.map(|change| damped(change, keeps_heading(change.time, SPEECH_REACH)));
    boundaries::joined(seen, topics.collect(), SPEECH_REACH.min(reach / 2.0))
}

fn describe(
    start: f64,
    end: f64,
    material: &Material,
    sentences: &[Sentence],
    earlier: &[Chapter],
    embed: &Embed<'_>,
) -> Result<Chapter> {
    let quote = |text: &str, source| Quote { text: text.to_owned(), source };
    let is_inside = |own: &&Sentence| (start..end).contains(&own.cue.start.midpoint(own.cue.end));
    let mut spoken = Vec::from_iter(sentences.iter().filter(is_inside));
    let is_headed = are_headed(&material.headings, start, end);
    let heading = longest(&material.headings, start, end);
    // Beside a heading, a caption must be of that slide.
    let caption = match heading.filter(|_| is_headed) {
        Some(slide) => longest(&material.captions, slide.start.max(start), slide.end.min(end)),
        None => longest(&material.captions, start, end),
    };
    if caption.is_some() && !says_enough(spoken.iter().map(|own| &own.cue), end - start) {
        spoken.clear();
    }
    let sentence = match titles::central_sentence(&spoken) {
        Some(text) => Some(quote(text, Source::Speech)),
        None => caption.map(|cue| quote(&cue.text, Source::Caption)),
    };

    let heading = heading
        .filter(|_| is_headed || sentence.is_none())
        .map(|cue| quote(titles::opening(&cue.text), Source::Heading));
    // The second half of a long slide is better named by what is said in it.
    let is_repeated = earlier.last().is_some_and(|last| last.title == heading);
    let title = match heading {
        Some(heading) if !is_repeated || spoken.is_empty() => Some(heading),
        _ => {
            let titles = || earlier.iter().filter_map(|chapter| chapter.title.as_ref());
            let is_taken = |text: &str| titles().any(|own| own.text.eq_ignore_ascii_case(text));
            let phrase = titles::key_phrase(&spoken, is_taken, embed)?;
            let opening =
                sentence.as_ref().map(|own| quote(titles::opening(&own.text), own.source));
            phrase.map(|text| quote(&text, Source::Speech)).or(opening)
        }
    };
    Ok(Chapter { start, end, title, sentence })
}
