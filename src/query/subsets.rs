//! Choosing a few of many unit vectors.

use crate::base::vector::{self, dot};

const MAX_ROUNDS: usize = 30;
/// Keeps the kernel invertible when two frames are the same.
const JITTER: f64 = 1e-3;

/// K-means from farthest-point seeds, so that it needs no randomness. Returns each cluster's most
/// central member; there are fewer than `count` only if there are fewer vectors.
pub fn cluster_centres(vectors: &[&[f32]], count: usize) -> Vec<usize> {
    let mut seeds: Vec<usize> = Vec::new();
    let mut closest = vec![f32::MIN; vectors.len()];
    while let Some(farthest) =
        best(vectors.len(), |at| -closest[at]).filter(|_| seeds.len() < count.min(vectors.len()))
    {
        closest
            .iter_mut()
            .zip(vectors)
            .for_each(|(closest, vector)| *closest = closest.max(dot(vector, vectors[farthest])));
        closest[farthest] = f32::MAX;
        seeds.push(farthest);
    }
    let mut centres: Vec<Vec<f32>> = seeds.iter().map(|&seed| vectors[seed].to_vec()).collect();
    let mut labels = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let nearest: Vec<Option<usize>> = vectors
            .iter()
            .map(|vector| best(centres.len(), |at| dot(vector, &centres[at])))
            .collect();
        if nearest == labels {
            break;
        }
        labels = nearest;
        for label in labels.iter().flatten().collect::<std::collections::BTreeSet<_>>() {
            centres[*label] = vector::centre(
                vectors
                    .iter()
                    .zip(&labels)
                    .filter(|(_, own)| **own == Some(*label))
                    .map(|(vector, _)| vector),
            );
        }
    }
    let mut chosen: Vec<usize> = Vec::new();
    for (label, centre) in centres.iter().enumerate() {
        let merit = |at: usize| {
            (!chosen.contains(&at), labels[at] == Some(label), dot(vectors[at], centre))
        };
        chosen.extend(best(vectors.len(), merit));
    }
    chosen
}

/// Greedy MAP inference for a determinantal point process with the kernel `diag(r) S diag(r)`,
/// by incremental Cholesky factorisation (Chen, Zhang and Zhou, 2018). In order of choice.
pub fn diverse_subset(vectors: &[&[f32]], relevance: &[f64], count: usize) -> Vec<usize> {
    let mut gains: Vec<f64> =
        (0..vectors.len()).map(|at| kernel(vectors, relevance, at, at)).collect();
    let mut factors: Vec<Vec<f64>> = vec![Vec::new(); vectors.len()];
    let mut chosen = Vec::new();
    while let Some(next) =
        best(vectors.len(), |at| gains[at]).filter(|_| chosen.len() < count.min(vectors.len()))
    {
        let (pivot, row) = (gains[next].max(f64::MIN_POSITIVE).sqrt(), factors[next].clone());
        for (at, factor) in factors.iter_mut().enumerate() {
            let explained: f64 = factor.iter().zip(&row).map(|(a, b)| a * b).sum();
            let entry = (kernel(vectors, relevance, next, at) - explained) / pivot;
            factor.push(entry);
            gains[at] -= entry * entry;
        }
        gains[next] = f64::NEG_INFINITY;
        chosen.push(next);
    }
    chosen
}

fn kernel(vectors: &[&[f32]], relevance: &[f64], a: usize, b: usize) -> f64 {
    relevance[a]
        * relevance[b]
        * if a == b { 1.0 + JITTER } else { dot(vectors[a], vectors[b]).into() }
}

/// The first of those with the most merit.
fn best<T: PartialOrd>(count: usize, merit: impl Fn(usize) -> T) -> Option<usize> {
    (0..count)
        .map(|at| (at, merit(at)))
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn determinant(mut matrix: Vec<Vec<f64>>) -> f64 {
        let Some(top) = matrix.pop() else { return 1.0 };
        let last = top.len() - 1;
        let reduce = |row: &Vec<f64>| {
            (0..last).map(|at| row[at] - row[last] * top[at] / top[last]).collect()
        };
        top[last] * determinant(matrix.iter().map(reduce).collect())
    }

    #[test]
    fn each_greedy_step_gives_the_largest_determinant() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..20 {
            let owned: Vec<Vec<f32>> = (0..15)
                .map(|_| vector::unit((0..12).map(|_| random.f32() - 0.3).collect()))
                .collect();
            let (vectors, relevance): (Vec<&[f32]>, Vec<f64>) =
                owned.iter().map(|vector| (&vector[..], random.f64() + 0.1)).unzip();
            let mut expected: Vec<usize> = Vec::new();
            for _ in 0..6 {
                let volume = |extra: usize| {
                    let set = [&expected[..], &[extra]].concat();
                    determinant(
                        set.iter()
                            .map(|&a| {
                                set.iter().map(|&b| kernel(&vectors, &relevance, a, b)).collect()
                            })
                            .collect(),
                    )
                };
                expected.push(
                    best(15, |at| if expected.contains(&at) { -1.0 } else { volume(at) }).unwrap(),
                );
            }
            assert_eq!(diverse_subset(&vectors, &relevance, 6), expected);
        }
    }

    #[test]
    fn centres_are_the_middle_members_of_their_groups_and_never_repeat() {
        let owned = [0.0, 5.0, 10.0, 80.0, 90.0, 100.0, 200.0_f32]
            .map(|degrees| [degrees.to_radians().cos(), degrees.to_radians().sin()]);
        let sorted = |vectors: &[&[f32]], count| {
            cluster_centres(vectors, count).into_iter().collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(sorted(&owned.each_ref().map(|vector| &vector[..]), 3), [1, 4, 6].into());
        assert_eq!(sorted(&[&owned[0][..]; 3], 9), [0, 1, 2].into());
        assert_eq!(diverse_subset(&[&owned[0][..]; 3], &[1.0; 3], 9), [0, 1, 2]);
    }
}
