//! What lists, tuples and other sequences of values have in common.

use super::slice::wrap_index;
use super::str::StrBuilder;
use crate::object::prelude::*;
use crate::object::{Receiver, Word};
use core::cmp::Ordering;

/// `__class_getitem__`, for the members of any container type.
pub const GENERIC: &[NativeDef] = &[NativeDef::new("__class_getitem__", |class, vm, values, names, def| {
    let [item] = crate::object::bind::<1>(vm, def, class, Args { values, names })?;
    vm.generic_alias(&<&Type>::receive(vm, class)?.as_value(), item.unwrap_or(&Value::NONE))
})
.doc("Return the class subscripted with the types of its contents.")
.signature("($type, item, /)")
.classmethod()];

/// Values by position. The length may change whenever Python code runs.
pub trait Items {
    fn size(&self) -> usize;
    fn at(&self, index: usize) -> Option<Value>;

    #[inline]
    fn walk(&self) -> impl Iterator<Item = Value> {
        (0..).map_while(|index| self.at(index))
    }

    /// The first position from `start` on whose item `skips` does not accept, or the end. That runs no Python code.
    #[inline(always)]
    fn skip_from(&self, start: usize, mut skips: impl FnMut(Borrowed) -> bool) -> usize {
        start + (start..).map_while(|index| self.at(index)).take_while(|item| skips(item.borrowed())).count()
    }

    /// The item at a position that may count from the end.
    #[inline]
    fn item(&self, vm: &Vm, index: isize, kind: &str) -> PyResult {
        let item = wrap_index(index, self.size()).and_then(|index| self.at(index));
        item.ok_or_else(|| error!(vm, IndexError, "{kind} index out of range"))
    }

    #[inline]
    fn find(&self, vm: &Vm, wanted: &Value, start: usize, stop: usize) -> PyResult<Option<usize>> {
        let mut index = start;
        loop {
            let mut left = stop.saturating_sub(index);
            index = match wanted.word().is_int() && stop == usize::MAX {
                true => self.skip_from(index, |item| item.word().is_int() && !item.is(wanted)),
                false => self.skip_from(index, |item| {
                    left.checked_sub(1).is_some_and(|fewer| {
                        left = fewer;
                        item.quick_equals(wanted) == Some(false)
                    })
                }),
            };
            match self.at(index).filter(|_| index < stop) {
                None => return Ok(None),
                Some(item) if vm.equals(&item, wanted)? => return Ok(Some(index)),
                Some(_) => index += 1,
            }
        }
    }

    /// `find` with the arguments of an `index` method.
    fn find_between(
        &self,
        vm: &Vm,
        wanted: &Value,
        start: Option<Position>,
        stop: Option<Position>,
    ) -> PyResult<Option<usize>> {
        let resolve = |position: Position| position.within(self.size());
        self.find(vm, wanted, start.map_or(0, resolve), stop.map_or(usize::MAX, resolve))
    }

    fn has(&self, vm: &Vm, wanted: &Value) -> PyResult<bool> {
        Ok(self.find(vm, wanted, 0, usize::MAX)?.is_some())
    }

    fn occurrences(&self, vm: &Vm, wanted: &Value) -> PyResult<usize> {
        let (mut count, mut start) = (0, 0);
        while let Some(index) = self.find(vm, wanted, start, usize::MAX)? {
            (count, start) = (count + 1, index + 1);
        }
        Ok(count)
    }
}

impl Items for [Value] {
    #[inline(always)]
    fn size(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, index: usize) -> Option<Value> {
        self.get(index).cloned()
    }

    #[inline(always)]
    fn skip_from(&self, start: usize, mut skips: impl FnMut(Borrowed) -> bool) -> usize {
        let rest = self.get(start..).unwrap_or_default();
        start + rest.iter().position(|item| !skips(item.borrowed())).unwrap_or(rest.len())
    }
}

impl Items for List {
    #[inline(always)]
    fn size(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, index: usize) -> Option<Value> {
        self.get(index)
    }

