//! Writing a window's tokens, the likeliest each time.

use anyhow::Result;

use super::decoder::{Decoder, State};

/// Decoding is stuck when this many tokens, or three rounds if that is more, only repeat.
const LOOP_TOKENS: usize = 24;

/// The tokens that decoding starts after, ends at, and may not choose.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub first: u32,
    /// The text tokens are those below it.
    pub end: u32,
    pub banned: &'a [u32],
    /// Banned as the first token, as a blank and the end are.
    pub banned_first: &'a [u32],
}

impl Rules<'_> {
    /// The likeliest token that is allowed, and whether a likelier one is not.
    pub fn choose(&self, probabilities: &mut [f32], is_first: bool) -> (u32, bool) {
        let is_banned = |token| {
            self.banned.contains(&token) || (is_first && self.banned_first.contains(&token))
        };
        let (mut token, mut was_steered) = (likeliest(probabilities), false);
        while is_banned(token) && probabilities[token as usize] > 0.0 {
            probabilities[token as usize] = 0.0;
            (token, was_steered) = (likeliest(probabilities), true);
        }
        (token, was_steered)
    }
}

#[derive(Default)]
pub struct Draft {
    pub tokens: Vec<u32>,
    /// For each token, over the window's frames.
    pub attention: Vec<Vec<f32>>,
    /// The mean over the tokens.
    pub log_probability: f32,
    /// It ran out of tokens, or went round in a loop, of which only the first round is kept.
    pub is_stuck: bool,
    /// The model would have chosen a banned token.
    pub was_steered: bool,
}

pub fn decode(decoder: &Decoder, mut state: State, rules: Rules<'_>) -> Result<Draft> {
    let (mut draft, mut logs) = (Draft { is_stuck: true, ..Draft::default() }, Vec::new());
    while state.length < decoder.max_length {
        let last = draft.tokens.last().copied().unwrap_or(rules.first);
        let mut next = decoder.predict(last, &mut state)?;
        let probabilities = &mut next.probabilities[..=rules.end as usize];
        let (token, was_steered) = rules.choose(probabilities, draft.tokens.is_empty());
        draft.was_steered |= was_steered;
        logs.push(probabilities[token as usize].max(f32::MIN_POSITIVE).ln());
        if token == rules.end {
            draft.is_stuck = false;
            break;
        }
        draft.tokens.push(token);
        draft.attention.push(next.attention);
        let kept = draft.tokens.len() - repeated_tail(&draft.tokens);
        if kept < draft.tokens.len() {
            draft.tokens.truncate(kept);
            draft.attention.truncate(kept);
            logs.truncate(kept);
            break;
        }
    }
    draft.log_probability = logs.iter().sum::<f32>() / logs.len().max(1) as f32;
    Ok(draft)
}

/// The last token, which is the end, if none has any probability.
fn likeliest(probabilities: &[f32]) -> u32 {
    let mut best = (probabilities.len() - 1, 0.0);
    for (token, &probability) in probabilities.iter().enumerate() {
        if probability > best.1 {
            best = (token, probability);
        }
    }
    best.0 as u32
}

/// How many tokens at the end only repeat the round before them, if that has become a loop.
pub fn repeated_tail(tokens: &[u32]) -> usize {
    let repeats = |period: usize| {
        let pairs = tokens.iter().rev().zip(tokens.iter().rev().skip(period));
        Some(pairs.take_while(|(a, b)| a == b).count())
            .filter(|&count| count >= LOOP_TOKENS.max(3 * period))
    };
    (1..=tokens.len() / 4).find_map(repeats).unwrap_or(0)
}
