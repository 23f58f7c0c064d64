//! What the linear models see of a question: the encoder's states, which carry meaning across
//! languages, and hashed spellings, which carry the exact wording.

use super::linear::Features;
use super::tags::{Tag, quotations};
use crate::base::vector::{add, centre, unit};

const SPELLING_BUCKETS: usize = 4096;

/// A question's words, and their states with what all words share taken out.
pub struct Words<'a> {
    typed: &'a [&'a str],
    plain: Vec<String>,
    states: Vec<Vec<f32>>,
}

impl<'a> Words<'a> {
    pub fn new(typed: &'a [&'a str], states: &[Vec<f32>], mean_state: &[f32]) -> Self {
        let plain = |word: &&str| {
            let word = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            word.replace(|c: char| c.is_ascii_digit(), "0")
        };
        let centred = |state: &Vec<f32>| {
            unit(state.iter().zip(mean_state).map(|(x, mean)| x - mean).collect())
        };
        Self {
            typed,
            plain: typed.iter().map(plain).collect(),
            states: states.iter().map(centred).collect(),
        }
    }

    /// For tagging: each word among its neighbours.
    pub fn of_each(&self) -> Vec<Features> {
        let (quoted, whole) = (quotations(self.typed), centre(&self.states));
        let nothing = vec![0.0; whole.len()];
        let features = |at: usize| {
            let near = |by: isize| at.checked_add_signed(by).filter(|&at| at < self.typed.len());
            let state = |by| near(by).map_or(&nothing[..], |at| &self.states[at]);
            let word = |by| near(by).map_or("|", |at| &self.plain[at]);
            let mark = |by| {
                near(by)
                    .and_then(|at| self.typed[at].chars().last())
                    .filter(|c| !c.is_alphanumeric())
            };
            let has_colon = |words: &[&str]| words.iter().any(|word| word.ends_with(':'));
            let mut spellings = Vec::from_iter((-2..=2).map(|by| format!("{by} {}", word(by))));
            spellings.extend((-2..=0).map(|by| format!("{by} {} {}", word(by), word(by + 1))));
            spellings.extend((-1..=0).map(|by| format!("{by} mark {:?}", mark(by))));
            spellings.extend([
                format!("quoted {}", quoted.iter().any(|run| run.contains(&at))),
                format!("colon {} {}", has_colon(&self.typed[..at]), has_colon(&self.typed[at..])),
                format!("opening {}", self.plain[0]),
            ]);
            joined(&[state(0), state(-1), state(1), &whole], &[&spellings])
        };
        (0..self.typed.len()).map(features).collect()
    }

    /// For the kind and the place. The topic says little of either, so most of these leave it out.
    pub fn of_whole(&self, tags: &[Tag]) -> Features {
        let is_frame = |at: &usize| matches!(tags[*at], Tag::Frame | Tag::Aside);
        let width = self.states[0].len();
        let (mut frame, mut peaks) = (vec![0.0; width], vec![0.0_f32; width]);
        for state in (0..tags.len()).filter(is_frame).map(|at| &self.states[at]) {
            add(&mut frame, state);
            peaks.iter_mut().zip(state).for_each(|(peak, x)| *peak = peak.max(*x));
        }
        let level = peaks.iter().sum::<f32>() / width as f32;
        let peaks = unit(peaks.into_iter().map(|peak| peak - level).collect());

        let masked =
            |at| if is_frame(&at) { self.plain[at].clone() } else { format!("{:?}", tags[at]) };
        let mut words = Vec::from_iter((0..tags.len()).map(masked));
        words.dedup();
        let letters: Vec<char> = format!("| {} |", words.join(" ")).chars().collect();
        let fragments = Vec::from_iter(letters.windows(4).map(String::from_iter));
        let pairs = words.windows(2).map(|pair| pair.join(" "));
        let wording = Vec::from_iter(pairs.chain(self.plain.iter().cloned()));
        joined(
            &[&unit(frame), &peaks, &centre(&self.states), &self.states[0]],
            &[&fragments, &wording],
        )
    }
}

/// Each block has length one, so that they start with an equal say.
fn joined(dense: &[&[f32]], spellings: &[&[String]]) -> Features {
    let mut values = Vec::from_iter(dense.concat().into_iter().chain([1.0]).enumerate());
    let first_bucket = values.len();
    for block in spellings {
        let bucket = |text: &String| crc32fast::hash(text.as_bytes()) as usize % SPELLING_BUCKETS;
        let value = (block.len() as f32).sqrt().recip();
        values.extend(block.iter().map(|text| (first_bucket + bucket(text), value)));
    }
    Features { values, width: first_bucket + SPELLING_BUCKETS }
}
