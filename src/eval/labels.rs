//! The types and duration groups that questions are reported by, however each was typed.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::question::Question;

/// Equal for labels that differ only in case, spacing, a closing full stop or the form of their characters.
pub fn label_key(label: &str) -> String {
    let plain = label.nfkc().collect::<String>().to_lowercase();
    plain.trim_end().trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Gives each label its commonest spelling, and of equally common ones the plainest.
pub fn unify(questions: &mut [Question]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for label in questions.iter_mut().flat_map(labels_of) {
        *counts.entry(label.clone()).or_default() += 1;
    }
    let mut spellings = Vec::from_iter(counts);
    spellings.sort_by_key(|(label, count)| (*count, Reverse(label.len()), label.clone()));
    let chosen: HashMap<String, String> =
        spellings.into_iter().map(|(label, _)| (label_key(&label), label)).collect();
    for question in questions {
        labels_of(question).for_each(|label| *label = chosen[&label_key(label)].clone());
        // A type that is given twice would count the question twice.
        let mut seen = HashSet::new();
        question.types.retain(|kind| !kind.is_empty() && seen.insert(kind.clone()));
    }
}

fn labels_of(question: &mut Question) -> impl Iterator<Item = &mut String> {
    question.types.iter_mut().chain(&mut question.duration_group)
}
