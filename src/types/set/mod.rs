//! `set` and `frozenset`, which share one payload.

mod algebra;
mod class;
mod iterator;
mod table;

pub use algebra::for_each_hashed;
pub use class::{FROZEN_SET, SET};
pub use iterator::{SET_ITERATOR, SetIterator, SetIteratorData};
pub use table::{Set, SetData};
