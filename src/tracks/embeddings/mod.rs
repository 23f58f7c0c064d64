//! The `embeddings` track: a vector for each of a few frames of every shot.

mod budget;
mod novelty;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use half::f16;
use image::RgbImage;
use rayon::prelude::*;

use self::budget::Budget;
use self::novelty::{Candidate, are_near_identical};
use super::motion::Motion;
use super::pictures::{FrameThumbnail, PictureChunk, PictureWork, Sampling};
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::base::Events;
use crate::index::{EncoderId, Quality, Table, TrackHeader, Transition, names, structure};
use crate::models::{Encoder, Fidelity, ModelFiles, PictureEncoder};

const VERSION: u32 = 1;

/// What an index's vectors were made with, and so what later ones should be.
pub fn fidelity_for(quality: Quality) -> Fidelity {
    match quality {
        Quality::Fast => Fidelity::Low,
        Quality::Normal => Fidelity::Normal,
        Quality::Dense => Fidelity::Exact,
    }
}

pub struct Embeddings {
    /// A repository or a folder.
    pub encoder: String,
    pub quality: Quality,
    /// For the encoder's download.
    pub events: Events,
}

impl Embeddings {
    fn open_encoder(&self) -> Result<Encoder> {
        Encoder::open(ModelFiles::locate(&self.encoder, &self.events)?)
    }
}

impl Producer for Embeddings {
    fn name(&self) -> &str {
        names::EMBEDDINGS
    }

    fn needs(&self) -> Needs {
        Needs::Pictures
    }

    fn inputs(&self) -> Vec<&str> {
        vec![names::SHOTS]
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        Ok(match EncoderId::of(stored) {
            None => Some("the index does not name its encoder".to_owned()),
            Some(EncoderId { quality, .. }) if quality != self.quality => {
                Some(format!("the index is of {quality} quality"))
            }
            // The same weights may go by another name. If they cannot be had, `start` says why.
            Some(EncoderId { name, weights, .. })
                if name != self.encoder
                    && !self.open_encoder().is_ok_and(|own| own.fingerprint() == weights) =>
            {
                Some(format!("the index was made with the encoder {name}"))
            }
            Some(_) => None,
        })
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let (encoder, quality) = (self.open_encoder()?, self.quality);
        let id = EncoderId { name: encoder.name().into(), weights: encoder.fingerprint(), quality };
        let load = || encoder.shared_picture_encoder(fidelity_for(quality));
        let work = Embedding {
            network: context.stopwatch.time("loading the encoder", load)?,
            side: encoder.picture_side(),
            budget: Budget::new(context.timeline, quality),
            quality,
            context,
        };
        Ok(Started { header: id.header(VERSION), work: Work::Pictures(Box::new(work)) })
    }
}

struct Embedding<'a> {
    network: Arc<PictureEncoder>,
    side: u32,
    budget: Budget,
    quality: Quality,
    context: Context<'a>,
}

impl PictureWork for Embedding<'_> {
    fn sampling(&self) -> Sampling {
        Sampling::Adaptive { quality: self.quality, candidate_side: Some(self.side) }
    }

    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table> {
        let Range { start, end } = chunk.frames();
        let shots = chunk.input(names::SHOTS)?;
        let starts: &[u32] = shots.numbers("frame").context("the shots have no frames")?;
        let [first, after] =
            [start.max(1), end].map(|at| starts.partition_point(|&cut| (cut as usize) < at));
        let cuts: Vec<usize> = starts[first..after].iter().map(|&cut| cut as usize).collect();
        let near = first.saturating_sub(1)..starts.len().min(after + 1);
        let transitions: Vec<Transition> = near.map(|row| Transition::before(shots, row)).collect();
        let mut bounds = [&[start], &cuts[..], &[end]].concat();
        bounds.dedup();
        let choose = |piece: &[usize]| {
            self.choose_frames(chunk, piece[0]..piece[1], cuts.contains(&piece[0]), &transitions)
        };
        let mut frames: Vec<usize> = bounds.windows(2).flat_map(choose).collect();
        let motion = Motion::new(self.context.timeline, chunk.thumbnails(), start..end);
        let is_clean = |frame: usize| {
            !transitions.iter().any(|own| own.holds(self.context.timeline.time_of(frame)))
        };
        frames
            .extend(motion.frames_of_unseen(&frames, is_clean, |frame| chunk.is_candidate(frame)));
        frames.sort_unstable();
        let sources = self.stand_ins(chunk, &motion, &frames, &cuts);
        let mut needed = sources.clone();
        needed.sort_unstable();
        needed.dedup();

        let pictures = needed.iter().map(|&frame| chunk.square(frame, self.side));
        let embedded = self.embed(&pictures.collect::<Result<Vec<_>>>()?)?;
        let vector = |source| &embedded[needed.partition_point(|&frame| frame < source)];
        let vectors: Vec<f16> =
            sources.into_iter().flat_map(vector).map(|&x| f16::from_f32(x)).collect();
        let frames = frames.into_iter().map(|frame| frame as u32).collect();
        Ok(structure::samples_table(self.context.timeline, frames).with("vector", vectors))
    }

    fn finish(&self, rows: Table) -> Result<Table> {
        let name = self.context.video_name;
        anyhow::ensure!(
            rows.rows > 0,
            "{name} is damaged: none of its frames decodes; check that it plays"
        );
        Ok(rows)
    }
}

