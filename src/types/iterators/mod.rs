//! Built-in iterators.

use crate::object::prelude::*;

/// An iterator that calls `__getitem__` with 0, 1, 2 and so on.
pub fn iterate_by_index(vm: &Vm, _sequence: &Value) -> PyResult {
    raise!(vm, SystemError, "the sequence iterator is not written yet")
}
