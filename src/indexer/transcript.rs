//! Which subtitles an index should hold, and whether it already holds them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};

use super::offers::{self, Offer, Place};
use super::{IndexOptions, sources};
use crate::base::{Events, Fingerprint, text};
use crate::index::{Index, SubtitleSource};
use crate::media::Timeline;
use crate::models::speech::{self, SpeechModel};
use crate::text::subtitles::{self, MAX_FILE_BYTES};
use crate::text::{Cue, LanguageTag};

#[derive(Debug, Clone, Default)]
pub enum SubtitleChoice {
    /// What the index was built with; else a sidecar; else a stream in the container.
    #[default]
    Automatic,
    File(PathBuf),
    /// A transcript by this model; or by the one that the index has used, or the default.
    Speech(Option<SpeechModel>),
    None,
}

/// All that the choice depends on.
pub struct Situation<'a> {
    /// Where the video is, or was.
    pub video: &'a Path,
    pub has_audio: bool,
    pub index: &'a Path,
    /// What an earlier index holds.
    pub stored: Option<&'a SubtitleSource>,
    /// The video is the one that the earlier index was made from.
    pub is_unchanged: bool,
    pub options: &'a IndexOptions,
    pub events: &'a Events,
}

/// A `remark` is said when the subtitles are read, and not each time that they are found current.
pub enum Wanted {
    /// What the earlier index holds.
    Kept,
    Declined,
    Absent {
        remark: Option<String>,
    },
    Stream {
        video: PathBuf,
        index: usize,
        is_chosen: bool,
        remark: Option<String>,
    },
    File {
        file: SubtitleFile,
        is_chosen: bool,
        remark: Option<String>,
    },
    Speech {
        video: PathBuf,
        model: SpeechModel,
        language: Option<LanguageTag>,
    },
}

pub struct SubtitleFile {
    path: PathBuf,
    bytes: Vec<u8>,
    encoding: &'static Encoding,
}

impl Situation<'_> {
    pub fn decide(&self) -> Result<Wanted> {
        match &self.options.subtitles {
            SubtitleChoice::None => return Ok(Wanted::Declined),
            SubtitleChoice::File(path) => return self.take(Place::File(path.clone()), true, None),
            SubtitleChoice::Speech(model) if self.has_audio => return self.speech(model.as_ref()),
            SubtitleChoice::Speech(_) => {
                self.events.warn(format!("{} has no sound to transcribe", self.video.display()));
            }
            SubtitleChoice::Automatic => {}
        }
        if let Some(language) = self.options.language.as_ref().filter(|_| !self.holds_speech(None))
        {
            let mut all = offers::files(self.video, &self.options.sidecars);
            all.extend(offers::streams(self.video)?);
            if let Some(offer) = offers::in_language(self.video, all, language, self.events)? {
                return self.take(offer.place, true, None);
            }
        }
        self.as_chosen_before()
    }

    fn as_chosen_before(&self) -> Result<Wanted> {
        match self.stored {
            Some(SubtitleSource::Declined) => Ok(Wanted::Declined),
            Some(SubtitleSource::File { file, is_chosen: true, .. }) => {
                match sources::places(file, self.index).into_iter().find(|path| path.is_file()) {
                    Some(path) => self.take(Place::File(path), true, None),
                    None if self.is_unchanged => Ok(Wanted::Kept),
                    None => self.best_at_hand(),
                }
            }
            Some(
                SubtitleSource::Stream { is_chosen: true, .. } | SubtitleSource::Speech { .. },
            ) if self.is_unchanged => Ok(Wanted::Kept),
            Some(SubtitleSource::Speech { is_remote: false, .. }) if self.has_audio => {
                self.speech(None)
            }
            Some(SubtitleSource::Speech { .. }) => {
                let name = self.video.display();
                self.events
                    .warn(format!("the transcript was of an earlier {name}, and is dropped"));
                self.best_at_hand()
            }
            _ => self.best_at_hand(),
        }
    }

    fn best_at_hand(&self) -> Result<Wanted> {
        let mut all = offers::files(self.video, &self.options.sidecars);
        if all.is_empty() {
            // An index that was moved without its sidecar keeps the subtitles that it has.
            if self.is_unchanged {
                return Ok(Wanted::Kept);
            }
            all = offers::streams(self.video)?;
        }
        match offers::best(self.video, all) {
            (Some(Offer { place, .. }), remark) => self.take(place, false, remark),
            (None, remark) => Ok(Wanted::Absent { remark }),
        }
    }

    /// Whether the index has this video's transcript, by `wanted` and in the language asked for.
    fn holds_speech(&self, wanted: Option<&SpeechModel>) -> bool {
        let Some(SubtitleSource::Speech { model, is_remote, language }) = self.stored else {
            return false;
        };
        let asked = self.options.language.as_ref();
        self.is_unchanged
            && wanted.is_none_or(|new| new.name() == model && new.is_remote() == *is_remote)
            && asked.is_none_or(|asked| language.as_deref() == Some(asked.code))
    }

    fn speech(&self, model: Option<&SpeechModel>) -> Result<Wanted> {
        if self.holds_speech(model) {
            return Ok(Wanted::Kept);
        }
        ensure!(self.video.exists(), "cannot transcribe {}: it is gone", self.video.display());
        let model = match (model, self.stored) {
            (Some(model), _) => model.clone(),
            (None, Some(SubtitleSource::Speech { model, is_remote: false, .. })) => {
                SpeechModel::Local(model.clone())
            }
            (None, _) => SpeechModel::default(),
        };
        let (video, language) = (self.video.to_owned(), self.options.language.clone());
        Ok(Wanted::Speech { video, model, language })
    }

    fn take(&self, place: Place, is_chosen: bool, remark: Option<String>) -> Result<Wanted> {
        let path = match place {
            Place::File(path) => path,
            Place::Stream(index) => {
                return Ok(Wanted::Stream { video: self.video.into(), index, is_chosen, remark });
            }
        };
        let is_in =
            |folder: &PathBuf| path.canonicalize().is_ok_and(|real| real.starts_with(folder));
        ensure!(
            self.options.within.as_ref().is_none_or(is_in),
            "the subtitles of {} lie outside the served folder; copy them beside it",
            self.video.display()
        );
        let bytes = text::read_bounded(&path, MAX_FILE_BYTES)?;
        // An encoding that was named for other bytes could garble these.
        let remembered = match self.stored {
            Some(SubtitleSource::File { file, encoding, .. })
                if file.fingerprint == Fingerprint::of_bytes(&bytes) =>
            {
                Encoding::for_label(encoding.as_bytes())
            }
            _ => None,
        };
        // So could one that was named for a whole folder, in which this file is Unicode.
        let is_unicode = !bytes.is_ascii() && str::from_utf8(&bytes).is_ok();
        let named = self.options.subtitle_encoding.filter(|_| !is_unicode);
        let file = SubtitleFile { path, bytes, encoding: named.or(remembered).unwrap_or(UTF_8) };
        Ok(Wanted::File { file, is_chosen, remark })
    }
}

