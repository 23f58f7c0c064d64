//! The models' part in finding an answer.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::lines::{Lines, best_first};
use super::odds::Signs;
use crate::base::Events;
use crate::base::cache::Lazy;
use crate::base::vector::dot;
use crate::models::{EXTRACTOR, Extractor, ModelFiles, RANKER, Ranker};
use crate::query::embedder::{Embedder, Languages};
use crate::query::footage::Footage;
use crate::query::span::Span;
use crate::query::supervisor::Supervisor;
use crate::text::Cue;
use crate::text::phrase::{content_stems, is_english, respelled};

/// These bound the cost of a question, however long the text.
const MAX_EMBEDDED: usize = 200;
const MAX_RANKED: usize = 10;
const MAX_READ: usize = 3;
/// Below this, the extractor's words say less about which line is meant than the ranker does.
const DOUBTFUL_MARGIN: f32 = -3.0;

pub struct Quote {
    /// The sentence or line that holds the answer.
    pub text: String,
    /// Of speech.
    pub span: Span,
    /// Its place among the passages that were given.
    pub passage: usize,
    /// There are none where the extractor does not know the language, or finds that none answer.
    pub words: Option<String>,
    pub probability: f32,
    pub relevance: f32,
    /// With its slips mended, as it was put to the models.
    pub question: String,
}

/// It loads its models when they are first needed.
pub struct AnswerFinder {
    ranker: Lazy<Ranker>,
    extractor: Lazy<Extractor>,
    events: Events,
}

/// What the models made of one stretch.
struct Reading {
    lines: Range<usize>,
    words: Option<String>,
    signs: Signs,
}

impl AnswerFinder {
    /// `events` hears of downloads.
    pub fn new(events: &Events) -> Self {
        Self { ranker: Lazy::default(), extractor: Lazy::default(), events: events.clone() }
    }

