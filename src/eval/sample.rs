//! Choosing which questions to ask.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};

use super::labels::label_key;
use super::question::Question;
use crate::base::Fingerprint;

#[derive(Default)]
pub struct Selection {
    pub types: Vec<String>,
    /// Only questions whose answers are given.
    pub scored_only: bool,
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
        let is_same = |a: &str, b: &str| label_key(a) == label_key(b);
        for wanted in &self.types {
            ensure!(
                known.iter().any(|kind| is_same(kind, wanted)),
                "no question has the type {wanted}; there are: {}",
                Vec::from_iter(known).join(", ")
            );
        }
        let is_wanted = |kind: &String| self.types.iter().any(|wanted| is_same(kind, wanted));
        questions.retain(|question| self.types.is_empty() || question.types.iter().any(is_wanted));
        let has_answers = questions.iter().any(|question| question.truth.is_known());
        ensure!(has_answers || !self.scored_only, "none of the questions has an answer to score");
        // A sample is for estimating a score, to which the others add nothing.
        if self.scored_only || (self.sample.is_some() && has_answers) {
            questions.retain(|question| question.truth.is_known());
        }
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
    use crate::eval::question::{Expected, Truth};

    #[test]
    fn a_sample_takes_equally_from_each_duration_and_follows_its_seed() {
        let question = |nth: u32| Question {
            id: nth.to_string(),
            duration: Some(if nth < 90 { 60.0 } else { 4000.0 }),
            ..Question::default()
        };
        let ids = |seed| {
            let chosen = Selection { sample: Some(4), seed, ..Selection::default() }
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

    #[test]
    fn a_sample_is_drawn_from_the_questions_that_can_be_scored() {
        let question = |nth: u32| {
            let answer = if nth % 10 == 9 { Expected::Count(1.0) } else { Expected::Withheld };
            Question {
                id: nth.to_string(),
                truth: Truth { answer, spans: None },
                ..Default::default()
            }
        };
        let asked_and_scored = |selection: Selection, count| {
            let chosen = selection.apply((0..count).map(question).collect()).ok()?;
            Some((chosen.len(), chosen.iter().filter(|own| own.truth.is_known()).count()))
        };
        let sample = || Selection { sample: Some(4), ..Selection::default() };
        let scored_only = || Selection { scored_only: true, ..Selection::default() };
        assert_eq!(asked_and_scored(Selection::default(), 100), Some((100, 10)));
        assert_eq!(asked_and_scored(sample(), 100), Some((4, 4)));
        assert_eq!(asked_and_scored(scored_only(), 100), Some((10, 10)));
        // As in a test set.
        assert_eq!(asked_and_scored(sample(), 9), Some((4, 0)));
        assert_eq!(asked_and_scored(scored_only(), 9), None);
    }
}
