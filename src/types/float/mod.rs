//! `float`.

mod class;
mod storage;

pub use class::FLOAT;
pub use storage::*;
