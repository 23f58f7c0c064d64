//! Ranking what is seen, said and written, across indexes, by one probability.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::entry::{Entry, Skipped};
use super::hit::{Kind, LibraryHit, Limit, Sought, keep_likeliest};
use super::indexes::Library;
use super::pictures::PictureQuery;
use super::shortlist::{Leads, Shortlist};
use super::words::{paraphrases, spoken_hits, written_hits};
use crate::base::Events;
use crate::base::text::counted;
use crate::query::embedder::{Embedder, Languages};
use crate::query::footage::Footage;
use crate::query::supervisor::{Supervisor, or_warn};
use crate::text::phrase::Keywords;

/// So many passages are embedded for one search and forgotten.
const PASSAGES_IN_PASSING: usize = 500;

impl Library {
    /// The likeliest hits. What cannot be searched is told, and added to `skipped` even if the search
    /// then fails.
    pub fn search(
        &self,
        sought: Sought<'_>,
        limit: impl Into<Limit>,
        embedder: &Embedder,
        skipped: &mut Vec<Skipped>,
        events: &Events,
    ) -> Result<Vec<LibraryHit>> {
        self.searcher(limit.into(), embedder, events).run(sought, skipped, &mut &*events)
    }

    pub(super) fn searcher<'a>(
        &'a self,
        limit: Limit,
        embedder: &'a Embedder,
        events: &'a Events,
    ) -> Search<'a> {
        Search {
            entries: &self.entries,
            only: self.only.as_deref(),
            encoder: self.encoder.as_deref(),
            uses_sketches: self.uses_sketches(),
            limit,
            embedder,
            events,
        }
    }
}

pub(super) struct Search<'a> {
    entries: &'a [Arc<Entry>],
    /// The one entry, if no folder is searched. The tracks that it lacks are built.
    only: Option<&'a Footage>,
    encoder: Option<&'a str>,
    uses_sketches: bool,
    limit: Limit,
    embedder: &'a Embedder,
    events: &'a Events,
}

