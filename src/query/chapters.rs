//! The chapters, as of the tracks that there are now.

use anyhow::Result;

use super::footage::Footage;
use crate::base::Events;
use crate::index::{Table, names};
use crate::tracks::{Chapters, needs_captions};

impl Footage {
    /// They are built first if they are missing, or older than a track that they come from.
    pub fn chapters(&self, events: &Events) -> Result<Table> {
        if self.has_given_cues() {
            return self.chapters_of_given_cues(events);
        }
        let later = self.later_index();
        let index = later.as_deref().unwrap_or(self.index());
        match Chapters::are_current(index) {
            true => Ok(index.table(names::CHAPTERS)?.clone()),
            false => Ok(self.add_track(names::CHAPTERS, events)?.table(names::CHAPTERS)?.clone()),
        }
    }

    /// Whether they are missing, and can be made from the speech alone.
    pub fn lacks_spoken_chapters(&self) -> Result<bool> {
        let (cues, duration) = (self.cues()?, self.index().timeline()?.duration());
        Ok(self.index().listed(names::CHAPTERS).is_none() && !needs_captions(cues, duration))
    }

    /// The stored ones would quote speech that the question set withholds.
    fn chapters_of_given_cues(&self, events: &Events) -> Result<Table> {
        let (cues, timeline) = (self.cues()?, self.index().timeline()?);
        if self.has_pictures() && needs_captions(cues, timeline.duration()) {
            self.track(names::CAPTIONS, events)?;
        }
        let later = self.later_index();
        let contents = later.as_deref().unwrap_or(self.index()).contents(timeline, &[])?;
        Chapters::table(&contents, cues, events)
    }
}
