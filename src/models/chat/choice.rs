//! A question with a closed set of answers: how it is put to a model, and how its pick is read.

use serde_json::Value;

use super::message::{Reply, Tokens};
use crate::text::picks;

pub struct Choice {
    pub question: String,
    /// No more than there are letters.
    pub options: Vec<String>,
}

impl Choice {
    pub const MAX_OPTIONS: usize = 26;

    pub fn letter(option: usize) -> String {
        char::from(b'A' + option as u8).into()
    }

    /// A model's own Yes and No are far better calibrated than letters that stand for them.
    pub fn is_yes_or_no(&self) -> bool {
        let mut options: Vec<String> = self.options.iter().map(|option| plain(option)).collect();
        options.sort();
        options == ["no", "yes"]
    }

    /// What the model is to say for each option.
    pub fn answers(&self) -> Vec<String> {
        let is_yes_or_no = self.is_yes_or_no();
        let answer = |(at, option): (usize, &String)| match is_yes_or_no {
            true if plain(option) == "yes" => "Yes".to_owned(),
            true => "No".to_owned(),
            false => Self::letter(at),
        };
        self.options.iter().enumerate().map(answer).collect()
    }

    /// In the words that SmolVLM was trained on, which larger models follow too.
    pub fn prompt(&self) -> String {
        if self.is_yes_or_no() {
            return format!("{} Answer yes or no.", self.question);
        }
        let line = |(at, option)| format!("{}. {option}\n", Self::letter(at));
        let lines: String = self.options.iter().enumerate().map(line).collect();
        format!("Question: {}\nChoices:\n{lines}Answer with the letter.", self.question)
    }

    /// The reply of a model that gives the answers these weights, and says the heaviest.
    pub fn weighed(&self, weights: &[f64], tokens: Tokens) -> Reply {
        let reply = Reply { probabilities: shares(weights), ..Reply::new("", tokens, false) };
        let text = reply.likeliest().map(|option| self.answers().swap_remove(option));
        Reply { text: text.unwrap_or_default(), ..reply }
    }

    /// The options' probabilities by a server's reply, and by its `logprobs` where it gave any:
    /// for each token, `token` and its rivals in `top_logprobs`. All are 0 if it picks none.
    pub(super) fn read(&self, text: &str, logprobs: &Value) -> Vec<f64> {
        let (answers, mut weights) = (self.answers(), vec![0.0; self.options.len()]);
        let Some((picked, place)) = self.pick_in(text) else { return weights };
        let token = place.and_then(|place| token_at(text, place, logprobs));
        for rival in token.and_then(|token| token["top_logprobs"].as_array()).into_iter().flatten()
        {
            let word = rival["token"].as_str().unwrap_or_default();
            let word = word.trim_matches(|c: char| !c.is_alphanumeric());
            // A small "a" is more likely the start of a sentence than a letter.
            let is_meant = |answer: &String| match answer.len() {
                1 => answer == word,
                _ => answer.eq_ignore_ascii_case(word),
            };
            if let (Some(option), Some(logprob)) =
                (answers.iter().position(is_meant), rival["logprob"].as_f64())
            {
                weights[option] += logprob.min(0.0).exp();
            }
        }
        if weights[picked] == 0.0 {
            weights.fill(0.0);
            weights[picked] = 1.0;
        }
        shares(&weights)
    }

    /// The option, and the byte at which its answer stands, if the reply gives it as it was asked to.
    fn pick_in(&self, text: &str) -> Option<(usize, Option<usize>)> {
        let pick = picks::pick_in(text, &self.options)?;
        match self.is_yes_or_no() {
            // It was shown no letters.
            true => (!pick.is_letter).then_some((pick.option, pick.place)),
            false => Some((pick.option, pick.place.filter(|_| pick.is_letter))),
        }
    }
}

/// The token that holds the byte `place`. They are matched from the end, since a server may list
/// those of its model's reasoning first.
fn token_at<'a>(text: &str, place: usize, logprobs: &'a Value) -> Option<&'a Value> {
    let mut rest = text.trim_end();
    for token in logprobs.as_array()?.iter().rev() {
        match rest.strip_suffix(token["token"].as_str()?.trim()) {
            Some(before) if before.len() <= place => return Some(token),
            Some(before) => rest = before.trim_end(),
            // The token that ends the turn is not part of the text.
            None if rest == text.trim_end() => {}
            None => return None,
        }
    }
    None
}

fn plain(words: &str) -> String {
    words.trim().trim_end_matches('.').to_lowercase()
}

/// Rounded, so that a recording shows no noise.
fn shares(weights: &[f64]) -> Vec<f64> {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.iter().map(|weight| (weight / total * 1e6).round() / 1e6).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn choice(options: &[&str]) -> Choice {
        Choice { question: "?".into(), options: options.iter().map(|&own| own.into()).collect() }
    }

    fn pick(options: &[&str], text: &str) -> Option<usize> {
        choice(options).pick_in(text).map(|(option, _)| option)
    }

    #[test]
    fn a_pick_must_stand_apart() {
        let pets = ["a cat", "a dog", "7"];
        for text in ["B", " b.", "**B**", "(B) a dog", "A dog.", "Option B", "A. Hm. Answer: B"] {
            assert_eq!(pick(&pets, text), Some(1), "{text}");
        }
        for text in ["", " ", "D", "A man is running", "The answer is a mystery", "I cannot say."] {
            assert_eq!(pick(&pets, text), None, "{text}");
        }
        assert_eq!(pick(&pets, "7"), Some(2));
        assert_eq!(pick(&pets, "(A) is wrong, so C"), Some(2));
        assert_eq!(pick(&["", "x"], ""), None);
        let picks = ["Yes it is", "no", "The answer is no.", "No idea", "Nothing", "A"];
        let picks = picks.map(|text| pick(&["No.", "yes"], text));
        assert_eq!(picks, [Some(1), Some(0), Some(0), None, None, None]);
    }

    #[test]
    fn probabilities_are_read_where_the_pick_stands() {
        let token = |token: &str, rivals: &[(&str, f64)]| {
            let rival =
                |(token, share): &(&str, f64)| json!({"token": token, "logprob": share.ln()});
            json!({"token": token, "top_logprobs": rivals.iter().map(rival).collect::<Value>()})
        };
        let logprobs = json!([
            token("B", &[("B", 0.1), ("C", 0.9)]),
            token("Answer", &[("Answer", 0.6), ("A", 0.4)]),
            token(":", &[]),
            token(" B", &[(" B", 0.5), ("B", 0.1), (" a", 0.1), (" C", 0.2)]),
            token(".", &[]),
            token("<|im_end|>", &[]),
        ]);
        let choice = choice(&["x", "y", "z"]);
        assert_eq!(choice.read("Answer: B.", &logprobs), [0.0, 0.75, 0.25]);
        assert_eq!(choice.read("Answer: C.", &logprobs), [0.0, 0.0, 1.0]);
        assert_eq!(choice.read("Answer: B.", &Value::Null), [0.0, 1.0, 0.0]);
        assert_eq!(choice.read("", &logprobs), [0.0; 3]);
    }
}
