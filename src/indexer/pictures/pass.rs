//! Running the chunks on every core. A worker decodes a chunk, hands it to each producer in turn,
//! and saves what they make of it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Context as _, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::chunks::{Chunk, plan_runs};
use super::scanner::{Plan, Scanner};
use super::shortcuts;
use super::view::View;
use crate::base::cache::lock;
use crate::base::checkpoints::Checkpoints;
use crate::index::{Contents, Table};
use crate::media::{Shortcuts, VideoFile};
use crate::tracks::Context;
use crate::tracks::pictures::{PictureWork, Sampling};

/// For the frames inside all the decoders, which sets how many there are on a large machine.
const DECODER_BYTES: usize = 500 << 20;
/// What a scanner's two decoders hold at most, for reference and reordering.
const FRAMES_PER_SCANNER: usize = 24;
/// For the frames in all the scanners' buffers.
const BUFFER_BYTES: usize = 160 << 20;
const MAX_DECODER_THREADS: usize = 8;
/// Shots that are found alone are found as they would be beside an encoder of the usual size.
const USUAL_SIDE: u32 = 224;

pub struct PictureJob<'a> {
    pub track: &'a str,
    pub work: &'a dyn PictureWork,
    pub checkpoints: &'a dyn Checkpoints,
}

pub struct PicturePass<'a> {
    pub video: &'a VideoFile,
    /// A job may read those before it.
    pub jobs: &'a [PictureJob<'a>],
    /// The tracks that there are already.
    pub contents: &'a Contents<'a>,
    pub context: Context<'a>,
}

/// What one job made of one chunk.
#[derive(Serialize, Deserialize)]
struct Piece {
    rows: Table,
    damaged: Vec<Range<usize>>,
}

fn key_of(chunk: &Chunk) -> [u64; 2] {
    [chunk.start as u64, chunk.end as u64]
}

