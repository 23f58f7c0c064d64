//! The tracks that chapters are made from. Whether one is worth building depends on those before it.

use anyhow::Result;

use super::options::IndexOptions;
use crate::index::{CueChoice, Index, names};
use crate::tracks::{may_be_slides, needs_captions};

/// In order. Screen text comes first, since it helps the transcript to spell names.
pub const TRACKS: [&str; 3] = [names::TEXT, names::SPEECH, names::CAPTIONS];

pub fn is_lacking(index: &Index, track: &str) -> Result<bool> {
    let metadata = index.metadata();
    Ok(match track {
        _ if index.listed(track).is_some() => false,
        names::TEXT => may_be_slides(&index.contents(index.timeline()?, &[])?),
        names::SPEECH => {
            metadata.facts.has_audio
                && metadata.cues_from != CueChoice::Neither
                && index.cue_track().is_none()
        }
        _ => {
            metadata.has_pictures() && needs_captions(&index.cues()?, index.timeline()?.duration())
        }
    })
}

/// For adding one track to an index that `options` have already been applied to.
pub fn options_for(track: &str, options: &IndexOptions) -> IndexOptions {
    IndexOptions {
        with: vec![track.to_owned()],
        drop: Vec::new(),
        language: options.language.clone().filter(|_| track == names::SPEECH),
        // Nobody asked for a transcript, so no sound goes to a server.
        transcriber: options.transcriber.clone().filter(|model| !model.is_remote()),
        ..options.clone()
    }
}
