//! Removing styling, and nothing else: `a < b` and `{sighs}` in an SRT are text.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

static HTML_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let reading_aid = r"<rt(?:\.[^<>]*)?>[^<]*";
    let tag = r"</?(?:b|i|u|s|c|v|p|em|strong|font|span|lang|ruby|rt)(?:[. \t][^<>]*)?>";
    let word_time = r"<[0-9]+:[0-9:.]+>";
    let borrowed_from_ass = r"\{\\[^{}]*\}";
    let borrowed_from_microdvd = r"\{(?:[ycfsp]:[^{}]*|/?[biu])\}";
    Regex::new(&format!(
        "(?i){reading_aid}|{tag}|{word_time}|{borrowed_from_ass}|{borrowed_from_microdvd}"
    ))
    .expect("a valid pattern")
});

/// A tag of any other name, which is one only if it closes or is closed: `<sighs>` is text.
static OTHER_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<(/?)([A-Za-z][A-Za-z0-9_]*)(?:[. \t][^<>]*)?>").expect("a valid pattern")
});

static HTML_BREAK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)<br\s*/?>").expect("a valid pattern"));

/// A vector drawing with the coordinates that follow it, or any other block in braces.
static ASS_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*|\{[^{}]*\}").expect("a valid pattern")
});

static TERMINAL_COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("a valid pattern"));

/// Some transcription tools colour what they print, which people then save.
pub(super) fn strip_terminal_colours(text: &str) -> Cow<'_, str> {
    TERMINAL_COLOUR.replace_all(text, "")
}

/// Plain text from an SRT or WebVTT cue.
pub(super) fn strip_html(text: &str) -> String {
    let text = HTML_BREAK.replace_all(text, "\n");
    let text = HTML_TAG.replace_all(&text, "").replace(r"\N", "\n").replace(r"\h", " ");
    let tags = OTHER_TAG.captures_iter(&text);
    let closed: HashSet<String> =
        tags.filter(|tag| &tag[1] == "/").map(|tag| tag[2].into()).collect();
    let text = OTHER_TAG.replace_all(&text, |tag: &Captures<'_>| {
        if closed.contains(&tag[2]) { String::new() } else { tag[0].to_owned() }
    });
    tidy_lines(&html_escape::decode_html_entities(&text))
}

/// Plain text from an ASS event.
pub(super) fn strip_ass(text: &str) -> String {
    // FFmpeg escapes the braces of other formats when it turns them into ASS.
    let unescaped =
        text.split(r"\{").map(|part| ASS_BLOCK.replace_all(part, "").replace(r"\}", "}"));
    let text = unescaped.collect::<Vec<_>>().join("{");
    tidy_lines(&text.replace(r"\N", "\n").replace(r"\n", " ").replace(r"\h", " "))
}

/// Marks of direction and byte order, and control codes, which a terminal would obey.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}')
        || (c.is_control() && !c.is_whitespace())
}

fn tidy_lines(text: &str) -> String {
    let text = text.replace(is_invisible, "");
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
