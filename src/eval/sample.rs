//! Choosing which questions to ask.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};

use super::question::Question;
use crate::base::Fingerprint;

pub struct Selection {
    pub types: Vec<String>,
    /// This many from each group of durations.
    pub sample: Option<usize>,
    pub seed: u64,
    pub limit: Option<usize>,
}

impl Selection {
    /// The questions stay in their order.
    pub fn apply(&self, mut questions: Vec<Question>) -> Result<Vec<Question>> {
        let known: BTreeSet<&str> =
            questions.iter().flat_map(|question| &question.types).map(String::as_str).collect();
        for wanted in &self.types {
            ensure!(
                known.contains(wanted.as_str()),
                "no question has the type {wanted}; there are: {}",
                Vec::from_iter(known).join(", ")
            );
        }
        questions.retain(|question| {
            self.types.is_empty() || question.types.iter().any(|kind| self.types.contains(kind))
        });
        if let Some(count) = self.sample {
            // Ordering by a digest gives every release the same sample, and a larger one holds a smaller.
            let digest = |question: &Question| {
                Fingerprint::of_bytes(format!("{} {}", self.seed, question.id).as_bytes()).digest()
            };
            let mut shuffled: Vec<&Question> = questions.iter().collect();
            shuffled.sort_by_cached_key(|question| digest(question));
            let mut taken = HashMap::new();
            shuffled.retain(|question| {
                *taken
                    .entry(question.duration_label(None))
                    .and_modify(|taken| *taken += 1)
                    .or_insert(1)
                    <= count
            });
            let chosen: BTreeSet<String> =
                shuffled.iter().map(|question| question.id.clone()).collect();
            questions.retain(|question| chosen.contains(&question.id));
        }
        questions.truncate(self.limit.unwrap_or(usize::MAX));
        Ok(questions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_takes_equally_from_each_duration_and_follows_its_seed() {
        let question = |nth: u32| Question {
            id: nth.to_string(),
            duration: Some(if nth < 90 { 60.0 } else { 4000.0 }),
            ..Question::default()
        };
        let ids = |seed| {
            let chosen = Selection { types: Vec::new(), sample: Some(4), seed, limit: None }
                .apply((0..100).map(question).collect())
                .unwrap();
            chosen.iter().map(|question| question.id.parse().unwrap()).collect::<Vec<u32>>()
        };
        assert_eq!(
            ids(1).iter().map(|&id| id < 90).collect::<Vec<_>>(),
            [[true; 4], [false; 4]].concat()
        );
        assert!(ids(1) == ids(1) && ids(1) != ids(2));
    }
}
