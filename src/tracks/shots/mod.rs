//! The `shots` track: each with its motion energy, and the transition that opens it.

mod blends;
mod boundary;
mod change;
mod cuts;
mod fades;
mod signature;

use anyhow::{Context as _, Result};

use self::boundary::Boundary;
use self::cuts::Changes;
use super::pictures::{PictureChunk, PictureWork, Sampling};
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::index::{Quality, Table, TrackHeader, Transition, names, provenance, structure};

/// Version 1 knew only cuts. Its tracks stay as they are, since new shots would need new embeddings.
const VERSION: u32 = 2;

pub struct Shots {
    pub quality: Quality,
}

impl Producer for Shots {
    fn name(&self) -> &str {
        names::SHOTS
    }

    fn needs(&self) -> Needs {
        Needs::Pictures
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let quality: Quality = stored.setting("quality").unwrap_or_default();
        Ok((quality != self.quality).then(|| format!("the index is of {quality} quality")))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let work = Work::Pictures(Box::new(ShotDetection { quality: self.quality, context }));
        Ok(Started { header: provenance::shots_header(VERSION, self.quality), work })
    }
}

struct ShotDetection<'a> {
    quality: Quality,
    context: Context<'a>,
}

impl PictureWork for ShotDetection<'_> {
    fn sampling(&self) -> Sampling {
        Sampling::Adaptive { quality: self.quality, candidate_side: None }
    }

    /// The first frame of each shot that begins in the chunk, and its transition.
    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table> {
        let (timeline, frames) = (self.context.timeline, chunk.frames());
        let cuts = self.context.stopwatch.time("cuts", || {
            let changes = Changes::new(timeline, chunk.thumbnails());
            let mut missing =
                if chunk.can_revisit() { changes.missing_frames() } else { Vec::new() };
            // Further out, a cut is the next chunk's to place.
            let near = timeline.time_of(frames.start) - cuts::FAR
                ..=timeline.time_of(frames.end) + cuts::FAR;
            missing.retain(|&frame| {
                near.contains(&timeline.time_of(frame)) || frames.contains(&frame)
            });
            if missing.is_empty() {
                return Ok(changes.cuts());
            }
            chunk.revisit(&missing)?;
            anyhow::Ok(Changes::new(timeline, chunk.thumbnails()).cuts())
        })?;
        let found = self
            .context
            .stopwatch
            .time("transitions", || boundary::find(timeline, chunk.thumbnails(), cuts));
        let all = [Boundary::cut(0)].into_iter().chain(found);
        let own: Vec<Boundary> = all.filter_map(|boundary| boundary.within(&frames)).collect();
        let starts = own.iter().map(|boundary| boundary.frame as u32).collect();
        self.with_transitions(structure::samples_table(timeline, starts), &own)
    }

    fn finish(&self, rows: Table) -> Result<Table> {
        let timeline = self.context.timeline;
        let starts: &[u32] = rows.numbers("frame").context("the cuts have no frames")?;
        let boundary = |(row, &frame): (usize, &u32)| {
            let Transition { kind, start, end } = Transition::before(&rows, row);
            Boundary {
                frame: frame as usize,
                kind,
                frames: timeline.frame_at(start)..timeline.frame_at(end),
            }
        };
        let mut boundaries: Vec<Boundary> = starts.iter().enumerate().map(boundary).collect();
        boundary::join(&mut boundaries);
        boundaries.dedup_by_key(|boundary| boundary.frame);

        let energy = |(id, boundary): (usize, &Boundary)| {
            let end = boundaries.get(id + 1).map_or(timeline.frame_count(), |next| next.frame);
            timeline.energy_rate(boundary.frame..end) as f32
        };
        let energies = boundaries.iter().enumerate().map(energy).collect();
        let starts = boundaries.iter().map(|boundary| boundary.frame as u32).collect();
        let table =
            self.with_transitions(structure::shots_table(timeline, starts, energies), &boundaries)?;
        Ok(table.without_empty_columns())
    }
}

impl ShotDetection<'_> {
    fn with_transitions(&self, table: Table, boundaries: &[Boundary]) -> Result<Table> {
        let transition = |Boundary { kind, frames, .. }: &Boundary| {
            let [start, end] =
                [frames.start, frames.end].map(|at| self.context.timeline.time_of(at));
            Transition { kind: *kind, start, end }
        };
        Transition::store(table, &boundaries.iter().map(transition).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests;
