//! `list`.

mod class;
mod sort;
mod storage;

pub use class::LIST;
pub use storage::*;
