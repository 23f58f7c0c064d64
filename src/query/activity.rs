//! Events before a still camera.

use anyhow::Result;

use super::footage::Footage;
use super::span::Span;
use crate::base::{Events, Rect};
use crate::index::{Row, names};

/// A shot of up to so many seconds is one action, and is never cut at its events.
const SHORT_SHOT: f64 = 15.0;

/// From a thing's coming to its going.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ActivityEvent {
    pub span: Span,
    /// It holds all that moved.
    pub region: Rect,
    /// The largest share of the picture that changed at once.
    pub score: f64,
}

impl Footage {
    /// Those that overlap `range` and `region`, in order. An index without the track gains it.
    pub fn activity(
        &self,
        range: Span,
        region: Rect,
        events: &Events,
    ) -> Result<Vec<ActivityEvent>> {
        self.check_pictures()?;
        let event = |row: Row| ActivityEvent {
            span: (row.start, row.end).into(),
            region: row.region.map_or(Rect::WHOLE, Rect::from),
            score: row.score.unwrap_or_default(),
        };
        let all = self.track(names::ACTIVITY, events)?.to_rows().into_iter().map(event);
        let is_wanted = |event: &ActivityEvent| {
            event.span.overlaps(range) && event.region.intersection(region).area() > 0.0
        };
        Ok(all.filter(is_wanted).collect())
    }

    /// The events of shots that are too long to place one by themselves, for a caller that takes up
    /// to `window` seconds whole. There are none if the index lacks the track.
    pub fn events_in_long_shots(&self, window: f64) -> Result<Vec<Span>> {
        if !self.has_pictures() || self.index().listed(names::ACTIVITY).is_none() {
            return Ok(Vec::new());
        }
        let (layout, table) = (self.layout()?, self.index().table(names::ACTIVITY)?);
        let (starts, ends) = table.bounds().unwrap_or_default();
        let spans = starts.iter().zip(ends).map(|(&start, &end)| Span { start, end });
        let shot_of = |event: &Span| layout.shot_span(layout.shot_at(event.at(0.5)));
        Ok(spans.filter(|event| shot_of(event).duration() > SHORT_SHOT.max(window / 2.0)).collect())
    }
}
