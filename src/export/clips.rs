//! A folder of clips, named so that they sort as they were listed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::Events;
use crate::base::overwrite::{Occupant, Output, VideoId};
use crate::index::names;
use crate::index::provenance::SpeechId;
use crate::media::clip::{self, Clip, Purpose};
use crate::media::{SoundTracks, VideoFile};
use crate::query::Footage;

/// The length of the clip of a span that is only a moment.
const MOMENT_SECONDS: f64 = 2.0;
/// It leaves space for the rest of the name within a file system's 255.
const MAX_STEM_BYTES: usize = 120;

pub struct ClipFolder {
    path: PathBuf,
    /// The numbers of the sound tracks that the user asks for.
    asked_tracks: Option<Vec<usize>>,
    /// Each video's chosen sound streams. Finding that one is silent takes reading all of it.
    sound_streams: HashMap<PathBuf, Vec<usize>>,
}

impl ClipFolder {
    pub fn create(path: &Path, asked_tracks: Option<Vec<usize>>) -> Result<Self> {
        std::fs::create_dir_all(path)
            .and_then(|()| tempfile::tempfile_in(path))
            .with_context(|| format!("cannot save clips in {}", path.display()))?;
        Ok(Self { path: path.to_owned(), asked_tracks, sound_streams: HashMap::new() })
    }

    pub fn source_of(footage: &Footage) -> Result<&Path> {
        let index = footage.index().path().display();
        footage
            .video_path()
            .with_context(|| format!("a clip needs the video, and that of {index} is gone"))
    }

    /// Saves the `nth` clip, from 1, as `01-talk-1m05s-1m12s.mp4`.
    pub fn save(
        &mut self,
        nth: usize,
        footage: &Footage,
        [start, end]: [f64; 2],
        events: &Events,
    ) -> Result<PathBuf> {
        let (source, timeline) = (Self::source_of(footage)?, footage.index().timeline()?);
        let span = match start < end {
            true => start..end,
            // The very end of the video stands for its last frame.
            false => start.min(timeline.duration() - 1e-3)..start + MOMENT_SECONDS,
        };
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let stem = &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)];
        let name = format!(
            "{nth:02}-{stem}-{}-{}",
            label(start),
            label(span.end.min(timeline.duration()))
        );
        let has_pictures = footage.has_pictures();
        let source_id = &footage.index().metadata().video.fingerprint.to_string();
        let to = self.place_for(&name, if has_pictures { "mp4" } else { "m4a" }, source, source_id);
        let sound_streams = match self.sound_streams.entry(source.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(choose_sound(footage, self.asked_tracks.as_deref(), events)?)
            }
        };
        let clip = Clip {
            timeline: &timeline,
            span,
            sound_streams,
            source_id,
            to: &to,
            purpose: Purpose::Keeping,
        };
        match has_pictures {
            true => clip.save_video(&VideoFile::open(source)?, events)?,
            false => clip.save_sound(source)?,
        }
        Ok(to)
    }

    /// Only an earlier clip of the same video is replaced. The user did not choose the name, so
    /// where another file has it, the clip takes a number.
    fn place_for(&self, name: &str, extension: &str, source: &Path, source_id: &str) -> PathBuf {
        let id = |fingerprint: String| VideoId { fingerprint, places: Vec::new() };
        let identify = |path: &Path| {
            clip::source_id_of(path).map_or(Occupant::OtherKind, |own| Occupant::OfVideo(id(own)))
        };
        let is_free = |path: &PathBuf| {
            let video = Some(id(source_id.to_owned()));
            !path.is_file()
                || Output { path, kind: "clip", inputs: &[source], video }.check(identify).is_ok()
        };
        let endings = [String::new()].into_iter().chain((2..).map(|number| format!("-{number}")));
        let mut paths = endings.map(|ending| self.path.join(format!("{name}{ending}.{extension}")));
        paths.find(is_free).unwrap_or_default()
    }
}

/// The streams of the tracks that were asked for, or else transcribed, or else of the best one.
pub fn choose_sound(
    footage: &Footage,
    asked: Option<&[usize]>,
    events: &Events,
) -> Result<Vec<usize>> {
    let index = footage.index();
    if !index.metadata().facts.has_audio {
        return Ok(Vec::new());
    }
    let sound = SoundTracks::of(ClipFolder::source_of(footage)?)?;
    let speech = index.listed(names::SPEECH).filter(|track| track.rows > 0);
    let heard: Option<Vec<usize>> =
        speech.and_then(|own| own.header.detail(SpeechId::SOUND_TRACKS));
    let chosen = match (asked, heard.and_then(|numbers| sound.numbered(&numbers).ok())) {
        (Some(asked), _) => sound.numbered(asked)?,
        (None, Some(heard)) => heard,
        (None, None) => match sound.ranked(|_| false, &index.timeline()?, events) {
            Ok(ranked) => vec![ranked[0]],
            Err(error) if footage.has_pictures() => {
                events.warn(format!("the clips will have no sound: {error:#}"));
                return Ok(Vec::new());
            }
            Err(error) => return Err(error),
        },
    };
    if asked.is_none() {
        sound.tell_of_choice(&chosen, "the clips", events);
    }
    Ok(chosen.iter().map(|track| track.stream).collect())
}

fn label(seconds: f64) -> String {
    format!("{}m{:02}s", seconds as u64 / 60, seconds as u64 % 60)
}
