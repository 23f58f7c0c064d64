//! Scenes from neighbouring shots, and clusters from scenes anywhere.
//! `docs/performance.md` has the measurements behind the two thresholds.

use std::ops::Range;

use crate::base::vector::{self, dot};
use crate::index::{Scene, Shot, Vectors};

/// A shot stays in the scene if its cosine with one of the scene's last shots reaches this.
const SAME_SCENE: f32 = 0.725;
/// Looking back past the last shot keeps a dialogue's alternating angles together.
const RECENT_SHOTS: usize = 3;
/// Clusters merge while the mean cosine between their scenes reaches this.
const SAME_CLUSTER: f32 = 0.8;

pub fn scenes(shots: &[Shot], sample_count: usize, vectors: Vectors<'_>) -> Vec<Scene> {
    let samples_of = |id: usize| {
        shots[id].first_sample as usize
            ..shots.get(id + 1).map_or(sample_count, |next| next.first_sample as usize)
    };
    let looks: Vec<Vec<f32>> = (0..shots.len()).map(|id| vectors.centre(samples_of(id))).collect();
    let groups = join_neighbours(&looks);
    let centres: Vec<Vec<f32>> =
        groups.iter().map(|group| vector::centre(&looks[group.clone()])).collect();
    let key_shots: Vec<usize> = groups
        .iter()
        .zip(&centres)
        .map(|(group, centre)| {
            let typicality = |shot: usize| dot(&looks[shot], centre);
            group
                .clone()
                .max_by(|&a, &b| typicality(a).total_cmp(&typicality(b)))
                .unwrap_or(group.start)
        })
        .collect();
    let clusters = cluster(centres, SAME_CLUSTER);
    let scene = |id: usize| Scene {
        first_shot: groups[id].start as u32,
        key_shot: key_shots[id] as u32,
        cluster: clusters[id],
    };
    (0..groups.len()).map(scene).collect()
}

fn join_neighbours(looks: &[Vec<f32>]) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    for (shot, look) in looks.iter().enumerate() {
        let resembles = |group: &Range<usize>| {
            group
                .clone()
                .rev()
                .take(RECENT_SHOTS)
                .any(|other| dot(look, &looks[other]) >= SAME_SCENE)
        };
        match groups.last_mut() {
            Some(group) if resembles(group) => group.end += 1,
            _ => groups.push(shot..shot + 1),
        }
    }
    groups
}

struct Cluster {
    members: Vec<usize>,
    sum: Vec<f32>,
}

impl Cluster {
    /// The mean cosine over all pairs, which for unit vectors needs only the two sums.
    fn affinity(&self, other: &Self) -> f32 {
        dot(&self.sum, &other.sum) / (self.members.len() * other.members.len()) as f32
    }
}

/// Average-linkage agglomerative clustering of unit vectors, numbered by first appearance.
///
/// It follows chains of nearest neighbours, and so needs no table of all pairs, which would take
/// gigabytes for a few days of film.
fn cluster(vectors: Vec<Vec<f32>>, threshold: f32) -> Vec<u32> {
    let mut labels = vec![0; vectors.len()];
    let mut open: Vec<Cluster> = vectors
        .into_iter()
        .enumerate()
        .map(|(id, sum)| Cluster { members: vec![id], sum })
        .collect();
    let (mut chain, mut finished): (Vec<Cluster>, Vec<Cluster>) = (Vec::new(), Vec::new());
    while let Some(mut tip) = chain.pop().or_else(|| open.pop()) {
        let behind = chain.last().map_or(f32::MIN, |previous| tip.affinity(previous));
        let ahead = open
            .iter()
            .map(|other| tip.affinity(other))
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((nearest, _)) =
            ahead.filter(|&(_, affinity)| affinity > behind && affinity >= threshold)
        {
            chain.extend([tip, open.swap_remove(nearest)]);
        } else if let Some(previous) = chain.pop_if(|_| behind >= threshold) {
            tip.members.extend(previous.members);
            vector::add(&mut tip.sum, &previous.sum);
            open.push(tip);
        } else {
            // Merging others only averages their affinities, so none will ever come closer.
            finished.push(tip);
        }
    }
    finished.sort_by_cached_key(|cluster| cluster.members.iter().min().copied());
    for (label, cluster) in (0..).zip(&finished) {
        cluster.members.iter().for_each(|&member| labels[member] = label);
    }
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_equal_those_of_a_library_with_the_full_table() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [1, 2, 30, 200] {
            let vectors: Vec<Vec<f32>> = (0..count)
                .map(|_| vector::unit((0..5).map(|_| random.f32() - 0.3).collect()))
                .collect();
            let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
            let mut distances: Vec<f32> =
                pairs.clone().map(|(a, b)| 1.0 - dot(&vectors[a], &vectors[b])).collect();
            let dendrogram = kodama::linkage(&mut distances, count, kodama::Method::Average);
            let mut expected: Vec<usize> = (0..count).collect();
            for (merged, step) in
                (count..).zip(dendrogram.steps()).filter(|(_, step)| step.dissimilarity <= 0.25)
            {
                let joined = expected
                    .iter_mut()
                    .filter(|label| [step.cluster1, step.cluster2].contains(label));
                joined.for_each(|label| *label = merged);
            }
            let labels = cluster(vectors, 0.75);
            for (a, b) in pairs {
                assert_eq!(
                    labels[a] == labels[b],
                    expected[a] == expected[b],
                    "{a} and {b} of {count}"
                );
            }
        }
    }

    #[test]
    fn alternating_angles_stay_in_one_scene() {
        let at = |degrees: f32| vec![degrees.to_radians().cos(), degrees.to_radians().sin()];
        let looks = [0.0, 30.0, -25.0, 30.0, 120.0, 0.0].map(at);
        assert_eq!(join_neighbours(&looks), [0..4, 4..5, 5..6]);
    }
}
