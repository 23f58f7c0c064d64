//! The array and map functions that people reach for and Rhai lacks, or has with a catch.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use rhai::{Array, Dynamic, Engine, FnPtr, Map, NativeCallContext};

use super::display::display;
use super::error::Fallible;
use super::numbers;

pub fn register(engine: &mut Engine) {
    register_edits(engine);
    let empty = || "the array is empty".into();
    engine.register_fn("first", move |items: Array| -> Fallible<Dynamic> {
        items.into_iter().next().ok_or_else(empty)
    });
    engine.register_fn("last", move |mut items: Array| -> Fallible<Dynamic> {
        items.pop().ok_or_else(empty)
    });
    for name in ["iter", "into_iter", "collect", "to_array", "cloned"] {
        engine.register_fn(name, |items: Array| items);
    }
    engine.register_fn("clone", |value: Dynamic| value);
    engine.register_fn("take", |items: Array, count: i64| {
        items[bounds(items.len(), 0, count.max(0))].to_vec()
    });
    for name in ["skip", "slice"] {
        engine.register_fn(name, |items: Array, start: i64| {
            items[bounds(items.len(), start, i64::MAX)].to_vec()
        });
    }
    engine.register_fn("slice", |items: Array, start: i64, end: i64| {
        items[bounds(items.len(), start, end)].to_vec()
    });
    engine.register_fn("reversed", |items: Array| items.into_iter().rev().collect::<Array>());
    engine.register_fn("unique", unique).register_fn("flatten", flatten).register_fn("sum", sum);
    engine.register_fn("concat", |a: Array, b: Array| [a, b].concat());
    engine.register_fn("zip", |a: Array, b: Array| {
        a.into_iter().zip(b).map(|(a, b)| vec![a, b].into()).collect::<Array>()
    });
    engine.register_fn("join", |items: Array, separator: &str| join(&items, separator));
    engine.register_fn("join", |separator: &str, items: Array| join(&items, separator));

    let each = |context: &NativeCallContext<'_>, name, items: Array, callback: FnPtr| {
        context.call_native_fn::<Array>(name, (items, callback))
    };
    engine.register_fn("any", |context: NativeCallContext<'_>, items: Array, test: FnPtr| {
        context.call_native_fn::<bool>("some", (items, test))
    });
    engine.register_fn(
        "count",
        move |context: NativeCallContext<'_>, items: Array, test: FnPtr| {
            each(&context, "filter", items, test).map(|kept| kept.len() as i64)
        },
    );
    engine.register_fn(
        "flat_map",
        move |context: NativeCallContext<'_>, items: Array, change: FnPtr| {
            each(&context, "map", items, change).map(flatten)
        },
    );

    engine.register_fn("get", |map: Map, key: &str, default: Dynamic| {
        map.get(key).cloned().unwrap_or(default)
    });
    engine.register_fn("contains_key", |map: Map, key: &str| map.contains_key(key));
}

/// These change the array. Where Rhai's version returns nothing, they return it too.
fn register_edits(engine: &mut Engine) {
    engine.register_fn("reverse", |items: &mut Array| {
        items.reverse();
        items.clone()
    });
    engine.register_fn("dedup", |items: &mut Array| {
        *items = unique(std::mem::take(items));
        items.clone()
    });
    engine.register_fn("pop", |items: &mut Array| -> Fallible<Dynamic> {
        items.pop().ok_or("cannot pop from an empty array".into())
    });
    // One item, as in Python, even if that item is an array.
    engine.register_fn("append", |items: &mut Array, item: Dynamic| items.push(item));
    engine.register_fn("append", |items: &mut Array, item: Array| -> Fallible<()> {
        // Rhai's own `append` joins arrays, and nesting a list of hits is never what was meant.
        if item.iter().all(Dynamic::is_map) && items.iter().all(Dynamic::is_map) {
            return Err("`append` adds one item; write `a += b` to join two arrays, or `a.push(b)` to nest one".into());
        }
        items.push(item.into());
        Ok(())
    });
    engine.register_fn("extend", |items: &mut Array, more: Array| items.extend(more));
}

/// Python's slice: the end is left out, negative numbers count from the back, and nothing is out of range.
pub fn bounds(length: usize, start: i64, end: i64) -> Range<usize> {
    let resolve = |at: i64| {
        if at < 0 {
            length.saturating_sub(at.unsigned_abs() as usize)
        } else {
            length.min(at as usize)
        }
    };
    resolve(start)..resolve(end).max(resolve(start))
}

pub fn from_range(value: &Dynamic) -> Option<Array> {
    let exclusive =
        value.read_lock::<Range<i64>>().map(|range| range.clone().map(Dynamic::from).collect());
    exclusive.or_else(|| {
        value
            .read_lock::<RangeInclusive<i64>>()
            .map(|range| range.clone().map(Dynamic::from).collect())
    })
}

fn unique(mut items: Array) -> Array {
    let mut seen = HashSet::new();
    items.retain(|item| {
        seen.insert(
            item.as_float().map_or_else(|_| format!("{item:?}"), |number| number.to_string()),
        )
    });
    items
}

fn flatten(items: Array) -> Array {
    items
        .into_iter()
        .flat_map(|item| item.try_cast_result::<Array>().unwrap_or_else(|item| vec![item]))
        .collect()
}

fn sum(items: Array) -> Fallible<Dynamic> {
    let whole = items.iter().try_fold(0_i64, |sum, item| {
        sum.checked_add(item.as_int().or(item.as_bool().map(i64::from)).ok()?)
    });
    whole.map_or_else(
        || items.iter().map(numbers::number).sum::<Fallible<f64>>().map(Dynamic::from),
        |sum| Ok(sum.into()),
    )
}

fn join(items: &[Dynamic], separator: &str) -> String {
    items.iter().map(display).collect::<Vec<_>>().join(separator)
}
