//! `deque`, as a ring buffer.

use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::sequence::{self, GENERIC, Items, Position};
use crate::types::slice::wrap_index;
use alloc::collections::VecDeque;

payload! {
    pub struct Deque(DequeData) of DEQUE {
        items: RefCell<VecDeque<Value>>,
        /// `usize::MAX` if there is none.
        limit: Cell<usize>,
        /// Changes whenever items move.
        version: Cell<usize>,
    }
}
payload! {
    pub struct DequeIterator(DequeIteratorData) of ITERATOR { deque: Ref<Deque>, version: usize, remaining: Cell<usize>, backwards: bool }
}

native_type! {
    /// A sequence that grows and shrinks quickly at both ends.
    pub static DEQUE: Deque = "collections.deque" {
        flags: BASE | SEQUENCE | WEAKREF,
        members: [Deque::METHODS, &[Deque::METHODS[0].name("__copy__")], GENERIC],
        slots: {
            repr: Deque::repr,
            compare: Deque::compare,
            iter: |deque, vm| DequeIterator::__new__(&ITERATOR, vm, deque, None),
            len: |deque: &Deque, _| deque.size(),
            getitem: |deque: &Deque, vm, key| deque.position(vm, key).map(|index| deque.at(index)),
            setitem: Deque::store,
            contains: |deque: &Deque, vm, item| deque.search(vm, item, 0, usize::MAX, &exc::RuntimeError).map(|found| found.is_some()),
            concat: Deque::concat,
            repeat: |deque: &Deque, vm, times| deque.copy(vm)?.repeat_in_place(vm, times),
            inplace_concat: |deque: &Deque, vm, items| deque.extend(vm, items).map(|()| deque.to_value()),
            inplace_repeat: Deque::repeat_in_place,
        },
    }
    pub static ITERATOR: DequeIterator = "collections._deque_iterator" {
        members: [DequeIterator::METHODS],
        slots: { iter: self_iter, next: DequeIterator::next },
    }
    pub static REVERSE_ITERATOR: DequeIterator = "collections._deque_reverse_iterator" {
        members: [DequeIterator::METHODS],
        slots: { iter: self_iter, next: DequeIterator::next },
    }
}

impl Items for Deque {
    #[inline]
    fn size(&self) -> usize {
        self.items.borrow().len()
    }

    #[inline]
    fn at(&self, index: usize) -> Option<Value> {
        self.items.borrow().get(index).cloned()
    }
}

impl Deque {
    /// Moves items. Any that `change` returns are released after the borrow has ended.
    #[inline]
    fn edit<T>(&self, change: impl FnOnce(&mut VecDeque<Value>) -> T) -> T {
        self.version.update(|version| version.wrapping_add(1));
        change(&mut self.items.borrow_mut())
    }

    #[inline]
    fn reserve(&self, vm: &Vm, additional: usize) -> PyResult<()> {
        self.edit(
            |items| if items.capacity() - items.len() < additional { items.try_reserve(additional) } else { Ok(()) },
        )
        .map_err(|_| vm.memory_error())
    }

    fn add_all(&self, vm: &Vm, iterable: &Value, add: impl Fn(&Deque, &Vm, Value) -> PyResult<()>) -> PyResult<()> {
        let copy = iterable.is_object(self).then(|| vm.collect(iterable).into_py(vm)).transpose()?;
        self.reserve(vm, iterable.exact::<List>().map_or(0, List::len).min(self.limit.get().saturating_add(1)))?;
        vm.iterate(copy.as_ref().unwrap_or(iterable))?.try_for_each(|item| add(self, vm, item?))
    }

    fn position(&self, vm: &Vm, key: &Value) -> PyResult<usize> {
        if !vm.is_index(key) {
            return raise!(vm, TypeError, "sequence index must be integer, not '{}'", key.type_name());
        }
        wrap_index(vm.to_index(key, &exc::IndexError)?, self.size())
            .ok_or_else(|| error!(vm, IndexError, "deque index out of range"))
    }

    fn store(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        let index = self.position(vm, key)?;
        let _old = match value {
            Some(value) => self.items.borrow_mut().get_mut(index).map(|item| core::mem::replace(item, value.clone())),
            None => self.edit(|items| items.remove(index)),
        };
        Ok(())
    }

