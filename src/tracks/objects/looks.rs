//! When the detector runs, and how what it finds waits for the other chunks.

use std::ops::Range;

use anyhow::Result;

use crate::index::{Row, Shape, Table};
use crate::models::{Detection, Label};
use crate::tracks::motion::{Difference, Motion, Sample};

/// The least seconds between two looks. Samples are a quarter of a second apart, give or take a frame.
const SPACING: f64 = 0.4;
/// Where this share of a still view has changed, things move too fast to follow at that spacing.
const FAST: f64 = 0.04;
const FAST_SPACING: f64 = 0.15;

/// What it found holds until the next look.
pub struct Look {
    pub time: f64,
    pub follows_cut: bool,
    pub found: Vec<Detection>,
}

/// The frames to look at, and whether each is the first since a cut. A chunk and a shot each begin
/// with a look, which finds what never moves. After that the picture must have changed.
pub fn plan(motion: &Motion<'_>, shots: &[u32], chunk: Range<usize>) -> Vec<(usize, bool)> {
    let shot_of = |frame: usize| shots.partition_point(|&start| start as usize <= frame);
    let mut shot = shot_of(chunk.start.saturating_sub(1));
    let (mut planned, mut last) = (Vec::new(), None::<&Sample<'_>>);
    for sample in motion.samples() {
        let is_new_shot = shot_of(sample.frame) != shot;
        let (is_due, follows_cut) = last.map_or((true, is_new_shot), |last| {
            let is_another_view =
                Difference::new(last.thumbnail, sample.thumbnail).is_another_view();
            let share = motion.moved(last.thumbnail, sample.thumbnail).share();
            let spacing = if share >= FAST && !is_another_view { FAST_SPACING } else { SPACING };
            let has_changed = is_another_view || share > 0.0;
            // A cut across which little changes is a glitch, or a new caption. The things stay.
            let follows_cut = is_new_shot && (is_another_view || share >= FAST);
            (follows_cut || (has_changed && sample.time - last.time >= spacing), follows_cut)
        });
        shot = shot_of(sample.frame);
        if is_due {
            planned.push((sample.frame, follows_cut));
            last = Some(sample);
        }
    }
    // No sample lies between a cut and the chunk's end, and the next chunk will not know of the cut.
    if shot_of(chunk.end - 1) != shot {
        planned.push((chunk.end - 1, true));
    }
    planned
}

/// A row for each look, whose id is 1 after a cut, and then one for each of its detections.
pub fn pack(looks: &[Look]) -> Result<Table> {
    let mut rows = Vec::new();
    for Look { time, follows_cut, found } in looks {
        rows.push(Row { id: Some(u32::from(*follows_cut)), ..Row::span(*time, *time) });
        rows.extend(found.iter().map(|detection| Row {
            label: Some(detection.label.name().to_owned()),
            score: Some(detection.score.into()),
            region: Some(detection.region.into()),
            ..Row::span(*time, *time)
        }));
    }
    Table::of_rows(Shape::Spans, rows)
}

pub fn unpack(table: &Table) -> Option<Vec<Look>> {
    let mut looks = Vec::new();
    for row in table.to_rows() {
        match row.id {
            Some(id) => {
                looks.push(Look { time: row.start, follows_cut: id == 1, found: Vec::new() })
            }
            None => looks.last_mut()?.found.push(Detection {
                label: Label::parse(&row.label?).ok()?,
                score: row.score? as f32,
                region: row.region?.into(),
            }),
        }
    }
    Some(looks)
}
