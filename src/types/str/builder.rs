//! Builds a string from pieces.

use super::storage::{count_code_points, encode_code_point};
use crate::object::prelude::*;
use crate::types::bytes::HEX_DIGITS;
use crate::types::text::{copy_short, fill_with};
use core::fmt;

const INLINE: usize = 128;

/// Short results never touch the heap. Running out of memory is reported once, by `finish`.
pub struct StrBuilder {
    inline: [u8; INLINE],
    /// The text, once it has outgrown `inline`.
    heap: Vec<u8>,
    /// The size of the text in `inline`, or more than that can hold.
    used: usize,
    len: usize,
    exhausted: bool,
}

impl Default for StrBuilder {
    #[inline]
    fn default() -> StrBuilder {
        StrBuilder { inline: [0; INLINE], heap: Vec::new(), used: 0, len: 0, exhausted: false }
    }
}

impl StrBuilder {
    #[inline]
    pub fn new() -> StrBuilder {
        StrBuilder::default()
    }

    /// Appends well-formed text of `len` code points.
    #[inline]
    pub fn push_counted(&mut self, text: &[u8], len: usize) {
        self.len += len;
        match self.inline.get_mut(self.used..self.used + text.len()) {
            Some(room) => {
                copy_short(room, text);
                self.used += text.len();
            }
            None => self.push_to_heap(text),
        }
    }

    #[inline(never)]
    fn push_to_heap(&mut self, text: &[u8]) {
        match *text {
            _ if self.heap.capacity() - self.heap.len() < text.len() && !self.reserve(text.len()) => {}
            [byte] => self.heap.push(byte),
            _ => self.heap.extend_from_slice(text),
        }
    }

    /// Makes room for more bytes, and says whether there is.
    pub fn reserve(&mut self, additional: usize) -> bool {
        match self.inline.get(..self.used) {
            Some(_) if additional <= INLINE - self.used => {}
            Some(text) => {
                self.exhausted |= self.heap.try_reserve(additional.saturating_add(2 * INLINE)).is_err();
                self.heap.extend_from_slice(text);
                self.used = INLINE + 1;
            }
            None => self.exhausted = self.exhausted || self.heap.try_reserve(additional).is_err(),
        }
        !self.exhausted
    }

    #[inline]
    pub fn push_ascii(&mut self, text: &[u8]) {
        self.push_counted(text, text.len());
    }

    #[inline]
    pub fn push_repeated(&mut self, code: u32, count: usize) {
        if count != 0 {
            self.fill(encode_code_point(code, &mut [0; 4]), count);
        }
    }

    fn fill(&mut self, unit: &[u8], count: usize) {
        let size = count.saturating_mul(unit.len());
        if !self.reserve(size) {
            return;
        }
        self.len += count;
        if self.used <= INLINE {
            self.used += size;
            return fill_with(&mut self.inline[self.used - size..self.used], unit);
        }
        let start = self.heap.len();
        self.heap.resize(start + size, 0);
        fill_with(&mut self.heap[start..], unit);
    }

    /// Appends a character as a backslash escape.
    pub fn push_escape(&mut self, code: u32) {
        match u8::try_from(code) {
            Ok(byte @ (b'\t' | b'\n' | b'\r' | b'\\' | b'\'' | b'"')) => {
                byte.escape_ascii().for_each(|byte| self.push_ascii(&[byte]));
            }
            _ => self.push_hex_escape(code),
        }
    }

    /// Appends `\xhh`, `\uhhhh` or `\Uhhhhhhhh`.
    pub fn push_hex_escape(&mut self, code: u32) {
        let (letter, digits) = match code {
            ..0x100 => (b'x', 2),
            0x100..0x1_0000 => (b'u', 4),
            _ => (b'U', 8),
        };
        self.push_ascii(&[b'\\', letter]);
        (0..digits).rev().for_each(|place| self.push_ascii(&[HEX_DIGITS[(code >> (4 * place) & 15) as usize]]));
    }

    /// Appends well-formed text.
    pub fn push_text(&mut self, text: &[u8]) {
        self.push_counted(text, count_code_points(text));
    }

    pub fn push(&mut self, text: &str) {
        self.push_text(text.as_bytes());
    }

    #[inline]
    pub fn push_str(&mut self, text: &Str) {
        self.push_counted(text.as_bytes(), text.len());
    }

    #[inline]
    pub fn push_code_point(&mut self, code: u32) {
        match code {
            ..0x80 => self.push_counted(&[code as u8], 1),
            _ => self.push_counted(encode_code_point(code, &mut [0; 4]), 1),
        }
    }

    pub fn push_fmt(&mut self, message: fmt::Arguments) {
        // `write_str` never fails.
        let _ = fmt::Write::write_fmt(self, message);
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.inline.get(..self.used).unwrap_or(&self.heap)
    }

    /// The bytes, unless memory ran out on the way.
    #[inline]
    pub fn checked_bytes(&self, vm: &Vm) -> PyResult<&[u8]> {
        if self.exhausted { Err(vm.memory_error()) } else { Ok(self.as_bytes()) }
    }

    pub fn clear(&mut self) {
        (self.len, self.used) = (0, if self.used > INLINE { self.used } else { 0 });
        self.heap.clear();
    }

    #[inline]
    pub fn finish(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        Str::from_counted(vm, self.checked_bytes(vm)?, self.len)
    }
}

impl fmt::Write for StrBuilder {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}
