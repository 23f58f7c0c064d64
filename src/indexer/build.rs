//! Running the indexer on every core: decoders scan chunks while other threads embed their pictures.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use anyhow::{Result, ensure};
use half::f16;
use image::RgbImage;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::budget::{Budget, energy_rate};
use super::chunks::{Chunk, plan_runs};
use super::hierarchy;
use super::scanner::Scanner;
use crate::base::{Events, clock};
use crate::index::{Quality, Scene, Shot, Vectors};
use crate::media::{Timeline, VideoFile};
use crate::models::Encoder;

/// Everything that looking at the pictures gives.
pub struct Analysis {
    pub shots: Vec<Shot>,
    pub scenes: Vec<Scene>,
    pub samples: Vec<u32>,
    pub vectors: Vec<f16>,
}

/// A picture on its way to the encoder.
struct Sample {
    frame: usize,
    picture: RgbImage,
    /// How many of the video's frames it accounts for in the progress report.
    weight: usize,
}

#[derive(Default)]
struct Findings {
    cuts: Vec<usize>,
    damaged: Vec<Range<usize>>,
}

pub fn analyse(
    video: &VideoFile,
    timeline: &Timeline<'_>,
    encoder: &Encoder,
    quality: Quality,
    events: &Events,
) -> Result<Analysis> {
    let name = video.path().display();
    let runs = plan_runs(timeline);
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let decoders = cores.min(runs.len());
    let (budget, next_run) = (Budget::new(timeline, quality), AtomicUsize::new(0));
    let scan = |samples: SyncSender<Sample>| {
        let mut scanner = Scanner::new(
            video,
            timeline,
            &budget,
            encoder.picture_side(),
            (cores / decoders).min(8),
        )?;
        let claimed = std::iter::from_fn(|| runs.get(next_run.fetch_add(1, Ordering::Relaxed)));
        // After one failure the other decoders need not finish the video.
        scan_runs(&mut scanner, claimed, &samples)
            .inspect_err(|_| next_run.store(runs.len(), Ordering::Relaxed))
    };

    let (task, total) = (format!("indexing {name}"), timeline.frame_count() as u64);
    events.progress(&task, 0, total);
    let (sender, receiver) = mpsc::sync_channel(2 * cores);
    let (embedded, findings) = thread::scope(|scope| {
        let scanners: Vec<_> =
            vec![sender; decoders].into_iter().map(|sender| scope.spawn(|| scan(sender))).collect();
        let embedded = embed(receiver, encoder, events, |done| {
            events.progress(&task, done.min(total - 1), total)
        });
        let joined = scanners
            .into_iter()
            .map(|scanner| scanner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        (embedded, joined.collect::<Result<Vec<Findings>>>())
    });
    let (mut embedded, findings) = (embedded?, findings?);
    ensure!(
        !embedded.is_empty(),
        "{name} is damaged: none of its frames decodes; check that it plays"
    );
    embedded.sort_by_key(|&(frame, _)| frame);

    let samples: Vec<u32> = embedded.iter().map(|&(frame, _)| frame as u32).collect();
    let values: Vec<f16> = embedded.into_iter().flat_map(|(_, vector)| vector).collect();
    let shots = assemble_shots(
        timeline,
        findings.iter().flat_map(|found| found.cuts.clone()).collect(),
        &samples,
    );
    let scenes = hierarchy::scenes(
        &shots,
        samples.len(),
        Vectors { values: &values, dimensions: encoder.dimensions() },
    );
    events.progress(&task, total, total);

    let damaged = findings.iter().flat_map(|found| &found.damaged);
    if let (Some(start), Some(end)) =
        (damaged.clone().map(|gap| gap.start).min(), damaged.map(|gap| gap.end).max())
    {
        let (start, end) =
            (clock::format(timeline.time_of(start)), clock::format(timeline.time_of(end)));
        events.warn(format!(
            "{name} is damaged: some pictures between {start} and {end} do not decode"
        ));
    }
    Ok(Analysis { shots, scenes, samples, vectors: values })
}

fn scan_runs<'a>(
    scanner: &mut Scanner<'_>,
    runs: impl Iterator<Item = &'a Vec<Chunk>>,
    samples: &SyncSender<Sample>,
) -> Result<Findings> {
    let mut findings = Findings::default();
    for run in runs {
        scanner.begin(run)?;
        for chunk in run {
            let scanned = scanner.scan(chunk)?;
            findings.cuts.extend(scanned.cuts);
            findings.damaged.extend(scanned.damaged);
            let weight = chunk.len() / scanned.pictures.len().max(1);
            for (frame, picture) in scanned.pictures {
                // The receiver hangs up when embedding fails, and reports why.
                if samples.send(Sample { frame, picture, weight }).is_err() {
                    return Ok(findings);
                }
            }
        }
    }
    Ok(findings)
}

fn embed(
    samples: mpsc::Receiver<Sample>,
    encoder: &Encoder,
    events: &Events,
    progress: impl Fn(u64) + Sync,
) -> Result<Vec<(usize, Vec<f16>)>> {
    let network = encoder.picture_encoder()?;
    let done = AtomicUsize::new(0);
    let embed_one = |sample: Sample| {
        events.check_cancelled()?;
        let vector = network.embed(&sample.picture)?;
        progress((done.fetch_add(sample.weight, Ordering::Relaxed) + sample.weight) as u64);
        Ok((sample.frame, vector.into_iter().map(f16::from_f32).collect()))
    };
    samples.into_iter().par_bridge().map(embed_one).collect()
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
