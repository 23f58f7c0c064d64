//! The answer that ends a run.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::args::Args;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub value: Value,
    /// `[start, end]` in seconds.
    pub evidence: Vec<[f64; 2]>,
}

pub fn final_answer(args: &Args<'_>) -> Result<Answer> {
    Ok(Answer { value: args.get("value").clone(), evidence: args.spans("evidence")? })
}

/// The letter that an answer stands for: a letter as in `b`, `(B)` or `B. red`, or an option's text.
pub fn option_letter(answer: &Value, options: &[String]) -> Option<char> {
    let text = answer.as_str().map_or_else(|| answer.to_string(), |text| text.trim().to_owned());
    let lettered = || ('A'..='Z').zip(options);
    let simplify = |text: &str| text.trim().trim_end_matches('.').to_lowercase();
    let by_text = || {
        let mut equal = lettered().filter(|(_, option)| simplify(option) == simplify(&text));
        equal.next().filter(|_| equal.next().is_none()).map(|(letter, _)| letter)
    };
    let mut characters = text.trim_start_matches(['(', '[']).chars();
    let first = characters.next()?.to_ascii_uppercase();
    let letter = lettered().any(|(letter, _)| letter == first).then_some(first);
    match characters.as_str() {
        "" => letter.or_else(by_text),
        rest if rest.starts_with([')', ']', '.', ':']) => by_text().or(letter),
        _ => by_text(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_names_an_option_by_letter_or_by_text() {
        let options = ["a red car", "5", "A. Lincoln"].map(String::from);
        for (answer, letter) in [
            (json!("b"), Some('B')),
            (json!("(C)"), Some('C')),
            (json!("B. 5"), Some('B')),
            (json!("A red car."), Some('A')),
            (json!("A. Lincoln"), Some('C')),
            (json!(5), Some('B')),
            (json!("a blue car"), None),
            (json!("D"), None),
            (json!(1), None),
        ] {
            assert_eq!(option_letter(&answer, &options), letter, "{answer}");
        }
    }
}
