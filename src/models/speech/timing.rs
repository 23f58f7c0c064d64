//! When each token was spoken.
//!
//! Whisper's own timestamps mostly start a segment where the last one ended, however long the
//! pause. Some of its attention heads are more exact: they look at the sound that is being written.

use super::vad::AudioFrame;

/// One or more whole characters of a transcript, with any space before them.
#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    pub text: String,
    /// The frame of its window at which it is heard.
    pub position: usize,
}

impl Piece {
    /// Punctuation is not heard, so its position means nothing.
    pub fn is_spoken(&self) -> bool {
        self.text.contains(char::is_alphanumeric)
    }
}

/// For each token an active frame, never an earlier one than the last token's, such that the
/// attention on them adds up to the most.
pub fn follow(attention: &[Vec<f32>], frames: &[AudioFrame]) -> Vec<usize> {
    let active: Vec<usize> = (0..frames.len()).filter(|&at| frames[at].is_active).collect();
    if active.is_empty() {
        return vec![0; attention.len()];
    }
    // `best[k]` is the most that the tokens so far gather up to active frame `k`, and each row of
    // `choices` says where its token then stands.
    let mut best = vec![0.0; active.len()];
    let mut choices = Vec::with_capacity(attention.len());
    for row in attention {
        let mut leader = (0, f32::MIN);
        let mut choice = Vec::with_capacity(active.len());
        for (k, &at) in active.iter().enumerate() {
            if best[k] + row[at] > leader.1 {
                leader = (k, best[k] + row[at]);
            }
            best[k] = leader.1;
            choice.push(leader.0);
        }
        choices.push(choice);
    }
    let (mut k, mut positions) = (active.len() - 1, vec![0; attention.len()]);
    for (position, choice) in positions.iter_mut().zip(choices).rev() {
        k = choice[k];
        *position = active[k];
    }
    positions
}
