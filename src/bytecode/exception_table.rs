//! `co_exceptiontable`: which handler covers which code units.
//!
//! An entry is four numbers, each in big-endian groups of six bits, with bit 6 set when another group follows.
//! Bit 7 marks the first byte of an entry.

use alloc::vec::Vec;

/// An exception in the code units `start..end` goes to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// The stack is cut to this depth before anything is pushed.
    pub depth: u32,
    /// Whether the offset of the failing instruction is pushed under the exception.
    pub push_lasti: bool,
}

/// Decodes a table, stopping at an entry that is cut short.
pub fn entries(table: &[u8]) -> impl Iterator<Item = Handler> {
    let mut bytes = table.iter();
    let mut number = move || {
        let mut value = 0u32;
        loop {
            let byte = bytes.next()?;
            value = value << 6 | u32::from(byte & 63);
            if byte & 64 == 0 {
                return Some(value);
            }
        }
    };
    core::iter::from_fn(move || {
        let (start, size, target, depth) = (number()?, number()?, number()?, number()?);
        Some(Handler { start, end: start.saturating_add(size), target, depth: depth >> 1, push_lasti: depth & 1 == 1 })
    })
}

/// The handler for an exception raised at `offset`.
pub fn find(table: &[u8], offset: u32) -> Option<Handler> {
    entries(table).take_while(|handler| handler.start <= offset).find(|handler| offset < handler.end)
}

/// Appends an entry. Entries must be in order and must not overlap.
pub fn push(table: &mut Vec<u8>, handler: Handler) {
    let first = table.len();
    let depth = handler.depth << 1 | u32::from(handler.push_lasti);
    for value in [handler.start, handler.end - handler.start, handler.target, depth] {
        for group in (1..=value.max(1).ilog2() / 6).rev() {
            table.push(64 | (value >> (6 * group)) as u8 & 63);
        }
        table.push(value as u8 & 63);
    }
    table[first] |= 0x80;
}
