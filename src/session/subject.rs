//! What a recording says of the video or the folder that its run was about.

use anyhow::Result;
use serde_json::json;

use super::clock::Clock;
use super::entry::{Member, VideoRecord};
use crate::base::Fingerprint;
use crate::query::{Entry, Videos};
use crate::text::Cue;

/// A folder's changes when one of its videos comes, goes or changes.
pub fn fingerprint_of(videos: &Videos) -> String {
    match videos {
        Videos::One(footage) => footage.index().metadata().video.fingerprint.to_string(),
        Videos::Folder(folder) => {
            let all = Vec::from_iter(folder.videos().map(|(name, own)| (name, own.fingerprint)));
            Fingerprint::of_bytes(json!(all).to_string().as_bytes()).to_string()
        }
    }
}

/// The global `subtitles`, which is empty in a folder.
pub fn opening_cues(videos: &Videos) -> Result<&[Cue]> {
    videos.only().map_or(Ok(&[]), |footage| footage.opening_cues())
}

pub(super) fn record_of(videos: &Videos) -> Result<VideoRecord> {
    let path = match videos {
        Videos::One(footage) => footage.video_path().unwrap_or(footage.index().path()),
        Videos::Folder(folder) => &folder.path,
    };
    let footage = videos.only();
    let encoder = footage.and_then(|own| own.index().encoder());
    Ok(VideoRecord {
        path: path.display().to_string(),
        absolute_path: std::path::absolute(path)?.display().to_string(),
        fingerprint: fingerprint_of(videos),
        encoder: encoder.map(|used| used.name.clone()).unwrap_or_default(),
        info: footage.map_or(Ok(json!({})), |own| own.info())?,
        shots: footage.map_or(Ok(Vec::new()), |own| own.outline())?,
        clock: footage.map(|own| Clock::of(own)).transpose()?,
    })
}

pub(super) fn members_of(videos: &Videos) -> Vec<Member> {
    let member = |(name, entry): (&str, &Entry)| Member {
        name: name.to_owned(),
        fingerprint: entry.fingerprint.to_string(),
        duration: entry.duration,
        clock: entry.start.into(),
    };
    videos.folder().into_iter().flat_map(|folder| folder.videos()).map(member).collect()
}
