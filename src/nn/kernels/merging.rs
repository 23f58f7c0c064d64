//! Token merging (Bolya et al., 2023): patches that attention treats alike become one token.

use crate::base::vector::{self, dot};

/// For each token, the row that it goes into when `merged` of them are folded into others.
///
/// Each even token is matched with the odd token whose key, summed over the heads, is nearest, and
/// the closest pairs merge. So at most half of the tokens can go. Distances grow with the `sizes`
/// of a pair, as in Ward's clustering, which keeps closer to the exact vector than the paper's cosine.
pub fn destinations(keys: &[f32], sizes: &[f32], heads: usize, merged: usize) -> Vec<usize> {
    let width = keys.len() / sizes.len();
    let looks: Vec<Vec<f32>> =
        keys.chunks(width).map(|key| vector::centre(key.chunks(width / heads))).collect();
    let distance = |a: usize, b: usize| {
        (1.0 - dot(&looks[a], &looks[b])) * sizes[a] * sizes[b] / (sizes[a] + sizes[b])
    };
    let nearest = |even: usize| {
        let odd = (1..looks.len()).step_by(2).map(|odd| (distance(even, odd), even, odd));
        odd.min_by(|a, b| a.0.total_cmp(&b.0))
    };
    let mut pairs: Vec<_> = (0..looks.len()).step_by(2).filter_map(nearest).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs.truncate(merged);

    let mut rows = vec![0; looks.len()];
    let staying = (0..looks.len()).filter(|token| pairs.iter().all(|pair| pair.1 != *token));
    for (row, token) in staying.enumerate() {
        rows[token] = row;
    }
    for (_, even, odd) in pairs {
        rows[even] = rows[odd];
    }
    rows
}

/// The same for a sequence, in which only neighbours merge. Any number of them may become one.
pub fn destinations_in_order(looks: &[f32], sizes: &[f32], merged: usize) -> Vec<usize> {
    let looks: Vec<&[f32]> = looks.chunks(looks.len() / sizes.len()).collect();
    let lengths: Vec<f32> = looks.iter().map(|look| dot(look, look).sqrt()).collect();
    let distance = |b: usize| {
        let (a, product) = (b - 1, dot(looks[b - 1], looks[b]));
        (1.0 - product / (lengths[a] * lengths[b])) * sizes[a] * sizes[b] / (sizes[a] + sizes[b])
    };
    let mut seams: Vec<(f32, usize)> = (1..looks.len()).map(|b| (distance(b), b)).collect();
    seams.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut opens_row = vec![0; looks.len()];
    seams.iter().skip(merged).for_each(|&(_, token)| opens_row[token] = 1);
    let row = |last: &mut usize, opens: usize| {
        *last += opens;
        Some(*last)
    };
    opens_row.into_iter().scan(0, row).collect()
}

/// Fills the zeroed `merged` and `merged_sizes` with the means of `tokens`, weighted by `sizes`.
pub fn merge(
    destinations: &[usize],
    (tokens, sizes): (&[f32], &[f32]),
    (merged, merged_sizes): (&mut [f32], &mut [f32]),
) {
    let width = tokens.len() / sizes.len();
    for (&row, size) in destinations.iter().zip(sizes) {
        merged_sizes[row] += size;
    }
    for ((&row, size), token) in destinations.iter().zip(sizes).zip(tokens.chunks(width)) {
        let share = size / merged_sizes[row];
        merged[row * width..].iter_mut().zip(token).for_each(|(mean, x)| *mean += share * x);
    }
}
