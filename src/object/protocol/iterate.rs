//! Iteration.

use crate::object::prelude::*;
use crate::rt::poll;
use crate::types::dict::{DictIterator, DictView, Entry, Part};
use crate::types::iterators::{Chain, ListIterator, TupleIterator};
use crate::types::range::Range;
use crate::types::sequence::Items;
use crate::types::set::Set;
use crate::vm::Generator;

/// Iterates over a Python value: `for item in vm.iterate(&value)? { let item = item?; .. }`.
pub struct Iter<'a> {
    vm: &'a Vm,
    source: Source,
}

enum Source {
    Tuple(Ref<Tuple>, usize),
    List(Ref<List>, usize),
    Bytes(Ref<Bytes>, usize),
    Iterator(Value),
}

impl Iterator for Iter<'_> {
    type Item = PyResult;

    #[inline(always)]
    fn next(&mut self) -> Option<PyResult> {
        let (item, index) = match &mut self.source {
            Source::Tuple(tuple, index) => (tuple.items().get(*index).cloned(), index),
            Source::List(list, index) => (list.get(*index), index),
            Source::Bytes(bytes, index) => (bytes.as_bytes().get(*index).map(|&byte| byte.into()), index),
            Source::Iterator(iterator) => return self.vm.next(iterator).transpose(),
        };
        *index += 1;
        item.map(Ok)
    }
}

impl Iter<'_> {
    /// The next item that `absorb` declines. That runs no Python code, so a generator need not stop for it.
    /// An item that it declines may be offered again.
    #[inline]
    pub fn next_declined(&mut self, mut absorb: impl FnMut(Borrowed) -> bool) -> Option<PyResult> {
        match &mut self.source {
            Source::Tuple(tuple, index) => *index = tuple.items().skip_from(*index, &mut absorb),
            Source::List(list, index) => *index = list.skip_from(*index, &mut absorb),
            Source::Bytes(bytes, index) => {
                let rest = bytes.as_bytes().iter().skip(*index);
                *index += rest.take_while(|&&byte| absorb(Value::from(byte).borrowed())).count();
            }
            Source::Iterator(iterator) => loop {
                let link = iterator.exact::<Chain>().and_then(|chain| chain.active.get());
                skip_stored(link.as_ref().unwrap_or(iterator), &mut absorb);
                drop(link);
                let item = match iterator.exact::<Generator>() {
                    Some(generator) => {
                        let item = generator.feeding(&mut absorb, || generator.next(self.vm));
                        item.or_else(|_| self.vm.discard(&exc::StopIteration).map(|()| None))
                    }
                    None => self.vm.next(iterator),
                };
                if !matches!(&item, Ok(Some(item)) if absorb(item.borrowed())) {
                    return item.transpose();
                }
            },
        }
        self.next()
    }
}

/// Moves an iterator over a container past the items that `skips` accepts. That runs no Python code.
#[inline(always)]
fn skip_stored(iterator: &Value, mut skips: impl FnMut(Borrowed) -> bool) {
    if let Some(items) = iterator.exact::<ListIterator>() {
        items.skip_while(skips);
    } else if let Some(items) = iterator.exact::<TupleIterator>() {
        items.skip_while(skips);
    } else if let Some(entries) = iterator.downcast::<DictIterator>().filter(|it| *it.part != Part::Items) {
        let part = |entry: Entry| if *entries.part == Part::Keys { entry.key } else { entry.value };
        // SAFETY: no Python code runs here, so the dict keeps its entries.
        while entries.upcoming().is_some_and(|entry| skips(unsafe { part(entry).borrow() })) {
            entries.advance();
        }
    }
}

#[inline(always)]
fn filled(vm: &Vm, len: usize, items: impl Iterator<Item = Value>) -> PyResult<Vec<Value>> {
    let mut all = try_vec(vm, len)?;
    all.extend(items);
    Ok(all)
}

impl Vm {
    #[inline]
    pub fn iterate(&self, iterable: &Value) -> PyResult<Iter<'_>> {
        let source = match (iterable.exact::<List>(), iterable.exact::<Tuple>()) {
            (Some(list), _) => Source::List(list.to_ref(), 0),
            (_, Some(tuple)) => Source::Tuple(tuple.to_ref(), 0),
            _ if let Some(bytes) = iterable.exact::<Bytes>() => Source::Bytes(bytes.to_ref(), 0),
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
    #[inline(always)]
    pub fn next(&self, iterator: &Value) -> PyResult<Option<Value>> {
        self.next_or_stop(iterator).or_else(|_| self.discard(&exc::StopIteration).map(|()| None))
    }

    /// `next`, but a `StopIteration` that the iterator raises stays raised, with its value.
    #[inline(always)]
    pub fn next_or_stop(&self, iterator: &Value) -> PyResult<Option<Value>> {
        if poll::due() {
            self.poll_in_native_loop()?;
        }
        match iterator.class().next_slot() {
            Some(next) => Ok(next(iterator, self)?.item()),
            None => Err(self.not_an_iterator(iterator)),
        }
    }

    #[cold]
    #[inline(never)]
    fn not_an_iterator(&self, value: &Value) -> Raised {
        error!(self, TypeError, "'{}' object is not an iterator", value.type_name())
    }

    /// The items of a built-in container that can give them all at once, with no iterator and no Python code.
    pub fn snapshot(&self, iterable: &Value) -> PyResult<Option<Vec<Value>>> {
        let view = || iterable.downcast::<DictView>().filter(|view| view.is_plain());
        Ok(Some(if let Some(list) = iterable.exact::<List>() {
            list.to_vec(self)?
        } else if let Some(tuple) = iterable.exact::<Tuple>() {
            filled(self, tuple.len(), tuple.items().iter().cloned())?
        } else if let Some(dict) = iterable.exact::<Dict>() {
            Part::Keys.all_of(self, dict)?
        } else if let Some(view) = view() {
            view.part.all_of(self, &view.dict)?
        } else if let Some(set) = iterable.exact::<Set>() {
            filled(self, set.len(), set.keys())?
        } else if let Some(numbers) = iterable.exact::<Range>().and_then(Range::small_items) {
            filled(self, numbers.len(), numbers)?
        } else {
            return Ok(None);
        }))
    }

    /// All the items of an iterable.
    pub fn collect(&self, iterable: &Value) -> PyResult<Vec<Value>> {
        if let Some(items) = self.snapshot(iterable)? {
            return Ok(items);
        }
        if let Some(items) = crate::types::text::iterator::items(self, iterable) {
            return items;
        }
        let mut source = self.iterate(iterable)?;
        let mut items = try_vec(self, self.length_hint(iterable, 0)?)?;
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
