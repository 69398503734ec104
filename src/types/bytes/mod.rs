//! `bytes`, and what `bytearray` shares with it.

mod binary;
mod class;
mod storage;

pub use binary::{HEX_DIGITS, content_of, hex, read_hex, single_byte, to_byte, write_hex, write_repr};
pub use class::BYTES;
pub use storage::*;
