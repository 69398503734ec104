//! `str`.

mod builder;
mod class;
mod intern;
mod storage;
mod translate;

pub use builder::StrBuilder;
pub use class::{Character, Name, STR, choose_quote, plain_prefix, write_escaped};
pub use intern::{hash_bytes, set_hash_key};
pub use storage::*;
