//! `dict`.

mod class;
mod iterator;
mod storage;
mod view;

pub use class::DICT;
pub use iterator::*;
pub use storage::*;
pub use view::*;
