//! Correcting an index of format 1, whose times count from the first picture and not from zero.

use std::path::Path;

use anyhow::{Context, Result};

use crate::base::clock::tidy;
use crate::index::provenance::{SpeechId, SubtitleSource, SubtitlesId};
use crate::index::{Contents, Index, IndexError, Track, names};
use crate::media;

/// The seconds by which the index's times are early. It is 0 until the video is at hand.
pub fn error_of(index: &Index, video: Option<&Path>) -> Result<f64> {
    match video.filter(|_| index.metadata().timing.lead.is_none()) {
        Some(video) => media::lead_of(video, index.timeline()?.origin()),
        None => Ok(0.0),
    }
}

/// Moves every track by `lead` seconds. Nothing is decoded.
pub fn correct(contents: &mut Contents<'_>, lead: f64, index_path: &Path) -> Result<()> {
    contents.timeline.timing.lead = Some(lead);
    if lead == 0.0 {
        return Ok(());
    }
    let source = |track: &Track| SubtitlesId::of(&track.header).map(|id| id.source);
    // A stream's cues before the first picture were lost, so it is read again.
    contents.tracks.retain(|track| !matches!(source(track), Some(SubtitleSource::Stream { .. })));
    let mut checksums = Vec::new();
    // A file's cues always counted from where a player starts.
    for Track { header, table } in
        contents.tracks.iter_mut().filter(|track| source(track).is_none())
    {
        let is_speech = header.base_name() == names::SPEECH;
        // The first picture is on screen from zero.
        let new_time = |time: f64| if time == 0.0 && !is_speech { 0.0 } else { tidy(time + lead) };
        let damaged = || IndexError::damaged_track(index_path, &header.name);
        let moved = table.retimed(new_time).with_context(damaged)?;
        checksums.push((header.name.clone(), table.checksum(), moved.checksum()));
        *table = moved;
        if is_speech {
            header.details.insert(SpeechId::UNHEARD.to_owned(), lead.into());
        }
    }
    for track in &mut contents.tracks {
        for (name, old, new) in &checksums {
            track
                .header
                .inputs
                .get_mut(name)
                .filter(|seen| *seen == old)
                .into_iter()
                .for_each(|seen| *seen = *new);
        }
    }
    Ok(())
}
