//! Iteration.

use crate::object::prelude::*;
use crate::rt::poll;
use crate::vm::Generator;

/// Iterates over a Python value: `for item in vm.iterate(&value)? { let item = item?; .. }`.
pub struct Iter<'a> {
    vm: &'a Vm,
    source: Source,
}

enum Source {
    Tuple(Ref<Tuple>, usize),
    List(Ref<List>, usize),
    Iterator(Value),
}

impl Iterator for Iter<'_> {
    type Item = PyResult;

    #[inline]
    fn next(&mut self) -> Option<PyResult> {
        let (item, index) = match &mut self.source {
            Source::Tuple(tuple, index) => (tuple.items().get(*index).cloned(), index),
            Source::List(list, index) => (list.get(*index), index),
            Source::Iterator(iterator) => return self.vm.next(iterator).transpose(),
        };
        *index += 1;
        item.map(Ok)
    }
}

impl Iter<'_> {
    /// The next item that `absorb` declines. That runs no Python code, so a generator need not stop for it.
    #[inline]
    pub fn next_declined(&mut self, mut absorb: impl FnMut(Borrowed) -> bool) -> Option<PyResult> {
        loop {
            let item = match &self.source {
                Source::Iterator(iterator) if let Some(generator) = iterator.exact::<Generator>() => {
                    let item = generator.feeding(&mut absorb, || generator.next(self.vm));
                    item.or_else(|_| self.vm.discard(&exc::StopIteration).map(|()| None)).transpose()
                }
                _ => self.next(),
            };
            if !matches!(&item, Some(Ok(item)) if absorb(item.borrowed())) {
                return item;
            }
        }
    }
}

impl Vm {
    pub fn iterate(&self, iterable: &Value) -> PyResult<Iter<'_>> {
        let source = match (iterable.exact::<List>(), iterable.exact::<Tuple>()) {
            (Some(list), _) => Source::List(list.to_ref(), 0),
            (_, Some(tuple)) => Source::Tuple(tuple.to_ref(), 0),
            _ => Source::Iterator(self.iter(iterable)?),
        };
        Ok(Iter { vm: self, source })
    }

    pub fn is_iterable(&self, value: &Value) -> bool {
        value.class().iter_slot().is_some() || self.is_sequence(value)
    }

    pub fn is_iterator(&self, value: &Value) -> bool {
        value.class().next_slot().is_some()
    }

    /// Python's `iter(iterable)`.
    pub fn iter(&self, iterable: &Value) -> PyResult {
        match iterable.class().iter_slot().map(|iter| iter(iterable, self)).transpose()? {
            Some(iterator) if self.is_iterator(&iterator) => Ok(iterator),
            Some(other) => raise!(self, TypeError, "iter() returned non-iterator of type '{}'", other.type_name()),
            None if self.is_sequence(iterable) => crate::types::iterators::iterate_by_index(self, iterable),
            None => raise!(self, TypeError, "'{}' object is not iterable", iterable.type_name()),
        }
    }

    /// The next item, or `None` at the end. It also polls, so a long loop in Rust can be interrupted.
    #[inline]
    pub fn next(&self, iterator: &Value) -> PyResult<Option<Value>> {
        self.next_or_stop(iterator).or_else(|_| self.discard(&exc::StopIteration).map(|()| None))
    }

    /// `next`, but a `StopIteration` that the iterator raises stays raised, with its value.
    #[inline]
    pub fn next_or_stop(&self, iterator: &Value) -> PyResult<Option<Value>> {
        if poll::due() {
            self.poll_in_native_loop()?;
        }
        match iterator.class().next_slot() {
            Some(next) => Ok(next(iterator, self)?.item()),
            None => raise!(self, TypeError, "'{}' object is not an iterator", iterator.type_name()),
        }
    }

    /// All the items of an iterable.
    pub fn collect(&self, iterable: &Value) -> PyResult<Vec<Value>> {
        if let Some(list) = iterable.exact::<List>() {
            return list.to_vec(self);
        }
        let mut items = Vec::new();
        if let Some(tuple) = iterable.exact::<Tuple>() {
            return items.try_extend(self, tuple.items()).map(|()| items);
        }
        let mut source = self.iterate(iterable)?;
        items.grow(self, self.length_hint(iterable, 0)?)?;
        let keep = |items: &mut Vec<Value>, item: Borrowed| {
            (items.len() != items.capacity()).then(|| items.push(item.clone_value())).is_some()
        };
        while let Some(item) = source.next_declined(|item| keep(&mut items, item)) {
            items.try_push(self, item?)?;
        }
        Ok(items)
    }

    /// Python's `tuple(iterable)`.
    pub fn to_tuple(&self, iterable: &Value) -> PyResult<Ref<Tuple>> {
        match (iterable.exact::<Tuple>(), iterable.exact::<List>()) {
            (Some(tuple), _) => Ok(tuple.to_ref()),
            (_, Some(list)) => list.to_tuple(self),
            _ => Tuple::from_vec(self, self.collect(iterable)?),
        }
    }
}
