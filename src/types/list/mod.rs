//! `list`.

mod class;
mod storage;

pub use class::LIST;
pub use storage::*;
