//! Which subtitles an index should hold.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};

use super::options::IndexOptions;
use super::sources;
use super::subtitle_candidates::{self as candidates, Origin};
use crate::base::{Fingerprint, text};
use crate::index::provenance::{SubtitleSource, SubtitlesId};
use crate::text::LanguageTag;
use crate::text::subtitles::MAX_FILE_BYTES;
use crate::tracks::{SubtitleInput, Subtitles};

pub enum Wanted {
    Read(Subtitles),
    /// There are none to read, so what the index has stays. With what the user should know.
    Nothing(Option<String>),
}

/// All that the choice depends on.
pub struct SubtitleSearch<'a> {
    /// Where the video is, or was.
    pub video: &'a Path,
    pub index_path: &'a Path,
    /// What an earlier index holds.
    pub stored: Option<SubtitlesId>,
    /// The video is the one that the earlier index was made from.
    pub is_unchanged: bool,
    /// Look in the container, although an index of the same video found nothing there.
    pub tries_streams: bool,
    pub options: &'a IndexOptions,
}

impl SubtitleSearch<'_> {
    pub fn named(&self, path: &Path) -> Result<Wanted> {
        self.take(Origin::File(path.to_owned()), true, None)
    }

    /// `None` if the video has no subtitle text at all.
    pub fn in_language(
        &self,
        language: &LanguageTag,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Wanted>> {
        let mut all = candidates::files(self.video, &self.options.sidecars);
        all.extend(candidates::streams(self.video)?);
        let best = candidates::in_language(self.video, all, language, warnings)?;
        best.map(|best| self.take(best.origin, true, None)).transpose()
    }

    pub fn as_before(&self) -> Result<Wanted> {
        match self.stored.as_ref().filter(|id| id.is_chosen).map(|id| &id.source) {
            Some(SubtitleSource::File { file, .. }) => {
                match sources::locations(file, self.index_path)
                    .into_iter()
                    .find(|path| path.is_file())
                {
                    Some(path) => self.named(&path),
                    None if self.is_unchanged => Ok(Wanted::Nothing(None)),
                    None => self.best_at_hand(),
                }
            }
            Some(&SubtitleSource::Stream { stream }) if self.is_unchanged => {
                self.take(Origin::Stream(stream as usize), true, None)
            }
            _ => self.best_at_hand(),
        }
    }

    fn best_at_hand(&self) -> Result<Wanted> {
        let mut all = candidates::files(self.video, &self.options.sidecars);
        if all.is_empty() {
            match self.stored.as_ref().map(|id| &id.source) {
                _ if !self.is_unchanged => {}
                Some(&SubtitleSource::Stream { stream }) => {
                    return self.take(Origin::Stream(stream as usize), false, None);
                }
                None if self.tries_streams => {}
                // An index that was moved without its sidecar keeps the subtitles that it has.
                _ => return Ok(Wanted::Nothing(None)),
            }
            all = candidates::streams(self.video)?;
        }
        match candidates::best(self.video, all) {
            (Some(best), remark) => self.take(best.origin, false, remark),
            (None, remark) => Ok(Wanted::Nothing(remark)),
        }
    }

    fn take(&self, origin: Origin, is_chosen: bool, remark: Option<String>) -> Result<Wanted> {
        let input = match origin {
            Origin::File(path) => self.read(path)?,
            Origin::Stream(stream) => SubtitleInput::Stream { video: self.video.into(), stream },
        };
        Ok(Wanted::Read(Subtitles { input, is_chosen, remark }))
    }

    fn read(&self, path: PathBuf) -> Result<SubtitleInput> {
        let is_in =
            |folder: &PathBuf| path.canonicalize().is_ok_and(|real| real.starts_with(folder));
        ensure!(
            self.options.within.as_ref().is_none_or(is_in),
            "the subtitles of {} lie outside the served folder; copy them beside it",
            self.video.display()
        );
        let bytes = text::read_bounded(&path, MAX_FILE_BYTES)?;
        let source = sources::remember(&path, Fingerprint::of_bytes(&bytes), self.index_path)?;
        // An encoding that was named for other bytes could garble these.
        let remembered = match self.stored.as_ref().map(|id| &id.source) {
            Some(SubtitleSource::File { file, encoding })
                if file.fingerprint == source.fingerprint =>
            {
                Encoding::for_label(encoding.as_bytes())
            }
            _ => None,
        };
        // So could one that was named for a whole folder, in which this file is Unicode.
        let is_unicode = || !bytes.is_ascii() && str::from_utf8(&bytes).is_ok();
        let named = self.options.subtitle_encoding.filter(|_| !is_unicode());
        let encoding = named.or(remembered).unwrap_or(UTF_8);
        Ok(SubtitleInput::File { path, source, bytes, encoding })
    }
}
