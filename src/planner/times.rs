//! Times as a question states them, in the main European languages.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::clock;
use crate::text::numbers::with_digits;

/// In seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stated {
    At(f64),
    Between(f64, f64),
    /// "After two minutes" is a moment to a question about one, and the rest of the video to a search.
    After(f64),
    /// So many before the end, up to it.
    Last(f64),
    BeforeTheEnd(f64),
}

const HOURS: &str = r"h|hrs?|hours?|heures?|stunden?|std|horas?|or[ae]|uur|godzin\w*|час\w*";
const MINUTES: &str = r"m|mn|mins?|minu\w*|минут\w*";
const SECONDS: &str = r"s|secs?|sek|seg|se[ckg][ou]+n\w*|секунд\w*";
const NUMBER: &str = r"\d+(?:[.,]\d+)?";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub fn stated_in(text: &str) -> Option<Stated> {
    static FIRST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(first|opening|before|until|till|up to|ersten?|bis|premi\w+|avant|prim\w+|antes|hasta|eerste) (the |de |los |las )?$",
        )
    });
    static LAST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(last|final|closing|letzten?|derni\w+|[uú]ltim\w+|laatste) $")
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(after|from|since|past|nach|ab|après|después de|desde|dopo|depois de|na) (the |los )?$",
        )
    });
    static FROM_THE_END: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^ (before|from|vor|avant|antes|prima|voor) (\w+ ){0,2}(ends?|ende|schluss|fin|final|fine|fim|einde)\b",
        )
    });
    let text = spelled_out(&text.to_lowercase());
    let found = times_in(&text);
    let (first, time) = found.first()?.clone();
    let (before, after) = (&text[..first.start], &text[first.end..]);
    Some(match found.get(1) {
        Some(&(_, other)) => Stated::Between(time.min(other), time.max(other)),
        None if FROM_THE_END.is_match(after) => Stated::BeforeTheEnd(time),
        None if FIRST.is_match(before) => Stated::Between(0.0, time),
        None if LAST.is_match(before) => Stated::Last(time),
        None if AFTER.is_match(before) => Stated::After(time),
        None => Stated::At(time),
    })
}

/// With digits for every number, and each number before its unit.
fn spelled_out(text: &str) -> String {
    static REWRITES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let units = format!("{HOURS}|{MINUTES}");
        let rewrites = [
            (
                format!(
                    r"\b(?:half an?|(?:einer? )?halben?|(?:une )?demi|medi[oa]|mezz[oa]|mei[oa]|halve)[ -]({units})\b"
                ),
                "0.5 $1",
            ),
            (format!(r"\b(?:an?|einer?|une?|un[oa]|uma?|een) ({units}|second)\b"), "1 $1"),
            (
                format!(
                    r"\b(\d+) ({units}) (?:and a half|et demie?|y medi[oa]|e mezz[oa]|e mei[oa])"
                ),
                "$1.5 $2",
            ),
            (r"\b(first|last|final|opening) (minute|hour)\b".to_owned(), "$1 1 $2"),
            (
                format!(
                    r"(^|[^\d ] ?)\b(minut[eo]|minuut|sekunde|second[eo]?|segundo) ({NUMBER})($|[^\d:])"
                ),
                "$1$3 $2$4",
            ),
            (
                format!(
                    r"\b({NUMBER}) ?(?:and|to|-|–|und|bis|et|à|y|a|e|en|tot) ?({NUMBER}) ?({units}|{SECONDS})\b"
                ),
                "$1 $3 - $2 $3",
            ),
        ];
        rewrites.into_iter().map(|(from, to)| (pattern(&from), to)).collect()
    });
    // "A second" and "un segundo" are ordinals too, so units are set apart from the numbers first.
    let rewrite =
        |text: String, (from, to): &(Regex, &str)| from.replace_all(&text, *to).into_owned();
    let (articles, rest) = REWRITES.split_at(2);
    rest.iter().fold(with_digits(&articles.iter().fold(text.to_owned(), rewrite)), rewrite)
}

/// Where each time stands in the text, and its seconds.
fn times_in(text: &str) -> Vec<(std::ops::Range<usize>, f64)> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let seconds = format!(r"(?:,? ?(?:and |und |et |y |e |en )?(\d\d?)(?: ?(?:{SECONDS}))?\b)");
        pattern(&format!(
            r"(\d+(?::\d\d){{1,2}}(?:\.\d+)?)|\b({NUMBER})[ -]?(?:{HOURS})(?: ?(?:and )?(\d\d?)(?: ?(?:{MINUTES}))?)?\b|\b({NUMBER})[ -]?(?:{MINUTES})(?:{seconds}|\b)|\b({NUMBER})[ -]?(?:{SECONDS})\b"
        ))
    });
    let read = |found: Captures<'_>| {
        let number = |group| found.get(group)?.as_str().replace(',', ".").parse::<f64>().ok();
        let parts = (2..).zip([3600.0, 60.0, 60.0, 1.0, 1.0]);
        let seconds = match found.get(1) {
            Some(time) => clock::parse(time.as_str()).ok()?,
            None => parts.filter_map(|(group, unit)| Some(number(group)? * unit)).sum(),
        };
        seconds.is_finite().then_some((found.get(0)?.range(), seconds))
    };
    TIME.captures_iter(text).filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::Stated::*;
    use super::*;

    #[test]
    fn times_are_read_as_people_state_them() {
        for (text, expected) in [
            ("at 1:05?", At(65.0)),
            ("@1:02:03", At(3723.0)),
            ("two minutes in", At(120.0)),
            ("twenty seconds in", At(20.0)),
            ("around the 40-second mark", At(40.0)),
            ("at the five minute mark", At(300.0)),
            ("a minute and a half in", At(90.0)),
            ("half a minute in", At(30.0)),
            ("at 1m20s", At(80.0)),
            ("2 minutes and 5 seconds in", At(125.0)),
            ("an hour and 10 minutes in", At(4200.0)),
            ("at 12.5s", At(12.5)),
            ("bei Minute drei", At(180.0)),
            ("à 1 min 20", At(80.0)),
            ("en el minuto 4:05", At(245.0)),
            ("aos 18 segundos", At(18.0)),
            ("nach zwanzig Sekunden", After(20.0)),
            ("between 2:00 and 2:30", Between(120.0, 150.0)),
            ("from 10 to 20 seconds", Between(10.0, 20.0)),
            ("in the first ten seconds", Between(0.0, 10.0)),
            ("in the last minute", Last(60.0)),
            ("5 seconds before the end", BeforeTheEnd(5.0)),
        ] {
            assert_eq!(stated_in(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn other_numbers_are_no_times() {
        for text in ["the 3 men", "in 2021", "the second car", "at 1:75", "7 million samples"] {
            assert_eq!(stated_in(text), None, "{text}");
        }
    }
}
