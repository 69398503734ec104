//! Iterators that step through a sequence by position. Each lets go of it at the end.

use super::{rebuilder, reduce_iterator};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::sequence::Items;

macro_rules! forward_iterator {
    ($name:ident($data:ident) of $class:ident = $text:tt, over $sequence:ty, |$it:ident| $items:expr, $empty:expr) => {
        payload! {
            pub struct $name($data) of $class { pub sequence: Field<Option<Ref<$sequence>>>, pub index: Cell<usize> }
        }

        native_type! {
            pub static $class: $name = $text { members: [$name::METHODS], slots: { iter: self_iter, next: $name::next }, }
        }

        impl $name {
            #[inline]
            pub fn new(sequence: &$sequence, vm: &Vm) -> PyResult<Ref<$name>> {
                $name::alloc(vm, $data { sequence: Some(sequence.to_ref()).into(), index: Cell::new(0) })
            }

            #[inline(always)]
            pub fn next(&self, _vm: &Vm) -> Option<Value> {
                let $it = self.sequence.get()?;
                let item = $items.at(self.index.get());
                if item.is_some() { self.index.update(|index| index + 1) } else { self.sequence.set(None) }
                item
            }

            /// Moves past the items that `skips` accepts. That runs no Python code, but it may add to the sequence.
            #[inline(always)]
            pub fn skip_while(&self, mut skips: impl FnMut(Borrowed) -> bool) {
                let Some($it) = self.sequence.get() else { return };
                let mut index = self.index.get();
                while $items.at(index).is_some_and(|item| skips(item.borrowed())) {
                    index += 1;
                }
                self.index.set(index);
            }
        }

        methods! { impl $name as METHODS:
            /// Return how many items are left.
            #[signature = "($self, /)"]
            fn __length_hint__(&self, _vm: &Vm) -> usize {
                self.sequence.get().map_or(0, |sequence| sequence.len().saturating_sub(self.index.get()))
            }

            /// Say how to pickle the iterator.
            #[signature = "($self, /)"]
            fn __reduce__(&self, vm: &Vm) -> PyResult {
                reduce_iterator(vm, $empty, || Some((self.sequence.get()?.into(), self.index.get())))
            }

            /// Move to a position.
            #[signature = "($self, state, /)"]
            fn __setstate__(&self, _vm: &Vm, index: isize) {
                self.index.set((index.max(0) as usize).min(self.sequence.get().map_or(0, |sequence| sequence.len())));
            }
        }
    };
}

forward_iterator!(ListIterator(ListIteratorData) of LIST_ITERATOR = "list_iterator", over List, |list| list, Vec::<Value>::new());
forward_iterator!(TupleIterator(TupleIteratorData) of TUPLE_ITERATOR = "tuple_iterator", over Tuple, |tuple| tuple.items(), Tuple::empty());

payload! {
    pub struct ListReverseIterator(ListReverseIteratorData) of LIST_REVERSE_ITERATOR {
        pub sequence: Field<Option<Ref<List>>>,
        pub remaining: Cell<usize>,
    }
}

payload! {
    pub struct SequenceIterator(SequenceIteratorData) of SEQUENCE_ITERATOR { sequence: Field<Option<Value>>, index: Cell<usize> }
}

payload! {
    pub struct Reversed(ReversedData) of REVERSED { sequence: Field<Option<Value>>, remaining: Cell<usize> }
}

native_type! {
    pub static LIST_REVERSE_ITERATOR: ListReverseIterator = "list_reverseiterator" {
        members: [ListReverseIterator::METHODS],
        slots: { iter: self_iter, next: ListReverseIterator::next },
    }
    pub static SEQUENCE_ITERATOR: SequenceIterator = "iterator" {
        members: [SequenceIterator::METHODS],
        slots: { iter: self_iter, next: SequenceIterator::next },
    }
    /// An iterator over a sequence from its last item to its first.
    pub static REVERSED: Reversed = "reversed" {
        flags: BASE,
        members: [Reversed::METHODS],
        slots: { iter: self_iter, next: Reversed::next },
    }
}

/// How many items a reverse iterator has left when it is at `index`.
fn remaining_at(index: isize, len: usize) -> usize {
    (index.saturating_add(1).max(0) as usize).min(len)
}

impl ListReverseIterator {
    pub fn new(list: &List, vm: &Vm) -> PyResult<Ref<Self>> {
        Self::alloc(vm, ListReverseIteratorData { sequence: Some(list.to_ref()).into(), remaining: list.len().into() })
    }

