//! The `shots` track: from cut to cut, each with its motion energy.

mod change;
mod cuts;

use anyhow::{Context as _, Result};

use self::cuts::Changes;
use super::pictures::{PictureChunk, PictureWork, Sampling};
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::index::{Quality, Table, TrackHeader, names, provenance, structure};

const VERSION: u32 = 1;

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
        let work = Work::Pictures(Box::new(CutDetection { quality: self.quality, context }));
        Ok(Started { header: provenance::shots_header(VERSION, self.quality), work })
    }
}

struct CutDetection<'a> {
    quality: Quality,
    context: Context<'a>,
}

impl PictureWork for CutDetection<'_> {
    fn sampling(&self) -> Sampling {
        Sampling::Adaptive { quality: self.quality, candidate_side: None }
    }

    /// The first frame of each shot that begins in the chunk.
    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table> {
        let (timeline, frames) = (self.context.timeline, chunk.frames());
        let cuts = self.context.stopwatch.time("cuts", || {
            let changes = Changes::new(timeline, chunk.thumbnails());
            let missing = if chunk.can_revisit() { changes.missing_frames() } else { Vec::new() };
            if missing.is_empty() {
                return Ok(changes.cuts());
            }
            chunk.revisit(&missing)?;
            anyhow::Ok(Changes::new(timeline, chunk.thumbnails()).cuts())
        })?;
        let starts = [0].into_iter().chain(cuts).filter(|start| frames.contains(start));
        Ok(structure::samples_table(timeline, starts.map(|start| start as u32).collect()))
    }

    fn finish(&self, rows: Table) -> Result<Table> {
        let timeline = self.context.timeline;
        let starts: &[u32] = rows.numbers("frame").context("the cuts have no frames")?;
        let energy = |(id, &start): (usize, &u32)| {
            let end = starts.get(id + 1).map_or(timeline.frame_count(), |&next| next as usize);
            timeline.energy_rate(start as usize..end) as f32
        };
        let energies = starts.iter().enumerate().map(energy).collect();
        Ok(structure::shots_table(timeline, starts.to_vec(), energies))
    }
}
