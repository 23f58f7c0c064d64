//! Any track's rows, by name.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::footage::Footage;
use super::screen_text::ScreenText;
use super::span::Span;
use crate::base::Events;
use crate::index::{Index, Shape, Table, names};

/// A track as an index lists it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TrackInfo {
    /// The name to read it by.
    pub name: String,
    /// What its rows are.
    pub shape: Shape,
    /// How many there are.
    pub rows: usize,
    /// What they take in the index.
    pub bytes: usize,
    /// The model that made it, if one did.
    pub model: Option<String>,
}

impl Footage {
    pub fn tracks(&self) -> Vec<TrackInfo> {
        let later = self.later_index();
        let index = later.as_deref().unwrap_or(self.index());
        let listed = index.tracks().iter().map(|track| TrackInfo {
            name: track.header.name.clone(),
            shape: track.header.shape,
            rows: track.rows,
            bytes: track.bytes,
            model: track.header.recipe.model.clone(),
        });
        listed.collect()
    }

    /// Whether [`Self::screen_text`] is had for nothing.
    pub fn has_screen_text(&self) -> bool {
        self.tracks().iter().any(|track| track.name == names::TEXT)
    }

    /// The video is read first if the index lacks the track, which takes a while.
    pub fn screen_text(&self, events: &Events) -> Result<Arc<ScreenText>> {
        if let Some(known) = self.screen_text.get() {
            return Ok(Arc::clone(known));
        }
        let read = ScreenText::new(self.track(names::TEXT, events)?.to_rows());
        Ok(Arc::clone(self.screen_text.get_or_init(|| read.into())))
    }

    /// A track that probe can build is built if it is missing, and then stays in the index.
    pub fn track(&self, name: &str, events: &Events) -> Result<Table> {
        if name == names::CHAPTERS {
            return self.chapters(events);
        }
        let base_name = name.split('.').next().unwrap_or(name);
        if self.has_given_cues() && [names::SUBTITLES, names::SPEECH].contains(&base_name) {
            ensure!(
                name == names::SUBTITLES,
                "the question set decides the subtitles, so `{name}` is withheld"
            );
            return Table::of_cues(self.cues()?);
        }
        let read = |index: &Index| {
            let has_changed = |(input, seen): &(&String, &u32)| {
                index.listed(input).is_none_or(|now| now.checksum != Some(**seen))
            };
            if let Some((input, _)) = index.listed(name)?.header.inputs.iter().find(has_changed) {
                events.warn(format!("the track `{name}` was made from an earlier `{input}`"));
            }
            Some(index.table(name).cloned().map_err(Into::into))
        };
        if let Some(table) = read(self.index()).or_else(|| read(&*self.later_index()?)) {
            return table;
        }
        if names::BUILT_IN.contains(&name) && ![names::SUBTITLES, names::SPEECH].contains(&name) {
            self.check_pictures()?;
        }
        // A video may have no subtitles, or no sound.
        read(&*self.add_track(name, events)?).unwrap_or_else(|| Table::of_cues(&[]))
    }
}

/// The numbers of the rows that overlap `range`.
pub fn rows_within(table: &Table, range: Span) -> Vec<usize> {
    let (starts, ends) = table.bounds().unwrap_or_default();
    let candidates = 0..starts.partition_point(|&start| start <= range.end);
    candidates.filter(|&row| range.overlaps((starts[row], ends[row]).into())).collect()
}
