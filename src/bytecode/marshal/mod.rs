//! The marshal format, versions 0 to 4. The reader and the writer are generic over the values that they make and
//! take apart, so the same code serves `Constant` and Python objects.

mod constants;
mod read;
mod write;

use alloc::borrow::Cow;
use alloc::vec::Vec;

pub use constants::{dump, load};
pub use read::{Builder, Input, read};
pub use write::{Item, Source, write};

pub const VERSION: i32 = 4;
const MAX_DEPTH: u32 = 2000;
/// Set on a tag when later data may refer back to the value.
const FLAG_REF: u8 = 0x80;
/// Large integers are stored in digits of this many bits.
const DIGIT_BITS: usize = 15;

mod tag {
    pub const NULL: u8 = b'0';
    pub const NONE: u8 = b'N';
    pub const FALSE: u8 = b'F';
    pub const TRUE: u8 = b'T';
    pub const STOP_ITERATION: u8 = b'S';
    pub const ELLIPSIS: u8 = b'.';
    pub const INT: u8 = b'i';
    pub const INT64: u8 = b'I';
    pub const LONG: u8 = b'l';
    pub const TEXT_FLOAT: u8 = b'f';
    pub const FLOAT: u8 = b'g';
    pub const TEXT_COMPLEX: u8 = b'x';
    pub const COMPLEX: u8 = b'y';
    pub const BYTES: u8 = b's';
    pub const UNICODE: u8 = b'u';
    pub const INTERNED: u8 = b't';
    pub const ASCII: u8 = b'a';
    pub const ASCII_INTERNED: u8 = b'A';
    pub const SHORT_ASCII: u8 = b'z';
    pub const SHORT_ASCII_INTERNED: u8 = b'Z';
    pub const TUPLE: u8 = b'(';
    pub const SMALL_TUPLE: u8 = b')';
    pub const LIST: u8 = b'[';
    pub const DICT: u8 = b'{';
    pub const SET: u8 = b'<';
    pub const FROZENSET: u8 = b'>';
    pub const CODE: u8 = b'c';
    pub const REF: u8 = b'r';
}

/// A failure, named for the Python exception that reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Eof(&'static str),
    Value(&'static str),
    Type(&'static str),
}

impl Error {
    pub fn message(self) -> &'static str {
        let (Error::Eof(message) | Error::Value(message) | Error::Type(message)) = self;
        message
    }
}

/// A value with no other values inside it.
pub enum Scalar<'a> {
    None,
    Ellipsis,
    StopIteration,
    Bool(bool),
    Int(i64),
    /// Little-endian limbs. The value may be small enough for `Int`.
    BigInt {
        negative: bool,
        limbs: Cow<'a, [u64]>,
    },
    Float(f64),
    Complex(f64, f64),
    Bytes(Cow<'a, [u8]>),
    /// The reader does not check that `text` is well formed.
    Str {
        text: &'a [u8],
        interned: bool,
    },
}

/// A container that exists before its contents, and so can hold itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mutable {
    List,
    Set,
    Dict,
}

/// The fields of a code object, in the order in which they are stored. The reader checks none of them.
pub struct CodeParts<V> {
    pub arg_count: i32,
    pub positional_only_count: i32,
    pub keyword_only_count: i32,
    pub stack_size: i32,
    pub flags: i32,
    pub code: V,
    pub constants: V,
    pub names: V,
    pub local_names: V,
    pub local_kinds: V,
    pub filename: V,
    pub name: V,
    pub qualname: V,
    pub first_line: i32,
    pub line_table: V,
    pub exception_table: V,
}

/// Regroups little-endian digits of `from` bits into digits of `to` bits, with no leading zero.
fn regroup(digits: impl Iterator<Item = u64>, from: usize, to: usize) -> Vec<u64> {
    let (mut result, mut pending, mut bits) = (Vec::new(), 0u128, 0);
    for digit in digits {
        pending |= u128::from(digit) << bits;
        bits += from;
        while bits >= to {
            result.push((pending & ((1 << to) - 1)) as u64);
            pending >>= to;
            bits -= to;
        }
    }
    result.push(pending as u64);
    while result.pop_if(|digit| *digit == 0).is_some() {}
    result
}
