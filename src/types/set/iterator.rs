//! The iterator of a set or frozenset.

use super::Set;
use crate::object::prelude::*;
use crate::types::iterators::rebuilder;

payload! {
    pub struct SetIterator(SetIteratorData) of SET_ITERATOR {
        set: RefCell<Option<Ref<Set>>>,
        position: Cell<usize>,
        expected_len: Cell<usize>,
        remaining: Cell<usize>,
    }
}

native_type! {
    pub static SET_ITERATOR: SetIterator = "set_iterator" {
        members: [SetIterator::METHODS],
        slots: { iter: crate::object::slots::self_iter, next: SetIterator::next },
    }
}

impl SetIterator {
    pub fn new(set: &Set, vm: &Vm) -> PyResult<Ref<SetIterator>> {
        let (expected_len, remaining) = (set.len().into(), set.len().into());
        SetIterator::alloc(
            vm,
            SetIteratorData { set: Some(set.to_ref()).into(), position: Cell::new(0), expected_len, remaining },
        )
    }

    #[inline]
    fn unchanged_set(&self, vm: &Vm) -> PyResult<Option<Ref<Set>>> {
        let set = self.set.borrow().clone();
        if set.as_ref().is_some_and(|set| set.len() != self.expected_len.get()) {
            self.expected_len.set(usize::MAX);
            return raise!(vm, RuntimeError, "Set changed size during iteration");
        }
        Ok(set)
    }

    /// The next key, unless there is none or the set has changed.
    #[inline(always)]
    pub fn next_at_once(&self) -> Option<Value> {
        let (set, mut position) = (self.set.try_borrow().ok()?, self.position.get());
        let (key, _) = set.as_ref().filter(|set| set.len() == self.expected_len.get())?.next_entry(&mut position)?;
        self.position.set(position);
        self.remaining.update(|count| count.saturating_sub(1));
        Some(key)
    }

    #[inline]
    pub fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let key = self.next_at_once();
        if key.is_none() {
            self.unchanged_set(vm)?;
            self.set.take();
        }
        Ok(key)
    }
}

methods! { impl SetIterator as METHODS:
    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, _vm: &Vm) -> usize {
        self.set.borrow().as_ref().filter(|set| set.len() == self.expected_len.get()).map_or(0, |_| self.remaining.get())
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let (set, mut position) = (self.unchanged_set(vm)?, self.position.get());
        let rest: Vec<_> = core::iter::from_fn(|| Some(set.as_ref()?.next_entry(&mut position)?.0)).collect();
        (rebuilder(vm, name!("iter")), (rest,)).into_py(vm)
    }
}
