//! Reading an index of either format in place. Opening reads the manifest; a track is checked once,
//! when it is first used.

use std::path::Path;
use std::sync::OnceLock;

use super::container::{self, Container};
use super::error::IndexError;
use super::format1;
use super::format2::{self, Contents, Track};
use super::manifest::{Metadata, TrackHeader, names};
use super::provenance::{self, EncoderId};
use super::structure::{self, Scene, Shot, Vectors};
use super::table::Table;
use crate::media::Timeline;
use crate::text::Cue;

type Result<T> = std::result::Result<T, IndexError>;

const MAX_SIDE: u32 = 16_384;

/// A track as the manifest lists it.
pub struct Listed {
    pub header: TrackHeader,
    pub rows: usize,
    pub bytes: usize,
    /// That of its table. Format 1 has none.
    pub checksum: Option<u32>,
    /// A track of format 1 is converted when it is first used. `None` if that met damage.
    table: OnceLock<Option<Table>>,
    is_sound: OnceLock<bool>,
}

pub struct Index {
    container: Container,
    metadata: Metadata,
    tracks: Vec<Listed>,
    encoder: Option<EncoderId>,
    has_sound_timeline: OnceLock<bool>,
    has_sound_samples: OnceLock<bool>,
    has_bounded_vectors: OnceLock<bool>,
    shots: OnceLock<Option<Vec<Shot>>>,
    scenes: OnceLock<Option<Vec<Scene>>>,
}

impl Index {
    /// Whether the file begins as an index does.
    pub fn is_index(path: &Path) -> bool {
        container::has_magic(path)
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::of(Container::open(path)?)
    }

    /// For a look so brief that the file need not be copied against being written into meanwhile.
    pub fn glance_at(path: &Path) -> Result<Self> {
        Self::of(Container::open_copying(path, 0)?)
    }

    fn of(container: Container) -> Result<Self> {
        let (metadata, tracks) = Self::read_manifest(&container)
            .ok_or_else(|| container.damaged("its manifest cannot be read"))?;
        let (width, height) = (metadata.facts.width, metadata.facts.height);
        if width.max(height) > MAX_SIDE || (width == 0) != (height == 0) {
            return Err(container.damaged(format!("it gives a picture of {width}x{height}")));
        }
        let embeddings = tracks.iter().find(|track| track.header.name == names::EMBEDDINGS);
        Ok(Self {
            encoder: embeddings.and_then(|track| EncoderId::of(&track.header)),
            container,
            metadata,
            tracks,
            has_sound_timeline: OnceLock::new(),
            has_sound_samples: OnceLock::new(),
            has_bounded_vectors: OnceLock::new(),
            shots: OnceLock::new(),
            scenes: OnceLock::new(),
        })
    }

    fn read_manifest(container: &Container) -> Option<(Metadata, Vec<Listed>)> {
        let listed = |header, (rows, bytes), table: OnceLock<Option<Table>>| {
            let checksum = table.get().and_then(|table| Some(table.as_ref()?.checksum()));
            Listed { header, rows, bytes, checksum, table, is_sound: OnceLock::new() }
        };
        if container.version == 1 {
            let (metadata, headers) = format1::manifest(container)?;
            let tracks = headers.into_iter().map(|header| {
                let size = format1::size(container, &header.name);
                listed(header, size, OnceLock::new())
            });
            return Some((metadata, tracks.collect()));
        }
        let (metadata, tracks) = format2::read(container)?;
        let tracks = tracks.into_iter().map(|Track { header, table }| {
            listed(header, (table.rows, table.byte_count()), Some(table).into())
        });
        Some((metadata, tracks.collect()))
    }

    pub fn path(&self) -> &Path {
        &self.container.path
    }

    pub fn file_size(&self) -> usize {
        self.container.file_size
    }

    pub fn format_version(&self) -> u32 {
        self.container.version
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub fn tracks(&self) -> &[Listed] {
        &self.tracks
    }

    pub fn listed(&self, name: &str) -> Option<&Listed> {
        self.tracks.iter().find(|track| track.header.name == name)
    }

    /// `None` for a file with only sound.
    pub fn encoder(&self) -> Option<&EncoderId> {
        self.encoder.as_ref()
    }

    /// The track that scripts see as the subtitles.
    pub fn cue_track(&self) -> Option<&Listed> {
        self.metadata.cues_from.tracks().iter().find_map(|name| self.listed(name))
    }

    /// Where its cues came from, for people.
    pub fn cue_source(&self) -> Option<String> {
        provenance::cue_source(&self.cue_track()?.header)
    }

    /// In order of their start.
    pub fn cues(&self) -> Result<Vec<Cue>> {
        let Some(Listed { header, .. }) = self.cue_track() else { return Ok(Vec::new()) };
        self.table(&header.name)?.cues().ok_or_else(|| self.damaged(&header.name))
    }

    pub fn timeline(&self) -> Result<Timeline<'_>> {
        let container = &self.container;
        container.check_unchanged()?;
        let tables =
            container.records(container::FRAMES).zip(container.records(container::SEEK_POINTS));
        let timeline = tables.map(|(frames, seek_points)| Timeline {
            timing: self.metadata.timing,
            frames: frames.into(),
            seek_points: seek_points.into(),
        });
        let is_sound =
            |timeline: &Timeline<'_>| *self.has_sound_timeline.get_or_init(|| timeline.is_sound());
        timeline.filter(is_sound).ok_or_else(|| self.damaged(names::FRAMES))
    }