    #[inline(always)]
    fn skip_from(&self, start: usize, skips: impl FnMut(Borrowed) -> bool) -> usize {
        self.scan(start, skips)
    }
}

/// A bound of a search, saturated.
pub struct Position(pub isize);

impl Position {
    /// A negative one counts from the end.
    pub fn within(self, len: usize) -> usize {
        if self.0 < 0 { len.saturating_add_signed(self.0) } else { self.0 as usize }
    }
}

impl FromValue<'_> for Position {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Position> {
        match vm.is_index(value) {
            true => vm.to_clamped_index(value).map(Position),
            false => raise!(vm, TypeError, "slice indices must be integers or have an __index__ method"),
        }
    }
}

/// Compares by the first items that differ.
pub fn compare<S: Items + ?Sized>(vm: &Vm, a: &S, b: &S, op: CompareOp) -> PyResult {
    let mut others = b.walk();
    let first = a.skip_from(0, |left| others.next().is_some_and(|right| left.is(&right)));
    for (index, left, right) in (first..).map_while(|index| Some((index, a.at(index)?, b.at(index)?))) {
        if !vm.equals(&left, &right)? {
            // The comparison may have shortened either of them.
            if index >= a.size().min(b.size()) {
                break;
            }
            return match op {
                CompareOp::Eq | CompareOp::Ne => Ok(Value::from_equality(Some(false), op)),
                _ => quick_order(&left, &right)
                    .map_or_else(|| vm.compare(&left, &right, op), |order| Ok(op.holds(order).into())),
            };
        }
    }
    Ok(op.holds(a.size().cmp(&b.size())).into())
}

#[inline(always)]
fn scalar_order(a: &Value, b: &Value) -> Option<Ordering> {
    if Word::both_ints(a.word(), b.word()) {
        return Some(a.word().0.cmp(&b.word().0));
    }
    match (a.as_immediate_float(), b.as_immediate_float()) {
        (Some(a), Some(b)) => a.partial_cmp(&b),
        _ => Some(text_order(a.exact::<Str>()?.as_bytes(), b.exact::<Str>()?.as_bytes())),
    }
}

/// Most strings differ within a few bytes, and that is found sooner than `memcmp` can be called.
#[inline(always)]
fn text_order(a: &[u8], b: &[u8]) -> Ordering {
    match a.iter().zip(b).take(4).find(|(left, right)| left != right) {
        Some((left, right)) => left.cmp(right),
        None => a.cmp(b),
    }
}

/// The order of two numbers, strings or flat tuples of them, if it is known without running any code.
#[inline(always)]
pub fn quick_order(a: &Value, b: &Value) -> Option<Ordering> {
    let Some((a, b)) = a.exact::<Tuple>().zip(b.exact::<Tuple>()) else { return scalar_order(a, b) };
    for (left, right) in a.items().iter().zip(b.items()) {
        if !left.is(right)
            && let order @ (Ordering::Less | Ordering::Greater) = scalar_order(left, right)?
        {
            return Some(order);
        }
    }
    Some(a.len().cmp(&b.len()))
}

impl Vm {
    /// `bool(a < b)`.
    #[inline]
    pub fn less(&self, a: &Value, b: &Value) -> PyResult<bool> {
        quick_order(a, b).map_or_else(|| self.compare_bool(a, b, CompareOp::Lt), |order| Ok(order.is_lt()))
    }
}

/// The items' reprs, with commas between them.
pub fn join_reprs(vm: &Vm, open: &str, items: impl IntoIterator<Item = Value>, close: &str) -> PyResult<Ref<Str>> {
    let mut text = StrBuilder::new();
    text.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            text.push(", ");
        }
        text.push_str(&*vm.repr(&item)?);
    }
    text.push(close);
    text.finish(vm)
}

/// The length of a sequence that is repeated.
pub fn repeated_len(vm: &Vm, len: usize, times: isize) -> PyResult<usize> {
    len.checked_mul(times.max(0) as usize)
        .filter(|&total| total <= isize::MAX as usize / 8)
        .ok_or_else(|| vm.memory_error())
}
