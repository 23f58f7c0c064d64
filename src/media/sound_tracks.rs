//! A file's sound tracks, and the order in which they are worth hearing.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ffmpeg_next::codec::Id;

use super::audio::{SAMPLE_RATE, SoundReader, is_aside, open_decoder, rank, sound_streams};
use super::container::open_input;
use super::ffi;
use super::timeline::Timeline;
use crate::base::Events;
use crate::base::text::{abbreviate, counted};

/// -60 dB of full scale.
const FAINTEST: f32 = 1e-3;

pub struct SoundTrack {
    /// From 1, among the sound tracks, as players list them.
    pub number: usize,
    /// Among all the file's streams.
    pub stream: usize,
    /// As the container spells it.
    pub language: Option<String>,
    /// A commentary, or a description for the blind.
    pub is_aside: bool,
    title: Option<String>,
    pub codec: String,
    can_decode: bool,
    rank: (bool, bool),
}

pub struct SoundTracks {
    path: PathBuf,
    all: Vec<SoundTrack>,
}

impl SoundTracks {
    pub fn of(path: &Path) -> Result<Self> {
        let input = open_input(path)?;
        let all = (1..).zip(sound_streams(&input)).map(|(number, stream)| {
            let tag = |name| stream.metadata().get(name).map(str::to_owned);
            SoundTrack {
                number,
                stream: stream.index(),
                language: tag("language").filter(|language| language != "und"),
                is_aside: is_aside(&stream),
                title: tag("title"),
                codec: match stream.parameters().id() {
                    Id::None => ffi::codec_tag(&stream).escape_ascii().to_string(),
                    known => known.name().to_owned(),
                },
                can_decode: open_decoder(&stream).is_ok(),
                rank: rank(&stream),
            }
        });
        Ok(Self { path: path.to_owned(), all: all.collect() })
    }

    pub fn all(&self) -> &[SoundTrack] {
        &self.all
    }

    /// The tracks that the user asks for.
    pub fn numbered(&self, numbers: &[usize]) -> Result<Vec<&SoundTrack>> {
        let track = |&number: &usize| {
            let track =
                self.all.iter().find(|track| track.number == number).with_context(|| {
                    format!("there is no sound track {number}: {}", self.describe())
                })?;
            ensure!(track.can_decode, self.undecodable(track));
            Ok(track)
        };
        numbers.iter().map(track).collect()
    }

    /// Best first, and never none. They all decode, and the first is not silent unless all are.
    /// Tracks whose language `is_wanted` come first, and exclude those in other languages.
    pub fn ranked(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        timeline: &Timeline<'_>,
        events: &Events,
    ) -> Result<Vec<&SoundTrack>> {
        let first = self.all.first();
        let first = first.with_context(|| format!("{} has no sound", self.path.display()))?;
        let mut tracks: Vec<&SoundTrack> = self.all.iter().filter(|own| own.can_decode).collect();
        ensure!(!tracks.is_empty(), self.undecodable(first));
        let suits = |track: &SoundTrack| track.language.as_deref().is_some_and(&is_wanted);
        if tracks.iter().any(|track| suits(track)) {
            tracks.retain(|track| suits(track) || track.language.is_none());
        }
        tracks.sort_by_key(|track| (!suits(track), track.rank));
        if tracks.len() > 1 {
            for at in 0..tracks.len() {
                if self.is_audible(tracks[at], timeline, events)? {
                    tracks.rotate_left(at);
                    break;
                }
            }
        }
        Ok(tracks)
    }

    /// Says which tracks were `chosen` for `purpose`, if there are others.
    pub fn tell_of_choice(&self, chosen: &[&SoundTrack], purpose: &str, events: &Events) {
        if chosen.len() < self.all.len() {
            let numbers: Vec<String> = chosen.iter().map(|own| own.number.to_string()).collect();
            events.note(format!(
                "{}; track {} is used for {purpose}, and --sound-track chooses or mixes others",
                self.describe(),
                numbers.join(" with ")
            ));
        }
    }

    fn is_audible(
        &self,
        track: &SoundTrack,
        timeline: &Timeline<'_>,
        events: &Events,
    ) -> Result<bool> {
        let mut reader = SoundReader::open(&self.path, timeline, track.stream)?;
        loop {
            events.check_cancelled()?;
            let samples = reader.read(SAMPLE_RATE);
            if samples.is_empty() || samples.iter().any(|sample| sample.abs() > FAINTEST) {
                return Ok(!samples.is_empty());
            }
        }
    }

    fn describe(&self) -> String {
        let tracks: Vec<String> = self.all.iter().map(SoundTrack::to_string).collect();
        let count = counted(tracks.len(), "sound track");
        format!("{} has {count}: {}", self.path.display(), tracks.join(", "))
    }

    fn undecodable(&self, track: &SoundTrack) -> String {
        format!("this FFmpeg cannot decode the sound of {} ({})", self.path.display(), track.codec)
    }
}

impl fmt::Display for SoundTrack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tags = [&self.title, &self.language].into_iter().flatten();
        let mut facts: Vec<String> =
            tags.map(|tag| abbreviate(tag, 40).replace('\n', " ")).collect();
        facts.push(self.codec.clone());
        facts.extend((!self.can_decode).then(|| "no decoder".to_owned()));
        write!(f, "{} ({})", self.number, facts.join(", "))
    }
}
