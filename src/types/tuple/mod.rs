//! `tuple`.

mod class;
mod storage;

pub use class::{TUPLE, finish_hash, mix_hashes};
pub use storage::*;
