//! Ranking what is seen, said and written, across indexes, by one probability.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::hit::{Kind, LibraryHit, Sought, keep_likeliest};
use super::indexes::{Entry, Library, Skipped};
use super::pictures::PictureQuery;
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
    /// The `count` likeliest hits. What cannot be searched is told, and added to `skipped` even if the
    /// search then fails.
    pub fn search(
        &self,
        sought: Sought<'_>,
        count: usize,
        embedder: &Embedder,
        skipped: &mut Vec<Skipped>,
        events: &Events,
    ) -> Result<Vec<LibraryHit>> {
        let (entries, only, encoder) =
            (&self.entries, self.only.as_deref(), self.encoder.as_deref());
        let search = Search { entries, only, encoder, count, embedder, events };
        search.run(sought, skipped, &mut &*events)
    }
}

impl Footage {
    /// The same in this video alone.
    pub fn search_all(
        &self,
        query: &str,
        count: usize,
        embedder: &Embedder,
        events: &Events,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<LibraryHit>> {
        let entries = &[self.into()];
        let search = Search { entries, only: Some(self), encoder: None, count, embedder, events };
        search.run(Sought::Text(query, None), &mut Vec::new(), supervisor)
    }
}

struct Search<'a> {
    entries: &'a [Entry],
    /// The one entry, if no folder is searched. The tracks that it lacks are built.
    only: Option<&'a Footage>,
    encoder: Option<&'a str>,
    count: usize,
    embedder: &'a Embedder,
    events: &'a Events,
}

impl Search<'_> {
    fn run(
        &self,
        sought: Sought<'_>,
        skipped: &mut Vec<Skipped>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<LibraryHit>> {
        let Self { entries, encoder, count, embedder, events, .. } = *self;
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
        let keywords = said.map(Keywords::new);
        let hits_in = |entry: usize, footage: &Footage| {
            let mut hits = pictures.hits(entry, footage, events)?;
            if let Some(keywords) = &keywords {
                hits.extend(spoken_hits(keywords, entry, footage, count)?);
            }
            if let Some(text) = written.filter(|_| footage.has_screen_text()) {
                hits.extend(written_hits(text, entry, &*footage.screen_text(events)?));
            }
            Ok(hits)
        };
        let mut hits = self.gather(|_| true, hits_in, skipped)?;

        let has_cues = entries.iter().any(|entry| entry.has_subtitles);
        // Words that are found as they were asked for need no model.
        let is_settled = !sought.includes(Kind::Picture) && hits.iter().any(LibraryHit::is_good);
        if let Some(text) = said.filter(|_| has_cues && !is_settled) {
            let found = self.by_meaning(text, skipped, supervisor);
            hits.extend(or_warn(found, "speech is searched by its words only", supervisor)?);
        }
        if pictures.is_empty() && said.is_some() && !has_cues {
            events.note("there are no subtitles to search; --transcribe makes them");
        } else if pictures.is_empty() && said.is_none() && written.is_none() {
            events.note("there are no pictures to search");
        }
        keep_likeliest(&mut hits, count);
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
        skipped: &[Skipped],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<LibraryHit>> {
        let Self { entries, count, embedder, events, .. } = *self;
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
        if !entries.iter().any(is_searched) {
            return Ok(Vec::new());
        }
        let meaning = meaning(supervisor)?;
        let hits_in = |entry: usize, footage: &Footage| {
            paraphrases(&meaning, entry, footage, count, embedder, &mut &*events)
        };
        self.gather(is_searched, hits_in, &mut Vec::new())
    }

    /// The likeliest hits of each chosen video. One that fails is left out, unless all do.
    fn gather(
        &self,
        is_chosen: impl Fn(&Entry) -> bool + Sync,
        hits_in: impl Fn(usize, &Footage) -> Result<Vec<LibraryHit>> + Sync,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Vec<LibraryHit>> {
        if let Some(footage) = self.only {
            return hits_in(0, footage);
        }
        let search = |number: usize, entry: &Entry| {
            self.events.check_cancelled()?;
            let mut hits = hits_in(number, &entry.open()?)?;
            keep_likeliest(&mut hits, self.count);
            anyhow::Ok(hits)
        };
        let chosen = self.entries.par_iter().enumerate().filter(|(_, entry)| is_chosen(entry));
        let found: Vec<_> = chosen.map(|(number, entry)| (entry, search(number, entry))).collect();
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
        ensure!(searched > 0, "no video could be searched");
        Ok(hits)
    }
}
