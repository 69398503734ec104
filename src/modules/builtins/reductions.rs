//! The built-in functions that consume an iterable.

use crate::object::Iter;
use crate::object::prelude::*;
use crate::types::sequence::quick_order;

#[inline(always)]
fn plain_truth(value: &Value) -> Option<bool> {
    let of_text = || value.exact::<Str>().map(|text| !text.as_bytes().is_empty());
    value.as_bool().or_else(|| value.as_small_int().map(|number| number != 0)).or_else(of_text)
}

fn has_item_that_is(vm: &Vm, iterable: &Value, truth: bool) -> PyResult<bool> {
    let mut items = vm.iterate(iterable)?;
    while let Some(item) = items.next_declined(|item| plain_truth(&item) == Some(!truth)) {
        if vm.is_true(&item?)? == truth {
            return Ok(true);
        }
    }
    Ok(false)
}

#[inline(always)]
fn beats(vm: &Vm, new: &Value, old: &Value, op: CompareOp) -> PyResult<bool> {
    quick_order(new, old).map_or_else(|| vm.compare_bool(new, old, op), |order| Ok(op.holds(order)))
}

/// The first item that no later one beats.
#[inline]
fn best(
    vm: &Vm,
    mut items: impl Iterator<Item = PyResult>,
    key: Option<&Value>,
    op: CompareOp,
) -> PyResult<Option<Value>> {
    let score = |item: &Value| key.map(|key| vm.call1(key, item)).transpose();
    let Some(mut best) = items.next().transpose()? else { return Ok(None) };
    let mut best_score = score(&best)?;
    for item in items {
        let item = item?;
        let item_score = score(&item)?;
        let (new, old) = (item_score.as_ref().unwrap_or(&item), best_score.as_ref().unwrap_or(&best));
        if beats(vm, new, old, op)? {
            (best, best_score) = (item, item_score);
        }
    }
    Ok(Some(best))
}

/// `best` with no key, which passes over most items without taking them.
#[inline(always)]
fn best_item(vm: &Vm, mut items: Iter, op: CompareOp) -> PyResult<Option<Value>> {
    let Some(mut best) = items.next().transpose()? else { return Ok(None) };
    while let Some(item) = items.next_declined(|item| quick_order(&item, &best).is_some_and(|order| !op.holds(order))) {
        let item = item?;
        if beats(vm, &item, &best, op)? {
            best = item;
        }
    }
    Ok(Some(best))
}

#[inline(always)]
fn extreme(
    vm: &Vm,
    name: &str,
    args: &[Value],
    default: Option<Value>,
    key: Option<&Value>,
    op: CompareOp,
) -> PyResult {
    let found = match args {
        [] => return raise!(vm, TypeError, "{name} expected at least 1 argument, got 0"),
        [iterable] if key.is_none() => best_item(vm, vm.iterate(iterable)?, op)?,
        [iterable] => best(vm, vm.iterate(iterable)?, key, op)?,
        _ if default.is_some() => {
            return raise!(vm, TypeError, "Cannot specify a default for {name}() with multiple positional arguments");
        }
        _ => best(vm, args.iter().cloned().map(Ok), key, op)?,
    };
    found.or(default).ok_or_else(|| error!(vm, ValueError, "{name}() iterable argument is empty"))
}

#[inline]
fn machine_int(value: &Value) -> Option<i64> {
    value.as_small_int().or_else(|| (value.is_exactly(&INT) || value.as_bool().is_some()).then(|| value.as_i64())?)
}

/// Adds items for as long as the total is a machine integer. Returns the total, with the first other item added.
fn sum_ints(vm: &Vm, mut total: i64, items: &mut Iter) -> PyResult<Result<Value, Value>> {
    let add = |item: Borrowed| machine_int(&item).and_then(|n| total.checked_add(n)).map(|sum| total = sum).is_some();
    match items.next_declined(add) {
        Some(item) => vm.binary(BinaryOp::Add, &total.into(), &item?).map(Err),
        None => Ok(Ok(total.into())),
    }
}