    /// Finds an item, and raises `complaint` if a comparison changes the deque.
    fn search(&self, vm: &Vm, wanted: &Value, start: usize, stop: usize, complaint: &Type) -> PyResult<Option<usize>> {
        let version = self.version.get();
        for (index, item) in (start..stop).map_while(|index| Some((index, self.at(index)?))) {
            let is_equal = vm.equals(&item, wanted)?;
            if self.version.get() != version && !(is_equal && complaint.is(&exc::RuntimeError)) {
                return Err(vm.error(complaint, format_args!("deque mutated during iteration")));
            }
            if is_equal {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn locate(&self, vm: &Vm, wanted: &Value, start: usize, stop: usize, complaint: &Type) -> PyResult<usize> {
        self.search(vm, wanted, start, stop, complaint)?
            .map_or_else(|| raise!(vm, ValueError, "{} is not in deque", vm.repr(wanted)?), Ok)
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Str::new(vm, "[...]") };
        let close = self.maxlen(vm).map_or("])".into(), |limit| format!("], maxlen={limit})"));
        sequence::join_reprs(vm, &format!("{}([", self.class().name()), vm.collect(&self.as_value())?, &close)
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        other.downcast::<Deque>().map_or(Ok(Value::NOT_IMPLEMENTED), |other| sequence::compare(vm, self, other, op))
    }

    fn concat(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Deque>> {
        if other.downcast::<Deque>().is_none() {
            return raise!(vm, TypeError, "can only concatenate deque (not \"{}\") to deque", other.type_name());
        }
        let result = self.copy(vm)?;
        result.extend(vm, other).map(|()| result)
    }

    fn repeat_in_place(&self, vm: &Vm, times: isize) -> PyResult {
        // Repeats that the limit would push out again are not made.
        let times = times.min(self.limit.get().div_ceil(self.size().max(1)).min(isize::MAX as usize) as isize);
        let (total, once) = (sequence::repeated_len(vm, self.size(), times)?, self.walk().collect::<Vec<_>>());
        self.reserve(vm, total)?;
        self.edit(VecDeque::clear);
        once.iter().cycle().take(total).try_for_each(|item| self.append(vm, item.clone())).map(|()| self.into())
    }
}

methods! { impl Deque as METHODS:
    /// Return a deque of this class with the same items and limit.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Deque>> {
        let args: Vec<Value> = [self.into()].into_iter().chain(self.maxlen(vm).map(Value::from)).collect();
        let copy = vm.call(&self.class().to_value(), &args)?.into_ref::<Deque>();
        copy.map_err(|other| error!(vm, TypeError, "{}() must return a deque, not {}", self.class().display_name(), other.type_name()))
    }

    /// Create an empty deque.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Deque>> {
        Deque::alloc_as(vm, cls, DequeData { items: RefCell::default(), limit: Cell::new(usize::MAX), version: Cell::new(0) })
    }

    /// Replace the contents with the items of an iterable, and set the most that it may hold.
    #[signature = "($self, /, iterable=(), maxlen=None)"]
    fn __init__(&self, vm: &Vm, iterable: Option<&Value>, limit: Option<isize>) -> PyResult<()> {
        self.limit.set(limit.map_or(Ok(usize::MAX), usize::try_from).map_err(|_| error!(vm, ValueError, "maxlen must be non-negative"))?);
        self.py_clear(vm);
        iterable.map_or(Ok(()), |iterable| self.extend(vm, iterable))
    }

    /// Add an item on the right.
    #[signature = "($self, item, /)"]
    pub fn append(&self, vm: &Vm, item: Value) -> PyResult<()> {
        self.reserve(vm, 1)?;
        self.edit(|items| {
            items.push_back(item);
            if items.len() > self.limit.get() { items.pop_front() } else { None }
        });
        Ok(())
    }

    /// Add an item on the left.
    #[signature = "($self, item, /)"]
    fn appendleft(&self, vm: &Vm, item: Value) -> PyResult<()> {
        self.reserve(vm, 1)?;
        self.edit(|items| {
            items.push_front(item);
            if items.len() > self.limit.get() { items.pop_back() } else { None }
        });
        Ok(())
    }

    /// Take out and return the rightmost item.
    #[signature = "($self, /)"]
    fn pop(&self, vm: &Vm) -> PyResult {
        self.edit(VecDeque::pop_back).ok_or_else(|| error!(vm, IndexError, "pop from an empty deque"))
    }

    /// Take out and return the leftmost item.
    #[signature = "($self, /)"]
    pub fn popleft(&self, vm: &Vm) -> PyResult {
        self.edit(VecDeque::pop_front).ok_or_else(|| error!(vm, IndexError, "pop from an empty deque"))
    }

    /// Add each item on the right.
    #[signature = "($self, iterable, /)"]
    fn extend(&self, vm: &Vm, iterable: &Value) -> PyResult<()> {
        self.add_all(vm, iterable, Deque::append)
    }

    /// Add each item on the left.
    #[signature = "($self, iterable, /)"]
    fn extendleft(&self, vm: &Vm, iterable: &Value) -> PyResult<()> {
        self.add_all(vm, iterable, Deque::appendleft)
    }

    /// Add an item before a position.
    #[signature = "($self, index, value, /)"]
    fn insert(&self, vm: &Vm, index: isize, item: Value) -> PyResult<()> {
        if self.size() >= self.limit.get() {
            return raise!(vm, IndexError, "deque already at its maximum size");
        }
        let index = if index < 0 { self.size().saturating_add_signed(index) } else { self.size().min(index as usize) };
        self.reserve(vm, 1).map(|()| self.edit(|items| items.insert(index, item)))
    }

    /// Take out the first item that equals the value.
    #[signature = "($self, value, /)"]
    fn remove(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        self.locate(vm, value, 0, usize::MAX, &exc::IndexError).map(|index| drop(self.edit(|items| items.remove(index))))
    }

    /// Return the position of the first item that equals the value.
    #[signature = "($self, value, start=0, stop=sys.maxsize, /)"]
    fn index(&self, vm: &Vm, value: &Value, start: Option<Position>, stop: Option<Position>) -> PyResult<usize> {
        let resolve = |position: Position| position.within(self.size());
        self.locate(vm, value, start.map_or(0, resolve), stop.map_or(usize::MAX, resolve), &exc::RuntimeError)
    }

    /// Return how many items equal the value.
    #[signature = "($self, value, /)"]
    fn count(&self, vm: &Vm, value: &Value) -> PyResult<usize> {
        let iterator = DequeIterator::__new__(&ITERATOR, vm, self, None)?;
        vm.iterate(&iterator.as_value())?.try_fold(0, |count, item| Ok(count + usize::from(vm.equals(&item?, value)?)))
    }

    /// Move n items from the right end to the left.
    #[signature = "($self, n=1, /)"]
    fn rotate(&self, _vm: &Vm, count: Option<isize>) {
        if let size @ 2.. = self.size() {
            self.edit(|items| items.rotate_right(count.unwrap_or(1).rem_euclid(size as isize) as usize));
        }
    }

    /// Put the items in the opposite order.
    #[signature = "($self, /)"]
    fn reverse(&self, _vm: &Vm) {
        self.edit(|items| items.make_contiguous().reverse());
    }

    /// Take out all the items.
    #[signature = "($self, /)"]
    fn py_clear(&self, _vm: &Vm) {
        self.edit(core::mem::take);
    }

    /// Return an iterator from right to left.
    #[signature = "($self, /)"]
    fn __reversed__(&self, vm: &Vm) -> PyResult<Ref<DequeIterator>> {
        DequeIterator::__new__(&REVERSE_ITERATOR, vm, self, None)
    }

    /// Say how to pickle the deque.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let state = vm.call_method(&self.as_value(), name!("__getstate__"), &[])?;
        let args = self.maxlen(vm).map_or(Ok(Tuple::empty().into()), |limit| (Tuple::empty(), limit).into_py(vm))?;
        let items = vm.iter(&self.as_value())?;
        (self.class(), args, state, items).into_py(vm)
    }

