//! How each kind of question is answered. `scripts/planner/plans.toml` explains the fields.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

pub const FILE: &str = include_str!("../../scripts/planner/plans.toml");

/// A kind that is less likely than this, beside the likeliest, is not tried.
const WORTH_TRYING: f32 = 0.2;
const MOST_ATTEMPTS: usize = 3;
/// How much a kind counts that only stands by for the likeliest.
const STAND_BY: f32 = 0.8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub asks: String,
    pub call: String,
    #[serde(default)]
    otherwise: Vec<String>,
    by_ear: Option<String>,
    by_options: Option<String>,
    #[serde(default)]
    pub scans: bool,
    #[serde(default)]
    pub quotes: bool,
    #[serde(default)]
    pub reach: u32,
}

impl Plan {
    pub fn uses(&self, variable: &str) -> bool {
        self.call.split(|c: char| !c.is_alphabetic()).any(|word| word == variable)
    }
}

#[derive(Deserialize)]
pub struct Plans(BTreeMap<String, Plan>);

/// One way to answer, and how much its answer counts, from 0 to 1.
pub struct Attempt<'a> {
    pub plan: &'a Plan,
    pub weight: f32,
}

impl Plans {
    pub fn built_in() -> Result<Self> {
        Ok(toml::from_str(FILE)?)
    }

    pub fn get(&self, kind: &str) -> Result<&Plan> {
        self.0.get(kind).with_context(|| format!("the planner has no plan for {kind}"))
    }

    /// Whether a question of these `kinds` is most likely about what is seen, said or written.
    pub fn sense_of(&self, kinds: &[(String, f32)]) -> Result<&'static str> {
        let mut senses = [("seen", 0.0), ("said", 0.0), ("written", 0.0)];
        for (kind, probability) in kinds {
            let plan = self.get(kind)?;
            // What quotes and is no use to the ear reads the screen.
            let sense = usize::from(plan.quotes) * (1 + usize::from(plan.by_ear.is_some()));
            senses[sense].1 += probability;
        }
        senses.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(senses[0].0)
    }

    /// What to try for a question of these `kinds`, in order.
    pub fn attempts(
        &self,
        kinds: &[(String, f32)],
        has_pictures: bool,
        has_options: bool,
    ) -> Result<Vec<Attempt<'_>>> {
        let usable = |kind: &str| match self.get(kind)? {
            Plan { by_ear: Some(other), .. } if !has_pictures => self.get(other),
            Plan { by_options: Some(other), .. } if has_options => self.get(other),
            plan => Ok(plan),
        };
        // Kinds with one call share their probability.
        let mut attempts: Vec<Attempt<'_>> = Vec::new();
        for (kind, probability) in kinds {
            let plan = usable(kind)?;
            match attempts.iter_mut().find(|attempt| attempt.plan.call == plan.call) {
                Some(attempt) => attempt.weight += probability,
                None => attempts.push(Attempt { plan, weight: *probability }),
            }
        }
        attempts.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (first, best) = (attempts[0].plan, attempts[0].weight);
        attempts.retain(|attempt| attempt.weight >= WORTH_TRYING * best);
        attempts.iter_mut().for_each(|attempt| attempt.weight = (attempt.weight / best).powf(0.25));
        for kind in &first.otherwise {
            let plan = usable(kind)?;
            match attempts.iter_mut().find(|attempt| attempt.plan.call == plan.call) {
                Some(attempt) => attempt.weight = attempt.weight.max(STAND_BY),
                None => attempts.push(Attempt { plan, weight: STAND_BY }),
            }
        }
        attempts.truncate(MOST_ATTEMPTS);
        Ok(attempts)
    }
}
