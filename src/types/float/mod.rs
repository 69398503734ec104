//! `float`.

pub mod arithmetic;
mod class;
mod storage;
pub mod text;

pub use class::{FLOAT, out_of_range, power};
pub use storage::*;
