//! The `objects` track: a box for each thing at each look, with an id that follows the thing.

mod looks;
mod naming;
mod sighting;
mod tracker;

use anyhow::{Context as _, Result};

pub use self::looks::Look;
use super::motion::Motion;
use super::pictures::{PictureChunk, PictureWork, Sampling};
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::base::Events;
use crate::index::{Quality, Recipe, Shape, Table, TrackHeader, names};
use crate::models::{DEFAULT_DETECTOR, Detector, ModelFiles, Resolution};

const VERSION: u32 = 1;

pub struct Objects {
    /// A repository or a folder. Without one, whichever made a stored track will do.
    pub detector: Option<String>,
    /// That of the picture pass.
    pub quality: Quality,
    /// The video's, as it is displayed.
    pub size: (u32, u32),
}

impl Objects {
    fn model(&self) -> Result<String> {
        let name = self.detector.as_deref().unwrap_or(DEFAULT_DETECTOR);
        Ok(ModelFiles::locate(name, &Events::default())?.name().to_owned())
    }
}

impl Producer for Objects {
    fn name(&self) -> &str {
        names::OBJECTS
    }

    fn needs(&self) -> Needs {
        Needs::Pictures
    }

    fn inputs(&self) -> Vec<&str> {
        vec![names::SHOTS]
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let is_other = self.detector.is_some() && stored.recipe.model != Some(self.model()?);
        Ok(is_other.then(|| "the objects were found by another detector".to_owned()))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let model = self.model()?;
        let load = || Detector::open(&model, context.events);
        let work = Detecting {
            detector: context.stopwatch.time("loading the detector", load)?,
            size: Resolution::Low.size_for(self.size.0, self.size.1),
            quality: self.quality,
            context,
        };
        let header =
            TrackHeader::new(names::OBJECTS, Shape::Spans, Recipe::new(VERSION, Some(&model)));
        Ok(Started {
            header: TrackHeader { costly: true, ..header },
            work: Work::Pictures(Box::new(work)),
        })
    }
}

struct Detecting<'a> {
    detector: Detector,
    size: (u32, u32),
    quality: Quality,
    context: Context<'a>,
}

impl PictureWork for Detecting<'_> {
    fn sampling(&self) -> Sampling {
        Sampling::Adaptive { quality: self.quality, candidate_side: None }
    }

    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table> {
        let Context { timeline, events, stopwatch, .. } = self.context;
        let shots: &[u32] =
            chunk.input(names::SHOTS)?.numbers("frame").context("the shots have no frames")?;
        let motion = Motion::new(timeline, chunk.thumbnails(), chunk.frames());
        let planned = looks::plan(&motion, shots, chunk.frames());
        let look = |(frame, follows_cut)| {
            events.check_cancelled()?;
            let picture = chunk.picture(frame, self.size.0, self.size.1)?;
            let found = stopwatch.time("detecting objects", || self.detector.detect(&picture))?;
            Ok(Look { time: timeline.time_of(frame), follows_cut, found })
        };
        looks::pack(&planned.into_iter().map(look).collect::<Result<Vec<_>>>()?)
    }

    fn finish(&self, rows: Table) -> Result<Table> {
        let looks = looks::unpack(&rows).context("the saved detections are damaged")?;
        objects_in(&looks, self.context.timeline.duration())
    }
}

/// The track's rows, from looks of which the last holds until `end`.
pub fn objects_in(looks: &[Look], end: f64) -> Result<Table> {
    let things = tracker::follow(looks, end);
    let rows = (0..).zip(&things).flat_map(|(id, thing)| thing.rows(id));
    Ok(Table::of_rows(Shape::Spans, rows.collect())?.without_empty_columns())
}

#[cfg(test)]
mod tests;
