//! The `subtitles` track: the cues of a file, or of a stream in the container.

use std::path::PathBuf;

use anyhow::Result;
use encoding_rs::Encoding;

use super::producer::{Context, Needs, Producer, Started, Work};
use crate::index::provenance::{SubtitleSource, SubtitlesId};
use crate::index::{SourceFile, Table, TrackHeader, names};
use crate::text::subtitles;

const VERSION: u32 = 1;

pub enum SubtitleInput {
    Stream { video: PathBuf, stream: usize },
    File { path: PathBuf, source: SourceFile, bytes: Vec<u8>, encoding: &'static Encoding },
}

pub struct Subtitles {
    pub input: SubtitleInput,
    /// Named by the user, or by its language.
    pub is_chosen: bool,
    /// Said when they are read, and not each time that they are found current.
    pub remark: Option<String>,
}

impl Subtitles {
    pub fn without_remark(self) -> Self {
        Self { remark: None, ..self }
    }
}

impl Producer for Subtitles {
    fn name(&self) -> &str {
        names::SUBTITLES
    }

    fn needs(&self) -> Needs {
        Needs::OnlyTracks
    }

    /// A file is known by its content, wherever it lies.
    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let is_same = match (&self.input, SubtitlesId::of(stored).map(|id| id.source)) {
            (
                SubtitleInput::Stream { stream, .. },
                Some(SubtitleSource::Stream { stream: held }),
            ) => *stream == held as usize,
            (
                SubtitleInput::File { source, encoding, .. },
                Some(SubtitleSource::File { file, encoding: used }),
            ) => file.fingerprint == source.fingerprint && used == encoding.name(),
            _ => false,
        };
        Ok((!is_same).then(|| "the subtitles have changed".to_owned()))
    }

    fn start<'a>(&'a self, Context { timeline, events, .. }: Context<'a>) -> Result<Started<'a>> {
        self.remark.iter().for_each(|remark| events.note(remark));
        let (source, cues) = match &self.input {
            SubtitleInput::Stream { video, stream } => (
                SubtitleSource::Stream { stream: *stream as u32 },
                subtitles::read_embedded(video, *stream, timeline.origin(), events)?,
            ),
            SubtitleInput::File { path, source, bytes, encoding } => (
                SubtitleSource::File { file: source.clone(), encoding: encoding.name().into() },
                subtitles::parse(bytes, encoding, path, events)?,
            ),
        };
        let header = SubtitlesId { source, is_chosen: self.is_chosen }.header(VERSION);
        Ok(Started { header, work: Work::OnlyTracks(Box::new(move |_| Table::of_cues(&cues))) })
    }
}
