//! `dict`.

mod class;
mod storage;

pub use class::DICT;
pub use storage::*;
