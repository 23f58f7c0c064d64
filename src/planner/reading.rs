//! What a question asks for, of what, and where.

use std::ops::Range;

use super::features::Words;
use super::glossary::Glossary;
use super::learned::Learned;
use super::tags::{self, Tag};
use super::times::{self, Stated};

/// A wrong place hides the answer, where no place only makes it harder to find.
const LIKELY_PLACE: f32 = 0.5;
/// A time in the question may be its topic: "the 9:30 meeting".
const POSSIBLY_A_TIME: f32 = 0.05;
/// In words, as "in front of".
const LONGEST_LINK: usize = 3;
const ANCHORED: [&str; 3] = ["after", "before", "during"];

#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    Anywhere,
    Stated(Stated),
    /// "start", "middle" or "end".
    Part(String),
    /// "first", "second", "third" or "last", of the subject.
    Instance(String),
    /// "after", "before" or "during", and of what.
    Anchored(String, String),
}

/// Its texts are as they were typed; `glossary` puts them into plain English.
pub struct Reading {
    /// Likeliest first, with their probabilities.
    pub kinds: Vec<(String, f32)>,
    pub place: Place,
    /// More than one if the question compares things.
    pub subjects: Vec<String>,
    /// The longest subject, with those that only a few words part from it: "a man" "at a desk".
    pub description: Option<String>,
    /// The question without its place and its chatter.
    pub asked: String,
    pub glossary: Glossary,
}

impl Reading {
    pub fn new(typed: &[&str], states: &[Vec<f32>], learned: &Learned) -> Self {
        let words = Words::new(typed, states, &learned.mean_state);
        let each = words.of_each().into_iter().map(|word| learned.tags.probabilities(&word));
        let mut tags = tags::likeliest(&each.collect::<Vec<_>>());
        keep_quotations_whole(typed, &mut tags);
        let whole = words.of_whole(&tags);

        let place = place(typed, &mut tags, &learned.places.ranked(&whole));
        let is_english = learned.languages.probabilities(&whole)[0] >= 0.5;
        let is_asked = |at: &usize| matches!(tags[*at], Tag::Frame | Tag::Subject);
        let asked = Vec::from_iter((0..typed.len()).filter(is_asked).map(|at| typed[at])).join(" ");
        let subjects = tags::runs(&tags, Tag::Subject).into_iter().map(|run| phrase(typed, run));
        Self {
            kinds: learned.kinds.ranked(&whole),
            place,
            subjects: subjects.filter(|subject| subject.contains(char::is_alphanumeric)).collect(),
            description: description(typed, &tags),
            asked: if asked.contains(char::is_alphanumeric) { asked } else { typed.join(" ") },
            glossary: if is_english {
                Glossary::English
            } else {
                Glossary::for_text(&typed.join(" "))
            },
        }
    }
}

fn keep_quotations_whole(typed: &[&str], tags: &mut [Tag]) {
    for run in tags::quotations(typed) {
        let count = |tag: &Tag| tags[run.clone()].iter().filter(|own| *own == tag).count();
        let commonest = [Tag::Anchor, Tag::Subject].into_iter().max_by_key(count);
        if let Some(tag) = commonest.filter(|tag| count(tag) > 0) {
            tags[run].fill(tag);
        }
    }
}

fn description(typed: &[&str], tags: &[Tag]) -> Option<String> {
    let mut runs = tags::runs(tags, Tag::Subject);
    runs.dedup_by(|next, last| {
        let is_joined = next.start - last.end <= LONGEST_LINK
            && tags[last.end..next.start].iter().all(|tag| *tag == Tag::Frame)
            && typed[last.end - 1..next.start]
                .iter()
                .all(|own| own.ends_with(char::is_alphanumeric));
        last.end = if is_joined { next.end } else { last.end };
        is_joined
    });
    let phrases = runs.into_iter().map(|run| phrase(typed, run));
    phrases.filter(|own| own.contains(char::is_alphanumeric)).max_by_key(String::len)
}

/// Also makes the tags agree with it.
fn place(typed: &[&str], tags: &mut [Tag], ranked: &[(String, f32)]) -> Place {
    let (likeliest, probability) = (ranked[0].0.as_str(), ranked[0].1);
    let is_anchored = ANCHORED.contains(&likeliest) && probability >= LIKELY_PLACE;
    if is_anchored && !tags.contains(&Tag::Anchor) {
        let last_subject = tags::runs(tags, Tag::Subject).pop().unwrap_or_default();
        tags[last_subject].fill(Tag::Anchor);
    }
    let may_be_a_time = ranked.iter().any(|(name, p)| name == "time" && *p >= POSSIBLY_A_TIME);
    let quoted = tags::quotations(typed);
    let tells_time = |at: &usize| {
        (tags[*at] == Tag::Aside
            || may_be_a_time && (tags[*at] != Tag::Subject || likeliest == "time"))
            && !quoted.iter().any(|run| run.contains(at))
    };
    let text = Vec::from_iter((0..typed.len()).filter(tells_time).map(|at| typed[at])).join(" ");
    let stated = times::stated_in(&text);
    let anchor = tags::runs(tags, Tag::Anchor).into_iter().max_by_key(Range::len);
    if let Some(run) = anchor.filter(|_| is_anchored && stated.is_none()) {
        return Place::Anchored(likeliest.to_owned(), phrase(typed, run));
    }
    // With nothing to anchor, these words say what is meant.
    let meant = if tags.contains(&Tag::Subject) { Tag::Frame } else { Tag::Subject };
    tags.iter_mut().filter(|tag| **tag == Tag::Anchor).for_each(|tag| *tag = meant);
    match (stated, likeliest) {
        (Some(stated), _) => Place::Stated(stated),
        _ if probability < LIKELY_PLACE => Place::Anywhere,
        (_, "start" | "middle" | "end") => Place::Part(likeliest.to_owned()),
        (_, "first" | "second" | "third" | "last") => Place::Instance(likeliest.to_owned()),
        _ => Place::Anywhere,
    }
}

/// Quotation marks stay, since they tell that the words are exact.
fn phrase(typed: &[&str], run: Range<usize>) -> String {
    typed[run].join(" ").trim_matches([' ', '.', ',', ':', ';', '?', '!', '¿', '¡']).to_owned()
}
