//! Reading an index in place. Every accessor checks its section once, checksum and cross-references
//! both, so that callers can index with what they are given.

use std::ops::Range;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::container::{self, Container, IndexError};
use super::records::{self, Metadata, Scene, Shot, StoredCue};
use super::writer::Contents;
use crate::media::{FramePacket, Timeline};
use crate::text::Cue;

type Result<T> = std::result::Result<T, IndexError>;

const MAX_METADATA_BYTES: usize = 1 << 20;
const MAX_SIDE: u32 = 16_384;
/// 1.01 as an f16, whose bits order as its magnitudes do, with infinity and NaN above all.
const MAX_COMPONENT_BITS: u16 = 0x3c0a;

pub struct Index {
    container: Container,
    metadata: Metadata,
}

impl Index {
    /// Whether the file begins as an index does.
    pub fn is_index(path: &Path) -> bool {
        container::has_magic(path)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let container = Container::open(path)?;
        let config = bincode::config::standard().with_limit::<MAX_METADATA_BYTES>();
        let bytes = container.section(records::METADATA, |_| true)?;
        let (metadata, _): (Metadata, _) = bincode::serde::decode_from_slice(bytes, config)
            .map_err(|_| container.damaged("its metadata cannot be read"))?;
        let (width, height) = (metadata.facts.width, metadata.facts.height);
        if width.max(height) > MAX_SIDE || (width == 0) != (height == 0) {
            return Err(container.damaged(format!("it gives a picture of {width}x{height}")));
        }
        Ok(Self { container, metadata })
    }

    pub fn path(&self) -> &Path {
        self.container.path()
    }

    pub fn file_size(&self) -> usize {
        self.container.file_size()
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub fn timeline(&self) -> Result<Timeline<'_>> {
        let seek_points = self.container.section(records::SEEK_POINTS, |_| true)?;
        let timing = self.metadata.timing;
        let is_sound = |frames: &[FramePacket]| {
            Timeline { timing, frames: frames.into(), seek_points: seek_points.into() }.is_sound()
        };
        let frames = self.container.section(records::FRAMES, is_sound)?;
        Ok(Timeline { timing, frames: frames.into(), seek_points: seek_points.into() })
    }

    /// The numbers of the embedded frames, ascending.
    pub fn samples(&self) -> Result<&[u32]> {
        let frame_count = self.timeline()?.frame_count();
        self.container.section(records::SAMPLES, |samples: &[u32]| {
            samples.is_sorted_by(|a, b| a < b)
                && samples.is_empty() != self.metadata.has_pictures()
                && samples.last().is_none_or(|&last| (last as usize) < frame_count)
        })
    }

    /// Shots tile the video, and each has at least one sample, inside it.
    pub fn shots(&self) -> Result<&[Shot]> {
        let samples = self.samples()?;
        self.container.section(records::SHOTS, |shots: &[Shot]| {
            let is_sound = |(id, shot): (usize, &Shot)| {
                let end =
                    shots.get(id + 1).map_or(samples.len(), |next| next.first_sample as usize);
                (shot.first_sample as usize..end).contains(&(shot.key_sample as usize))
                    && samples.partition_point(|&frame| frame < shot.first_frame)
                        == shot.first_sample as usize
                    && shot.energy_rate.is_finite()
                    && shot.energy_rate >= 0.0
            };
            shots.first().map_or(samples.is_empty(), |first| first.first_frame == 0)
                && shots.iter().enumerate().all(is_sound)
        })
    }

    /// Scenes tile the shots.
    pub fn scenes(&self) -> Result<&[Scene]> {
        let shot_count = self.shots()?.len();
        self.container.section(records::SCENES, |scenes: &[Scene]| {
            let mut cluster_count = 0;
            let is_sound = |(id, scene): (usize, &Scene)| {
                let end = scenes.get(id + 1).map_or(shot_count, |next| next.first_shot as usize);
                cluster_count += u32::from(scene.cluster == cluster_count);
                (scene.first_shot as usize..end).contains(&(scene.key_shot as usize))
                    && scene.cluster < cluster_count
            };
            scenes.first().map_or(shot_count == 0, |first| first.first_shot == 0)
                && scenes.iter().enumerate().all(is_sound)
        })
    }

    pub fn vectors(&self) -> Result<Vectors<'_>> {
        let (count, dimensions) =
            (self.samples()?.len(), self.metadata.encoder.dimensions as usize);
        let values = self.container.section(records::VECTORS, |values: &[f16]| {
            (dimensions > 0 || count == 0)
                && values.len() == count * dimensions
                && values.iter().map(|value| value.to_bits() & 0x7fff).max()
                    <= Some(MAX_COMPONENT_BITS)
        })?;
        Ok(Vectors { values, dimensions })
    }

    /// In order of their start.
    pub fn cues(&self) -> Result<Vec<Cue>> {
        let text: &[u8] = self.container.section(records::CUE_TEXT, |_| true)?;
        let stored = self.container.section(records::CUES, |cues: &[StoredCue]| {
            cues.is_sorted_by_key(|cue| cue.start)
                && cues
                    .iter()
                    .all(|cue| 0.0 <= cue.start && cue.start <= cue.end && cue.end.is_finite())
                && cues.iter().map(|cue| u64::from(cue.text_length)).sum::<u64>()
                    == text.len() as u64
        })?;
        let cue = |cue: &StoredCue| {
            let bytes = text.get(cue.text_offset as usize..)?.get(..cue.text_length as usize)?;
            Some(Cue {
                start: cue.start,
                end: cue.end,
                text: str::from_utf8(bytes).ok()?.to_owned(),
            })
        };
        let cues: Option<Vec<Cue>> = stored.iter().map(cue).collect();
        cues.ok_or_else(|| self.container.damaged("its subtitles cannot be read"))
    }

    /// Every section, which verifies them all.
    pub fn contents(&self) -> Result<Contents<'_>> {
        Ok(Contents {
            metadata: self.metadata.clone(),
            timeline: self.timeline()?,
            shots: self.shots()?.into(),
            scenes: self.scenes()?.into(),
            samples: self.samples()?.into(),
            vectors: self.vectors()?.values.into(),
            cues: self.cues()?,
        })
    }
}

/// One unit vector for each sample.
#[derive(Clone, Copy)]
pub struct Vectors<'a> {
    pub values: &'a [f16],
    pub dimensions: usize,
}

impl Vectors<'_> {
    pub fn get(&self, sample: usize) -> Vec<f32> {
        self.values[sample * self.dimensions..][..self.dimensions].to_f32_vec()
    }

    /// The direction of the mean of a run of samples.
    pub fn centre(&self, samples: Range<usize>) -> Vec<f32> {
        crate::base::vector::centre(samples.map(|sample| self.get(sample)))
    }
}