impl PicturePass<'_> {
    /// Each job's track. Chunks that an earlier run saved are not decoded again.
    pub fn run(&self) -> Result<Vec<Table>> {
        let Context { timeline, events, video_name, .. } = self.context;
        let runs = plan_runs(timeline);
        let saved = |chunk: &Chunk| {
            let pieces = self.jobs.iter().map(|job| job.checkpoints.get(key_of(chunk)));
            Some((chunk.start, pieces.collect::<Option<Vec<Piece>>>()?))
        };
        let mut finished: BTreeMap<_, _> = runs.iter().flatten().filter_map(saved).collect();
        let is_finished = |chunk: &&Chunk| finished.contains_key(&chunk.start);
        let done: usize = runs.iter().flatten().filter(is_finished).map(Chunk::len).sum();
        // A chunk that only some of the jobs finished is decoded again, but their work stands.
        let frames_of = |job: &PictureJob<'_>| -> usize {
            let saved =
                runs.iter().flatten().filter(|chunk| job.checkpoints.load(key_of(chunk)).is_some());
            saved.map(Chunk::len).sum()
        };
        let work: usize = self.jobs.iter().map(frames_of).sum();
        if work > 0 {
            let percent = 100 * work / (self.jobs.len() * timeline.frame_count());
            events.note(format!("resuming {video_name}: {percent}% was done before"));
        }
        self.finish(&runs, &mut finished, done as u64)?;

        let track = |(at, job): (usize, &PictureJob<'_>)| {
            let parts: Vec<Table> = finished.values().map(|all| all[at].rows.clone()).collect();
            job.work.finish(
                Table::merge(&parts)
                    .with_context(|| format!("cannot build the track `{}`", job.track))?,
            )
        };
        let tracks = self.jobs.iter().enumerate().map(track).collect::<Result<Vec<_>>>()?;
        let damaged = finished.values().flat_map(|pieces| pieces[0].damaged.clone());
        timeline.warn_of_damage(self.video, damaged.collect::<Vec<_>>(), events);
        Ok(tracks)
    }

    /// Adds to `finished` the chunks of `runs` that it lacks.
    fn finish(
        &self,
        runs: &[Vec<Chunk>],
        finished: &mut BTreeMap<usize, Vec<Piece>>,
        done: u64,
    ) -> Result<()> {
        let Context { timeline, events, video_name, .. } = self.context;
        // A run's chunks are saved in order, so what is left of one is its end.
        let first_left =
            |run: &[Chunk]| run.iter().position(|chunk| !finished.contains_key(&chunk.start));
        let left: Vec<(&[Chunk], usize)> =
            runs.iter().filter_map(|run| Some((&run[..], first_left(run)?))).collect();
        let (count, plan) = self.plan(left.len())?;
        let (task, total) = (format!("indexing {video_name}"), timeline.frame_count() as u64);
        events.progress(&task, done, total);

        let (results, next) = (Mutex::new((finished, done)), AtomicUsize::new(0));
        let has_failed = AtomicBool::new(false);
        let work = || {
            let mut scanner = Scanner::new(&plan)?;
            while let Some(&(run, first)) = left.get(next.fetch_add(1, Ordering::Relaxed)) {
                scanner.begin(run, &run[first])?;
                for chunk in run[first..].iter().take_while(|_| !has_failed.load(Ordering::Relaxed))
                {
                    let pieces = self.finish_chunk(&mut scanner, chunk)?;
                    let (finished, done) = &mut *lock(&results);
                    finished.insert(chunk.start, pieces);
                    *done += chunk.len() as u64;
                    events.progress(&task, total.min(*done), total);
                }
            }
            Ok(())
        };
        (0..count).into_par_iter().with_max_len(1).try_for_each(|_| {
            work().inspect_err(|_| {
                has_failed.store(true, Ordering::Relaxed);
                next.store(left.len(), Ordering::Relaxed);
            })
        })
    }

    /// How many scanners to run, and with what.
    fn plan(&self, runs: usize) -> Result<(usize, Plan<'_>)> {
        let (video, Context { timeline, events, .. }) = (self.video, self.context);
        let samplings: Vec<Sampling> = self.jobs.iter().map(|job| job.work.sampling()).collect();
        let (mut quality, mut candidate_sides, mut needs_exact_pictures) =
            (None, Vec::new(), false);
        for &sampling in &samplings {
            match sampling {
                Sampling::Adaptive { quality: own, candidate_side } => {
                    quality = Some(own);
                    candidate_sides.extend(candidate_side);
                }
                Sampling::Regular { .. } => needs_exact_pictures = true,
            }
        }
        let side = candidate_sides.iter().copied().max().unwrap_or(USUAL_SIDE);
        let shortcuts = match quality.filter(|_| !needs_exact_pictures) {
            Some(quality) => shortcuts::choose(video, timeline, quality, side)?,
            None => Shortcuts::default(),
        };
        let (facts, cores) = (&video.facts, rayon::current_num_threads());
        let frame_bytes = (facts.width as usize * facts.height as usize * 3).div_ceil(2);
        let count = cores.min(runs).min(DECODER_BYTES / (FRAMES_PER_SCANNER * frame_bytes)).max(1);
        // Samplers hold pictures too, and their producers run large networks.
        let buffer_bytes = if needs_exact_pictures { BUFFER_BYTES / 4 } else { BUFFER_BYTES };
        let (threads, buffered_frames) =
            ((cores / count).min(MAX_DECODER_THREADS), buffer_bytes / count / frame_bytes);
        let plan = Plan {
            video,
            timeline,
            samplings,
            quality,
            candidate_sides,
            shortcuts,
            threads,
            buffered_frames,
            events,
        };
        Ok((count, plan))
    }

    fn finish_chunk(&self, scanner: &mut Scanner<'_>, chunk: &Chunk) -> Result<Vec<Piece>> {
        let Self { video, contents, .. } = *self;
        let saved: Vec<Option<Piece>> =
            self.jobs.iter().map(|job| job.checkpoints.get(key_of(chunk))).collect();
        let mut parts: Vec<Vec<Table>> = vec![Vec::new(); self.jobs.len()];
        let (mut is_decoded, mut starts) = (false, vec![chunk.start; self.jobs.len()]);
        while !is_decoded {
            is_decoded =
                self.context.stopwatch.time("decoding", || scanner.advance_through(chunk))?;
            for (at, job) in self.jobs.iter().enumerate() {
                let Some(sampler) = &mut scanner.samplers[at] else { continue };
                let pictures = sampler.take(chunk);
                let end = match pictures.last().filter(|_| !is_decoded) {
                    Some(last) => self.context.timeline.frame_at(last.time) + 1,
                    None if is_decoded => chunk.end,
                    None => continue,
                };
                if saved[at].is_none() {
                    let part = &(std::mem::replace(&mut starts[at], end)..end);
                    let mut view = View {
                        video,
                        contents,
                        scanner,
                        chunk,
                        part,
                        earlier: Vec::new(),
                        pictures,
                    };
                    parts[at].push(job.work.produce(&mut view)?);
                }
            }
        }

        let (mut pieces, damaged) = (Vec::new(), scanner.take_damage(chunk));
        for ((job, saved), mut parts) in self.jobs.iter().zip(saved).zip(parts) {
            if let Some(piece) = saved {
                pieces.push(piece);
                continue;
            }
            if parts.is_empty() {
                let earlier = self
                    .jobs
                    .iter()
                    .zip(&pieces)
                    .map(|(job, piece): (_, &Piece)| (job.track, &piece.rows));
                let mut view = View {
                    video,
                    contents,
                    scanner,
                    chunk,
                    part: chunk,
                    earlier: earlier.collect(),
                    pictures: Vec::new(),
                };
                parts.push(job.work.produce(&mut view)?);
            }
            let piece = Piece { rows: Table::merge(&parts)?, damaged: damaged.clone() };
            job.checkpoints.put(key_of(chunk), &piece)?;
            pieces.push(piece);
        }
        Ok(pieces)
    }
}