    /// Any track's rows. One that is missing counts as damaged.
    pub fn table(&self, name: &str) -> Result<&Table> {
        let table = self.unchecked(name, &self.timeline()?)?;
        let is_sound =
            |own: &Listed| *own.is_sound.get_or_init(|| table.is_sound(own.header.shape));
        if self.listed(name).is_some_and(is_sound) { Ok(table) } else { Err(self.damaged(name)) }
    }

    /// The numbers of the embedded frames, ascending. The vectors are not read.
    pub fn samples(&self) -> Result<&[u32]> {
        let timeline = self.timeline()?;
        if !self.metadata.has_pictures() {
            return Ok(&[]);
        }
        let table = self.unchecked(names::EMBEDDINGS, &timeline)?;
        let is_sound = || self.encoder.is_some() && structure::frames(table, &timeline).is_some();
        let samples =
            table.numbers("frame").filter(|_| *self.has_sound_samples.get_or_init(is_sound));
        samples.ok_or_else(|| self.damaged(names::EMBEDDINGS))
    }

    pub fn vectors(&self) -> Result<Vectors<'_>> {
        let vectors = Vectors::of(self.unchecked(names::EMBEDDINGS, &self.timeline()?)?);
        let is_sound =
            |all: &Vectors<'_>| *self.has_bounded_vectors.get_or_init(|| all.are_bounded());
        vectors.filter(is_sound).ok_or_else(|| self.damaged(names::EMBEDDINGS))
    }

    /// Shots tile the video, and each has at least one sample, inside it.
    pub fn shots(&self) -> Result<&[Shot]> {
        let (timeline, samples) = (self.timeline()?, self.samples()?);
        if !self.metadata.has_pictures() {
            return Ok(&[]);
        }
        let table = self.table(names::SHOTS)?;
        let are_sound = || structure::are_shots(table, &timeline);
        let shots = self
            .shots
            .get_or_init(|| are_sound().then(|| structure::shots(table, samples, &timeline))?);
        shots
            .as_deref()
            .ok_or_else(|| self.damaged(if are_sound() { names::EMBEDDINGS } else { names::SHOTS }))
    }

    /// Scenes tile the shots.
    pub fn scenes(&self) -> Result<&[Scene]> {
        if !self.metadata.has_pictures() {
            return Ok(&[]);
        }
        let shot_count = self.table(names::SHOTS)?.rows;
        let table = self.table(names::SCENES)?;
        let scenes = self.scenes.get_or_init(|| structure::scenes(table, shot_count));
        scenes.as_deref().ok_or_else(|| self.damaged(names::SCENES))
    }

    /// Reads all of one track. The error may name another, which this one points into.
    fn verify_track(&self, name: &str) -> Result<()> {
        if name == names::FRAMES {
            return self.timeline().map(drop);
        }
        let table = self.table(name)?;
        match name {
            names::SHOTS if !structure::are_shots(table, &self.timeline()?) => {
                Err(self.damaged(name))
            }
            names::EMBEDDINGS => self.vectors().and(self.shots()).map(drop),
            names::SCENES => self.scenes().map(drop),
            names::SUBTITLES | names::SPEECH if table.column("text").is_none() => {
                Err(self.damaged(name))
            }
            _ => Ok(()),
        }
    }

    /// Reads the tracks that are `wanted`, and names the damaged ones.
    pub fn damaged_tracks(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let stored = self.tracks.iter().map(|track| track.header.name.as_str());
        let mut damaged = Vec::new();
        for name in [names::FRAMES].into_iter().chain(stored).filter(|name| wanted(name)) {
            match self.verify_track(name) {
                Err(IndexError::DamagedTracks { tracks, .. }) => {
                    damaged.extend(tracks.into_iter().filter(|track| track == name));
                }
                other => other?,
            }
        }
        Ok(damaged)
    }

    pub fn verify(&self) -> Result<()> {
        let damaged = self.damaged_tracks(|_| true)?;
        if damaged.is_empty() {
            self.shots().and(self.scenes()).map(drop)
        } else {
            Err(self.damage_in(damaged))
        }
    }

    pub fn damage_in(&self, tracks: Vec<String>) -> IndexError {
        let (path, is_cut_short) = (self.path().to_owned(), self.container.is_cut_short);
        IndexError::DamagedTracks { path, tracks, is_cut_short }
    }

    /// For a rewrite, on this or a repaired `timeline`. Damaged columns stay as they are.
    pub fn contents<'a>(&self, timeline: Timeline<'a>, except: &[String]) -> Result<Contents<'a>> {
        self.container.check_unchanged()?;
        let kept = self.tracks.iter().filter(|track| !except.contains(&track.header.name));
        let track = |Listed { header, .. }: &Listed| {
            let table = self.unchecked(&header.name, &timeline)?.clone();
            Ok(Track { header: header.clone(), table })
        };
        let mut tracks: Vec<Track> = kept.map(track).collect::<Result<_>>()?;
        if self.format_version() == 1 {
            format1::note_inputs(&mut tracks);
        }
        Ok(Contents { metadata: self.metadata.clone(), timeline, tracks })
    }

    fn unchecked(&self, name: &str, timeline: &Timeline<'_>) -> Result<&Table> {
        let convert = || format1::table(&self.container, name, timeline);
        let table = self.listed(name).and_then(|track| track.table.get_or_init(convert).as_ref());
        table.ok_or_else(|| self.damaged(name))
    }

    fn damaged(&self, track: &str) -> IndexError {
        self.damage_in(vec![track.to_owned()])
    }
}