    /// Best first, as below.
    pub fn in_speech(
        &self,
        question: &str,
        footage: &Footage,
        range: Span,
        embedder: &Embedder,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Quote>> {
        let cues = footage.cues()?;
        let within = cues.iter().filter(|cue| range.overlaps((cue.start, cue.end).into()));
        let lines = Lines::spoken(&within.cloned().collect::<Vec<Cue>>());
        if lines.0.len() <= MAX_EMBEDDED {
            return self.find(question, &lines, None, embedder, supervisor);
        }
        footage.store_passages(&self.events, supervisor)?;
        let asked = embedder.sentences(Languages::Many, &[question.to_owned()], supervisor)?;
        let cosines = footage.cue_cosines(&asked[0], embedder, supervisor)?;
        let first_from = |time: f64| cues.partition_point(|cue| cue.start < time);
        let of_lines = lines.0.iter().map(|line| {
            let first = first_from(line.span.start);
            let own = cosines.iter().take(first_from(line.span.end).max(first + 1)).skip(first);
            own.copied().fold(0.0, f32::max)
        });
        self.find(question, &lines, Some(of_lines.collect()), embedder, supervisor)
    }

    pub fn in_passages(
        &self,
        question: &str,
        passages: &[&str],
        embedder: &Embedder,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Quote>> {
        self.find(question, &Lines::written(passages), None, embedder, supervisor)
    }

    /// `by_meaning` has a cosine for each line.
    fn find(
        &self,
        question: &str,
        lines: &Lines,
        by_meaning: Option<Vec<f32>>,
        embedder: &Embedder,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Quote>> {
        if lines.0.is_empty() {
            return Ok(Vec::new());
        }
        let (ranker, extractor) = supervisor.wait(|| self.models())?;
        let texts = lines.0.iter().map(|line| line.text.as_str());
        let question = respelled(question, texts, |word| extractor.knows(word));
        let by_words = lines.shared_words(&content_stems(&question));
        supervisor.go_on()?;
        let mut stretches = lines.stretches(std::slice::from_ref(&by_words), MAX_RANKED + 1);
        if stretches.len() > MAX_RANKED {
            let by_meaning = match by_meaning {
                Some(known) => known,
                None => meaning_of_likeliest(&question, lines, &by_words, embedder, supervisor)?,
            };
            stretches = lines.stretches(&[by_words, by_meaning], MAX_RANKED);
        }
        supervisor.go_on()?;
        let readings =
            supervisor.wait(|| read(&question, lines, &stretches, &ranker, &extractor))?;
        let texts: Vec<_> = readings.iter().map(|own| lines.text_of(own.lines.clone()).0).collect();
        let cosines = cosines(&question, &texts, embedder, supervisor)?;
        let quote = |((reading, text), cosine): ((Reading, String), f32)| {
            let (own, signs) = (&lines.0[reading.lines], Signs { cosine, ..reading.signs });
            Quote {
                text,
                span: Span { start: own[0].span.start, end: own[own.len() - 1].span.end },
                passage: own[0].passage,
                words: reading.words,
                probability: signs.probability(),
                relevance: signs.relevance(),
                question: question.clone(),
            }
        };
        let mut quotes: Vec<_> = readings.into_iter().zip(texts).zip(cosines).map(quote).collect();
        quotes.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        // Stretches overlap, so two may give one line.
        let mut seen = Vec::new();
        quotes.retain(|quote| {
            let key = (quote.passage, quote.span.start, quote.text.clone());
            !seen.contains(&key) && {
                seen.push(key);
                true
            }
        });
        Ok(quotes)
    }

    fn models(&self) -> Result<(Arc<Ranker>, Arc<Extractor>)> {
        let files = |name| ModelFiles::locate(name, &self.events);
        Ok((
            self.ranker.get_or_make(|| Ranker::load(&files(RANKER)?))?,
            self.extractor.get_or_make(|| Extractor::load(&files(EXTRACTOR)?))?,
        ))
    }
}

/// Their cosines are left to the caller.
fn read(
    question: &str,
    lines: &Lines,
    stretches: &[Range<usize>],
    ranker: &Ranker,
    extractor: &Extractor,
) -> Result<Vec<Reading>> {
    let texts: Vec<_> = stretches.iter().map(|run| lines.text_of(run.clone())).collect();
    let ranks = ranker.rank(question, &Vec::from_iter(texts.iter().map(|(text, _)| &**text)))?;
    let stems = content_stems(question);
    let read_one = |at: usize| {
        let ((text, starts), run) = (&texts[at], stretches[at].clone());
        let shared = stems.intersection(&content_stems(text)).count() as f32;
        let shared = shared / stems.len().max(1) as f32;
        let is_readable = is_english(question) && is_english(text);
        let extract = if is_readable { extractor.extract(question, text)? } else { None };
        let margin = extract.as_ref().map(|extract| extract.margin);
        let mut signs = Signs { rank: ranks[at], margin, shared, cosine: 0.0 };
        if let Some(extract) = extract.filter(|extract| extract.margin > DOUBTFUL_MARGIN) {
            let line_at = |byte| run.start + starts.partition_point(|&start| start <= byte) - 1;
            let lines = line_at(extract.bytes.start)..line_at(extract.bytes.end - 1) + 1;
            let words = Some(whole_words(text, extract.bytes).to_owned());
            return Ok(Reading { lines, words, signs });
        }
        let own = Vec::from_iter(lines.0[run.clone()].iter().map(|line| line.text.as_str()));
        let ranks = if own.len() == 1 { vec![signs.rank] } else { ranker.rank(question, &own)? };
        let best = best_first(&ranks)[0];
        signs.rank = signs.rank.max(ranks[best]);
        Ok(Reading { lines: run.start + best..run.start + best + 1, words: None, signs })
    };
    best_first(&ranks).into_par_iter().take(MAX_READ).map(read_one).collect()
}

/// A token may be part of a word, and half of a name or number is a wrong one.
fn whole_words(text: &str, bytes: Range<usize>) -> &str {
    let start = text[..bytes.start].trim_end_matches(|c: char| !c.is_whitespace()).len();
    let end = text.len() - text[bytes.end..].trim_start_matches(|c: char| !c.is_whitespace()).len();
    text[start..end].trim().trim_end_matches(['.', ',', ';', ':', '!', '?'])
}

/// A cosine for each line. Of many, only those that share the most words get one, and the rest 0.
fn meaning_of_likeliest(
    question: &str,
    lines: &Lines,
    by_words: &[f32],
    embedder: &Embedder,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<f32>> {
    let chosen = Vec::from_iter(best_first(by_words).into_iter().take(MAX_EMBEDDED));
    let texts = Vec::from_iter(chosen.iter().map(|&at| lines.0[at].text.clone()));
    let mut all = vec![0.0; by_words.len()];
    for (at, cosine) in chosen.into_iter().zip(cosines(question, &texts, embedder, supervisor)?) {
        all[at] = cosine;
    }
    Ok(all)
}

fn cosines(
    question: &str,
    texts: &[String],
    embedder: &Embedder,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<f32>> {
    let asked = embedder.sentences(Languages::Many, &[question.to_owned()], supervisor)?.remove(0);
    let vectors = embedder.sentences(Languages::Many, texts, supervisor)?;
    Ok(vectors.iter().map(|vector| dot(vector, &asked)).collect())
}
