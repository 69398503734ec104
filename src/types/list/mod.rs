//! `list`.

mod class;
mod sort;
mod storage;

pub use class::LIST;
pub use sort::sort;
pub use storage::*;
