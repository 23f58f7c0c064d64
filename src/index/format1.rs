//! Reading format 1, whose nine fixed sections are presented as tracks. Its types must never change.

use bytemuck::{Pod, Zeroable};
use serde::Deserialize;

use super::column::{Column, Kind};
use super::container::{Container, Tag};
use super::format2::Track;
use super::manifest::{self, CueChoice, Metadata, TrackHeader, names};
use super::provenance::{self, EncoderId, SpeechId, SubtitleSource, SubtitlesId};
use super::structure::{self, Scene};
use super::table::Table;
use crate::base::Fingerprint;
use crate::media::{self, Timeline};

const METADATA: Tag = *b"META";
const SHOTS: Tag = *b"SHOT";
const SCENES: Tag = *b"SCEN";
const SAMPLES: Tag = *b"SMPL";
const VECTORS: Tag = *b"VECS";
const CUES: Tag = *b"CUES";
const CUE_TEXT: Tag = *b"TEXT";

const MAX_METADATA_BYTES: usize = 1 << 20;
/// That of every producer when this format was written.
const PRODUCER_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Meta {
    built_by: String,
    video: SourceFile,
    /// Width, height, codec, and whether there is sound.
    facts: (u32, u32, String, bool),
    /// The time base, the end, and the kind of stamps.
    timing: ((u32, u32), i64, Stamps),
    /// Name, weights and dimensions.
    encoder: (String, Digest, u32),
    quality: Quality,
    subtitles: Subtitles,
    video_checksum: u32,
}

#[derive(Deserialize, Clone, Copy)]
struct Digest(u64, [u8; 16]);

/// Relative path, absolute path and fingerprint.
#[derive(Deserialize)]
struct SourceFile(String, String, Digest);

#[derive(Deserialize)]
enum Stamps {
    Exact,
    InDecodingOrder,
    Spliced,
    Absent,
}

#[derive(Deserialize)]
enum Quality {
    Fast,
    Normal,
    Dense,
}

