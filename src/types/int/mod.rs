//! `int`.

mod class;
mod storage;

pub use class::{BOOL, INT};
pub use storage::*;
