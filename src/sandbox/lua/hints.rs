//! What to write instead, for the Lua mistakes that habits from other languages lead to.

use std::sync::LazyLock;

use regex::Regex;

use crate::sandbox::diagnostic::Place;
use crate::sandbox::link::Link;

/// A pattern in a line that did not parse, and the Lua form.
const SYNTAX: &[(&str, &str)] = &[
    (
        r"\.end\b|\bend\s*=[^=]",
        "`end` is a keyword: write `hit.stop`, and `{stop = 9}` for the option",
    ),
    (r"!=", "write `~=`"),
    (r"&&|\|\||!\w", "write `and`, `or` and `not`"),
    (r"^\s*(//|#)", "a comment starts with `--`"),
    (r"\belif\b", "write `elseif`"),
    (r"[=(,]\s*\[[^\[]", "an array is written `{1, 2}`"),
    (r"#\{|\{\s*\w+\s*:\s", "a map is written `{n = 8}`"),
    (r"\b(let|var)\s", "write `x = 1` or `local x = 1`"),
];

pub fn hint(message: &str, line: &str, link: &Link) -> Option<String> {
    if let Some(name) =
        message.strip_prefix('`').and_then(|rest| rest.strip_suffix("` is not defined"))
    {
        return Some(match link.nearest_function(name) {
            Some(signature) if line.contains(&format!("{name}(")) => {
                format!("did you mean {signature}?")
            }
            _ => "a cell that fails loses its locals; globals stay".to_owned(),
        });
    }
    let hint = match message {
        _ if message.contains("attempt to perform arithmetic (add) on string") => {
            "join strings with `..`"
        }
        _ if message.contains("attempt to") => return None,
        _ => {
            SYNTAX
                .iter()
                .find(|(pattern, _)| {
                    is_syntax_error(message)
                        && Regex::new(pattern).is_ok_and(|regex| regex.is_match(line))
                })?
                .1
        }
    };
    Some(hint.to_owned())
}

fn is_syntax_error(message: &str) -> bool {
    ["Expected", "Unexpected", "Incomplete", "Malformed"]
        .iter()
        .any(|opening| message.starts_with(opening))
}

/// Luau reports only lines. The caret goes under a word that the message names, if the line has one.
pub fn column(message: &str, line: &str) -> usize {
    let called = message.split_once('(').map(|(name, _)| name);
    let quoted = message.rsplit(['\'', '`']).nth(1);
    let named = [called, quoted]
        .into_iter()
        .flatten()
        .filter(|word| !word.is_empty())
        .find_map(|word| line.find(word));
    line[..named.unwrap_or(line.len() - line.trim_start().len())].chars().count() + 1
}

/// Lua's patterns are not regexes, and a regex given as one silently matches nothing.
pub fn lints(source: &str) -> impl Iterator<Item = (Place, &'static str, &'static str)> {
    static REGEX_AS_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[:.](find|match|gmatch|gsub)\((\w+,\s*)?["'][^"']*(\w\|\w|\\[dsw])[^"']*["']\s*(\)|,\s*["'])"#).expect("a valid pattern")
    });
    (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| {
            let column = text[..REGEX_AS_PATTERN.find(text)?.start()].chars().count() + 2;
            Some((
                Place { line, column },
                "Lua's patterns have no `|` and no `\\d`",
                "write `%d`, or use `regex_find(pattern, text)`",
            ))
        })
        .take(5)
}
