//! Keeping a track that another replaces, as `speech.1`, and bringing it back when it is wanted.

use std::path::Path;

use super::options::Policy;
use super::sources;
use crate::base::Events;
use crate::index::provenance::{SubtitleSource, SubtitlesId};
use crate::index::{Contents, Track, TrackHeader, names};

pub struct Retention<'a> {
    /// Where the video is, or was.
    pub video: &'a Path,
    pub index_path: &'a Path,
    pub policy: Policy,
    pub events: &'a Events,
}

impl Retention<'_> {
    /// Puts a track in the stead of the one of its name.
    pub fn install(&self, contents: &mut Contents<'_>, track: Track) {
        let old = contents.remove(&track.header.name);
        let old = old.filter(|old| old.header.recipe != track.header.recipe);
        contents.tracks.push(track);
        if let Some(old) = old.filter(|old| self.is_worth_keeping(&old.header)) {
            let (name, spare) = (old.header.name.clone(), keep_aside(contents, old));
            self.events.note(format!("the earlier `{name}` stays in the index as `{spare}`"));
        }
    }

    /// Gives the name back to the latest sound track that lost it and that `suits`, if there is one.
    pub fn restore(
        &self,
        contents: &mut Contents<'_>,
        name: &str,
        suits: impl Fn(&Contents<'_>, &Track) -> bool,
    ) -> bool {
        let is_usable = |track: &&Track| {
            let Track { header, table } = track;
            header.name != name
                && header.base_name() == name
                && suits(contents, track)
                && table.is_sound(header.shape)
        };
        let spare = contents.tracks.iter().rfind(is_usable).map(|track| track.header.name.clone());
        let Some(mut track) = spare.and_then(|spare| contents.remove(&spare)) else { return false };
        track.header.name = name.to_owned();
        self.install(contents, track);
        true
    }

    /// Whether it could not be had again for nothing.
    fn is_worth_keeping(&self, header: &TrackHeader) -> bool {
        match (header.name.as_str(), SubtitlesId::of(header).map(|id| id.source)) {
            (names::SHOTS | names::EMBEDDINGS, _) => self.policy == Policy::Use,
            (_, Some(SubtitleSource::File { file, .. })) => {
                !sources::locations(&file, self.index_path).iter().any(|path| path.is_file())
            }
            (_, Some(SubtitleSource::Stream { .. })) => !self.video.exists(),
            _ => header.costly,
        }
    }
}

/// Adds a track under its own name or, if that is taken, with a number. Gives the name that it has.
pub fn keep_aside(contents: &mut Contents<'_>, mut track: Track) -> String {
    let base = track.header.name.clone();
    let is_twin = |own: &&Track| {
        own.header.base_name() == base
            && own.header.recipe == track.header.recipe
            && own.table.checksum() == track.table.checksum()
    };
    if let Some(twin) = contents.tracks.iter().find(is_twin) {
        return twin.header.name.clone();
    }
    let mut number = 0;
    while contents.track(&track.header.name).is_some() {
        number += 1;
        track.header.name = format!("{base}.{number}");
    }
    let name = track.header.name.clone();
    contents.tracks.push(track);
    name
}
