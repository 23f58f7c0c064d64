//! The `activity` track: events before a still camera, each from a thing's coming to its going.

mod pieces;
mod stays;

use anyhow::{Context as _, Result};

use self::stays::Event;
use super::motion::{Motion, join_cuts, join_motion, join_views};
use super::pictures::{PictureChunk, PictureWork, Sampling};
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::index::{Quality, Recipe, Row, Shape, Table, TrackHeader, names};

const VERSION: u32 = 1;

pub struct Activity {
    /// That of the picture pass, whose frames it makes do with.
    pub quality: Quality,
}

impl Producer for Activity {
    fn name(&self) -> &str {
        names::ACTIVITY
    }

    fn needs(&self) -> Needs {
        Needs::Pictures
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let is_older = stored.recipe.version < VERSION;
        Ok(is_older.then(|| "its activity was found by an earlier release".to_owned()))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let header = TrackHeader::new(names::ACTIVITY, Shape::Spans, Recipe::new(VERSION, None));
        let work = Work::Pictures(Box::new(Watching { quality: self.quality, context }));
        Ok(Started { header, work })
    }
}

struct Watching<'a> {
    quality: Quality,
    context: Context<'a>,
}

impl PictureWork for Watching<'_> {
    fn sampling(&self) -> Sampling {
        Sampling::Adaptive { quality: self.quality, candidate_side: None }
    }

    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table> {
        let Context { timeline, stopwatch, .. } = self.context;
        let changes = || Motion::new(timeline, chunk.thumbnails(), chunk.frames()).changes();
        Ok(pieces::pack(join_cuts(stopwatch.time("activity", changes)), chunk.orientation()))
    }

    fn finish(&self, rows: Table) -> Result<Table> {
        let row = |event: Event| Row {
            region: Some(event.region.into()),
            score: Some((event.share * 1e4).round() / 1e4),
            ..Row::span(event.start, event.end)
        };
        let rows =
            events_of(&rows, self.context.timeline.duration())?.into_iter().map(row).collect();
        Ok(Table::of_rows(Shape::Spans, rows)?.without_empty_columns())
    }
}

/// From the rows of all the chunks.
fn events_of(rows: &Table, duration: f64) -> Result<Vec<Event>> {
    let (changes, orientation) = pieces::unpack(rows).context("the saved activity is damaged")?;
    let events = stays::events(&join_motion(join_views(changes)), duration);
    let upright = |event: Event| Event { region: orientation.upright(event.region), ..event };
    Ok(events.into_iter().map(upright).collect())
}

#[cfg(test)]
mod tests;