impl Wanted {
    pub fn is_met_by(&self, stored: &SubtitleSource) -> bool {
        match (self, stored) {
            (Self::Kept, _)
            | (Self::Declined, SubtitleSource::Declined)
            | (Self::Absent { .. }, SubtitleSource::Absent) => true,
            (Self::Stream { index, .. }, SubtitleSource::Stream { index: held, .. }) => {
                *index == *held as usize
            }
            (Self::File { file: wanted, .. }, SubtitleSource::File { file, encoding, .. }) => {
                file.fingerprint == Fingerprint::of_bytes(&wanted.bytes)
                    && encoding == wanted.encoding.name()
            }
            _ => false,
        }
    }

    /// `index` is where the new index goes.
    pub fn read(
        self,
        timeline: &Timeline<'_>,
        old: Option<&Index>,
        index: &Path,
        events: &Events,
    ) -> Result<(SubtitleSource, Vec<Cue>)> {
        Ok(match self {
            Self::Kept => {
                let old = old.context("there is no earlier index to take subtitles from")?;
                (old.metadata().subtitles.clone(), old.cues()?)
            }
            Self::Declined => (SubtitleSource::Declined, Vec::new()),
            Self::Absent { remark } => {
                remark.inspect(|remark| events.warn(remark));
                (SubtitleSource::Absent, Vec::new())
            }
            Self::Stream { video, index, is_chosen, remark } => {
                remark.inspect(|remark| events.note(remark));
                let cues = subtitles::read_embedded(&video, index, timeline.origin(), events)?;
                (SubtitleSource::Stream { index: index as u32, is_chosen }, cues)
            }
            Self::File { file: SubtitleFile { path, bytes, encoding }, is_chosen, remark } => {
                remark.inspect(|remark| events.note(remark));
                let cues = subtitles::parse(&bytes, encoding, &path, events)?;
                let file = sources::remember(&path, Fingerprint::of_bytes(&bytes), index)?;
                (SubtitleSource::File { file, encoding: encoding.name().into(), is_chosen }, cues)
            }
            Self::Speech { video, model, language } => {
                let heard =
                    speech::transcribe(&video, timeline, &model, language.as_ref(), events)?;
                let source = SubtitleSource::Speech {
                    model: model.name().to_owned(),
                    is_remote: model.is_remote(),
                    language: heard.language.map(|language| language.code.to_owned()),
                };
                (source, heard.cues)
            }
        })
    }
}