    /// Return the size of the deque in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        self.as_value().basic_size() + self.items.borrow().capacity() * size_of::<Value>()
    }

    #[getter]
    fn maxlen(&self, _vm: &Vm) -> Option<usize> {
        Some(self.limit.get()).filter(|&limit| limit != usize::MAX)
    }
}

impl DequeIterator {
    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let remaining = self.remaining.take();
        if self.deque.version.get() != self.version && !(self.backwards && remaining == 0) {
            return raise!(vm, RuntimeError, "deque mutated during iteration");
        }
        self.remaining.set(remaining.saturating_sub(1));
        Ok(self.deque.at(if self.backwards {
            remaining.wrapping_sub(1)
        } else {
            self.deque.size().wrapping_sub(remaining)
        }))
    }
}

methods! { impl DequeIterator as METHODS:
    /// Iterate over a deque, skipping some items.
    #[signature = "($type, deque, index=0, /)"]
    fn __new__(cls: &Type, vm: &Vm, deque: &Deque, skipped: Option<isize>) -> PyResult<Ref<DequeIterator>> {
        let remaining = deque.size().saturating_sub(skipped.unwrap_or(0).max(0) as usize).into();
        let data = DequeIteratorData { deque: deque.to_ref(), version: deque.version.get(), remaining, backwards: cls.is(&REVERSE_ITERATOR) };
        DequeIterator::alloc_as(vm, cls, data)
    }

    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, _vm: &Vm) -> usize {
        self.remaining.get()
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), (&self.deque, self.deque.size().saturating_sub(self.remaining.get()))).into_py(vm)
    }
}
