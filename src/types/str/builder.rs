//! Builds a string from pieces.

use super::storage::{count_code_points, encode_code_point};
use crate::object::prelude::*;
use crate::types::bytes::HEX_DIGITS;
use core::fmt;
use smallvec::SmallVec;

/// Short results never touch the heap. Running out of memory is reported once, by `finish`.
#[derive(Default)]
pub struct StrBuilder {
    text: SmallVec<[u8; 128]>,
    len: usize,
    exhausted: bool,
}

impl StrBuilder {
    #[inline]
    pub fn new() -> StrBuilder {
        StrBuilder::default()
    }

    /// Appends well-formed text of `len` code points.
    #[inline]
    pub fn push_counted(&mut self, text: &[u8], len: usize) {
        if self.reserve(text.len()) {
            match *text {
                [] => {}
                [byte] => self.text.push(byte),
                _ => self.text.extend_from_slice(text),
            }
            self.len += len;
        }
    }

    /// Makes room for more bytes, and says whether there is.
    #[inline]
    pub fn reserve(&mut self, additional: usize) -> bool {
        if self.text.capacity() - self.text.len() < additional {
            self.exhausted = self.exhausted || self.text.try_reserve(additional).is_err();
        }
        !self.exhausted
    }

    #[inline]
    pub fn push_ascii(&mut self, text: &[u8]) {
        self.push_counted(text, text.len());
    }

    #[inline]
    pub fn push_repeated(&mut self, code: u32, count: usize) {
        let buffer = &mut [0; 4];
        let (unit, start) = (encode_code_point(code, buffer), self.text.len());
        if count != 0 && self.reserve(count.saturating_mul(unit.len())) {
            self.text.resize(start + count * unit.len(), 0);
            crate::types::text::fill_with(&mut self.text[start..], unit);
            self.len += count;
        }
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
        self.push_counted(encode_code_point(code, &mut [0; 4]), 1);
    }

    pub fn push_fmt(&mut self, message: fmt::Arguments) {
        // `write_str` never fails.
        let _ = fmt::Write::write_fmt(self, message);
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.text
    }

    /// The bytes, unless memory ran out on the way.
    pub fn checked_bytes(&self, vm: &Vm) -> PyResult<&[u8]> {
        if self.exhausted { Err(vm.memory_error()) } else { Ok(&self.text) }
    }

    pub fn clear(&mut self) {
        self.len = 0;
        self.text.clear();
    }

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