/// The same for a float, with Neumaier's compensation for rounding.
fn sum_floats(vm: &Vm, mut total: f64, items: &mut Iter) -> PyResult<Result<Value, Value>> {
    let mut lost = 0.0;
    let other = items.next_declined(|item| {
        let Some(number) = item.as_immediate_float().or_else(|| item.as_float().filter(|_| item.is_exactly(&FLOAT)))
        else {
            return item.as_i64().map(|number| total += number as f64).is_some();
        };
        let sum = total + number;
        lost += if total.abs() >= number.abs() { (total - sum) + number } else { (number - sum) + total };
        total = sum;
        true
    });
    let total = Value::from(if lost != 0.0 && lost.is_finite() { total + lost } else { total });
    match other {
        Some(item) => vm.binary(BinaryOp::Add, &total, &item?).map(Err),
        None => Ok(Ok(total)),
    }
}

functions! { pub FUNCTIONS:
    /// Return whether every item is true.
    #[signature = "($module, iterable, /)"]
    fn all(vm: &Vm, iterable: &Value) -> PyResult<bool> {
        Ok(!has_item_that_is(vm, iterable, false)?)
    }

    /// Return whether some item is true.
    #[signature = "($module, iterable, /)"]
    fn any(vm: &Vm, iterable: &Value) -> PyResult<bool> {
        has_item_that_is(vm, iterable, true)
    }

    /// min(iterable) or min(a, b, ...): return the smallest item.
    #[signature = "($module, *args, default=..., key=None)"]
    fn min(vm: &Vm, args: &[Value], default: Option<Value>, key: Option<&Value>) -> PyResult {
        extreme(vm, "min", args, default, key, CompareOp::Lt)
    }

    /// max(iterable) or max(a, b, ...): return the largest item.
    #[signature = "($module, *args, default=..., key=None)"]
    fn max(vm: &Vm, args: &[Value], default: Option<Value>, key: Option<&Value>) -> PyResult {
        extreme(vm, "max", args, default, key, CompareOp::Gt)
    }

    /// Return start plus each of the items.
    #[signature = "($module, iterable, /, start=0)"]
    fn sum(vm: &Vm, iterable: &Value, start: Option<Value>) -> PyResult {
        let (mut items, mut total) = (vm.iterate(iterable)?, start.unwrap_or(0.into()));
        let joinable = [(&STR, "strings", ""), (&BYTES, "bytes", "b"), (&crate::types::bytearray::BYTEARRAY, "bytearray", "b")];
        if total.header().is_some() && let Some((_, kind, prefix)) = joinable.iter().find(|(class, ..)| total.is_a(class)) {
            return raise!(vm, TypeError, "sum() can't sum {kind} [use {prefix}''.join(seq) instead]");
        }
        if let Some(first) = total.as_i64().filter(|_| total.is_exactly(&INT)) {
            match sum_ints(vm, first, &mut items)? {
                Ok(sum) => return Ok(sum),
                Err(partial) => total = partial,
            }
        }
        if let Some(first) = total.as_float().filter(|_| total.is_exactly(&FLOAT)) {
            match sum_floats(vm, first, &mut items)? {
                Ok(sum) => return Ok(sum),
                Err(partial) => total = partial,
            }
        }
        items.try_fold(total, |total, item| vm.binary(BinaryOp::Add, &total, &item?))
    }

    /// Return a new list of the items in ascending order.
    #[signature = "($module, iterable, /, *, key=None, reverse=False)"]
    fn sorted(vm: &Vm, iterable: &Value, key: Option<&Value>, reverse: Option<bool>) -> PyResult<Ref<List>> {
        let mut items = vm.collect(iterable)?;
        crate::types::list::sort(vm, &mut items, key, reverse.unwrap_or(false))?;
        List::new(vm, items)
    }
}
