//! Functions that need no video. They run inside the worker, under the script's own limits.

use anyhow::{Context, Result, anyhow, ensure};
use regex::{Captures, Regex, RegexBuilder};
use serde::Deserialize;
use serde_json::Value;

use super::args::Args;
use crate::base::clock;
use crate::base::text::abbreviate;
use crate::text::numbers;
use crate::text::phrase::{MAX_COMPILED_BYTES, MAX_PATTERN_BYTES};
use crate::text::picks::picks_in;

pub fn to_json(args: &Args<'_>) -> Result<Value> {
    Ok(args.get("value").to_string().into())
}

/// Models wrap their JSON in a code fence more often than not.
pub fn parse_json(args: &Args<'_>) -> Result<Value> {
    let text = args.text("text")?.trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let json = fenced.map_or(text, |inside| inside.strip_prefix("json").unwrap_or(inside));
    serde_json::from_str(json)
        .map_err(|error| anyhow!("{:?} is not JSON: {error}", abbreviate(text, 60)))
}

pub fn regex_find(args: &Args<'_>) -> Result<Value> {
    let (regex, text) = regex_and_text(args)?;
    Ok(regex.captures(text).map_or(Value::Null, |found| groups(&found)))
}

pub fn regex_find_all(args: &Args<'_>) -> Result<Value> {
    let (regex, text) = regex_and_text(args)?;
    Ok(regex.captures_iter(text).map(|found| groups(&found)).collect())
}

/// Whole numbers are integers, so that they print as such and can index an array.
pub fn numbers_in(args: &Args<'_>) -> Result<Value> {
    let value = |number: f64| match number as i64 {
        whole if whole as f64 == number => Value::from(whole),
        _ => Value::from(number),
    };
    Ok(numbers::numbers_in(args.text("text")?).into_iter().map(value).collect())
}

pub fn options_in(args: &Args<'_>) -> Result<Value> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let options = args.read("options", "an array", Value::as_array)?;
    let options: Vec<String> = options.iter().map(text).collect();
    let picks = picks_in(args.text("reply")?, &options);
    Ok(picks.iter().map(|pick| pick.letter().to_string()).collect())
}

pub fn format_time(args: &Args<'_>) -> Result<Value> {
    Ok(clock::format(args.number("seconds")?).into())
}

pub fn parse_time(args: &Args<'_>) -> Result<Value> {
    match f64::deserialize(args.get("text")) {
        Ok(seconds) => Ok(seconds.into()),
        Err(_) => Ok(clock::parse(args.text("text")?)?.into()),
    }
}

fn regex_and_text<'a>(args: &'a Args<'_>) -> Result<(Regex, &'a str)> {
    let (pattern, text) = (args.text("pattern")?, args.text("text")?);
    ensure!(
        pattern.len() <= MAX_PATTERN_BYTES,
        "`pattern` is past the limit of {MAX_PATTERN_BYTES} bytes"
    );
    let build = |pattern| RegexBuilder::new(pattern).size_limit(MAX_COMPILED_BYTES).build();
    let looks_like_regex = |text: &str| {
        [r"\d", r"\w", r"\s", r"\b", "(?i)", "]+"].iter().any(|sign| text.contains(sign))
    };
    let is_swapped = looks_like_regex(text)
        && !looks_like_regex(pattern)
        && build(text).is_ok_and(|regex| regex.is_match(pattern));
    ensure!(!is_swapped, "the arguments look swapped: the pattern comes first");
    Ok((build(pattern).context("`pattern` is not a usable regex")?, text))
}

fn groups(found: &Captures<'_>) -> Value {
    found.iter().map(|group| group.map(|group| group.as_str())).collect()
}
