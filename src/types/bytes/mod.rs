//! `bytes`, and what `bytearray` shares with it.

mod binary;
mod class;
mod storage;

pub use binary::{HEX_DIGITS, content_of, hex, single_byte, to_byte, write_repr};
pub use class::BYTES;
pub use storage::*;
