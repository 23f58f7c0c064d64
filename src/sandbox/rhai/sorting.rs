//! Ordering arrays. Rhai's own sort takes a float from a comparator for "equal", takes no key
//! function, swallows errors and returns nothing.

use std::cmp::Ordering;

use rhai::{Array, Dynamic, Engine, FnPtr, NativeCallContext};

use super::error::Fallible;
use super::numbers::{compare, number};

type Context<'a> = NativeCallContext<'a>;

pub fn register(engine: &mut Engine) {
    let keep = |items: &mut Array, sorted: Array| {
        items.clone_from(&sorted);
        sorted
    };
    engine.register_fn("sort", move |items: &mut Array| {
        merge_sort(items, &compare).map(|sorted| keep(items, sorted))
    });
    engine.register_fn("sort_desc", move |items: &mut Array| {
        merge_sort(items, &|a, b| compare(b, a)).map(|sorted| keep(items, sorted))
    });
    for name in ["sort", "sort_by", "sort_by_key"] {
        engine.register_fn(name, move |context: Context<'_>, items: &mut Array, by: FnPtr| {
            sorted_by(&context, items, &by).map(|sorted| keep(items, sorted))
        });
    }
    for name in ["sorted", "order"] {
        engine.register_fn(name, |items: Array| merge_sort(&items, &compare));
    }
    engine.register_fn("order_desc", |items: Array| merge_sort(&items, &|a, b| compare(b, a)));
    for name in ["sorted", "order", "order_by"] {
        engine.register_fn(name, |context: Context<'_>, items: Array, by: FnPtr| {
            sorted_by(&context, &items, &by)
        });
    }

    for (name, wanted) in [("min", Ordering::Less), ("max", Ordering::Greater)] {
        engine.register_fn(name, move |items: Array| extreme(&items, wanted, &compare).cloned());
        engine.register_fn(name, move |a: Dynamic, b: Dynamic, c: Dynamic| {
            extreme(&[a, b, c], wanted, &compare).cloned()
        });
        for name in [name.to_owned(), format!("{name}_by"), format!("{name}_by_key")] {
            engine.register_fn(name, move |context: Context<'_>, items: Array, by: FnPtr| {
                let (keyed, order) = ordering(&context, &items, &by)?;
                extreme(&keyed, wanted, &order).map(|(_, item)| (*item).clone())
            });
        }
    }
    engine.register_fn("cmp", |a: Dynamic, b: Dynamic| compare(&a, &b).map(|order| order as i64));
}

fn sorted_by(context: &Context<'_>, items: &[Dynamic], by: &FnPtr) -> Fallible<Array> {
    let (keyed, order) = ordering(context, items, by)?;
    Ok(merge_sort(&keyed, &order)?.into_iter().map(|(_, item)| item.clone()).collect())
}

/// An item with its key, which is `()` when a comparator is used.
type Keyed<'a> = (Dynamic, &'a Dynamic);
type Order<'a> = Box<dyn Fn(&Keyed<'a>, &Keyed<'a>) -> Fallible<Ordering> + 'a>;

/// A function of one parameter gives a key. One of two is a comparator, which returns a number
/// whose sign counts, or true if its first argument goes first.
fn ordering<'a>(
    context: &'a Context<'_>,
    items: &'a [Dynamic],
    by: &'a FnPtr,
) -> Fallible<(Vec<Keyed<'a>>, Order<'a>)> {
    let mut scripted = context.iter_namespaces().flat_map(|module| module.iter_script_fn_info());
    let is_key = scripted
        .any(|(_, _, name, count, _)| name == by.fn_name() && count == by.curry().len() + 1);
    let key = move |item: &Dynamic| {
        if is_key { by.call_within_context(context, (item.clone(),)) } else { Ok(Dynamic::UNIT) }
    };
    let keyed = items.iter().map(|item| Ok((key(item)?, item))).collect::<Fallible<_>>()?;
    let verdict = move |a: &Dynamic, b: &Dynamic| {
        by.call_within_context::<Dynamic>(context, (a.clone(), b.clone()))
    };
    let order = move |(key_a, a): &Keyed<'a>, (key_b, b): &Keyed<'a>| {
        if is_key {
            return compare(key_a, key_b);
        }
        let said = verdict(a, b)?;
        match said.as_bool() {
            Ok(true) => Ok(Ordering::Less),
            Ok(false) => Ok(if verdict(b, a)?.as_bool() == Ok(true) {
                Ordering::Greater
            } else {
                Ordering::Equal
            }),
            Err(_) => compare(&number(&said)?.into(), &0.0.into()),
        }
    };
    Ok((keyed, Box::new(order)))
}

/// Stable. The standard sort cannot stop at an error, and may panic if a comparator is inconsistent.
fn merge_sort<T: Clone>(
    items: &[T],
    order: &impl Fn(&T, &T) -> Fallible<Ordering>,
) -> Fallible<Vec<T>> {
    if items.len() < 2 {
        return Ok(items.to_vec());
    }
    let (left, right) = items.split_at(items.len() / 2);
    let mut left = merge_sort(left, order)?.into_iter().peekable();
    let mut right = merge_sort(right, order)?.into_iter().peekable();
    let mut merged = Vec::with_capacity(items.len());
    while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
        merged.extend(if order(a, b)?.is_gt() { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}

fn extreme<'a, T>(
    items: &'a [T],
    wanted: Ordering,
    order: &impl Fn(&T, &T) -> Fallible<Ordering>,
) -> Fallible<&'a T> {
    let (first, rest) = items.split_first().ok_or("the array is empty")?;
    rest.iter()
        .try_fold(first, |best, item| Ok(if order(item, best)? == wanted { item } else { best }))
}
