//! `itertools.chain`. It is here because `Iter` reads through it.

use super::pickling::{reduced, state_items};
use crate::object::prelude::*;

payload! { pub struct Chain(ChainData) of CHAIN { iterables: Field<Option<Value>>, pub active: Field<Option<Value>> } }

native_type! {
    /// An iterator over the items of each iterable in turn.
    pub static CHAIN: Chain = "itertools.chain" {
        flags: BASE,
        members: [Chain::METHODS, crate::types::sequence::GENERIC],
        slots: { iter: crate::object::slots::self_iter, next: Chain::next },
    }
}

impl Chain {
    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        loop {
            if let Some(active) = self.active.get()
                && let item @ Some(_) = vm.next_inner(&active)?
            {
                return Ok(item);
            }
            self.active.set(None);
            let Some(iterables) = self.iterables.get() else { return Ok(None) };
            match vm.next_inner(&iterables).and_then(|next| next.map(|next| vm.iter(&next)).transpose()) {
                Ok(active @ Some(_)) => self.active.set(active),
                end => {
                    self.iterables.set(None);
                    return end;
                }
            }
        }
    }
}

methods! { impl Chain as METHODS:
    /// Chain the arguments.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Chain>> {
        Chain::from_iterable(cls, vm, &Tuple::new(vm, args.for_new(vm, cls, "chain", 0, usize::MAX)?)?.as_value())
    }

    /// Chain the iterables that an iterable gives.
    #[classmethod]
    #[signature = "($type, iterable, /)"]
    fn from_iterable(cls: &Type, vm: &Vm, iterables: &Value) -> PyResult<Ref<Chain>> {
        Chain::alloc_as(vm, cls, ChainData { iterables: Some(vm.iter(iterables)?).into(), active: Field::none() })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let state = self.iterables.get().map(|rest| Tuple::from_vec(vm, [rest].into_iter().chain(self.active.get()).collect()).into_py(vm));
        reduced(vm, self.class(), Tuple::empty(), state)
    }

    /// Restore the iterators.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let state = state_items(vm, state, 1..=2)?;
        if !state.iter().all(|iterator| vm.is_iterator(iterator)) {
            return raise!(vm, TypeError, "Arguments must be iterators.");
        }
        self.iterables.set(state.first().cloned());
        self.active.set(state.get(1).cloned());
        Ok(())
    }
}
