//! The `list` type.

use super::ListData;
use crate::object::prelude::*;
use crate::types::iterators::{ListIterator, ListReverseIterator};
use crate::types::sequence::{self, GENERIC, Items, Position};
use crate::types::slice::{Bounds, Subscript, wrap_index};

native_type! {
    /// list(iterable=()): a mutable sequence.
    pub static LIST: List = "list" {
        flags: BASE | MATCH_SELF | SEQUENCE,
        members: [List::METHODS, GENERIC],
        slots: {
            repr: List::repr,
            compare: List::compare,
            iter: ListIterator::new,
            len: |list: &List, _| list.len(),
            getitem: List::__getitem__,
            setitem: List::store,
            contains: <List as Items>::has,
            concat: List::concat,
            repeat: List::repeated,
            inplace_concat: |list: &List, vm, items| list.extend(vm, items).map(|()| list.to_value()),
            inplace_repeat: List::repeat_in_place,
        },
    }
}

impl List {
    #[inline]
    pub fn slice(&self, vm: &Vm, bounds: Bounds) -> PyResult<Ref<List>> {
        List::new(vm, self.select(vm, bounds.clip(self.len()))?)
    }

    /// `self[bounds] = items`.
    pub fn assign_slice(&self, vm: &Vm, bounds: Bounds, items: &Value) -> PyResult<()> {
        if !vm.is_iterable(items) {
            let message =
                if bounds.step == 1 { "can only assign an iterable" } else { "must assign iterable to extended slice" };
            return raise!(vm, TypeError, "{message}");
        }
        let mut new = if items.is_object(self) { self.to_vec(vm)? } else { vm.collect(items)? };
        let span = bounds.clip(self.len());
        if span.len != new.len() {
            return match span.step {
                1 => self.splice(vm, span.start, span.len, new).map(drop),
                _ => raise!(
                    vm,
                    ValueError,
                    "attempt to assign sequence of size {} to extended slice of size {}",
                    new.len(),
                    span.len
                ),
            };
        }
        // The old items end up in `new`, and are released once the list is whole again.
        let mut all = self.replace(Vec::new());
        span.positions().zip(&mut new).for_each(|(index, item)| core::mem::swap(&mut all[index], item));
        self.replace(all);
        Ok(())
    }

    fn delete_slice(&self, vm: &Vm, bounds: Bounds) -> PyResult<()> {
        let span = bounds.clip(self.len()).ascending();
        if span.step == 1 || span.len == 0 {
            return self.splice(vm, span.start, span.len, Vec::new()).map(drop);
        }
        let mut removed = try_vec(vm, span.len)?;
        let (mut all, mut offsets) = (self.replace(Vec::new()), (0..span.step).cycle());
        removed.extend(all.extract_if(span.start..=span.position(span.len - 1), |_| offsets.next() == Some(0)));
        self.replace(all);
        Ok(())
    }

    fn store(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        let index = match (Subscript::of(vm, key, "list")?, value) {
            (Subscript::Slice(bounds), Some(items)) => return self.assign_slice(vm, bounds, items),
            (Subscript::Slice(bounds), None) => return self.delete_slice(vm, bounds),
            (Subscript::Index(index), _) => wrap_index(index, self.len()),
        };
        match (index, value) {
            (None, _) => return raise!(vm, IndexError, "list assignment index out of range"),
            (Some(index), Some(value)) => _ = self.set(index, value.clone()),
            (Some(index), None) => _ = self.remove(index),
        }
        Ok(())
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Str::new(vm, "[...]") };
        sequence::join_reprs(vm, "[", self.walk(), "]")
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        match other.downcast::<List>() {
            None => Ok(Value::NOT_IMPLEMENTED),
            Some(other) if other.len() != self.len() && matches!(op, CompareOp::Eq | CompareOp::Ne) => {
                Ok(Value::from_equality(Some(false), op))
            }
            Some(other) => sequence::compare(vm, self, other, op),
        }
    }

    pub fn concat(&self, vm: &Vm, other: &Value) -> PyResult<Vec<Value>> {
        let Some(other) = other.downcast::<List>() else {
            return raise!(vm, TypeError, "can only concatenate list (not \"{}\") to list", other.type_name());
        };
        let mut items = try_vec(vm, self.len() + other.len())?;
        self.append_to(&mut items);
        other.append_to(&mut items);
        Ok(items)
    }

    fn repeated(&self, vm: &Vm, times: isize) -> PyResult<Vec<Value>> {
        let total = sequence::repeated_len(vm, self.len(), times)?;
        let mut items = try_vec(vm, total)?;
        match self.get(0) {
            Some(only) if self.len() == 1 => items.resize(total, only),
            _ if total > 0 => self.append_to(&mut items),
            _ => {}
        }
        while items.len() < total {
            items.extend_from_within(..items.len().min(total - items.len()));
        }
        Ok(items)
    }

    fn repeat_in_place(&self, vm: &Vm, times: isize) -> PyResult {
        self.replace(self.repeated(vm, times)?);
        Ok(self.into())
    }
}

