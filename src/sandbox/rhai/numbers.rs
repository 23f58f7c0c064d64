//! Arithmetic and comparison that either do what they seem to, or fail.

use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use rhai::{Array, Dynamic, Engine};

use super::error::Fallible;

pub fn register(engine: &mut Engine) {
    register_operators(engine);
    register_conversions(engine);
    // A whole number, so that it can be an index. `round` stays a float, for `round(x * 10) / 10`.
    engine.register_fn("floor", |x: f64| whole(x.floor()));
    for name in ["ceil", "ceiling"] {
        engine.register_fn(name, |x: f64| whole(x.ceil()));
    }
    for name in ["floor", "ceil", "ceiling", "round"] {
        engine.register_fn(name, |x: i64| x);
    }
    engine.register_fn("round", |x: i64, _digits: i64| x).register_fn(
        "round",
        |x: f64, digits: i64| {
            let scale = 10_f64.powi(digits.clamp(-15, 15) as i32);
            (x * scale).round() / scale
        },
    );
    engine.register_fn("sqrt", |x: i64| (x as f64).sqrt());
    engine.register_fn("div", |a: Dynamic, b: Dynamic| match (a.as_int(), b.as_int()) {
        (Ok(a), Ok(b)) => Ok((a - modulo(a, b)?) / b),
        _ => whole((number(&a)? / number(&b)?).floor()),
    });
    engine.register_fn("clamp", |x: Dynamic, low: Dynamic, high: Dynamic| -> Fallible<Dynamic> {
        Ok(if compare(&x, &low)?.is_lt() {
            low
        } else if compare(&x, &high)?.is_gt() {
            high
        } else {
            x
        })
    });
    engine.register_fn("contains", |range: Range<i64>, x: f64| {
        (range.start as f64..range.end as f64).contains(&x)
    });
    engine.register_fn("contains", |range: RangeInclusive<i64>, x: f64| {
        (*range.start() as f64..=*range.end() as f64).contains(&x)
    });
    engine.register_fn("range", |end: i64| 0..end);
    engine.register_fn("range", |start: Dynamic, end: Dynamic| {
        steps(number(&start)?, number(&end)?, 1.0)
    });
    engine.register_fn("range", |start: Dynamic, end: Dynamic, step: Dynamic| {
        steps(number(&start)?, number(&end)?, number(&step)?)
    });
}

fn register_operators(engine: &mut Engine) {
    // Rhai calls values of different types unequal in every direction, which hides a misspelt key.
    let tests = [
        ("<", Ordering::is_lt as fn(Ordering) -> bool),
        ("<=", Ordering::is_le),
        (">", Ordering::is_gt),
        (">=", Ordering::is_ge),
    ];
    for (operator, holds) in tests {
        engine.register_fn(operator, move |a: i64, b: i64| holds(a.cmp(&b)));
        engine.register_fn(operator, move |a: f64, b: f64| a.partial_cmp(&b).is_some_and(holds));
        engine.register_fn(operator, move |a: Dynamic, b: Dynamic| compare(&a, &b).map(holds));
    }
    engine.register_fn("/", divide).register_fn("%", modulo);
    engine.register_fn("/=", |a: &mut i64, b: i64| divide(*a, b).map(|quotient| *a = quotient));
    engine.register_fn("%=", |a: &mut i64, b: i64| modulo(*a, b).map(|remainder| *a = remainder));
    // `counts[word] += 1` on a new key. Only this operator, so that `+` still catches a typo.
    for number in [std::any::TypeId::of::<i64>(), std::any::TypeId::of::<f64>()] {
        engine.register_raw_fn("+=", [std::any::TypeId::of::<()>(), number], |_, values| {
            *values[0] = values[1].clone();
            Ok(())
        });
    }
}

