//! `str`.

mod class;
mod storage;

pub use class::STR;
pub use storage::*;
mod builder;
mod intern;
pub use builder::StrBuilder;
pub use intern::{hash_bytes, set_hash_key};
