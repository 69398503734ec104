//! What the iterators of `itertools` share in their support for pickle.

use crate::object::prelude::*;

pub fn warn_of_pickling(vm: &Vm) -> PyResult<()> {
    vm.warn(
        &exc::DeprecationWarning,
        1,
        format_args!("Pickle, copy, and deepcopy support will be removed from itertools in Python 3.14."),
    )
}

/// The result of `__reduce__`: `class(*args)`, then `__setstate__(state)` if there is one.
pub fn reduced(vm: &Vm, class: &Type, args: impl IntoPy, state: Option<PyResult>) -> PyResult {
    let (args, state) = (args.into_py(vm)?, state.transpose()?);
    warn_of_pickling(vm)?;
    match state {
        Some(state) => (class, args, state).into_py(vm),
        None => (class, args).into_py(vm),
    }
}

/// The argument of `__setstate__`, which has to be a tuple of a length in this range.
pub fn state_items<'a>(vm: &Vm, state: &'a Value, lengths: core::ops::RangeInclusive<usize>) -> PyResult<&'a [Value]> {
    warn_of_pickling(vm)?;
    let Some(state) = state.downcast::<Tuple>() else { return raise!(vm, TypeError, "state is not a tuple") };
    Args::new(state.items()).between(vm, "__setstate__", *lengths.start(), *lengths.end())
}
