//! `tuple`.

mod class;
mod storage;

pub use class::TUPLE;
pub use storage::*;
