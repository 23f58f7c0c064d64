//! The answer that ends a run.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::args::Args;
use crate::text::picks::pick_in;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub value: Value,
    /// `[start, end]` in seconds.
    pub evidence: Vec<[f64; 2]>,
    /// The chance that it is right, if its author gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// A remark for the user, such as what was looked for in vain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Answer {
    /// How far to trust an answer of this confidence, in words, unless it is sure.
    pub fn doubt(confidence: f64) -> Option<&'static str> {
        match confidence {
            ..0.3 => Some("This is only a guess"),
            ..0.5 => Some("This is doubtful"),
            ..0.75 => Some("This is likely, but not certain"),
            _ => None,
        }
    }
}

pub fn final_answer(args: &Args<'_>) -> Result<Answer> {
    let is_given = |name| !args.get(name).is_null();
    let probability = |value: &Value| value.as_f64().filter(|number| (0.0..=1.0).contains(number));
    let confidence = || args.read("confidence", "a number from 0 to 1", probability);
    Ok(Answer {
        value: args.get("value").clone(),
        evidence: args.spans("evidence")?,
        confidence: is_given("confidence")
            .then(confidence)
            .transpose()?
            .map(|p| (p * 100.0).round() / 100.0),
        note: is_given("note").then(|| args.text("note").map(str::to_owned)).transpose()?,
    })
}

/// The letter that an answer gives outright: `b`, `(B)`, `B. red`, `The answer is B`, an option's
/// text or its number. An option that merely comes up in the answer is not it.
pub fn option_letter(answer: &Value, options: &[String]) -> Option<char> {
    option_letters(answer, options).first().copied()
}

/// The same, with each letter of a text that is listed more than once.
pub fn option_letters(answer: &Value, options: &[String]) -> Vec<char> {
    let text = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
    let pick = match pick_in(&text, options).filter(|pick| pick.is_outright) {
        None => return Vec::new(),
        Some(pick) if pick.is_letter => return vec![pick.letter()],
        Some(pick) => pick,
    };
    let named = &options[pick.option];
    let alike =
        ('A'..='Z').zip(options).filter(|(_, own)| own.to_lowercase() == named.to_lowercase());
    // Where case alone tells two options apart, the answer must have it right.
    let needs_case = alike.clone().any(|(_, own)| own != named);
    alike.filter(|(_, own)| !needs_case || *own == text.trim()).map(|(letter, _)| letter).collect()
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
            (json!("five"), Some('B')),
            (json!(5.0), Some('B')),
            (json!("A is wrong, so C"), Some('C')),
            (json!("(A) is wrong"), None),
            (json!("not A"), None),
            (json!("A. or B."), None),
            (json!(["A", "B"]), None),
            (json!("a bus behind a red car"), None),
        ] {
            assert_eq!(option_letter(&answer, &options), letter, "{answer}");
        }
        let counts = ["Never", "Once", "1,000 times"].map(String::from);
        let letters = [0, 1, 1000, 2].map(|count| option_letter(&json!(count), &counts));
        assert_eq!(letters, [Some('A'), Some('B'), Some('C'), None]);
    }

    #[test]
    fn a_text_that_is_listed_twice_names_both_and_a_letter_only_itself() {
        let options = ["Three", "Polish", "Three", "polish"].map(String::from);
        for (answer, letters) in [
            ("three.", "AC"),
            ("3", "AC"),
            ("The answer is Three", "AC"),
            ("C. Three", "C"),
            ("polish", "D"),
            ("POLISH", ""),
        ] {
            assert_eq!(
                String::from_iter(option_letters(&json!(answer), &options)),
                letters,
                "{answer}"
            );
        }
    }
}