    fn next(&self, _vm: &Vm) -> Option<Value> {
        let item = self.sequence.get()?.get(self.remaining.get().wrapping_sub(1));
        if item.is_some() {
            self.remaining.update(|count| count - 1)
        } else {
            self.sequence.set(None)
        }
        item
    }
}

methods! { impl ListReverseIterator as METHODS:
    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, _vm: &Vm) -> usize {
        self.sequence.get().filter(|list| list.len() >= self.remaining.get()).map_or(0, |_| self.remaining.get())
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let reversed = rebuilder(vm, name!("reversed"))?;
        match self.sequence.get() {
            Some(list) => (reversed, (list,), self.remaining.get() as isize - 1).into_py(vm),
            None => (reversed, (Vec::<Value>::new(),)).into_py(vm),
        }
    }

    /// Move to a position.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, _vm: &Vm, index: isize) {
        self.remaining.set(remaining_at(index, self.sequence.get().map_or(0, |list| list.len())));
    }
}

/// An iterator that calls `__getitem__` with 0, 1, 2 and so on.
pub fn iterate_by_index(vm: &Vm, sequence: &Value) -> PyResult {
    SequenceIterator::alloc(vm, SequenceIteratorData { sequence: Some(sequence.clone()).into(), index: Cell::new(0) })
        .into_py(vm)
}

/// `sequence[index]`, or `None` if the sequence says that it ends before that.
fn item_or_end(vm: &Vm, sequence: &Value, index: usize) -> PyResult<Option<Value>> {
    vm.catch(vm.get_item(sequence, &index.into()), &exc::IndexError)
        .or_else(|_| vm.discard(&exc::StopIteration).map(|()| None))
}

impl SequenceIterator {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(sequence) = self.sequence.get() else { return Ok(None) };
        if self.index.get() >= isize::MAX as usize {
            return raise!(vm, OverflowError, "iter index too large");
        }
        let item = item_or_end(vm, &sequence, self.index.get())?;
        if item.is_some() {
            self.index.update(|index| index + 1)
        } else {
            self.sequence.set(None)
        }
        Ok(item)
    }
}

methods! { impl SequenceIterator as METHODS:
    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, vm: &Vm) -> PyResult {
        match self.sequence.get() {
            Some(sequence) if sequence.class().len_slot().is_none() => Ok(Value::NOT_IMPLEMENTED),
            Some(sequence) => Ok(vm.len(&sequence)?.saturating_sub(self.index.get()).into()),
            None => Ok(0.into()),
        }
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduce_iterator(vm, Tuple::empty(), || Some((self.sequence.get()?, self.index.get())))
    }

    /// Move to a position.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, _vm: &Vm, index: isize) {
        self.index.set(index.max(0) as usize);
    }
}

impl Reversed {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let item = match self.sequence.get().zip(self.remaining.get().checked_sub(1)) {
            Some((sequence, index)) => item_or_end(vm, &sequence, index),
            None => Ok(None),
        };
        match item {
            Ok(Some(_)) => self.remaining.update(|count| count.saturating_sub(1)),
            _ => self.sequence.set(None),
        }
        item
    }

    fn sequence_len(&self, vm: &Vm) -> PyResult<usize> {
        self.sequence.get().map_or(Ok(0), |sequence| vm.len(&sequence))
    }
}

methods! { impl Reversed as METHODS:
    /// Return a reverse iterator, by the sequence's __reversed__ if it has one.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        let sequence = &args.for_new(vm, cls, "reversed", 1, 1)?[0];
        match vm.lookup_special(sequence, name!("__reversed__"))? {
            Some(method) if !method.is_none() => vm.call(&method, &[]),
            None if vm.is_sequence(sequence) => {
                let remaining = vm.len(sequence)?.into();
                Reversed::alloc_as(vm, cls, ReversedData { sequence: Some(sequence.clone()).into(), remaining }).into_py(vm)
            }
            _ => raise!(vm, TypeError, "'{}' object is not reversible", sequence.type_name()),
        }
    }

    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, vm: &Vm) -> PyResult<usize> {
        Ok(if self.sequence_len(vm)? < self.remaining.get() { 0 } else { self.remaining.get() })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        match self.sequence.get() {
            Some(sequence) => (self.class(), (sequence,), self.remaining.get() as isize - 1).into_py(vm),
            None => (self.class(), (Tuple::empty(),)).into_py(vm),
        }
    }

    /// Move to a position.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, index: isize) -> PyResult<()> {
        self.sequence_len(vm).map(|len| self.remaining.set(remaining_at(index, len)))
    }
}
