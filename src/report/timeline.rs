//! Lanes along the video's time. A lane has a fixed number of columns, so its size on the page
//! does not grow with the video.

use std::fmt::Write;

use maud::{Markup, html};

use crate::base::clock;
use crate::query::Span;

const COLUMNS: usize = 1000;
/// So that a moment can be seen.
const MIN_MARK_COLUMNS: usize = 3;
const HEIGHT: u8 = 12;
/// The colours `.c0` and up in `base.css`.
const COLOURS: u32 = 10;

/// `[start, end, scene_id, cluster_id]`.
pub type Shot = (f64, f64, usize, u32);

pub struct Lane {
    label: &'static str,
    drawing: Markup,
}

/// The height of each column, or nothing before the first mark.
#[derive(Default)]
pub struct Marks(Vec<u8>);

pub fn colour_of(cluster: u32) -> String {
    format!("c{}", cluster % COLOURS)
}

impl Lane {
    /// The clusters, the scenes and the shots. Sound alone has none of them.
    pub fn structure(shots: &[Shot], duration: f64) -> Vec<Self> {
        if shots.is_empty() {
            return Vec::new();
        }
        let shot_in = |column: usize| {
            let time = (column as f64 + 0.5) / COLUMNS as f64 * duration;
            shots.partition_point(|shot| shot.0 <= time).saturating_sub(1)
        };
        let ids: Vec<usize> = (0..COLUMNS).map(shot_in).collect();
        let alternate = |nth: usize, _| ["even", "odd"][nth % 2].to_owned();
        vec![
            Self::tiled("Clusters", ids.iter().map(|&id| shots[id].3 as usize), |_, id| {
                colour_of(id as u32)
            }),
            Self::tiled("Scenes", ids.iter().map(|&id| shots[id].2), alternate),
            Self::tiled("Shots", ids.iter().copied(), alternate),
        ]
    }

    pub fn spans(
        label: &'static str,
        spans: impl Iterator<Item = Span>,
        duration: f64,
    ) -> Option<Self> {
        let mut marks = Marks::default();
        spans.for_each(|span| marks.add(span, 1.0, duration));
        marks.lane(label)
    }

    /// `class` is given each stretch's position among them, and its id.
    fn tiled(
        label: &'static str,
        ids: impl Iterator<Item = usize>,
        class: impl Fn(usize, usize) -> String,
    ) -> Self {
        let mut outlines = std::collections::BTreeMap::<String, String>::new();
        for (nth, (left, width, id)) in stretches(&ids.collect::<Vec<_>>()).enumerate() {
            add_box(outlines.entry(class(nth, id)).or_default(), left, width, HEIGHT);
        }
        let drawing =
            html! { @for (class, outline) in &outlines { path class=(class) d=(outline) {} } };
        Self { label, drawing }
    }
}

impl Marks {
    /// `height` is from 0 to 1.
    pub fn add(&mut self, span: Span, height: f64, duration: f64) {
        let column = |time: f64| ((time / duration * COLUMNS as f64).round() as usize).min(COLUMNS);
        let first = column(span.start).min(COLUMNS - MIN_MARK_COLUMNS);
        let end = column(span.end).max(first + MIN_MARK_COLUMNS);
        let height = ((height * f64::from(HEIGHT)).round() as u8).clamp(1, HEIGHT);
        self.0.resize(COLUMNS, 0);
        self.0[first..end].iter_mut().for_each(|known| *known = height.max(*known));
    }

    /// Its colour is the class that `label` names.
    pub fn lane(&self, label: &'static str) -> Option<Lane> {
        let mut outline = String::new();
        for (left, width, height) in stretches(&self.0).filter(|&(_, _, height)| height > 0) {
            add_box(&mut outline, left, width, height);
        }
        let drawing = html! { path class=(label.to_lowercase()) d=(outline) {} };
        (!outline.is_empty()).then_some(Lane { label, drawing })
    }
}

pub fn timeline(lanes: &[Lane], duration: f64) -> Markup {
    let steps = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0];
    let step = steps.into_iter().find(|step| duration / step <= 9.0);
    let step = step.unwrap_or((duration / 9.0 / 3600.0).ceil() * 3600.0);
    let ticks = (0..9).map(|nth| f64::from(nth) * step).filter(|&time| time < duration * 0.94);
    html! {
        div.timeline {
            div.labels { @for lane in lanes { span { (lane.label) } } }
            div.track data-duration=(duration) {
                @for lane in lanes { (drawing(std::slice::from_ref(lane))) }
                div.axis {
                    @for time in ticks {
                        span style=(format!("left:{:.2}%", time / duration * 100.0)) { (clock::format(time)) }
                    }
                }
            }
        }
    }
}

/// The lanes on top of each other.
pub fn drawing(lanes: &[Lane]) -> Markup {
    let labels: Vec<&str> = lanes.iter().map(|lane| lane.label).collect();
    html! {
        svg viewBox={ "0 0 " (COLUMNS) " " (HEIGHT) } preserveAspectRatio="none" role="img" aria-label=(labels.join(" and ")) {
            @for lane in lanes { (lane.drawing) }
        }
    }
}

/// The first column, the width and the value of each run of equal values.
fn stretches<T: PartialEq + Copy>(values: &[T]) -> impl Iterator<Item = (usize, usize, T)> {
    values.chunk_by(T::eq).scan(0, |next, equal| {
        let left = std::mem::replace(next, *next + equal.len());
        Some((left, equal.len(), equal[0]))
    })
}

fn add_box(outline: &mut String, left: usize, width: usize, height: u8) {
    let _ = write!(outline, "M{left} {HEIGHT}v-{height}h{width}v{height}z");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_lie_at_their_times_and_the_highest_wins() {
        let mut marks = Marks::default();
        for (span, height) in [((10.0, 30.0), 0.5), ((20.0, 25.0), 1.0), ((100.0, 100.0), 1.0)] {
            marks.add(span.into(), height, 100.0);
        }
        assert_eq!(
            marks.lane("Cited").unwrap().drawing.0,
            r#"<path class="cited" d="M100 12v-6h100v6zM200 12v-12h50v12zM250 12v-6h50v6zM997 12v-12h3v12z"></path>"#
        );
    }

    #[test]
    fn a_long_video_takes_no_more_room() {
        let shots: Vec<Shot> =
            (0..100_000).map(|id| (id as f64, id as f64 + 1.0, id, id as u32)).collect();
        assert!(timeline(&Lane::structure(&shots, 1e5), 1e5).0.len() < 60_000);
    }
}
