//! Grouping unit vectors by their cosines.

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

/// Average-linkage agglomerative clustering of unit vectors, numbered by first appearance.
///
/// It follows chains of nearest neighbours, and so needs no table of all pairs, which would take
/// gigabytes for a few days of film.
pub fn cluster(vectors: Vec<Vec<f32>>, threshold: f32) -> Vec<u32> {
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
}
