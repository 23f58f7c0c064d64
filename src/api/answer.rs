//! The answer that ends a run.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::args::Args;
use super::naming::video_of;
use crate::query::Span;
use crate::text::picks::pick_in;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub value: Value,
    pub evidence: Vec<Citation>,
    /// The chance that it is right, if its author gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// A remark for the user, such as what was looked for in vain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A span that an answer rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Citation {
    Span([f64; 2]),
    InFolder { video: String, start: f64, end: f64 },
}

impl Citation {
    fn new(Span { start, end }: Span, video: Option<&str>) -> Self {
        let in_folder = |video: &str| Self::InFolder { video: video.to_owned(), start, end };
        video.map_or(Self::Span([start, end]), in_folder)
    }

    pub fn span(&self) -> Span {
        let (Self::Span([start, end]) | Self::InFolder { start, end, .. }) = *self;
        Span { start, end }
    }

    pub fn times(&self) -> [f64; 2] {
        [self.span().start, self.span().end]
    }

    pub fn video(&self) -> Option<&str> {
        if let Self::InFolder { video, .. } = self { Some(video) } else { None }
    }
}

impl Answer {
    /// In a folder all evidence names its video, which is the `current` one unless it says otherwise.
    /// Elsewhere none does, whatever fields a script gave its spans.
    pub fn located(mut self, is_in_folder: bool, current: Option<&str>) -> Result<Self> {
        for cited in &mut self.evidence {
            let video = cited.video().or(current).context(
                "the evidence must say of which video it is; give hits or frames, or call use_video first",
            );
            *cited = Citation::new(cited.span(), is_in_folder.then_some(video).transpose()?);
        }
        Ok(self)
    }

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
        evidence: (args.spans("evidence")?.into_iter())
            .map(|(span, given)| Citation::new(span, video_of(given)))
            .collect(),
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