impl Search<'_> {
    pub fn run(
        &self,
        sought: Sought<'_>,
        skipped: &mut Vec<Skipped>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<LibraryHit>> {
        let Self { entries, encoder, limit, embedder, events, .. } = *self;
        if let Sought::Text(text, _) = sought {
            ensure!(!text.trim().is_empty(), "the query is empty");
        }
        let pictures = match sought.includes(Kind::Picture) {
            true => PictureQuery::prepare(entries, encoder, sought, embedder, skipped, supervisor)?,
            false => PictureQuery::default(),
        };
        let written = sought.text_for(Kind::Text);
        if written.is_some() {
            self.prepare_screen_text(!sought.includes(Kind::Picture), supervisor)?;
        }
        let said = sought.text_for(Kind::Subtitles);
        let [spoken, shown] = [said, written].map(|text| text.map(Keywords::new));
        let hits_in = |entry: usize, footage: &Footage, leads: Option<&Leads>| {
            let mut hits =
                pictures.hits(entry, footage, leads.map(|own| &own.times[..]), events)?;
            if leads.is_some_and(|leads| !leads.has_words) {
                return Ok(hits);
            }
            if let Some(keywords) = &spoken {
                hits.extend(spoken_hits(keywords, entry, footage, limit.per_video)?);
            }
            if let Some(text) = written.filter(|_| footage.has_screen_text()) {
                hits.extend(written_hits(text, entry, &*footage.screen_text(events)?));
            }
            Ok(hits)
        };
        let keywords = [spoken.as_ref(), shown.as_ref()];
        let shortlist = (self.uses_sketches)
            .then(|| Shortlist::by_pictures_and_words(entries, &pictures, keywords, limit));
        let mut hits = self.gather(|_| true, shortlist, hits_in, skipped)?;
        keep_likeliest(&mut hits, limit);

        let has_cues = entries.iter().any(|entry| entry.has_subtitles);
        // Words that are found as they were asked for need no model.
        let is_settled = !sought.includes(Kind::Picture) && hits.iter().any(LibraryHit::is_good);
        if let Some(text) = said.filter(|_| has_cues && !is_settled) {
            let last = hits.last().filter(|_| hits.len() == limit.in_all);
            let to_beat = last.map_or(0.0, |hit| hit.probability);
            let found = self.by_meaning(text, to_beat, skipped, supervisor);
            hits.extend(or_warn(found, "speech is searched by its words only", supervisor)?);
        }
        if pictures.is_empty() && said.is_some() && !has_cues {
            events.note("there are no subtitles to search; --transcribe makes them");
        } else if pictures.is_empty() && said.is_none() && written.is_none() {
            events.note("there are no pictures to search");
        }
        keep_likeliest(&mut hits, limit);
        Ok(hits)
    }

    /// One video is read now. Reading a folder could take hours, so that is left to the user.
    fn prepare_screen_text(&self, is_needed: bool, supervisor: &mut dyn Supervisor) -> Result<()> {
        let unread = self.entries.iter().filter(|entry| entry.is_unread).count();
        match self.only {
            Some(footage) if is_needed || unread > 0 => {
                let read = supervisor.wait(|| footage.screen_text(self.events)).map(drop);
                let loss = "the text on screen is not searched";
                return if is_needed { read } else { or_warn(read, loss, supervisor) };
            }
            None if unread > 0 => self.events.note(format!(
                "the text on screen in {} is not searched; `probe index --with text` reads it",
                counted(unread, "video")
            )),
            _ => {}
        }
        Ok(())
    }

    fn by_meaning(
        &self,
        text: &str,
        to_beat: f32,
        skipped: &[Skipped],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<LibraryHit>> {
        let Self { entries, limit, embedder, events, .. } = *self;
        let count = limit.per_video;
        let meaning = |supervisor: &mut dyn Supervisor| {
            anyhow::Ok(
                embedder.sentences(Languages::Many, &[text.to_owned()], supervisor)?.remove(0),
            )
        };
        if let Some(footage) = self.only {
            let meaning = meaning(supervisor)?;
            footage.store_passages(events, supervisor)?;
            return paraphrases(&meaning, 0, footage, count, embedder, supervisor);
        }
        let missing = entries.iter().map(|entry| entry.missing_passages);
        let is_cheap = missing.clone().sum::<usize>() <= PASSAGES_IN_PASSING;
        if !is_cheap {
            events.note(format!(
                "the speech of {} is searched by its words only; `probe index --with passages` adds its meaning",
                counted(missing.filter(|&count| count > 0).count(), "video")
            ));
        }
        let is_searched = |entry: &Entry| {
            entry.has_subtitles
                && (is_cheap || entry.missing_passages == 0)
                && !skipped.iter().any(|file| entry.name().as_os_str() == file.video.as_str())
        };
        if !entries.iter().any(|entry| is_searched(entry)) {
            return Ok(Vec::new());
        }
        let meaning = meaning(supervisor)?;
        let hits_in = |entry: usize, footage: &Footage, _: Option<&Leads>| {
            paraphrases(&meaning, entry, footage, count, embedder, &mut &*events)
        };
        let shortlist =
            self.uses_sketches.then(|| Shortlist::by_meaning(entries, &meaning, to_beat, limit));
        self.gather(is_searched, shortlist, hits_in, &mut Vec::new())
    }

    /// The likeliest hits of each chosen video. One that fails is left out, unless all do.
    fn gather(
        &self,
        is_chosen: impl Fn(&Entry) -> bool + Sync,
        shortlist: Option<Shortlist>,
        hits_in: impl Fn(usize, &Footage, Option<&Leads>) -> Result<Vec<LibraryHit>> + Sync,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Vec<LibraryHit>> {
        if let Some(footage) = self.only {
            return hits_in(0, footage, None);
        }
        let search = |number: usize, entry: &Entry| {
            self.events.check_cancelled()?;
            let leads = shortlist.as_ref().and_then(|all| all.0[&number].as_ref());
            let footage = if leads.is_some() { entry.glance() } else { entry.open() }?;
            let mut hits = hits_in(number, &footage, leads)?;
            keep_likeliest(&mut hits, self.limit);
            anyhow::Ok(hits)
        };
        let is_listed = |number| shortlist.as_ref().is_none_or(|all| all.0.contains_key(&number));
        let chosen = self.entries.iter().enumerate();
        let chosen: Vec<_> =
            chosen.filter(|&(at, entry)| is_listed(at) && is_chosen(entry)).collect();
        let found = chosen.into_par_iter().map(|(number, entry)| (entry, search(number, entry)));
        let found: Vec<_> = found.collect();
        self.events.check_cancelled()?;
        let (mut hits, mut searched) = (Vec::new(), 0);
        for (entry, found) in found {
            searched += usize::from(found.is_ok());
            match found {
                Ok(found) => hits.extend(found),
                Err(error) if self.entries.len() == 1 => return Err(error),
                Err(error) => skipped.push(Skipped::tell(entry.name(), &error, self.events)),
            }
        }
        ensure!(searched > 0 || shortlist.is_some(), "no video could be searched");
        Ok(hits)
    }
}
