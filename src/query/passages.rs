//! Searching the subtitles by meaning.

use anyhow::Result;

use super::embedder::{Embedder, Languages};
use super::footage::Footage;
use super::span::Span;
use super::supervisor::{Supervisor, or_warn};
use crate::base::Events;
use crate::base::vector::dot;
use crate::index::{Index, Table, Vectors, names};
use crate::text::Cue;
use crate::text::passages::{passage, passage_texts, text_of};
use crate::tracks::Passages;

const BATCH: usize = 64;
const WORTH_STORING: usize = 50;

pub struct Passage {
    pub span: Span,
    pub text: String,
    pub score: f32,
}

/// The `count` passages nearest in meaning to an English `query`, best first. They share no cue.
pub fn search_passages(
    cues: &[Cue],
    query: &str,
    count: usize,
    embedder: &Embedder,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<Passage>> {
    if cues.is_empty() {
        return Ok(Vec::new());
    }
    let query = embedder.sentences(Languages::English, &[query.to_owned()], supervisor)?.remove(0);
    Ok(best(cues, &cosines(cues, &query, Languages::English, embedder, supervisor)?, count))
}

impl Footage {
    /// The same for a vector of [`Languages::Many`]. Passages that the index lacks are embedded.
    pub(super) fn nearest_passages(
        &self,
        query: &[f32],
        count: usize,
        embedder: &Embedder,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Passage>> {
        Ok(best(self.cues()?, &self.cue_cosines(query, embedder, supervisor)?, count))
    }

    /// One for the passage that each cue opens.
    pub(super) fn cue_cosines(
        &self,
        query: &[f32],
        embedder: &Embedder,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<f32>> {
        let (cues, stored) = (self.cues()?, self.stored_passages());
        let vectors = stored.as_ref().filter(|table| table.rows == cues.len());
        match vectors.and_then(Vectors::of) {
            Some(vectors) => Ok((0..cues.len()).map(|row| dot(&vectors.get(row), query)).collect()),
            None => cosines(cues, query, Languages::Many, embedder, supervisor),
        }
    }

    /// Builds their track if they are many, so that only the first search pays for them.
    pub(super) fn store_passages(
        &self,
        events: &Events,
        supervisor: &mut dyn Supervisor,
    ) -> Result<()> {
        if self.missing_passages() >= WORTH_STORING && !self.has_given_cues() {
            let stored = supervisor.wait(|| self.add_track(names::PASSAGES, events));
            or_warn(stored.map(drop), "the passages are not stored", supervisor)?;
        }
        Ok(())
    }

    /// How many passages a search by meaning would have to embed.
    pub(super) fn missing_passages(&self) -> usize {
        match self.has_given_cues() {
            true => self.cues().map_or(0, <[Cue]>::len),
            false if self.with_latest_index(has_current_passages) => 0,
            false => self.cue_count().unwrap_or(0),
        }
    }

    pub(super) fn stored_passages(&self) -> Option<Table> {
        let read = |index: &Index| index.table(names::PASSAGES).ok().cloned();
        (self.missing_passages() == 0).then(|| self.with_latest_index(read))?
    }

    fn with_latest_index<T>(&self, read: impl FnOnce(&Index) -> T) -> T {
        read(self.later_index().as_deref().unwrap_or(self.index()))
    }
}

/// A change of subtitles leaves the track as it was, since updating them must need no model.
fn has_current_passages(index: &Index) -> bool {
    index.listed(names::PASSAGES).zip(index.cue_track()).is_some_and(|(passages, cues)| {
        passages.header.recipe == Passages::recipe(&cues.header.name)
            && passages.header.inputs.get(&cues.header.name).copied() == cues.checksum
    })
}

fn cosines(
    cues: &[Cue],
    query: &[f32],
    languages: Languages,
    embedder: &Embedder,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<f32>> {
    let mut cosines = Vec::new();
    for batch in passage_texts(cues).chunks(BATCH) {
        supervisor.go_on()?;
        let vectors = embedder.sentences(languages, batch, supervisor)?;
        cosines.extend(vectors.iter().map(|vector| dot(vector, query)));
    }
    Ok(cosines)
}

/// `scores` has one for the passage that each cue opens.
fn best(cues: &[Cue], scores: &[f32], count: usize) -> Vec<Passage> {
    let mut ranked = Vec::from_iter(0..cues.len());
    ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut is_taken = vec![false; cues.len()];
    let take = |first: usize| {
        let own = passage(cues, first);
        if is_taken[own.clone()].contains(&true) {
            return None;
        }
        is_taken[own.clone()].fill(true);
        let span = Span { start: cues[first].start, end: cues[own.end - 1].end };
        Some(Passage { span, text: text_of(&cues[own]), score: scores[first] })
    };
    ranked.into_iter().filter_map(take).take(count).collect()
}
