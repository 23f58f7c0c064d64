//! What to write instead, for the errors that habits from other languages lead to.

use std::sync::LazyLock;

use regex::Regex;
use rhai::{EvalAltResult, ParseErrorType, Scope};

use crate::sandbox::diagnostic::{Place, line_of};
use crate::sandbox::link::Link;
use crate::sandbox::script::Cell;

pub struct Situation<'a> {
    pub cell: &'a Cell,
    pub line: &'a str,
    pub place: Option<Place>,
    pub link: &'a Link,
    pub scope: &'a Scope<'a>,
}

/// A pattern in the line that did not parse, and the Rhai form. The match nearest the error wins.
const SYNTAX: &[(&str, &str)] = &[
    (
        r"\b(eval|import)\b",
        "`eval` and `import` are not available in the sandbox; load helpers with --lib",
    ),
    (r"\bas\s+[a-z]\w*", "convert with `float(n)` or `int(x)`"),
    (
        r"\$\{[^{}]*:[<>^+.0-9a-z?]*\}",
        "format a number with `${round(t, 1)}` or `format(\"{:.1f}\", t)`",
    ),
    (r#"\bf["']"#, "interpolate in backticks: `found ${n} hits`"),
    (r"\blet\s+mut\b", "every variable can change: write `let hits = [];`"),
    (r"\b(var|local)\s+\w", "declare a variable with `let x = 1;`"),
    (
        r"\b(def|function)\b|\blambda\b|=>",
        "write `fn name(a, b) { a + b }`, or the closure `|a, b| a + b`",
    ),
    (
        r"\blet\s*[(\[]|\blet\s+\w+\s*,",
        "there is no unpacking: write `let a = pair[0]; let b = pair[1];`",
    ),
    (r"\|\s*[(\[]\w+\s*,", "there is no unpacking: write `|pair| pair[0]`"),
    (
        r"\bfor\s+(\w+\s*,|\[)",
        "write `for (item, i) in items`; for pairs, `for pair in pairs` and then `pair[0]`",
    ),
    (
        r"\bfor\s*\(\s*(let|var|const|int)\b",
        "write `for i in 0..n { ... }` or `for x in items { ... }`",
    ),
    (r"\b(and|or|not)\b", "write `&&`, `||` and `!`"),
    (r"\belif\b", "write `else if`"),
    (r"===|!==", "write `==` and `!=`"),
    (r"\+\+|--", "write `i += 1`"),
    (r"\b(null|nil|None|undefined)\b", "nothing is written `()`, as in `if best == ()`"),
    (
        r#"\br#?["']|\\[dDsSwWbB.()\[\]+*?|$]"#,
        r##"a backslash needs a raw string, as in #"count=(\d+)"#, or doubling"##,
    ),
    (
        r"'[^']{2,}'|''",
        "strings take double quotes, as in `h[\"start\"]`; single quotes are for one character",
    ),
    (
        r"[.{,]\s*(in|if|for|fn|let|loop|while|do|try|switch)\s*[:.,;)}]",
        "a keyword as a key needs quotes: `#{\"in\": 1}` and `clip[\"in\"]`",
    ),
    (
        r"\[[^\[\]]*\bfor\b",
        "there are no comprehensions: write `items.filter(|x| x > 1).map(|x| x * 2)`",
    ),
    (r"\[\s*-?\w*\s*:\s*-?\w*\s*\]", SLICE),
    (r"\s\?\s.*:", "write `if test { a } else { b }`, which has a value"),
    (r#"(^|[^#$])\{\s*"?\w+"?\s*:[^:]"#, "a map is written `#{key: 1}`"),
    (r"[(,]\s*\w+\s*(=[^=]|:[^:])", "name options in a map: `zoom(hit, #{n: 8})`"),
    (r"(^|\s)#\s", "a comment starts with `//`"),
    (r"\w!\(", "there are no macros: write `print(x)` and `format(\"{}\", x)`"),
    (r"\blet\s+\w+\s*:|\bfn\s+\w+\([^)]*:|->", "there are no type annotations"),
    (r"(^|[=\[,(]|return)\s*\([^()]*,[^()]*\)", "there are no tuples: write `[a, b]`"),
    (r":\s*$", "a block goes in braces: `if x > 1 { ... }`"),
];

const SLICE: &str = "slice with `ids.slice(0, 2)` or `ids.take(2)`";
const OVER_A_MAP: &str = "loop over a map with `for k in counts.keys() { let v = counts[k]; }`";

/// Names from other languages, and what does their job here.
const FUNCTIONS: &[(&[&str], &str)] = &[
    (
        &["enumerate"],
        "write `for (item, i) in items`, with the index second; `map` and `filter` take `|item, i|` too",
    ),
    (&["items", "entries"], OVER_A_MAP),
    (&["includes", "has", "has_key"], "write `items.contains(x)` or `x in items`"),
    (&["length", "size"], "write `items.len()`"),
    (&["println", "log", "printf"], "write `print(x)`"),
    (
        &["unwrap", "unwrap_or", "is_some", "is_none"],
        "a missing value is `()`: test `x == ()`, or write `x ?? default`",
    ),
    (&["substring", "substr"], "write `text.slice(start, end)`"),
    (&["parse"], "write `int(text)` or `float(text)`"),
    (&["rev"], "write `items.reversed()`"),
    (&["fold"], "write `items.reduce(|sum, x| sum + x, 0)`"),
    (&["partial_cmp", "total_cmp"], "sort by a key: `hits.sort(|h| -h.score)`"),
    (&["pow", "powi", "powf"], "write `x ** 2`"),
    (
        &["timestamp", "now", "rand", "random", "open", "read_file"],
        "the sandbox has no clock, no randomness and no files",
    ),
];

/// Rhai's own wording, less the position, which is shown with a caret.
pub fn message(error: &EvalAltResult) -> String {
    match error {
        EvalAltResult::ErrorRuntime(value, _) => value.to_string(),
        EvalAltResult::ErrorStackOverflow(_) => "calls nest past the depth limit".to_owned(),
        EvalAltResult::ErrorParsing(ParseErrorType::ExprTooDeep, _) => {
            "the code nests past the depth limit".to_owned()
        }
        error => {
            let text = error.to_string().replace("&str | ImmutableString | String", "string");
            text.strip_suffix(&format!(" ({})", error.position()))
                .map_or_else(|| text.clone(), str::to_owned)
        }
    }
}

pub fn hint(error: &EvalAltResult, situation: &Situation<'_>) -> Option<String> {
    let text = message(error);
    let hint = match error {
        EvalAltResult::ErrorParsing(ParseErrorType::ExprTooDeep, _) => return None,
        _ if text.contains("expecting bool") || text.contains("Expecting a boolean") => {
            "a condition must be a bool: write `hits.len() > 0` or `x != ()`"
        }
        _ if text.contains("iterable") => OVER_A_MAP,
        EvalAltResult::ErrorParsing(..) => return for_syntax(&text, situation).map(str::to_owned),
        EvalAltResult::ErrorFunctionNotFound(call, _) => return for_function(call, situation),
        EvalAltResult::ErrorVariableNotFound(name, _) => return for_variable(name, situation),

        EvalAltResult::ErrorDataRace(..) => {
            "a callback cannot use the value that its method is changing; give it a copy made before"
        }
        _ if text.contains("range") => SLICE,
        _ if text.contains("'length'") => "write `items.len()`",
        _ if text.contains("type '()'") || text.starts_with("Indexer unavailable: ()") => {
            "the value is (): a misspelt property, or an empty result?"
        }
        _ if text.contains("type 'array'") => {
            "this is an array; take one item first, as in `hits[0].start`"
        }
        _ if text.contains("expecting string") => "a map's keys are strings: write `seen[str(37)]`",
        _ if text.contains("f64 (expecting i64") => {
            "an index is a whole number: write `items[int(x)]`"
        }
        _ => return None,
    };
    Some(hint.to_owned())
}

fn for_syntax(message: &str, situation: &Situation<'_>) -> Option<&'static str> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        SYNTAX.iter().map(|(pattern, _)| Regex::new(pattern).expect("a valid pattern")).collect()
    });
    let (place, line) = (situation.place?, situation.line);
    let caret =
        line.char_indices().nth(place.column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let distance = |pattern: &Regex| {
        pattern
            .find_iter(line)
            .map(|found| found.start().saturating_sub(caret).max(caret.saturating_sub(found.end())))
            .min()
    };
    let near = PATTERNS.iter().zip(SYNTAX).filter_map(|(pattern, (_, hint))| {
        Some((distance(pattern).filter(|&apart| apart <= 2)?, *hint))
    });
    let opens_line = line[..caret].trim().is_empty()
        && place.line > 1
        && !line_of(situation.cell, place.line - 1).ends_with(';');
    match near.min_by_key(|(apart, _)| *apart) {
        Some((_, hint)) => Some(hint),
        None if message.contains("';'") && opens_line => {
            Some("the statement before this one needs a `;`")
        }
        None => None,
    }
}

fn for_function(call: &str, situation: &Situation<'_>) -> Option<String> {
    let (name, types) = call.split_once(' ').unwrap_or((call, ""));
    if let Some((_, hint)) = FUNCTIONS.iter().find(|(names, _)| names.contains(&name)) {
        return Some((*hint).to_owned());
    }
    if situation.cell.source.contains(&format!("let {name} = |")) {
        return Some(format!("call a closure that was made inside a block with `{name}.call(x)`"));
    }
    let nearest = situation.link.nearest_function(name);
    match nearest {
        Some(signature) if signature.name == name => Some(format!("it is declared as {signature}")),
        _ if types.starts_with("(()") || types.contains(", ()") => {
            Some("one value is (): a misspelt property, or an empty result?".into())
        }
        _ if name.starts_with("..") => {
            Some("`a..b` takes whole numbers; for others write `range(start, end, step)`".into())
        }
        _ => nearest.map(|signature| format!("did you mean {signature}?")),
    }
}

fn for_variable(name: &str, situation: &Situation<'_>) -> Option<String> {
    let is_assigned = situation
        .line
        .split_once(name)
        .is_some_and(|(_, rest)| rest.trim_start().starts_with("= "));
    match name {
        "None" | "undefined" => Some("nothing is written `()`, as in `if best == ()`".into()),
        "True" | "False" => Some("write `true` and `false`".into()),
        "console" | "Math" | "JSON" | "json" | "re" | "math" => {
            Some("functions have no prefix: `print(x)`, `floor(x)`, `to_json(x)`".into())
        }
        _ if is_assigned => Some(format!("declare it first: `let {name} = ...;`")),
        _ => {
            let known = situation.scope.iter_raw().map(|(known, ..)| known);
            let nearest = known
                .filter(|known| name.len() > 2 && strsim::damerau_levenshtein(known, name) == 1)
                .min()?;
            Some(format!("did you mean `{nearest}`?"))
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_syntax_pattern_compiles() {
        for (pattern, _) in super::SYNTAX {
            assert!(regex::Regex::new(pattern).is_ok(), "{pattern}");
        }
    }
}
