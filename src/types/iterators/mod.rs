//! Built-in iterators.

mod adapters;
mod chain;
mod indexed;
pub mod pickling;

pub use adapters::*;
pub use chain::*;
pub use indexed::*;

use crate::object::Step;
use crate::object::prelude::*;

/// The built-in function that rebuilds a pickled iterator. Fetch it first, since doing so can run Python code.
pub fn rebuilder(vm: &Vm, name: &Str) -> PyResult {
    let builtins = vm.current_builtins().unwrap_or_else(|| vm.builtins().into());
    vm.get_optional_item(&builtins, &name.as_value())?.ok_or_else(|| error!(vm, AttributeError, "{name}"))
}

/// The `__reduce__` of an iterator, given its sequence and position. It has none once it is exhausted.
pub fn reduce_iterator(vm: &Vm, empty: impl IntoPy, state: impl FnOnce() -> Option<(Value, usize)>) -> PyResult {
    let iter = rebuilder(vm, name!("iter"))?;
    match state() {
        Some((sequence, index)) => (iter, (sequence,), index).into_py(vm),
        None => (iter, (empty,)).into_py(vm),
    }
}

/// An iterator over each of the iterables.
pub fn iterate_each(vm: &Vm, iterables: &[Value]) -> PyResult<Ref<Tuple>> {
    Tuple::from_fn(vm, iterables.len(), |index| vm.iter(&iterables[index]))
}

impl Vm {
    /// `next` for an iterator that wraps another. Such chains can be deeper than the native stack.
    #[inline(always)]
    pub fn next_inner(&self, iterator: &Value) -> PyResult<Option<Value>> {
        match iterator.exact::<ListIterator>() {
            Some(over_list) => Ok(over_list.next(self)),
            None => self.step_inner(iterator).map(Step::item),
        }
    }

    #[inline(never)]
    fn step_inner(&self, iterator: &Value) -> PyResult<Step> {
        self.check_stack()?;
        self.next(iterator).map(Step::new)
    }
}