impl Embedding<'_> {
    /// The candidates that are nearest to where the budget wants a frame, and those that show an
    /// event in between. `piece` is a shot, or the part of one that lies in the chunk.
    fn choose_frames(
        &self,
        chunk: &dyn PictureChunk,
        piece: Range<usize>,
        follows_cut: bool,
        transitions: &[Transition],
    ) -> Vec<usize> {
        let timeline = self.context.timeline;
        let is_clean = |frame: usize| {
            piece.contains(&frame)
                && !transitions.iter().any(|own| own.holds(timeline.time_of(frame)))
        };
        let decoded: Vec<&FrameThumbnail> =
            chunk.thumbnails().iter().filter(|decoded| is_clean(decoded.frame)).collect();
        let candidates: Vec<Candidate<'_>> = decoded
            .iter()
            .filter(|decoded| chunk.is_candidate(decoded.frame))
            .map(|&&FrameThumbnail { frame, ref thumbnail }| Candidate {
                frame,
                time: timeline.time_of(frame),
                thumbnail,
            })
            .collect();
        if candidates.is_empty() {
            // The shot is so short that it fell between two candidates, and it must have a frame.
            let middle = decoded.get(decoded.len() / 2).map(|middle| middle.frame);
            return middle
                .or(follows_cut.then(|| piece.start.midpoint(piece.end)))
                .into_iter()
                .collect();
        }
        let nearest = |time: f64| {
            let on_screen = timeline.frame_at(time);
            let distance = |candidate: &Candidate<'_>| match candidate.frame == on_screen {
                true => 0.0,
                false => (candidate.time - time).abs(),
            };
            let nearest = candidates.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest.map(|nearest| nearest.frame)
        };
        let mut frames: Vec<usize> =
            self.budget.times(timeline, piece).into_iter().filter_map(nearest).collect();
        frames.extend(novelty::events(&candidates, &frames));
        frames.sort_unstable();
        frames.dedup();
        frames
    }

    /// For each frame, the one to embed: itself, or an earlier one of its shot that shows the same.
    fn stand_ins(
        &self,
        chunk: &dyn PictureChunk,
        motion: &Motion<'_>,
        frames: &[usize],
        cuts: &[usize],
    ) -> Vec<usize> {
        let thumbnails = chunk.thumbnails();
        let mut seen: Vec<&FrameThumbnail> = Vec::new();
        let stand_in = |&frame: &usize| {
            let found = thumbnails.binary_search_by_key(&frame, |own| own.frame);
            let Some(at) = found.ok().filter(|_| self.quality != Quality::Dense) else {
                return frame;
            };
            seen.retain(|own| !cuts.iter().any(|cut| (own.frame + 1..=frame).contains(cut)));
            let new = &thumbnails[at];
            let same = seen.iter().find(|own| motion.is_unchanged(&own.thumbnail, &new.thumbnail));
            same.map(|own| own.frame).unwrap_or_else(|| {
                seen.push(new);
                frame
            })
        };
        frames.iter().map(stand_in).collect()
    }

    /// Threads that have no chunk of their own help.
    fn embed(&self, pictures: &[RgbImage]) -> Result<Vec<Vec<f32>>> {
        let mut distinct: Vec<&RgbImage> = Vec::new();
        let index_of = |picture| {
            let known = distinct.iter().position(|known| are_near_identical(known, picture));
            known.filter(|_| self.quality != Quality::Dense).unwrap_or_else(|| {
                distinct.push(picture);
                distinct.len() - 1
            })
        };
        let indices: Vec<usize> = pictures.iter().map(index_of).collect();
        let embed = |picture| {
            self.context.events.check_cancelled()?;
            self.context.stopwatch.time("embedding", || self.network.embed(picture))
        };
        let vectors: Vec<Vec<f32>> =
            distinct.into_par_iter().with_max_len(1).map(embed).collect::<Result<_>>()?;
        Ok(indices.into_iter().map(|at| vectors[at].clone()).collect())
    }
}
