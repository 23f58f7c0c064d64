//! Grouping unit vectors by their cosines.

use fastrand::Rng;

use crate::base::vector::{self, dot};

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

/// So many are compared each with each: the scenes of some ten hours of film.
const MOST_AT_ONCE: usize = 2048;
/// Each divides the clusters in other places, so that a pair which one parted meets in another.
const ROUNDS: u64 = 4;

/// Average-linkage agglomerative clustering of unit vectors, numbered by first appearance.
///
/// Past [`MOST_AT_ONCE`], the time grows little faster than their number, and a few that belong
/// together may stay apart.
pub fn cluster(vectors: Vec<Vec<f32>>, threshold: f32) -> Vec<u32> {
    let mut labels = vec![0; vectors.len()];
    let single = |(id, sum)| Cluster { members: vec![id], sum };
    let mut clusters: Vec<Cluster> = vectors.into_iter().enumerate().map(single).collect();
    for round in 0..ROUNDS {
        let is_last = clusters.len() <= MOST_AT_ONCE;
        clusters = link_in_parts(clusters, threshold, Rng::with_seed(round));
        if is_last {
            break;
        }
    }
    clusters.sort_by_cached_key(|cluster| cluster.members.iter().min().copied());
    for (label, cluster) in (0..).zip(&clusters) {
        cluster.members.iter().for_each(|&member| labels[member] = label);
    }
    labels
}

/// Halves them across the direction in which they differ most, as a few steps of 2-means find it.
fn link_in_parts(mut clusters: Vec<Cluster>, threshold: f32, mut random: Rng) -> Vec<Cluster> {
    if clusters.len() <= MOST_AT_ONCE {
        return link(clusters, threshold);
    }
    let half = clusters.len() / 2;
    random.shuffle(&mut clusters);
    for _ in 0..3 {
        let (low, high) = clusters.split_at(half);
        let [low, high] = [low, high].map(|all| vector::centre(all.iter().map(|own| &own.sum)));
        let place =
            |own: &Cluster| (dot(&own.sum, &high) - dot(&own.sum, &low)) / own.members.len() as f32;
        let mut placed: Vec<_> = clusters.into_iter().map(|own| (place(&own), own)).collect();
        placed.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
        clusters = placed.into_iter().map(|(_, own)| own).collect();
    }
    let (high, forked) = (clusters.split_off(half), random.fork());
    let (mut low, high) = rayon::join(
        || link_in_parts(clusters, threshold, random),
        || link_in_parts(high, threshold, forked),
    );
    low.extend(high);
    low
}

/// It follows chains of nearest neighbours, and so needs no table of all pairs.
fn link(mut open: Vec<Cluster>, threshold: f32) -> Vec<Cluster> {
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
    finished
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn among_very_many_nearly_all_that_belong_together_are_found_and_no_others() {
        let mut random = Rng::with_seed(2);
        let mut noise = |size: f32| Vec::from_iter((0..96).map(|_| size * (random.f32() - 0.5)));
        let places: Vec<Vec<f32>> = (0..2 * MOST_AT_ONCE).map(|_| noise(1.0)).collect();
        let mut view = |place: &Vec<f32>| vector::centre([place.clone(), noise(0.3)]);
        let labels = cluster(places.iter().chain(&places).map(&mut view).collect(), 0.8);
        let (first, second) = labels.split_at(places.len());
        assert!(first.iter().copied().eq(0..places.len() as u32));
        let rejoined = first.iter().zip(second).filter(|(a, b)| a == b).count();
        assert!(rejoined > places.len() * 98 / 100, "{rejoined}");
    }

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
}
