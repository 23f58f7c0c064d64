//! Whether a question asks about a folder's videos as such: which of them, how many, whether any, or the longest.

use std::sync::LazyLock;

use regex::Regex;

/// What people call one of their files, in the planner's languages.
pub const VIDEO: &str = r"v[ií]d[eé]o(?:'?s)?|(?:video)?clips?|film(?:s|e|es|en|pjes?|ati|ato)?|movies?|recordings?|files?|footage
    |lectures?|talks?|episodes?|aufnahmen?|dateien|enregistrements?|fichiers?|grabaci[oó]n(?:es)?|archivos?|pel[ií]culas?
    |registrazion[ei]|grava[çc](?:ão|ões)|opnames?|bestanden";
/// These may stand between the asking word and the noun: "which of my old videos".
const BETWEEN: &str = r"(?:\s+(?:of|my|our|the|these|those|all|ones?|different|other|von|meine[nr]?|der|den|diese[nr]|de|des|mes|ces|les
    |mis|los|las|estos|dei|miei|questi|dos|meus|van|mijn|deze)\b)*(?:\s+\w+)??";
/// They stand for the videos only before a verb such as "show": "which of these show a dog".
const PRONOUN: &str = r"\s+(?:of\s+(?:these|those|them)|ones)";
const PREPOSITION: &str = r"(?:\b(?:in|on|from|dans|sur|en|em|auf|op)\s+)?";

const ASKING_WORDS: [(Scope, &str); 3] = [
    (
        Scope::HowMany,
        r"how\s+many|number\s+of|count|wie\s*viele?n?|combien|cu[aá]nt[oa]s|quant[ieoa]s?|hoeveel",
    ),
    (
        Scope::Which,
        r"which|what|list|find|name|show(?:\s+me)?|give\s+me|search\s+for|where(?:'s|\s+is|\s+are)|welche[mnrs]?|quel(?:le)?s?
        |(?:le|la|les)quel(?:le)?s?|qu[eé]|cu[aá]l(?:es)?|qual[ei]?|quais|welke?",
    ),
    (
        Scope::Any,
        r"(?:(?:is|are)\s+there|do\s+(?:i|we)\s+have|have\s+(?:i|we)\s+got)(?:\s+(?:an?|any))?|(?:(?:do|does|is|are)\s+)?any
        |gibt\s+es(?:\s+eine?n?)?|y\s+a-t-il(?:\s+une?)?|hay(?:\s+(?:un|alg[uú]n))?|c'è\s+un|h[aá](?:\s+(?:um|algum))?|is\s+er(?:\s+een)?",
    ),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Which,
    HowMany,
    Any,
    Longest,
    Shortest,
}

