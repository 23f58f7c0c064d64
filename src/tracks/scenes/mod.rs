//! The `scenes` track: runs of similar shots, each with a cluster of similar scenes from anywhere.

mod clustering;

use std::ops::Range;

use anyhow::{Context as _, Result};

use self::clustering::cluster;
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::base::vector::{self, dot};
use crate::index::{
    Contents, Scene, Shot, Table, TrackHeader, Vectors, names, provenance, structure,
};
use crate::models::Calibration;

const VERSION: u32 = 1;
/// Looking back past the last shot keeps a dialogue's alternating angles together.
const RECENT_SHOTS: usize = 3;

pub struct Scenes;

impl Producer for Scenes {
    fn name(&self) -> &str {
        names::SCENES
    }

    fn needs(&self) -> Needs {
        Needs::OnlyTracks
    }

    fn inputs(&self) -> Vec<&str> {
        vec![names::SHOTS, names::EMBEDDINGS]
    }

    fn objection(&self, _: &TrackHeader) -> Result<Option<String>> {
        Ok(None)
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let work = move |contents: &Contents<'_>| {
            let table = context.stopwatch.time("scenes and clusters", || table(contents));
            table.context("the shots and the embeddings do not fit each other")
        };
        Ok(Started {
            header: provenance::scenes_header(VERSION),
            work: Work::OnlyTracks(Box::new(work)),
        })
    }
}

fn table(contents: &Contents<'_>) -> Option<Table> {
    let (shots_table, embeddings) =
        (&contents.track(names::SHOTS)?.table, contents.track(names::EMBEDDINGS)?);
    let samples = structure::frames(&embeddings.table, &contents.timeline)?;
    let shots = structure::shots(shots_table, samples, &contents.timeline)?;
    let calibration = Calibration::of(embeddings.header.recipe.model.as_deref()?);
    let scenes = scenes(&shots, samples.len(), Vectors::of(&embeddings.table)?, &calibration);
    structure::scenes_table(shots_table, &scenes)
}

fn scenes(
    shots: &[Shot],
    sample_count: usize,
    vectors: Vectors<'_>,
    calibration: &Calibration,
) -> Vec<Scene> {
    let samples_of = |id: usize| {
        shots[id].first_sample as usize
            ..shots.get(id + 1).map_or(sample_count, |next| next.first_sample as usize)
    };
    let means: Vec<Vec<f32>> = (0..shots.len()).map(|id| vectors.centre(samples_of(id))).collect();
    let groups = join_neighbours(&means, calibration.same_scene);
    let centres: Vec<Vec<f32>> =
        groups.iter().map(|group| vector::centre(&means[group.clone()])).collect();
    let key_shots: Vec<usize> = groups
        .iter()
        .zip(&centres)
        .map(|(group, centre)| {
            let typicality = |shot: usize| dot(&means[shot], centre);
            group
                .clone()
                .max_by(|&a, &b| typicality(a).total_cmp(&typicality(b)))
                .unwrap_or(group.start)
        })
        .collect();
    let clusters = cluster(centres, calibration.same_cluster);
    let scene = |id: usize| Scene {
        first_shot: groups[id].start as u32,
        key_shot: key_shots[id] as u32,
        cluster: clusters[id],
    };
    (0..groups.len()).map(scene).collect()
}

/// A shot stays in the scene if its cosine with one of the scene's last shots reaches `threshold`.
fn join_neighbours(means: &[Vec<f32>], threshold: f32) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    for (shot, mean) in means.iter().enumerate() {
        let resembles = |group: &Range<usize>| {
            group
                .clone()
                .rev()
                .take(RECENT_SHOTS)
                .any(|other| dot(mean, &means[other]) >= threshold)
        };
        match groups.last_mut() {
            Some(group) if resembles(group) => group.end += 1,
            _ => groups.push(shot..shot + 1),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alternating_angles_stay_in_one_scene() {
        let at = |degrees: f32| vec![degrees.to_radians().cos(), degrees.to_radians().sin()];
        let means = [0.0, 30.0, -25.0, 30.0, 120.0, 0.0].map(at);
        assert_eq!(join_neighbours(&means, 0.725), [0..4, 4..5, 5..6]);
    }
}
