//! What a reply makes of the options that it speaks of.

use std::sync::LazyLock;

use regex::Regex;

use super::mentions::Mention;
use super::words::{around, pattern};

/// From the least weight to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// "Not A", "A is wrong".
    Rejected,
    /// "It looks like a dog."
    Named,
    /// It opens a line: "B. a dog".
    Opening,
    /// "The answer is B", "so C".
    Stated,
}

/// The marks that may wrap an option.
const MARKS: &str = r#"[\s*"“”'‘’()\[\]]*"#;
const LABEL: &str = r"(?:(?:options?|choices?|letter|an?|the)\b)?";

struct Signs {
    clause_end: Regex,
    denial: Regex,
    denied_after: Regex,
    statement: Regex,
    stated_after: Regex,
    conclusion: Regex,
    sentence_end: Regex,
    line_start: Regex,
    conjunction: Regex,
    comma: Regex,
}

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    let marked = |source: &str| pattern(&source.replace('~', MARKS).replace('@', LABEL));
    Signs {
        clause_end: marked(
            r"[.,;:!?](?:\s|$) | [\n—。，] | \s[-–]\s | \b(?:but|so|because|therefore|thus|hence)\b",
        ),
        // Where numbers were put in digits, "never" and "none" have become 0.
        denial: marked(
            r"\b(?: not | no | never | neither | nor | none | cannot | without | than | except | unlike | if
                | whether | unsure | unclear | instead\sof | rul(?:e|es|ed|ing)\sout | (?:eliminat|exclud|reject)\w+
                | nicht | kein\w* | pas | non | não | niet | geen )\b | n['’]t\b | (?:^|\s)0\s | [不没]
            | (?:\b(?:over|under|at\sleast|at\smost)|[<>≤≥])\s*$",
        ),
        denied_after: marked(
            r"^~(?: (?:is|are|was|were|seems?|looks?|does|do|can|could|would|must)
                    (?: n['’]t | (?:\s+(?:be|also|both|all|\w+ly))*
                        \s*(?:not|wrong|incorrect|false|unlikely|impossible|absent|ruled\sout|excluded) )
                | can['’]t | [:–—-]\s*(?:wrong|incorrect|false) | \?\s*(?:no|not)
                | or\s(?:more|less|fewer) | of\s(?:the\s(?:above|options)|these) )\b",
        ),
        statement: marked(
            r"\b(?: (?:answer|choice|(?:correct|right|best)\s(?:option|one))(?:\s(?:is|(?:would|must|should)\sbe)|~:)
                | answer | I(?:\swould|\swill|['’]d|['’]ll)?\s(?:pick|choose|select|go\swith) ) ~:?~@~$",
        ),
        stated_after: marked(
            r"^~(?:is|seems)\s(?:correct|right\s*(?:[.,;!]|$)|the\s(?:(?:correct|right|best)\s)?(?:answer|option|choice))",
        ),
        conclusion: marked(r"\b(?:so|therefore|thus|hence|but|it\sis|it['’]s|must\sbe),?~@~$"),
        sentence_end: marked(r"^~(?:[.!;\n]|$)"),
        line_start: marked(r"(?:^|\n)~(?:option\b)?~$"),
        conjunction: marked(r"^~[.,]?~(?:or|and|nor|/|&)~@~$"),
        comma: marked(r"^~,~@~$"),
    }
});

/// In order. Mentions in a list, as in "not A or B", share one stance.
pub fn stances<'a>(text: &str, mentions: &'a [Mention]) -> Vec<(Stance, &'a [Mention])> {
    let mut lists = Vec::new();
    let mut end = mentions.len();
    for first in (0..end).rev() {
        let list = &mentions[first..end];
        if first == 0 || !joins(text, &mentions[first - 1], list) {
            lists.push((stance_of(text, list), list));
            end = first;
        }
    }
    lists.reverse();
    lists
}

/// A comma joins "A, B or C" and "A, B", and parts "not A, B" and "B, A is wrong".
fn joins(text: &str, mention: &Mention, list: &[Mention]) -> bool {
    let Some(between) = text.get(mention.bytes.end..list[0].bytes.start) else { return true };
    let is_closed = || {
        SIGNS.sentence_end.is_match(around(text, &list[0].bytes).1)
            && !is_denied(around(text, &mention.bytes).0)
    };
    SIGNS.conjunction.is_match(between)
        || SIGNS.comma.is_match(between) && (list.len() > 1 || is_closed())
}

fn stance_of(text: &str, list: &[Mention]) -> Stance {
    let (first, last) = (&list[0], &list[list.len() - 1]);
    let (before, after) = around(text, &(first.bytes.start..last.bytes.end));
    let concludes =
        first.is_letter && SIGNS.conclusion.is_match(before) && SIGNS.sentence_end.is_match(after);
    if is_denied(before) || SIGNS.denied_after.is_match(after) {
        Stance::Rejected
    } else if concludes || SIGNS.statement.is_match(before) || SIGNS.stated_after.is_match(after) {
        Stance::Stated
    } else if last.stands_apart && SIGNS.line_start.is_match(before) {
        Stance::Opening
    } else {
        Stance::Named
    }
}

fn is_denied(before: &str) -> bool {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"\b(?:wrong|incorrect)\s*(?:answers?|options?|choices?)?(?::|\s(?:is|are)){MARKS}$"
        ))
    });
    let clause = SIGNS.clause_end.split(before).last().unwrap_or_default();
    SIGNS.denial.is_match(clause) || HEADING.is_match(before)
}