fn register_conversions(engine: &mut Engine) {
    let parse = |value: &Dynamic| -> Fallible<f64> {
        match (value.as_immutable_string_ref(), value.as_bool()) {
            (Ok(text), _) => text
                .trim()
                .parse()
                .map_err(|_| format!("{:?} is not a number", text.as_str()).into()),
            (_, Ok(flag)) => Ok(f64::from(flag)),
            _ => number(value),
        }
    };
    for name in ["int", "to_int"] {
        engine.register_fn(name, move |value: Dynamic| {
            value.as_int().or_else(|_| whole(parse(&value)?.trunc()))
        });
    }
    engine.register_fn("int", |x: f64| whole(x.trunc()));
    for name in ["float", "to_float"] {
        engine.register_fn(name, move |value: Dynamic| parse(&value));
    }
}

/// Truncating would make `yes / total` zero, and a float would garble `${seconds / 60}:${seconds % 60}`.
fn divide(a: i64, b: i64) -> Fallible<i64> {
    match modulo(a, b)? {
        0 => Ok(a / b),
        _ => Err(format!("{a} / {b} is not a whole number; write `float(a) / b` or `a / 2.0` for a fraction, or `div(a, b)` to round down").into()),
    }
}

/// With the divisor's sign, as in Python and Lua.
fn modulo(a: i64, b: i64) -> Fallible<i64> {
    let remainder = a.checked_rem(b).ok_or_else(|| format!("cannot divide {a} by {b}"))?;
    Ok(if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder })
}

fn whole(x: f64) -> Fallible<i64> {
    if x.abs() < 9e18 {
        Ok(x as i64)
    } else {
        Err(format!("{x} does not fit a whole number").into())
    }
}

fn steps(start: f64, end: f64, step: f64) -> Fallible<Array> {
    let count =
        whole(((end - start) / step).ceil()).map_err(|_| "a range needs a step other than 0")?;
    Ok((0..count).map(|nth| (start + nth as f64 * step).into()).collect())
}

pub fn number(value: &Dynamic) -> Fallible<f64> {
    let number = value.as_float().or_else(|_| value.as_int().map(|int| int as f64));
    number.map_err(|_| format!("expected a number, not {}", describe(value)).into())
}

/// Numbers with numbers, text with text, and arrays item by item.
pub fn compare(a: &Dynamic, b: &Dynamic) -> Fallible<Ordering> {
    let is_number = |value: &Dynamic| value.is_int() || value.is_float();
    let is_text = |value: &Dynamic| value.is_string() || value.is_char();
    if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int()) {
        Ok(a.cmp(&b))
    } else if is_number(a) && is_number(b) {
        number(a)?.partial_cmp(&number(b)?).ok_or_else(|| "cannot compare with NaN".into())
    } else if is_text(a) && is_text(b) {
        Ok(a.flatten_clone().to_string().cmp(&b.flatten_clone().to_string()))
    } else if let (Ok(a), Ok(b)) = (a.as_bool(), b.as_bool()) {
        Ok(a.cmp(&b))
    } else if let (Ok(a), Ok(b)) = (a.as_array_ref(), b.as_array_ref()) {
        let mut orders = a.iter().zip(b.iter()).map(|(a, b)| compare(a, b));
        orders
            .find(|order| !matches!(order, Ok(Ordering::Equal)))
            .unwrap_or(Ok(a.len().cmp(&b.len())))
    } else {
        let remedy = match a.is_string() || b.is_string() {
            true => "; turn text into a number with `int(text)` or `float(text)`",
            false if a.is_map() && b.is_map() => {
                "; compare a field, as in `hits.sort(|h| h.start)`"
            }
            false => "",
        };
        Err(format!("cannot compare {} with {}{remedy}", describe(a), describe(b)).into())
    }
}

fn describe(value: &Dynamic) -> &'static str {
    match value {
        _ if value.is_unit() => "() (a misspelt property, or an empty result?)",
        _ if value.is_int() || value.is_float() => "a number",
        _ if value.is_string() || value.is_char() => "a string",
        _ if value.is_bool() => "a bool",
        _ if value.is_array() => "an array",
        _ if value.is_map() => "a map",
        _ => value.type_name(),
    }
}
