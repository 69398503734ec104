//! `bytes`.

mod class;
mod storage;

pub use class::BYTES;
pub use storage::*;