/// With the question as it would be put to one video, which is the kind that the planner has learned.
/// If it `has_options`, "which of these" means them.
pub fn across_videos(question: &str, has_options: bool) -> Option<(Scope, String)> {
    static PATTERNS: LazyLock<[(Scope, Regex); 3]> = LazyLock::new(|| {
        ASKING_WORDS.map(|(scope, asking)| {
            let pattern =
                format!(r"(?ix){PREPOSITION}\b(?:{asking})(?:{BETWEEN}\s+(?:an?\s+)?(?:{VIDEO})|(?<pronoun>{PRONOUN}))\b");
            (scope, Regex::new(&pattern).expect("a valid pattern"))
        })
    });
    // "What the video shows" and "what is the talk about" are about one video.
    static ABOUT_ONE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)\b(?:what|qu[eé])\s+(?:the|this|my|is|are|does|do|kind|type|sort)\b|\b(?:in|during|does|is|this)\s+(?:the\s+)?\w+$";
        Regex::new(pattern).expect("a valid pattern")
    });
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)^[\s,]*(?:(?:that|which)\s+)?(?:(?<shows>with|of|where|in which|featur(?:es?|ing)|contain(?:s|ing)?|ha(?:s|ve|ving)|includ(?:es?|ing)|show(?:s|ing)?)\b|(?<says>mention(?:s|ing)?|(?:talk|speak)(?:s|ing)?\s+(?:about|of)|discuss(?:es|ing)?)\b)?";
        Regex::new(pattern).expect("a valid pattern")
    });
    static BACK_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\s+(?:in|on)\s+(?:it|them|there)\b").expect("a valid pattern")
    });
    static BY_LENGTH: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(
            r"(?ix)^\s*(?:which|what)
            (?:{BETWEEN}\s+(?:{VIDEO})\s+is(?:\s+the)?\s+(longest|shortest)
            |(?:'s|\s+is)\s+(?:the|my)\s+(longest|shortest)\s+(?:{VIDEO}))\W*$"
        );
        Regex::new(&pattern).expect("a valid pattern")
    });
    static NOTHING_SOUGHT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(?:are(?:\s+there)?|do\s+(?:i|we)\s+have)\W*$").expect("a valid pattern")
    });
    if let Some(found) = BY_LENGTH.captures(question) {
        let is_longest = found.extract::<1>().1[0].eq_ignore_ascii_case("longest");
        return Some((if is_longest { Scope::Longest } else { Scope::Shortest }, String::new()));
    }
    let (scope, parts) = PATTERNS.iter().find_map(|(scope, pattern)| {
        Some((*scope, pattern.captures(question).filter(|parts| !ABOUT_ONE.is_match(&parts[0]))?))
    })?;
    let found = parts.get(0)?;
    let (before, after) = (question[..found.start()].trim(), &question[found.end()..]);
    let link = LINK.captures(after)?;
    let has_verb = link.name("shows").or(link.name("says")).is_some();
    if parts.name("pronoun").is_some() && (has_options || !has_verb) {
        return None;
    }
    let rest = BACK_REFERENCE.replace(after[link[0].len()..].trim(), "");
    let rest = NOTHING_SOUGHT.replace(&rest, "");
    let single = match (link.name("shows"), rest.contains(char::is_alphanumeric)) {
        (_, false) if before.contains(char::is_alphanumeric) => format!("{before} the video?"),
        (_, false) => return Some((scope, String::new())),
        (Some(_), true) => format!("Does the video show {rest}"),
        (None, true) if link.name("says").is_some() => format!("Do they discuss {rest}"),
        (None, true) => format!("Does the video {rest}"),
    };
    Some((scope, single))
}

/// What such a question about one video seeks: all that follows its opening words.
pub fn sought_in(single: &str) -> Option<&str> {
    let openings = ["Does the video show ", "Do they discuss ", "Does the video "];
    let rest = openings.into_iter().find_map(|opening| single.strip_prefix(opening))?;
    Some(rest.trim_end_matches(['?', '.', '!']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_about_the_videos_are_told_from_those_about_one() {
        for (question, scope, single) in [
            ("Which of my videos show a dog?", Scope::Which, "Does the video show a dog?"),
            ("find clips with snow", Scope::Which, "Does the video show snow"),
            ("How many old recordings mention tax?", Scope::HowMany, "Do they discuss tax?"),
            ("Is there a clip of a boat?", Scope::Any, "Does the video show a boat?"),
            ("A cat is in which video?", Scope::Which, "A cat is the video?"),
            ("Welche Videos zeigen ein Pferd?", Scope::Which, "Does the video zeigen ein Pferd?"),
            ("How many clips have a bird in them?", Scope::HowMany, "Does the video show a bird?"),
            ("Which of these show food?", Scope::Which, "Does the video show food?"),
            ("Which of these clips show food?", Scope::Which, "Does the video show food?"),
            ("Do any of them mention tax?", Scope::Any, "Do they discuss tax?"),
            ("How many videos?", Scope::HowMany, ""),
            ("How many videos are there?", Scope::HowMany, ""),
            ("Which of my videos is the longest?", Scope::Longest, ""),
            ("What's the shortest clip?", Scope::Shortest, ""),
        ] {
            assert_eq!(
                across_videos(question, false),
                Some((scope, single.to_owned())),
                "{question}"
            );
        }
        for question in [
            "What is the video about?",
            "What colour is the dog in the video?",
            "How many people are in the clip?",
            "How many dogs in video 3?",
            "Is there a dog in the recording?",
            "Which of these happens first?",
            "When does he say what the film cost?",
        ] {
            assert_eq!(across_videos(question, false), None, "{question}");
        }
        assert_eq!(across_videos("Which of these has a red roof?", true), None);
    }
}
