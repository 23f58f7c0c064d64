//! The messages so far, and making them fit.

use crate::base::text::clip;
use crate::models::chat::{Message, Reply, Role, without_thinking};

/// On the safe side for code and numbers.
const BYTES_PER_TOKEN: usize = 3;
const SHORTENED_CHARACTERS: usize = 300;

pub struct Conversation {
    system: String,
    /// The question, which is never shortened.
    opening: String,
    /// Each reply with its feedback.
    turns: Vec<(String, String)>,
}

impl Conversation {
    pub fn new(system: String, opening: String) -> Self {
        Self { system, opening, turns: Vec::new() }
    }

    pub fn push(&mut self, reply: &Reply, feedback: String) {
        let text = match without_thinking(&reply.text) {
            // Some providers refuse an empty message.
            text if text.trim().is_empty() => "(nothing)".to_owned(),
            // None of it was run, and it may be as long as the context.
            text if reply.is_truncated => clip(text, SHORTENED_CHARACTERS),
            text => text.to_owned(),
        };
        self.turns.push((text, feedback));
    }

    /// `closing` is added to the last message.
    pub fn messages(&self, closing: Option<&str>) -> Vec<Message> {
        let mut texts =
            vec![(Role::System, self.system.clone()), (Role::User, self.opening.clone())];
        texts.extend(self.turns.iter().flat_map(|(reply, feedback)| {
            [(Role::Assistant, reply.clone()), (Role::User, feedback.clone())]
        }));
        if let Some(((_, last), closing)) = texts.last_mut().zip(closing) {
            last.extend(["\n", closing]);
        }
        texts.into_iter().map(|(role, text)| Message::new(role, text)).collect()
    }

    pub fn estimated_tokens(&self) -> usize {
        let turns: usize =
            self.turns.iter().map(|(reply, feedback)| reply.len() + feedback.len()).sum();
        (self.system.len() + self.opening.len() + turns) / BYTES_PER_TOKEN
    }

    /// Shortens old outputs, then drops old turns, then shortens the newest output, stopping as
    /// soon as the rest fits. False if there was nothing left to take.
    pub fn shrink_to(&mut self, tokens: usize) -> bool {
        let before = self.estimated_tokens();
        for turn in 0..self.turns.len().saturating_sub(1) {
            if self.estimated_tokens() > tokens {
                self.shorten(turn, SHORTENED_CHARACTERS);
            }
        }
        // Dropping turns loses the code, so it waits until shortening alone is of no more use.
        if self.estimated_tokens() == before {
            while self.estimated_tokens() > tokens && self.turns.len() > 1 {
                self.turns.remove(0);
            }
        }
        if self.estimated_tokens() == before && before > tokens && self.turns.len() == 1 {
            self.shorten(0, (self.turns[0].1.len() / 2).max(SHORTENED_CHARACTERS));
        }
        self.estimated_tokens() < before
    }

    fn shorten(&mut self, turn: usize, characters: usize) {
        let feedback = &mut self.turns[turn].1;
        // Clipping can cut a fence in two, so what is left goes into a new one.
        let shorter = format!(
            "Shortened to save room:\n{}",
            super::feedback::fenced(&clip(feedback, characters))
        );
        if shorter.len() + 100 < feedback.len() {
            *feedback = shorter;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_outputs_go_first_and_the_question_never() {
        let mut conversation = Conversation::new("system".into(), "the question".into());
        for turn in 0..4 {
            let reply = Reply::new(format!("cell {turn}"), Default::default(), false);
            conversation.push(&reply, "x".repeat(3000));
        }
        assert!(conversation.shrink_to(2500));
        let lengths: Vec<bool> =
            conversation.turns.iter().map(|(_, feedback)| feedback.len() == 3000).collect();
        assert_eq!(lengths, [false, false, true, true]);

        while conversation.shrink_to(0) {}
        let messages = conversation.messages(None);
        assert_eq!(
            (messages[1].text().as_str(), messages[2].text().as_str(), messages.len()),
            ("the question", "cell 3", 4)
        );
    }
}