#[derive(Deserialize)]
enum Subtitles {
    Absent,
    Declined,
    Stream { stream: u32, is_chosen: bool },
    File { file: SourceFile, encoding: String, is_chosen: bool },
    Speech { model: String, is_remote: bool, language: Option<String> },
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StoredShot {
    first_frame: u32,
    /// These two follow from the samples.
    first_sample: u32,
    key_sample: u32,
    energy_rate: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StoredCue {
    start: f64,
    end: f64,
    text_offset: u32,
    text_length: u32,
}

impl From<Digest> for Fingerprint {
    fn from(Digest(size, digest): Digest) -> Self {
        Self::from_parts(size, digest)
    }
}

impl From<SourceFile> for manifest::SourceFile {
    fn from(SourceFile(relative_path, absolute_path, digest): SourceFile) -> Self {
        Self { relative_path, absolute_path, fingerprint: digest.into() }
    }
}

fn meta(container: &Container) -> Option<Meta> {
    let config = bincode::config::standard().with_limit::<MAX_METADATA_BYTES>();
    Some(bincode::serde::decode_from_slice(container.records(METADATA)?, config).ok()?.0)
}

/// `None` if `META` is damaged.
pub fn manifest(container: &Container) -> Option<(Metadata, Vec<TrackHeader>)> {
    let meta = meta(container)?;
    let ((width, height, codec, has_audio), (time_base, end_pts, stamps)) =
        (meta.facts, meta.timing);
    let stamps = match stamps {
        Stamps::Exact => media::Stamps::Exact,
        Stamps::InDecodingOrder => media::Stamps::InDecodingOrder,
        Stamps::Spliced => media::Stamps::Spliced,
        Stamps::Absent => media::Stamps::Absent,
    };
    let quality = match meta.quality {
        Quality::Fast => provenance::Quality::Fast,
        Quality::Normal => provenance::Quality::Normal,
        Quality::Dense => provenance::Quality::Dense,
    };
    let mut tracks = Vec::new();
    if width > 0 {
        let encoder = EncoderId { name: meta.encoder.0, weights: meta.encoder.1.into(), quality };
        tracks.push(provenance::shots_header(PRODUCER_VERSION, quality));
        tracks.push(encoder.header(PRODUCER_VERSION));
        tracks.push(provenance::scenes_header(PRODUCER_VERSION));
    }
    let (cues_from, cues) = cue_track(meta.subtitles);
    tracks.extend(cues);
    let lead = (width == 0 || !has_audio).then_some(0.0);
    let metadata = Metadata {
        built_by: meta.built_by,
        video: meta.video.into(),
        video_checksum: meta.video_checksum,
        facts: media::VideoFacts { width, height, codec, has_audio },
        timing: media::Timing { time_base, end_pts, stamps, lead },
        cues_from,
        unknown: Default::default(),
    };
    Some((metadata, tracks))
}

fn cue_track(subtitles: Subtitles) -> (CueChoice, Option<TrackHeader>) {
    let (source, is_chosen) = match subtitles {
        Subtitles::Absent => return (CueChoice::Subtitles, None),
        Subtitles::Declined => return (CueChoice::Neither, None),
        Subtitles::Speech { model, is_remote, language } => {
            let header =
                SpeechId { model, is_remote, language: None, vocabulary: None, sound_tracks: None }
                    .header(PRODUCER_VERSION);
            return (CueChoice::Speech, Some(header.with_detail(SpeechId::LANGUAGE, language)));
        }
        Subtitles::Stream { stream, is_chosen } => (SubtitleSource::Stream { stream }, is_chosen),
        Subtitles::File { file, encoding, is_chosen } => {
            (SubtitleSource::File { file: file.into(), encoding }, is_chosen)
        }
    };
    (CueChoice::Subtitles, Some(SubtitlesId { source, is_chosen }.header(PRODUCER_VERSION)))
}

/// A track's rows and bytes, without reading it.
pub fn size(container: &Container, track: &str) -> (usize, usize) {
    let bytes = |tag| container.section(tag).map_or(0, |section| section.unchecked().len());
    match track {
        names::SHOTS => (bytes(SHOTS) / size_of::<StoredShot>(), bytes(SHOTS)),
        names::SCENES => (bytes(SCENES) / size_of::<[u32; 3]>(), bytes(SCENES)),
        names::EMBEDDINGS => (bytes(SAMPLES) / size_of::<u32>(), bytes(SAMPLES) + bytes(VECTORS)),
        _ => (bytes(CUES) / size_of::<StoredCue>(), bytes(CUES) + bytes(CUE_TEXT)),
    }
}

/// `None` if one of the track's sections is damaged. The vectors stay where they are, unread.
pub fn table(container: &Container, track: &str, timeline: &Timeline<'_>) -> Option<Table> {
    match track {
        names::SHOTS => {
            let shots: &[StoredShot] = container.records(SHOTS)?;
            let (frames, energies) = shots.iter().map(|s| (s.first_frame, s.energy_rate)).unzip();
            Some(structure::shots_table(timeline, frames, energies))
        }
        names::SCENES => {
            let scene = |&[first_shot, key_shot, cluster]: &[u32; 3]| Scene {
                first_shot,
                key_shot,
                cluster,
            };
            let scenes: Vec<Scene> = container.records(SCENES)?.iter().map(scene).collect();
            structure::scenes_table(&table(container, names::SHOTS, timeline)?, &scenes)
        }
        names::EMBEDDINGS => {
            let (width, vectors) = (meta(container)?.encoder.2, container.section(VECTORS)?);
            let vectors = Column::new("vector", Kind::F16, width as usize, vectors.clone());
            let frames = container.records(SAMPLES)?.to_vec();
            Some(structure::samples_table(timeline, frames).with_column(vectors))
        }
        _ => cues(container.records(CUES)?, container.records(CUE_TEXT)?),
    }
}

/// The format does not say what each track was made from, but it was from those beside it.
pub fn note_inputs(tracks: &mut [Track]) {
    let checksum = |name: &str| {
        let track = tracks.iter().find(|track| track.header.name == name)?;
        Some((name.to_owned(), track.table.checksum()))
    };
    let inputs = [checksum(names::SHOTS), checksum(names::EMBEDDINGS)];
    for Track { header, .. } in tracks {
        let count = match header.name.as_str() {
            names::EMBEDDINGS => 1,
            names::SCENES => 2,
            _ => 0,
        };
        header.inputs = inputs[..count].iter().flatten().cloned().collect();
    }
}

fn cues(cues: &[StoredCue], text: &[u8]) -> Option<Table> {
    // Otherwise a small file could name the same text over and over.
    if cues.iter().map(|cue| u64::from(cue.text_length)).sum::<u64>() != text.len() as u64 {
        return None;
    }
    let text_of = |cue: &StoredCue| {
        str::from_utf8(text.get(cue.text_offset as usize..)?.get(..cue.text_length as usize)?).ok()
    };
    let texts: Vec<&str> = cues.iter().map(text_of).collect::<Option<_>>()?;
    let spans = Table::of_spans(cues.iter().map(|cue| (cue.start, cue.end)));
    Some(spans.with_column(Column::of_texts("text", texts.into_iter()).ok()?))
}
