//! Ranking moments across indexes, by picture and by subtitles.

use std::sync::Arc;

use anyhow::{Result, ensure};
use image::RgbImage;
use rayon::prelude::*;
use serde::Serialize;

use super::shelf::{Entry, Shelf, Skipped};
use super::words::Phrase;
use crate::api::{Footage, Query, score_shots};
use crate::base::text::counted;
use crate::base::{Events, Fingerprint};
use crate::media::resize;
use crate::models::{Encoder, Fidelity, ModelFiles};

pub enum Sought<'a> {
    /// Looked for in one way, or in both.
    Text(&'a str, Option<Kind>),
    Picture(&'a RgbImage),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Picture,
    Subtitles,
}

pub struct Hit {
    /// Its video's place in the shelf's entries.
    pub entry: usize,
    pub kind: Kind,
    pub start: f64,
    pub end: f64,
    /// That of the best frame, or of the first cue.
    pub time: f64,
    /// Comparable within a kind only.
    pub score: f32,
    pub is_good: bool,
    pub text: Option<String>,
}

/// The best `count` hits. What cannot be searched is told, and added to the shelf's `skipped`.
pub fn search(
    shelf: &mut Shelf,
    sought: &Sought<'_>,
    count: usize,
    events: &Events,
) -> Result<Vec<Hit>> {
    let phrase = match sought {
        Sought::Text(text, None | Some(Kind::Subtitles)) => Some(Phrase::new(text)),
        _ => None,
    };
    let look = match sought {
        Sought::Text(_, Some(Kind::Subtitles)) => None,
        _ => Look::prepare(shelf, sought, events)?,
    };
    let hits_in = |(number, entry): (usize, &Entry)| {
        let footage = entry.open()?;
        let seen =
            look.iter().filter(|look| look.suits(entry)).map(|look| look.hits(number, &footage));
        let said = phrase.iter().map(|phrase| spoken_hits(phrase, number, &footage));
        seen.chain(said).map(|hits| Ok(best(hits?, count))).collect::<Result<Vec<_>>>()
    };
    let found: Vec<_> = shelf.entries.par_iter().enumerate().map(hits_in).collect();
    let (mut hits, mut searched) = (Vec::new(), 0);
    for (entry, found) in shelf.entries.iter().zip(found) {
        searched += usize::from(found.is_ok());
        match found {
            Ok(found) => hits.extend(found.into_iter().flatten()),
            Err(error) => shelf.skipped.push(Skipped::tell(entry.name(), &error, events)),
        }
    }
    ensure!(searched > 0, "no video could be searched");
    match (&look, &phrase) {
        (None, None) => events.note("there are no pictures to search"),
        (None, _) if !shelf.entries.iter().any(|entry| entry.has_subtitles) => {
            events.note("there are no subtitles to search; --transcribe makes them");
        }
        _ => {}
    }

    let (seen, said) = hits.into_iter().partition(|hit| hit.kind == Kind::Picture);
    let (seen, said) = (best(seen, count), best(said, count));
    let is_quotation = phrase.is_some_and(|phrase| phrase.is_distinctive());
    let said_leads = is_quotation && said.first().is_some_and(|hit| hit.is_good);
    Ok(in_turns(if said_leads { [said, seen] } else { [seen, said] }, count))
}

fn best(mut hits: Vec<Hit>, count: usize) -> Vec<Hit> {
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(count);
    hits
}

/// The two kinds' scores share no scale, so they take turns: the good hits, and then the weak.
fn in_turns(rankings: [Vec<Hit>; 2], count: usize) -> Vec<Hit> {
    let mut placed = Vec::new();
    for ranking in rankings {
        let good = ranking.partition_point(|hit| hit.is_good);
        let place = |(rank, hit): (usize, Hit)| {
            ((!hit.is_good, rank.checked_sub(good).unwrap_or(rank)), hit)
        };
        placed.extend(ranking.into_iter().enumerate().map(place));
    }
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().take(count).map(|(_, hit)| hit).collect()
}

fn spoken_hits(phrase: &Phrase, entry: usize, footage: &Footage) -> Result<Vec<Hit>> {
    let cues = footage.cues()?;
    let hits = phrase.find(&cues).into_iter().map(|passage| {
        let cues = &cues[passage.cues.clone()];
        let words: Vec<&str> = cues.iter().flat_map(|cue| cue.text.split_whitespace()).collect();
        Hit {
            entry,
            kind: Kind::Subtitles,
            start: cues[0].start,
            end: cues.iter().map(|cue| cue.end).fold(0.0, f64::max),
            time: cues[0].start,
            score: passage.score,
            is_good: passage.is_good(),
            text: Some(words.join(" ")),
        }
    });
    Ok(hits.collect())
}

/// The query as one encoder sees it. It means nothing to the vectors of another.
struct Look {
    query: Arc<Query>,
    weights: Fingerprint,
    good_score: f32,
}

impl Look {
    /// `None` if no index has pictures.
    fn prepare(shelf: &mut Shelf, sought: &Sought<'_>, events: &Events) -> Result<Option<Self>> {
        let Some(commonest) = shelf.commonest_encoder() else { return Ok(None) };
        let name = shelf.encoder.as_ref().unwrap_or(&commonest.name);
        let encoder = Encoder::open(ModelFiles::locate(name, events)?)?;
        let weights = encoder.fingerprint();

        let with_pictures =
            shelf.entries.iter().filter_map(|entry| Some((entry, entry.encoder.as_ref()?)));
        let (own, others): (Vec<_>, Vec<_>) =
            with_pictures.partition(|(_, used)| used.weights == weights);
        let remedy = format!("`probe index --force --encoder {name}` rebuilds them");
        ensure!(
            !own.is_empty(),
            "the indexes were made with other weights than those of {name}; {remedy}"
        );
        if let Some((first, used)) = others.first() {
            events.warn(format!(
                "the pictures of {} are left out, as another encoder indexed them ({} for {}); {remedy}",
                counted(others.len(), "video"),
                used.name,
                first.name().display()
            ));
        }
        shelf.skipped.extend(others.iter().map(|(entry, used)| Skipped {
            video: entry.name().display().to_string(),
            reason: format!("its pictures were indexed with another encoder, {}", used.name),
        }));

        let (query, good_score) = match sought {
            Sought::Text(text, _) => {
                let embedded = encoder.text_encoder(Fidelity::Normal)?.embed(text)?;
                if embedded.dropped_tokens > 0 {
                    let dropped = counted(embedded.dropped_tokens, "token");
                    events.warn(format!(
                        "the query is too long for the encoder, which ignores its last {dropped}"
                    ));
                }
                (
                    Query { pooled: embedded.pooled, tokens: embedded.tokens },
                    encoder.calibration().good_text,
                )
            }
            Sought::Picture(picture) => {
                let side = encoder.picture_side();
                let pooled = encoder
                    .picture_encoder(Fidelity::Normal)?
                    .embed(&resize(picture, side, side)?)?;
                (Query { pooled, tokens: Vec::new() }, encoder.calibration().good_picture)
            }
        };
        Ok(Some(Self { query: query.into(), weights, good_score }))
    }

    fn suits(&self, entry: &Entry) -> bool {
        entry.encoder.as_ref().is_some_and(|used| used.weights == self.weights)
    }

    fn hits(&self, entry: usize, footage: &Footage) -> Result<Vec<Hit>> {
        let hits = score_shots(footage, &self.query)?.into_iter().map(|shot| Hit {
            entry,
            kind: Kind::Picture,
            start: shot.span.start,
            end: shot.span.end,
            time: shot.time,
            score: shot.score,
            is_good: shot.score >= self.good_score,
            text: None,
        });
        Ok(hits.collect())
    }
}
