//! Shots, embeddings and scenes as records that point into each other. Each function checks those
//! references, and gives `None` if one is wrong, so callers can index with what they are given.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::table::Table;
use super::transition::Transition;
use crate::media::{Timeline, Timing};

/// 1.01 as an f16, whose bits order as its magnitudes do, with infinity and NaN above all.
const MAX_COMPONENT_BITS: u16 = 0x3c0a;

/// A shot runs up to the next one's first frame and first sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shot {
    pub first_frame: u32,
    pub first_sample: u32,
    /// The sample nearest its middle and outside its transitions, which stands for it.
    pub key_sample: u32,
    /// Motion energy, in bytes a second.
    pub energy_rate: f32,
}

/// A scene runs up to the next one's first shot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scene {
    pub first_shot: u32,
    /// The shot whose keyframe stands for the scene.
    pub key_shot: u32,
    /// Clusters are numbered in order of first appearance.
    pub cluster: u32,
}

/// `first_frames` are ascending frames of `timeline`, with a motion energy for each.
pub fn shots_table(timeline: &Timeline<'_>, first_frames: Vec<u32>, energies: Vec<f32>) -> Table {
    let time =
        |at: usize| timeline.time_of(first_frames.get(at).map_or(usize::MAX, |&f| f as usize));
    let table = Table::of_spans((0..first_frames.len()).map(|at| (time(at), time(at + 1))));
    let ids = (0..table.rows as u32).collect();
    table.with::<u32>("id", ids).with("frame", first_frames).with("energy", energies)
}

/// Without the vectors.
pub fn samples_table(timeline: &Timeline<'_>, frames: Vec<u32>) -> Table {
    let times = frames.iter().map(|&frame| timeline.time_of(frame as usize));
    Table::of_times(times.collect()).with("frame", frames)
}

pub fn scenes_table(shots: &Table, scenes: &[Scene]) -> Option<Table> {
    let (starts, ends) = shots.bounds()?;
    let span = |(id, scene): (usize, &Scene)| {
        let after = scenes.get(id + 1).map_or(shots.rows, |next| next.first_shot as usize);
        Some((*starts.get(scene.first_shot as usize)?, *ends.get(after.checked_sub(1)?)?))
    };
    let spans: Vec<_> = scenes.iter().enumerate().map(span).collect::<Option<_>>()?;
    let column = |field: fn(&Scene) -> u32| scenes.iter().map(field).collect();
    Some(
        Table::of_spans(spans.into_iter())
            .with::<u32>("id", (0..scenes.len() as u32).collect())
            .with("cluster_id", column(|scene| scene.cluster))
            .with("first_shot_id", column(|scene| scene.first_shot))
            .with("key_shot_id", column(|scene| scene.key_shot)),
    )
}

/// The ascending frame numbers of shots or embeddings, of which there is at least one.
pub fn frames<'a>(table: &'a Table, timeline: &Timeline<'_>) -> Option<&'a [u32]> {
    let frames: &[u32] = table.numbers("frame")?;
    let is_inside = (*frames.last()? as usize) < timeline.frame_count();
    (is_inside && frames.is_sorted_by(|a, b| a < b)).then_some(frames)
}

/// Whether the shots tile the video.
pub fn are_shots(table: &Table, timeline: &Timeline<'_>) -> bool {
    let is_energy = |energy: &f32| energy.is_finite() && *energy >= 0.0;
    frames(table, timeline).is_some_and(|frames| frames[0] == 0)
        && table.numbers("energy").is_some_and(|energies| energies.iter().all(is_energy))
}

/// Each shot has at least one of the `samples` inside it.
pub fn shots(table: &Table, samples: &[u32], timeline: &Timeline<'_>) -> Option<Vec<Shot>> {
    // The middle of the first shot is that of its pictures, however much sound comes before.
    let pictures = Timeline {
        timing: Timing { lead: None, ..timeline.timing },
        frames: timeline.frames[..].into(),
        seek_points: timeline.seek_points[..].into(),
    };
    let (starts, energies) = (frames(table, timeline)?, table.numbers::<f32>("energy")?);
    let first_sample = |frame: u32| samples.partition_point(|&sample| sample < frame);
    let time = |frame: u32| pictures.time_of(frame as usize);
    let shot = |(id, &start): (usize, &u32)| {
        let end = starts.get(id + 1).copied().unwrap_or(u32::MAX);
        let middle = (time(start) + time(end)) / 2.0;
        let off_centre = |sample: usize| (time(samples[sample]) - middle).abs();
        let own = first_sample(start)..first_sample(end);
        let transitions =
            [id, (id + 1).min(table.rows - 1)].map(|row| Transition::before(table, row));
        let is_mixed = |sample: usize| {
            transitions.iter().any(|own| own.holds(timeline.time_of(samples[sample] as usize)))
        };
        let key = own.clone().min_by(|&a, &b| {
            is_mixed(a).cmp(&is_mixed(b)).then(off_centre(a).total_cmp(&off_centre(b)))
        })?;
        let (first_sample, key_sample) = (own.start as u32, key as u32);
        Some(Shot { first_frame: start, first_sample, key_sample, energy_rate: energies[id] })
    };
    starts.iter().enumerate().map(shot).collect()
}

/// The scenes tile the shots.
pub fn scenes(table: &Table, shot_count: usize) -> Option<Vec<Scene>> {
    let [firsts, keys, clusters] =
        ["first_shot_id", "key_shot_id", "cluster_id"].map(|name| table.numbers::<u32>(name));
    let (firsts, keys, clusters) =
        (firsts.filter(|all| all.first() == Some(&0))?, keys?, clusters?);
    let mut cluster_count = 0;
    let scene = |id: usize| {
        let scene = Scene { first_shot: firsts[id], key_shot: keys[id], cluster: clusters[id] };
        let end = firsts.get(id + 1).map_or(shot_count, |&next| next as usize);
        cluster_count += u32::from(scene.cluster == cluster_count);
        let holds_key = (scene.first_shot as usize..end).contains(&(scene.key_shot as usize));
        (holds_key && scene.cluster < cluster_count).then_some(scene)
    };
    (0..table.rows).map(scene).collect()
}

/// One unit vector for each sample.
#[derive(Clone, Copy)]
pub struct Vectors<'a> {
    pub values: &'a [f16],
    pub dimensions: usize,
}

impl<'a> Vectors<'a> {
    pub fn of(table: &'a Table) -> Option<Self> {
        let column = table.column("vector").filter(|column| column.header.width > 0)?;
        Some(Self { values: column.numbers(table.rows)?, dimensions: column.header.width as usize })
    }

    pub fn are_bounded(&self) -> bool {
        self.values.iter().map(|value| value.to_bits() & 0x7fff).max() <= Some(MAX_COMPONENT_BITS)
    }

    pub fn get(&self, sample: usize) -> Vec<f32> {
        self.values[sample * self.dimensions..][..self.dimensions].to_f32_vec()
    }

    /// The direction of the mean of a run of samples.
    pub fn centre(&self, samples: Range<usize>) -> Vec<f32> {
        crate::base::vector::centre(samples.map(|sample| self.get(sample)))
    }
}
