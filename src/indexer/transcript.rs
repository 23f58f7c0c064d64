//! Which subtitles an index should hold, and whether it already holds them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8};

use super::{IndexOptions, sources};
use crate::base::{Events, Fingerprint, text};
use crate::index::SubtitleSource;
use crate::media::VideoFile;
use crate::subtitles::{self, Cue, MAX_FILE_BYTES};

#[derive(Debug, Clone, Default)]
pub enum SubtitleChoice {
    /// What the index was built with; else a sidecar; else a stream in the container.
    #[default]
    Automatic,
    File(PathBuf),
    None,
}

pub enum Wanted {
    Nothing,
    /// No file is at hand: the container's stream, or what an earlier index took from a file.
    NoFile,
    File(SubtitleFile),
}

pub struct SubtitleFile {
    path: PathBuf,
    bytes: Vec<u8>,
    encoding: &'static Encoding,
    is_chosen: bool,
    /// How many other sidecars there are.
    alternatives: usize,
}

impl Wanted {
    pub fn decide(
        video: &Path,
        index: &Path,
        options: &IndexOptions,
        stored: Option<&SubtitleSource>,
    ) -> Result<Self> {
        let (path, is_chosen, alternatives) = match (&options.subtitles, stored) {
            (SubtitleChoice::File(path), _) => (Some(path.clone()), true, 0),
            (SubtitleChoice::None, _) | (_, Some(SubtitleSource::Declined)) => {
                return Ok(Self::Nothing);
            }
            (_, Some(SubtitleSource::File { file, is_chosen: true, .. })) => {
                (sources::places(file, index).into_iter().find(|path| path.is_file()), true, 0)
            }
            _ => {
                let mut sidecars = subtitles::find_sidecars(video).into_iter();
                (sidecars.next(), false, sidecars.len())
            }
        };
        let Some(path) = path else { return Ok(Self::NoFile) };
        let bytes = text::read_bounded(&path, MAX_FILE_BYTES)?;
        // An encoding that was named for other bytes could garble these.
        let remembered = match stored {
            Some(SubtitleSource::File { file, encoding, .. })
                if file.fingerprint == Fingerprint::of_bytes(&bytes) =>
            {
                Encoding::for_label(encoding.as_bytes())
            }
            _ => None,
        };
        let encoding = options.subtitle_encoding.or(remembered).unwrap_or(UTF_8);
        Ok(Self::File(SubtitleFile { path, bytes, encoding, is_chosen, alternatives }))
    }

    pub fn is_met_by(&self, stored: &SubtitleSource) -> bool {
        match (self, stored) {
            (Self::Nothing, stored) => *stored == SubtitleSource::Declined,
            // An index that was moved without its sidecar keeps the subtitles that it has.
            (Self::NoFile, _) => true,
            (Self::File(wanted), SubtitleSource::File { file, encoding, .. }) => {
                file.fingerprint == Fingerprint::of_bytes(&wanted.bytes)
                    && encoding == wanted.encoding.name()
            }
            (Self::File(_), _) => false,
        }
    }

    /// `container` is the video with its clock's reading at the first frame, if it is at hand.
    pub fn read(
        &self,
        container: Option<(&VideoFile, f64)>,
        index: &Path,
        events: &Events,
    ) -> Result<(SubtitleSource, Vec<Cue>)> {
        match (self, container) {
            (Self::Nothing, _) => Ok((SubtitleSource::Declined, Vec::new())),
            (Self::NoFile, None) => Ok((SubtitleSource::Absent, Vec::new())),
            (Self::NoFile, Some((video, origin))) => {
                Ok(match subtitles::read_embedded(video, origin, events)? {
                    Some((stream, cues)) => (SubtitleSource::Stream { index: stream as u32 }, cues),
                    None => (SubtitleSource::Absent, Vec::new()),
                })
            }
            (Self::File(SubtitleFile { path, bytes, encoding, is_chosen, alternatives }), _) => {
                if *alternatives > 0 {
                    let others = text::counted(*alternatives, "other subtitle file");
                    events.note(format!(
                        "using {}, not the {others}; choose with --subtitles",
                        path.display()
                    ));
                }
                let cues = subtitles::parse(bytes, encoding, path, events)?;
                let file = sources::remember(path, Fingerprint::of_bytes(bytes), index)?;
                Ok((
                    SubtitleSource::File {
                        file,
                        encoding: encoding.name().to_owned(),
                        is_chosen: *is_chosen,
                    },
                    cues,
                ))
            }
        }
    }
}
