//! `tuple`.

mod class;
mod hash;
mod storage;

pub use class::TUPLE;
pub use hash::{finish_hash, mix_hashes};
pub use storage::*;
