//! Lanes along the video's time. A lane has a fixed number of columns, so its size on the page
//! does not grow with the video.

use std::fmt::Write;

use maud::{Markup, html};
use serde_json::Value;

use super::trace::{Step, kind_of};
use crate::api::Cost;
use crate::base::clock;
use crate::query::Span;
use crate::sandbox::Returned;
use crate::session::Call;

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

    /// Each span has a height from 0 to 1. The lane's colour is the class that its label names.
    pub fn marked(
        label: &'static str,
        marks: impl Iterator<Item = (Span, f64)>,
        duration: f64,
    ) -> Option<Self> {
        let mut heights = [0; COLUMNS];
        let column = |time: f64| ((time / duration * COLUMNS as f64).round() as usize).min(COLUMNS);
        for (span, height) in marks {
            let first = column(span.start).min(COLUMNS - MIN_MARK_COLUMNS);
            let height = ((height * f64::from(HEIGHT)).round() as u8).clamp(1, HEIGHT);
            let end = column(span.end).max(first + MIN_MARK_COLUMNS);
            heights[first..end].iter_mut().for_each(|known| *known = height.max(*known));
        }
        let mut outline = String::new();
        for (left, width, height) in stretches(&heights).filter(|&(_, _, height)| height > 0) {
            add_box(&mut outline, left, width, height);
        }
        let drawing = html! { path class=(label.to_lowercase()) d=(outline) {} };
        (!outline.is_empty()).then_some(Self { label, drawing })
    }

    pub fn spans(
        label: &'static str,
        spans: impl Iterator<Item = Span>,
        duration: f64,
    ) -> Option<Self> {
        Self::marked(label, spans.map(|span| (span, 1.0)), duration)
    }

    /// What the searches of `steps` found, each hit as high as its share of the best score.
    pub fn searched(steps: &[Step<'_>], duration: f64) -> Option<Self> {
        let searches =
            steps.iter().flat_map(Step::calls).filter(|call| kind_of(call) == Cost::Search);
        let marks = searches.flat_map(|call| {
            let hits = rows_of(call);
            let best = best_score(hits);
            let height = move |hit: &Value| hit["score"].as_f64().map_or(1.0, |score| score / best);
            hits.iter().filter_map(move |hit| Some((Span::from_value(hit)?, height(hit))))
        });
        Self::marked("Searched", marks, duration)
    }

    /// What the calls of `steps` read from the index besides shots and subtitles.
    pub fn observed(steps: &[Step<'_>], duration: f64) -> impl Iterator<Item = Self> {
        const LANES: [(&str, &[&str]); 4] = [
            ("Transitions", &["get_transitions"]),
            ("Activity", &["get_activity"]),
            ("Written", &["get_screen_text", "search_screen_text", "read_text"]),
            ("Objects", &["detect_objects", "track_objects"]),
        ];
        LANES.into_iter().filter_map(move |(label, functions)| {
            let calls = steps.iter().flat_map(Step::calls);
            let rows =
                calls.filter(|call| functions.contains(&call.name.as_str())).flat_map(rows_of);
            Self::spans(label, rows.filter_map(Span::from_value), duration)
        })
    }

    /// The frames that a model was shown in `steps`.
    pub fn viewed(steps: &[Step<'_>], duration: f64) -> Option<Self> {
        let frames = steps.iter().flat_map(|step| {
            let asked =
                step.calls().flat_map(|call| &call.model_calls).flat_map(|call| &call.frames);
            asked.chain(step.looked)
        });
        let frames = frames.flat_map(|frame| frame.tiles.iter().chain([frame]));
        Self::spans("Viewed", frames.map(|frame| (frame.time, frame.time).into()), duration)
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

fn rows_of(call: &Call) -> &[Value] {
    match &call.returned {
        Returned::Value(Value::Array(rows)) => rows,
        _ => &[],
    }
}

/// Always above 0.
pub fn best_score(hits: &[Value]) -> f64 {
    hits.iter().filter_map(|hit| hit["score"].as_f64()).fold(1e-9, f64::max)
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
                @for lane in lanes { (drawing(&[lane])) }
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
pub fn drawing(lanes: &[&Lane]) -> Markup {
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
        let marks = [((10.0, 30.0), 0.5), ((20.0, 25.0), 1.0), ((100.0, 100.0), 1.0)];
        let lane = Lane::marked(
            "Cited",
            marks.into_iter().map(|(span, height)| (span.into(), height)),
            100.0,
        );
        assert_eq!(
            lane.unwrap().drawing.0,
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
