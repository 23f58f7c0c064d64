//! String functions that return their result, under the names that people expect.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rhai::{Array, Dynamic, Engine, ImmutableString, NativeCallContext};

use super::display::display;
use super::error::Fallible;
use super::parser::Renames;
use super::syntax::Code;
use super::{arrays, numbers, syntax};

/// Rhai's versions change the string and return nothing, so `reply.trim() == "yes"` is never true.
const EDITS: [&str; 2] = ["trim", "replace"];
const MAX_FORMAT_ARGUMENTS: usize = 12;

/// A statement that throws its result away can only mean Rhai's version, so that is what it gets.
pub fn edits_in_place(code: &Code<'_>, wants_value: bool) -> Renames {
    let calls = syntax::discarded_calls(code, wants_value)
        .into_iter()
        .filter(|(name, _)| EDITS.contains(&name.as_str()));
    calls.map(|(name, position)| (position, format!("{name}_in_place"))).collect()
}

pub fn register(engine: &mut Engine) {
    type Change = fn(&str) -> String;
    let changes: [(&[&str], Change); 5] = [
        (&["trim", "strip"], |text| text.trim().into()),
        (&["trim_start", "lstrip"], |text| text.trim_start().into()),
        (&["trim_end", "rstrip"], |text| text.trim_end().into()),
        (&["lower", "to_lowercase"], str::to_lowercase),
        (&["upper", "to_uppercase"], str::to_uppercase),
    ];
    for (names, change) in changes {
        names.iter().for_each(|name| _ = engine.register_fn(*name, move |text: &str| change(text)));
    }
    engine.register_fn("trim_in_place", |text: &mut ImmutableString| *text = text.trim().into());
    register_replace::<ImmutableString, ImmutableString>(engine);
    register_replace::<ImmutableString, char>(engine);
    register_replace::<char, ImmutableString>(engine);
    register_replace::<char, char>(engine);

    engine.register_fn("strip", |text: &str, characters: &str| {
        text.trim_matches(|c| characters.contains(c)).to_owned()
    });
    engine.register_fn("startswith", |text: &str, start: &str| text.starts_with(start));
    engine.register_fn("endswith", |text: &str, end: &str| text.ends_with(end));
    engine
        .register_fn("lines", |text: &str| text.lines().map(|line| line.into()).collect::<Array>());
    engine.register_fn("repeat", |text: &str, count: i64| text.repeat(count.max(0) as usize));
    let slice = |text: &str, start, end| {
        let range = arrays::bounds(text.chars().count(), start, end);
        text.chars().skip(range.start).take(range.len()).collect::<String>()
    };
    engine
        .register_fn("slice", slice)
        .register_fn("slice", move |text: &str, start: i64| slice(text, start, i64::MAX));
    engine.register_fn("str", |value: Dynamic| display(&value));
    engine.register_fn("to_fixed", |value: Dynamic, digits: i64| {
        format_value(&value, &format!(".{digits}f"))
    });
    for count in 1..=MAX_FORMAT_ARGUMENTS + 1 {
        let types = vec![std::any::TypeId::of::<Dynamic>(); count];
        engine.register_raw_fn(
            "format",
            types,
            |_: NativeCallContext<'_>, values: &mut [&mut Dynamic]| {
                let template = values[0]
                    .as_immutable_string_ref()
                    .map_err(|_| "the template comes first, as in `format(\"{:.1f}\", x)`")?;
                format(&template, &values[1..])
            },
        );
    }
}

fn register_replace<From: ToString + Clone + 'static, To: ToString + Clone + 'static>(
    engine: &mut Engine,
) {
    let replace = |text: &str, from: From, to: To| text.replace(&from.to_string(), &to.to_string());
    engine.register_fn("replace", replace);
    engine.register_fn(
        "replace_in_place",
        move |text: &mut ImmutableString, from: From, to: To| {
            *text = replace(text, from, to).into()
        },
    );
}

/// The part of Python's `str.format` that Rust's `format!` shares.
fn format(template: &str, values: &[&mut Dynamic]) -> Fallible<String> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{\{|\}\}|\{([0-9]*)(?::([^{}]*))?\}").expect("a valid pattern")
    });
    let (mut next, mut used, mut failure) = (0_usize, 0, None);
    let text = FIELD.replace_all(template, |field: &Captures<'_>| {
        let Some(position) = field.get(1) else { return field[0][..1].to_owned() };
        let at = position.as_str().parse().unwrap_or(next);
        (next, used) = (next + 1, used.max(at.saturating_add(1)));
        let filled = values
            .get(at)
            .map(|value| format_value(value, field.get(2).map_or("", |spec| spec.as_str())));
        filled.transpose().map_err(|error| failure = Some(error)).ok().flatten().unwrap_or_default()
    });
    if used != values.len() {
        return Err(format!(
            "the template has {used} fields like {{}} or {{:.1f}}, for {} values",
            values.len()
        )
        .into());
    }
    failure.map_or(Ok(text.into_owned()), Err)
}

fn format_value(value: &Dynamic, spec: &str) -> Fallible<String> {
    static SPEC: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([<>^]?)(\+?)(0?)([0-9]{0,3})(?:\.([0-9]{1,2}))?([fds%?]?)$")
            .expect("a valid pattern")
    });
    let unknown = || {
        format!("{{:{spec}}} is not a known format; these are: {{:.1f}} {{:02}} {{:>8}} {{:.0%}}")
    };
    let parts = SPEC.captures(spec).ok_or_else(unknown)?;
    let [align, sign, zero, width, digits, kind] =
        [1, 2, 3, 4, 5, 6].map(|group| parts.get(group).map_or("", |part| part.as_str()));
    let digits = digits.parse::<usize>().ok();
    let is_number = value.is_int() || value.is_float();
    let mut text = match (kind, digits) {
        ("%", digits) => format!("{:.*}%", digits.unwrap_or(6), numbers::number(value)? * 100.0),
        ("f", digits) | ("", digits @ Some(_)) => {
            format!("{:.*}", digits.unwrap_or(6), numbers::number(value)?)
        }
        ("?", _) => format!("{value:?}"),
        _ => display(value),
    };
    if is_number && !text.starts_with('-') {
        text.insert_str(0, sign);
    }
    let width = width.parse().unwrap_or(0);
    Ok(match align {
        "" if zero == "0" && is_number => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
            format!("{sign}{digits:0>0$}", usize::saturating_sub(width, sign.len()))
        }
        "^" => format!("{text:^width$}"),
        ">" => format!("{text:>width$}"),
        "" if is_number => format!("{text:>width$}"),
        _ => format!("{text:<width$}"),
    })
}
