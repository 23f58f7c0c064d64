//! Reading what was typed as a regex, as plain phrases, or as both.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

pub const MAX_PATTERN_BYTES: usize = 10_000;
pub const MAX_COMPILED_BYTES: usize = 4 << 20;

/// Regex syntax that no sentence has. A `$` has to end a phrase to count, and a `|` to be bracketed.
static REGEX_SYNTAX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\\\[{*^]|\$($|[|)])|\(\?|\(.*\|").expect("a valid pattern"));
/// Sentences that would be misread as regexes: `who?` would find every "wh", and `[music]` every
/// "m". A closing `s?` is left to mean an optional plural.
static PLAIN_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[^\\\[{*^|]*([\pL\pN--sS]\?+\s*$|(^|\s)\[[\pL ]{2,}\](\s[^\\\[{*^|]*)?$)")
        .expect("a valid pattern")
});

/// Every reading of what was asked for. All of them ignore case.
pub struct Pattern {
    /// Its meaning as a regex, if it has one, and the text itself.
    pub(super) regex: Regex,
    /// Its meaning as one phrase or as several, `this|or that`.
    phrases: Vec<String>,
}

impl Pattern {
    pub fn phrases(&self) -> &[String] {
        &self.phrases
    }
}

pub fn compile(pattern: &str) -> Result<Pattern> {
    ensure!(!pattern.trim().is_empty(), "`pattern` is empty");
    ensure!(
        pattern.len() <= MAX_PATTERN_BYTES,
        "`pattern` is past the limit of {MAX_PATTERN_BYTES} bytes"
    );
    let pattern: String = pattern.replace(['\n', '\r'], " ").nfc().collect();
    let build = |pattern: &str| {
        RegexBuilder::new(pattern).case_insensitive(true).size_limit(MAX_COMPILED_BYTES).build()
    };
    let too_large = "`pattern` is past the size limit for a regex; simplify it";
    let is_regex = match build(&pattern) {
        Ok(_) => !PLAIN_SYNTAX.is_match(&pattern),
        Err(regex::Error::CompiledTooBig(_)) => bail!(too_large),
        Err(_) => false,
    };
    let literal = regex::escape(&pattern);
    let readings = if is_regex { format!("(?:{pattern})|{literal}") } else { literal };
    let phrases = match is_regex {
        true if REGEX_SYNTAX.is_match(&pattern) => Vec::new(),
        true => pattern.split('|').map(str::to_owned).collect(),
        false => vec![pattern],
    };
    Ok(Pattern { regex: build(&readings).or_else(|_| bail!(too_large))?, phrases })
}