methods! { impl List as METHODS:
    /// Create an empty list.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<List>> {
        if cls.is(&LIST) { List::new(vm, Vec::new()) } else { List::alloc_as(vm, cls, ListData::new(Vec::new())) }
    }

    /// Replace the contents with the items of an iterable.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        let source = args.for_init(vm, self.class(), "list", 0, 1)?.first();
        if !self.is_empty() {
            self.py_clear(vm);
        }
        source.map_or(Ok(()), |items| self.extend(vm, items))
    }

    /// Return the item at a position, or a list of the items in a slice.
    #[signature = "($self, index, /)"]
    fn __getitem__(&self, vm: &Vm, key: &Value) -> PyResult {
        match Subscript::of(vm, key, "list")? {
            Subscript::Index(index) => self.item(vm, index, "list"),
            Subscript::Slice(bounds) => self.slice(vm, bounds).into_py(vm),
        }
    }

    /// Add an item at the end.
    #[signature = "($self, object, /)"]
    fn append(&self, vm: &Vm, item: Value) -> PyResult<()> {
        self.push(vm, item)
    }

    /// Add the items of an iterable at the end.
    #[signature = "($self, iterable, /)"]
    pub fn extend(&self, vm: &Vm, iterable: &Value) -> PyResult<()> {
        if self.capacity() == 0 && let Some(items) = vm.snapshot(iterable)? {
            return Ok(_ = self.replace(items));
        }
        if let Some(tuple) = iterable.exact::<Tuple>() {
            return self.extend_from_slice(vm, tuple.items());
        }
        if let Some(list) = iterable.exact::<List>().or(iterable.is_object(self).then_some(self)) {
            self.reserve(vm, list.len())?;
            return list.walk().take(list.len()).try_for_each(|item| self.push(vm, item));
        }
        if self.is_empty() && let Some(items) = crate::types::text::iterator::items(vm, iterable) {
            return items.map(|items| drop(self.replace(items)));
        }
        let mut items = vm.iterate(iterable)?;
        let expected = vm.length_hint(iterable, 8)?;
        if self.len().saturating_add(expected) <= isize::MAX as usize {
            self.reserve(vm, expected)?;
        }
        while let Some(item) = items.next_declined(|item| self.push_within_capacity(item.clone_value()).is_ok()) {
            self.push(vm, item?)?;
        }
        Ok(())
    }

    /// Add an item before a position.
    #[signature = "($self, index, object, /)"]
    fn py_insert(&self, vm: &Vm, index: isize, item: Value) -> PyResult<()> {
        self.insert(vm, if index < 0 { self.len().saturating_add_signed(index) } else { index as usize }, item)
    }

    /// Take out and return the item at a position, by default the last.
    #[signature = "($self, index=-1, /)"]
    fn py_pop(&self, vm: &Vm, index: Option<isize>) -> PyResult {
        let item = index.map_or_else(|| self.pop(), |index| self.remove(wrap_index(index, self.len())?));
        item.ok_or_else(|| error!(vm, IndexError, "pop {}", if self.is_empty() { "from empty list" } else { "index out of range" }))
    }

    /// Take out the first item that equals the value.
    #[signature = "($self, value, /)"]
    fn py_remove(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        let index = self.find(vm, value, 0, usize::MAX)?;
        index.map(|index| drop(self.remove(index))).ok_or_else(|| error!(vm, ValueError, "list.remove(x): x not in list"))
    }

    /// Take out all the items.
    #[signature = "($self, /)"]
    fn py_clear(&self, _vm: &Vm) {
        super::storage::ListData::unlink(self);
    }

    /// Return a new list of the same items.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        self.to_vec(vm)
    }

    /// Return the position of the first item that equals the value.
    #[signature = "($self, value, start=0, stop=sys.maxsize, /)"]
    fn index(&self, vm: &Vm, value: &Value, start: Option<Position>, stop: Option<Position>) -> PyResult<usize> {
        match self.find_between(vm, value, start, stop)? {
            Some(index) => Ok(index),
            None => raise!(vm, ValueError, "{} is not in list", vm.repr(value)?),
        }
    }

    /// Return how many items equal the value.
    #[signature = "($self, value, /)"]
    fn count(&self, vm: &Vm, value: &Value) -> PyResult<usize> {
        self.occurrences(vm, value)
    }

    /// Put the items in the opposite order.
    #[signature = "($self, /)"]
    fn py_reverse(&self, _vm: &Vm) {
        self.reverse();
    }

    /// Put the items in ascending order. Equal items keep their order.
    #[signature = "($self, /, *, key=None, reverse=False)"]
    pub fn sort(&self, vm: &Vm, key: Option<&Value>, reverse: Option<bool>) -> PyResult<()> {
        // The list looks empty meanwhile, so that comparisons cannot disturb the items.
        let mut items = self.replace(Vec::new());
        let result = super::sort::sort(vm, &mut items, key, reverse.unwrap_or(false));
        let added = self.replace(items);
        result?;
        if added.capacity() == 0 { Ok(()) } else { raise!(vm, ValueError, "list modified during sort") }
    }

    /// Return an iterator from the last item to the first.
    #[signature = "($self, /)"]
    fn __reversed__(&self, vm: &Vm) -> PyResult<Ref<ListReverseIterator>> {
        ListReverseIterator::new(self, vm)
    }

    /// Return the size of the list in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        self.as_value().basic_size() + self.capacity() * size_of::<Value>()
    }
}
