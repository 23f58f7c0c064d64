//! Each kernel against its formula.

use super::attention::Attention;
use super::blocks::{BlockLayer, quantise};
use super::causal::{KeysAndValues, causal_attention};
use super::int8::Int8Layer;
use super::integer::each_or_none;
use super::memory::Memory;
use super::merging::{destinations, destinations_in_order, merge};
use crate::base::stash::Stashed;
use crate::base::vector::dot;

fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.f32() * 2.0 - 1.0).collect()
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "value {at} is {found}, not {expected}");
    }
}

#[test]
fn int8_products_are_near_the_exact_ones_at_any_shape() {
    for (count, inputs, outputs) in [(1, 7, 3), (9, 130, 67), (270, 1100, 40)] {
        let (tokens, weights) = (noise(count * inputs, 1), noise(outputs * inputs, 2));
        let (bias, row) = (noise(outputs, 3), |n: usize| weights[n * inputs..][..inputs].to_vec());
        let exact = |at: usize| {
            dot(&tokens[at / outputs * inputs..][..inputs], &row(at % outputs)) + bias[at % outputs]
        };
        let mut found = vec![0.0; count * outputs];
        Int8Layer::new(inputs, bias.clone(), row).apply(&tokens, &mut found).unwrap();
        let expected: Vec<f32> = (0..found.len()).map(exact).collect();
        // Evenly spread weights get half as many levels as a real layer's.
        assert_near(&found, &expected, 0.03 * (inputs as f32).sqrt());
    }
}

#[test]
fn int8_sums_do_not_saturate_and_zeros_stay_zero() {
    // Each sum of eight products has the largest total that it may, in whole levels.
    let weight = |output: usize, input: usize| (output * (15 + input % 2)) as f32;
    let layer =
        Int8Layer::new(64, vec![0.0; 2], |output| (0..64).map(|at| weight(output, at)).collect());
    let mut found = [9.0; 4];
    layer.apply(&[[2.0; 64], [0.0; 64]].concat(), &mut found).unwrap();
    assert_near(&found, &[0.0, 1984.0, 0.0, 0.0], 1e-2);
}

#[test]
fn attention_follows_its_formula_and_hears_a_merged_token_as_many() {
    let (heads, part, width, count) = (3, 4, 12, 71);
    let [queries, keys, values] = [1, 2, 3].map(|seed| noise(count * width, seed));
    let sizes: Vec<f32> = (0..count).map(|key| (1 + key % 3) as f32).collect();
    let exact = |at: usize| {
        let (query, start) = (at / width, at % width / part * part);
        let weight = |key: usize| {
            let score = dot(
                &queries[query * width + start..][..part],
                &keys[key * width + start..][..part],
            );
            sizes[key] * (score / 2.0).exp()
        };
        (0..count).map(|key| weight(key) * values[key * width + at % width]).sum::<f32>()
            / (0..count).map(weight).sum::<f32>()
    };
    for kernels in each_or_none() {
        let (queries, keys, values, mut found) =
            (&queries, &keys, &values, vec![0.0; count * width]);
        Attention { heads, width, queries, keys, values, sizes: Some(&sizes) }
            .apply_with(kernels, &mut found)
            .unwrap();
        let tolerance = if kernels.is_some() { 5e-4 } else { 1e-5 };
        assert_near(&found, &(0..found.len()).map(exact).collect::<Vec<_>>(), tolerance);
    }
}

#[test]
fn the_most_alike_tokens_merge_into_their_weighted_mean() {
    let keys = [[1.0, 0.0], [0.0, 1.0], [0.1, 1.0], [-1.0, 0.0], [0.0, -1.0]];
    let rows = destinations(keys.as_flattened(), &[1.0; 5], 1, 1);
    assert_eq!(rows, [0, 1, 1, 2, 3]);
    let (mut merged, mut sizes) = ([0.0; 4], [0.0; 4]);
    merge(
        &rows,
        (&[1.0, 2.0, 6.0, 7.0, 8.0], &[1.0, 3.0, 1.0, 1.0, 2.0]),
        (&mut merged, &mut sizes),
    );
    assert_eq!((merged, sizes), ([1.0, 3.0, 7.0, 8.0], [1.0, 4.0, 1.0, 2.0]));
}

#[test]
fn block_products_are_near_the_exact_ones_and_the_same_for_a_token_alone() {
    for (count, inputs, outputs) in [(1, 7, 3), (2, 64, 32), (13, 170, 67), (19, 96, 8)] {
        let (tokens, weights) = (noise(count * inputs, 1), noise(outputs * inputs, 2));
        let row = |n: usize| weights[n * inputs..][..inputs].to_vec();
        let exact = |at: usize| dot(&tokens[at / outputs * inputs..][..inputs], &row(at % outputs));
        let layer =
            BlockLayer { inputs, outputs, blocks: Stashed::Made(quantise(inputs, outputs, row)) };
        let (found, tolerance) = (layer.apply(&tokens), 0.006 * (inputs as f32).sqrt());
        assert_near(&found, &(0..count * outputs).map(exact).collect::<Vec<_>>(), tolerance);
        for kernels in each_or_none() {
            let own = layer.apply_with(kernels, &tokens);
            // Each is as good as floats.
            assert_near(&own, &layer.apply_with(None, &tokens), tolerance / 100.0);
            assert_eq!(layer.apply_with(kernels, &tokens[..inputs]), own[..outputs]);
        }
    }
}

#[test]
fn causal_attention_sees_only_the_past_of_its_own_group() {
    let (heads, width, past) = (6, 4, 5);
    for count in [1, 40] {
        let rows = |seed| noise((past + count) * width, seed);
        let groups = [1, 3].map(|seed| KeysAndValues { keys: rows(seed), values: rows(seed + 1) });
        let queries = noise(count * heads * width, 5);
        let exact = |at: usize| {
            let (query, seen) =
                (&queries[at / width * width..][..width], past + at / width / heads);
            let KeysAndValues { keys, values } = &groups[at / width % heads / 3];
            let weight = |key: usize| (dot(query, &keys[key * width..][..width]) / 2.0).exp();
            (0..=seen).map(|key| weight(key) * values[key * width + at % width]).sum::<f32>()
                / (0..=seen).map(weight).sum::<f32>()
        };
        let found = causal_attention(&queries, count, width, &groups).unwrap();
        assert_near(&found, &(0..queries.len()).map(exact).collect::<Vec<_>>(), 1e-5);
    }
}

#[test]
fn in_a_sequence_only_neighbours_merge() {
    let looks = [[1.0, 0.0], [0.0, 1.0], [0.0, 2.0], [0.1, 1.0], [1.0, 0.0]];
    assert_eq!(destinations_in_order(looks.as_flattened(), &[1.0; 5], 2), [0, 1, 1, 1, 2]);
}

#[test]
fn one_token_attends_to_a_memory_as_to_floats() {
    let (heads, width, sizes) = (2, 40, [1.0, 3.0, 2.0]);
    let (queries, keys, values) = (&noise(width, 1), &noise(3 * width, 2), &noise(3 * width, 3));
    let (mut memory, mut expected) = (Memory::default(), vec![0.0; width]);
    Attention { heads, width, queries, keys, values, sizes: Some(&sizes) }
        .apply(false, &mut expected)
        .unwrap();
    memory.extend(keys, values);
    assert_near(&memory.attend(queries, heads, &sizes.map(f32::ln)).0, &expected, 0.005);
}
