//! Ranking moments across indexes, by picture and by subtitles.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::hit::{Kind, LibraryHit, Sought};
use super::indexes::{Entry, Library, Skipped};
use super::pictures::PictureQuery;
use crate::base::Events;
use crate::query::embedder::Embedder;
use crate::query::footage::Footage;
use crate::query::transcript::span_of;
use crate::text::phrase::Keywords;

impl Library {
    /// The best `count` hits. What cannot be searched is told, and added to `skipped` even if the search
    /// then fails.
    pub fn search(
        &self,
        sought: Sought<'_>,
        count: usize,
        embedder: &Embedder,
        skipped: &mut Vec<Skipped>,
        events: &Events,
    ) -> Result<Vec<LibraryHit>> {
        if let Sought::Text(text, _) = sought {
            ensure!(!text.trim().is_empty(), "the query is empty");
        }
        let keywords = match sought {
            Sought::Text(text, None | Some(Kind::Subtitles)) => Some(Keywords::new(text)),
            _ => None,
        };
        let pictures = match sought {
            Sought::Text(_, Some(Kind::Subtitles)) => None,
            _ => PictureQuery::prepare(self, sought, embedder, skipped, events)?,
        };
        let hits_in = |(number, entry): (usize, &Entry)| {
            events.check_cancelled()?;
            let footage = entry.open()?;
            let seen = pictures.iter().map(|query| query.hits(number, &footage, count, events));
            let said =
                keywords.iter().map(|keywords| spoken_hits(keywords, number, &footage, count));
            seen.chain(said).collect::<Result<Vec<_>>>()
        };
        let found: Vec<_> = self.entries.par_iter().enumerate().map(hits_in).collect();
        events.check_cancelled()?;
        let (mut hits, mut searched) = (Vec::new(), 0);
        for (entry, found) in self.entries.iter().zip(found) {
            searched += usize::from(found.is_ok());
            match found {
                Ok(found) => hits.extend(found.into_iter().flatten()),
                Err(error) if self.entries.len() == 1 => return Err(error),
                Err(error) => skipped.push(Skipped::tell(entry.name(), &error, events)),
            }
        }
        ensure!(searched > 0, "no video could be searched");
        match (&pictures, &keywords) {
            (None, None) => events.note("there are no pictures to search"),
            (None, _) if !self.entries.iter().any(|entry| entry.has_subtitles) => {
                events.note("there are no subtitles to search; --transcribe makes them");
            }
            _ => {}
        }

        let (seen, said) = hits.into_iter().partition(|hit| hit.kind == Kind::Picture);
        let (seen, said) = (best(seen, count), best(said, count));
        let is_quotation = keywords.is_some_and(|keywords| keywords.is_distinctive());
        let said_leads = is_quotation && said.first().is_some_and(|hit| hit.is_good);
        Ok(in_turns(if said_leads { [said, seen] } else { [seen, said] }, count))
    }
}

fn best(mut hits: Vec<LibraryHit>, count: usize) -> Vec<LibraryHit> {
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(count);
    hits
}

/// The two kinds' scores share no scale, so they take turns: the good hits, and then the weak.
fn in_turns(rankings: [Vec<LibraryHit>; 2], count: usize) -> Vec<LibraryHit> {
    let mut placed = Vec::new();
    for ranking in rankings {
        let good = ranking.partition_point(|hit| hit.is_good);
        let place = |(rank, hit): (usize, LibraryHit)| {
            ((!hit.is_good, rank.checked_sub(good).unwrap_or(rank)), hit)
        };
        placed.extend(ranking.into_iter().enumerate().map(place));
    }
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().take(count).map(|(_, hit)| hit).collect()
}

fn spoken_hits(
    keywords: &Keywords,
    entry: usize,
    footage: &Footage,
    count: usize,
) -> Result<Vec<LibraryHit>> {
    let transcript = footage.transcript()?;
    let hits = transcript.rank(keywords).into_iter().take(count).map(|found| {
        let cues = &transcript.cues()[found.cues.clone()];
        let words: Vec<&str> = cues.iter().flat_map(|cue| cue.text.split_whitespace()).collect();
        LibraryHit {
            entry,
            kind: Kind::Subtitles,
            span: span_of(cues),
            time: cues[0].start,
            score: found.score,
            is_good: found.is_good(),
            text: Some(words.join(" ")),
        }
    });
    Ok(hits.collect())
}
