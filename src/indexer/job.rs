//! Writing an index: all of it anew, or only its subtitles.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::locate::{IndexedVideo, Outcome, Policy};
use super::saved::SavedWork;
use super::transcript::{Situation, Wanted};
use super::{IndexOptions, build, places, sources};
use crate::base::Events;
use crate::index::{Contents, EncoderId, Index, Metadata, PendingIndex};
use crate::media::audio::SoundFile;
use crate::media::{SoundOnly, Timeline, VideoFile};
use crate::models::{DEFAULT_ENCODER, Encoder, ModelFiles};

pub struct Job<'a> {
    /// Where the index is, or would be.
    pub path: &'a Path,
    /// The user gave that path, so the index goes nowhere else.
    pub is_named: bool,
    pub options: &'a IndexOptions,
    pub policy: Policy,
    pub events: &'a Events,
}

impl Job<'_> {
    /// `None` if a current index has the subtitles that it should.
    pub fn new_subtitles(&self, index: &Index, video: Option<&Path>) -> Result<Option<Wanted>> {
        let stored = index.metadata();
        let place = video.map_or_else(|| sources::beside(&stored.video, self.path), Into::into);
        let wanted = self.situation(&place, stored.facts.has_audio, Some(index), true).decide()?;
        Ok(Some(wanted).filter(|wanted| !wanted.is_met_by(&stored.subtitles)))
    }

    pub fn refresh_subtitles(&self, index: Index, video: Option<PathBuf>) -> Result<IndexedVideo> {
        let Some(wanted) = self.new_subtitles(&index, video.as_deref())? else {
            return Ok(self.opened(index, video, Outcome::WasCurrent));
        };
        let mut contents = index.contents()?;
        let stored = &mut contents.metadata;
        let pending = self.reserve(video.as_deref())?;
        if let Some(video) = &video {
            stored.video = sources::remember(video, stored.video.fingerprint, pending.path())?;
        }
        (stored.subtitles, contents.cues) =
            wanted.read(&contents.timeline, Some(&index), pending.path(), self.events)?;
        let name = pending.path().display();
        self.events.note(format!("the subtitles have changed; updating {name}"));
        self.publish(pending, &contents, video, Outcome::SubtitlesUpdated)
    }

    /// Whatever can fail quickly comes before the models' downloads and the long passes.
    pub fn build(&self, path: &Path, old: Option<&Index>, reason: &str) -> Result<IndexedVideo> {
        let video = match VideoFile::open(path) {
            Err(error) if error.is::<SoundOnly>() => None,
            video => Some(video?),
        };
        let pending = self.reserve(Some(path))?;
        let source = sources::remember(path, sources::fingerprint(path)?, pending.path())?;
        if self.policy == Policy::Use {
            self.events.note(format!("{reason}; building {}", pending.path().display()));
        }
        let (facts, timeline) = match &video {
            Some(video) => (video.facts.clone(), Timeline::scan(video, self.events)?),
            None => {
                let sound = SoundFile::open(path)?;
                (sound.facts.clone(), sound.timeline(self.events)?)
            }
        };
        let (stored, video_checksum) = (old.map(Index::metadata), sources::checksum(path)?);
        let is_unchanged = stored.is_some_and(|stored| {
            (stored.video.fingerprint, stored.video_checksum)
                == (source.fingerprint, video_checksum)
        });
        let wanted = self.situation(path, facts.has_audio, old, is_unchanged).decide()?;

        let used = stored.filter(|stored| stored.has_pictures()).map(|stored| &stored.encoder.name);
        let encoder =
            self.options.encoder.as_ref().or(used).map_or(DEFAULT_ENCODER, String::as_str);
        if video.is_some() && matches!(wanted, Wanted::Speech { .. }) {
            // A transcript should not be lost to an encoder that cannot be had.
            self.open_encoder(encoder)?;
        }
        let (subtitles, cues) = wanted.read(&timeline, old, pending.path(), self.events)?;
        let metadata = Metadata {
            built_by: env!("CARGO_PKG_VERSION").to_owned(),
            video: source,
            facts,
            timing: timeline.timing,
            encoder: EncoderId::none(),
            quality: self.options.quality.or(stored.map(|old| old.quality)).unwrap_or_default(),
            subtitles,
            video_checksum,
        };
        let (shots, scenes, samples, vectors) = Default::default();
        let mut contents = Contents { metadata, timeline, shots, scenes, samples, vectors, cues };
        let add_pictures = |video| self.add_pictures(&video, encoder, &pending, &mut contents);
        let saved = video.map(add_pictures).transpose()?;
        let indexed = self.publish(pending, &contents, Some(path.to_owned()), Outcome::Built)?;
        saved.into_iter().for_each(SavedWork::discard);
        Ok(indexed)
    }

    pub fn opened(&self, index: Index, video: Option<PathBuf>, outcome: Outcome) -> IndexedVideo {
        let encoder =
            self.options.encoder.clone().unwrap_or_else(|| index.metadata().encoder.name.clone());
        IndexedVideo { index, video, encoder, outcome }
    }

    pub fn open_encoder(&self, name: &str) -> Result<Encoder> {
        Encoder::open(ModelFiles::locate(name, self.events)?)
    }

    /// The saved work must be kept until the index is published.
    fn add_pictures(
        &self,
        video: &VideoFile,
        name: &str,
        pending: &PendingIndex,
        contents: &mut Contents<'_>,
    ) -> Result<SavedWork> {
        let encoder = self.open_encoder(name)?;
        let analysis = build::analyse(
            video,
            &contents.timeline,
            &encoder,
            &contents.metadata,
            pending.path(),
            self.events,
        )?;
        contents.metadata.encoder = EncoderId {
            name: encoder.name().to_owned(),
            weights: encoder.fingerprint(),
            dimensions: encoder.dimensions() as u32,
        };
        (contents.shots, contents.scenes) = (analysis.shots.into(), analysis.scenes.into());
        (contents.samples, contents.vectors) = (analysis.samples.into(), analysis.vectors.into());
        Ok(analysis.saved)
    }

    fn situation<'a>(
        &'a self,
        video: &'a Path,
        has_audio: bool,
        old: Option<&'a Index>,
        is_unchanged: bool,
    ) -> Situation<'a> {
        let Self { path: index, options, events, .. } = *self;
        let stored = old.map(|old| &old.metadata().subtitles);
        Situation { video, has_audio, index, stored, is_unchanged, options, events }
    }

    fn reserve(&self, video: Option<&Path>) -> Result<PendingIndex> {
        match video.filter(|_| !self.is_named) {
            Some(video) => places::reserve(video, self.events),
            None => PendingIndex::reserve(self.path),
        }
    }

    fn publish(
        &self,
        pending: PendingIndex,
        contents: &Contents<'_>,
        video: Option<PathBuf>,
        outcome: Outcome,
    ) -> Result<IndexedVideo> {
        let path = pending.path().to_owned();
        pending.publish(contents)?;
        Ok(self.opened(Index::open(&path)?, video, outcome))
    }
}
