//! Running the chunks on every core. Each worker decodes a chunk, embeds its pictures and saves it;
//! threads with no chunk of their own help with the embedding.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Result;
use half::f16;
use image::RgbImage;
use rayon::prelude::*;

use super::budget::Budget;
use super::chunks::Chunk;
use super::likeness::are_near_identical;
use super::saved::{Finished, SavedWork};
use super::scanner::{Plan, ScannedChunk, Scanner};
use super::shortcuts;
use crate::base::Events;
use crate::base::cache::lock;
use crate::base::stopwatch::Stopwatch;
use crate::index::Quality;
use crate::media::{Timeline, VideoFile};
use crate::models::PictureEncoder;

/// For the frames inside all the decoders, which sets how many there are on a large machine.
const DECODER_BYTES: usize = 500 << 20;
/// What a scanner's two decoders hold at most, for reference and reordering.
const FRAMES_PER_SCANNER: usize = 24;
/// For the frames on all the shelves.
const SHELF_BYTES: usize = 160 << 20;
const MAX_DECODER_THREADS: usize = 8;

pub struct Workers<'a> {
    pub video: &'a VideoFile,
    pub timeline: &'a Timeline<'a>,
    pub quality: Quality,
    pub encoder: &'a PictureEncoder,
    pub picture_side: u32,
    pub saved: &'a SavedWork,
    pub stopwatch: &'a Stopwatch,
    pub events: &'a Events,
}

impl Workers<'_> {
    /// Adds to `finished` the chunks of `runs` that it lacks.
    pub fn finish(
        &self,
        runs: &[Vec<Chunk>],
        finished: &mut BTreeMap<usize, Finished>,
    ) -> Result<()> {
        // A run's chunks are saved in order, so what is left of one is its end.
        let left: Vec<(&[Chunk], usize)> = runs
            .iter()
            .filter_map(|run| {
                Some((&run[..], run.iter().position(|chunk| !finished.contains_key(&chunk.start))?))
            })
            .collect();
        let (count, plan) = self.plan(left.len())?;
        let task = format!("indexing {}", self.video.path().display());
        let total = self.timeline.frame_count() as u64;
        let done = finished.values().map(|finished| finished.chunk.len() as u64).sum();
        self.events.progress(&task, done, total);

        let (results, next) = (Mutex::new((finished, done)), AtomicUsize::new(0));
        let has_failed = AtomicBool::new(false);
        let work = || {
            let mut scanner = Scanner::new(&plan)?;
            while let Some(&(run, first)) = left.get(next.fetch_add(1, Ordering::Relaxed)) {
                scanner.begin(run, &run[first])?;
                for chunk in run[first..].iter().take_while(|_| !has_failed.load(Ordering::Relaxed))
                {
                    let new = self.finish_chunk(&mut scanner, chunk)?;
                    let (finished, done) = &mut *lock(&results);
                    finished.insert(chunk.start, new);
                    *done += chunk.len() as u64;
                    self.events.progress(&task, total.min(*done), total);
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
        let (facts, cores) = (&self.video.facts, rayon::current_num_threads());
        let frame_bytes = (facts.width as usize * facts.height as usize * 3).div_ceil(2);
        let count = cores.min(runs).min(DECODER_BYTES / (FRAMES_PER_SCANNER * frame_bytes)).max(1);
        let plan = Plan {
            video: self.video,
            timeline: self.timeline,
            budget: Budget::new(self.timeline, self.quality),
            quality: self.quality,
            picture_side: self.picture_side,
            shortcuts: shortcuts::choose(
                self.video,
                self.timeline,
                self.quality,
                self.picture_side,
            )?,
            threads: (cores / count).min(MAX_DECODER_THREADS),
            room: SHELF_BYTES / count / frame_bytes,
            events: self.events,
        };
        Ok((count, plan))
    }

    fn finish_chunk(&self, scanner: &mut Scanner<'_>, chunk: &Chunk) -> Result<Finished> {
        let ScannedChunk { cuts, pictures, damaged } =
            self.stopwatch.time("decoding and cuts", || scanner.scan(chunk))?;
        let (frames, pictures): (Vec<usize>, Vec<RgbImage>) = pictures.into_iter().unzip();
        let vectors = self.embed(&pictures)?;
        let samples = frames.into_iter().map(|frame| frame as u32).zip(vectors).collect();
        let finished = Finished { chunk: chunk.clone(), cuts, damaged, samples };
        self.saved.save(&finished)?;
        Ok(finished)
    }

    fn embed(&self, pictures: &[RgbImage]) -> Result<Vec<Vec<u16>>> {
        let mut distinct: Vec<&RgbImage> = Vec::new();
        let place = |picture| {
            let known = distinct.iter().position(|known| are_near_identical(known, picture));
            known.filter(|_| self.quality != Quality::Dense).unwrap_or_else(|| {
                distinct.push(picture);
                distinct.len() - 1
            })
        };
        let places: Vec<usize> = pictures.iter().map(place).collect();
        let embed = |picture| -> Result<Vec<u16>> {
            self.events.check_cancelled()?;
            let vector = self.stopwatch.time("embedding", || self.encoder.embed(picture))?;
            Ok(vector.into_iter().map(|x| f16::from_f32(x).to_bits()).collect())
        };
        let vectors: Vec<Vec<u16>> =
            distinct.into_par_iter().with_max_len(1).map(embed).collect::<Result<_>>()?;
        Ok(places.into_iter().map(|place| vectors[place].clone()).collect())
    }
}
