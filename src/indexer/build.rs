//! Everything that looking at a video's pictures gives: shots, vectors, scenes and clusters.

use std::path::Path;

use anyhow::{Result, bail};
use half::f16;

use super::budget::energy_rate;
use super::chunks::plan_runs;
use super::hierarchy;
use super::saved::SavedWork;
use super::workers::Workers;
use crate::base::Events;
use crate::base::stopwatch::Stopwatch;
use crate::index::{Metadata, Quality, Scene, Shot, Vectors};
use crate::media::{Timeline, VideoFile};
use crate::models::{Encoder, Fidelity};

pub struct Analysis {
    pub shots: Vec<Shot>,
    pub scenes: Vec<Scene>,
    pub samples: Vec<u32>,
    pub vectors: Vec<f16>,
    /// To be held until the index is published, and then discarded.
    pub saved: SavedWork,
}

/// What an index's vectors were made with, and so what later ones should be.
pub fn fidelity_for(quality: Quality) -> Fidelity {
    match quality {
        Quality::Fast => Fidelity::Low,
        Quality::Normal => Fidelity::Normal,
        Quality::Dense => Fidelity::Exact,
    }
}

/// Goes on from whatever an earlier run saved beside `index`.
pub fn analyse(
    video: &VideoFile,
    timeline: &Timeline<'_>,
    encoder: &Encoder,
    metadata: &Metadata,
    index: &Path,
    events: &Events,
) -> Result<Analysis> {
    let (stopwatch, quality) = (Stopwatch::default(), metadata.quality);
    let network = stopwatch
        .time("loading the encoder", || encoder.shared_picture_encoder(fidelity_for(quality)))?;
    let (version, source) = (env!("CARGO_PKG_VERSION"), metadata.video.fingerprint);
    let checksum = metadata.video_checksum;
    let written = video.path().metadata()?.modified()?;
    let job =
        format!("{version} {source} {checksum} {written:?} {} {quality}", encoder.fingerprint());
    let (saved, mut finished) = SavedWork::open(index, &job, events)?;
    let runs = plan_runs(timeline);
    finished.retain(|_, finished| runs.iter().flatten().any(|chunk| *chunk == finished.chunk));
    if !finished.is_empty() {
        let frames: usize = finished.values().map(|finished| finished.chunk.len()).sum();
        let percent = 100 * frames / timeline.frame_count();
        events.note(format!("resuming {}: {percent}% was done before", index.display()));
    }
    let picture_side = encoder.picture_side();
    let workers = Workers {
        video,
        timeline,
        quality,
        encoder: &network,
        picture_side,
        saved: &saved,
        stopwatch: &stopwatch,
        events,
    };
    workers.finish(&runs, &mut finished)?;

    let (mut cuts, mut damaged, mut samples, mut vectors) = (vec![], vec![], vec![], vec![]);
    for finished in finished.into_values() {
        cuts.extend(finished.cuts);
        damaged.extend(finished.damaged);
        for (frame, vector) in finished.samples {
            samples.push(frame);
            vectors.extend(vector.into_iter().map(f16::from_bits));
        }
    }
    if samples.is_empty() {
        saved.discard();
        bail!(
            "{} is damaged: none of its frames decodes; check that it plays",
            video.path().display()
        );
    }
    timeline.warn_of_damage(video, damaged, events);
    let shots = assemble_shots(timeline, cuts, &samples);
    let scenes = stopwatch.time("scenes and clusters", || {
        let vectors = Vectors { values: &vectors, dimensions: encoder.dimensions() };
        hierarchy::scenes(&shots, samples.len(), vectors)
    });
    stopwatch.report(events);
    Ok(Analysis { shots, scenes, samples, vectors, saved })
}

fn assemble_shots(timeline: &Timeline<'_>, mut cuts: Vec<usize>, samples: &[u32]) -> Vec<Shot> {
    let first_sample = |frame: usize| samples.partition_point(|&sample| (sample as usize) < frame);
    cuts.sort_unstable();
    let mut starts = [vec![0], cuts].concat();
    // A stretch in which nothing decoded has no sample, and cannot stand as a shot of its own.
    starts.retain(|&start| first_sample(start) < samples.len());
    starts.dedup_by_key(|start| first_sample(*start));
    starts.push(timeline.frame_count());
    let shot = |bounds: &[usize]| {
        let middle = (timeline.time_of(bounds[0]) + timeline.time_of(bounds[1])) / 2.0;
        let off_centre =
            |sample: usize| (timeline.time_of(samples[sample] as usize) - middle).abs();
        let own = first_sample(bounds[0])..first_sample(bounds[1]);
        let key = own.clone().min_by(|&a, &b| off_centre(a).total_cmp(&off_centre(b)));
        Shot {
            first_frame: bounds[0] as u32,
            first_sample: own.start as u32,
            key_sample: key.unwrap_or(own.start) as u32,
            energy_rate: energy_rate(timeline, bounds[0]..bounds[1]) as f32,
        }
    };
    starts.windows(2).map(shot).collect()
}
