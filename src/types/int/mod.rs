//! `int` and `bool`.

pub mod arithmetic;
pub mod big;
pub mod big_convert;
mod class;
mod storage;
pub mod text;

pub use class::{BOOL, INT};
pub use storage::*;
pub use text::MAX_STR_DIGITS;
