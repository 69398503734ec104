//! Builds a string from pieces.

use super::storage::count_code_points;
use crate::object::prelude::*;
use crate::rt::room::Room;
use crate::rt::simd::units::{self, Unit};
use crate::types::bytes::HEX_DIGITS;
use crate::types::text::{copy_short, fill_with, utf8};
use core::fmt;

/// Running out of memory is reported once, by `finish`.
pub struct StrBuilder {
    bytes: Vec<u8>,
    len: usize,
    exhausted: bool,
}

impl Default for StrBuilder {
    #[inline]
    fn default() -> StrBuilder {
        StrBuilder { bytes: Vec::with_capacity(128), len: 0, exhausted: false }
    }
}

impl StrBuilder {
    #[inline]
    pub fn new() -> StrBuilder {
        StrBuilder::default()
    }

    /// Makes room for more bytes, and says whether there is.
    #[inline(always)]
    pub fn reserve(&mut self, additional: usize) -> bool {
        additional <= self.bytes.capacity() - self.bytes.len() || self.grow(additional)
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, additional: usize) -> bool {
        self.exhausted = self.exhausted || self.bytes.try_reserve(additional).is_err();
        !self.exhausted
    }

    /// Gives `write` room for at least `most` bytes. It says how many bytes and code points it has put there.
    #[inline(always)]
    pub fn push_with(&mut self, most: usize, write: impl FnOnce(&mut [u8]) -> (usize, usize)) {
        if self.reserve(most) {
            self.bytes.write_spare(|room| {
                let (size, len) = write(room);
                self.len += len;
                size
            });
        }
    }

    /// Appends well-formed text of `len` code points.
    #[inline]
    pub fn push_counted(&mut self, text: &[u8], len: usize) {
        self.push_with(text.len(), |room| {
            copy_short(room, text);
            (text.len(), len)
        });
    }

    /// Appends the first `size` bytes of an array, which are `len` code points. That is quicker than a slice.
    #[inline(always)]
    pub fn push_prefix<const N: usize>(&mut self, bytes: [u8; N], size: usize, len: usize) {
        self.push_with(N, |room| {
            room[..N].copy_from_slice(&bytes);
            (size, len)
        });
    }

    #[inline(always)]
    pub fn push_byte(&mut self, byte: u8) {
        self.push_prefix([byte], 1, 1);
    }

    #[inline]
    pub fn push_ascii(&mut self, text: &[u8]) {
        self.push_counted(text, text.len());
    }

    #[inline]
    pub fn push_repeated(&mut self, code: u32, count: usize) {
        match (code, count) {
            (_, 0) => {}
            (..0x80, ..=16) => self.push_prefix([code as u8; 16], count, count),
            _ => self.fill(code, count),
        }
    }

    fn fill(&mut self, code: u32, count: usize) {
        let (unit, width) = utf8::encode(code);
        self.push_with(count.saturating_mul(width), |room| {
            fill_with(&mut room[..count * width], &unit[..width]);
            (count * width, count)
        });
    }

    /// Appends a character as a backslash escape.
    #[inline]
    pub fn push_escape(&mut self, code: u32) {
        let letter = match u8::try_from(code) {
            Ok(b'\t') => b't',
            Ok(b'\n') => b'n',
            Ok(b'\r') => b'r',
            Ok(same @ (b'\\' | b'\'' | b'"')) => same,
            _ => return self.push_hex_escape(code),
        };
        self.push_prefix([b'\\', letter], 2, 2);
    }

    /// Appends `\xhh`, `\uhhhh` or `\Uhhhhhhhh`.
    #[inline]
    pub fn push_hex_escape(&mut self, code: u32) {
        let digit = |place: u32| HEX_DIGITS[(code >> (4 * place) & 15) as usize];
        match code {
            ..0x100 => self.push_prefix([b'\\', b'x', digit(1), digit(0)], 4, 4),
            0x100..0x1_0000 => self.push_prefix([b'\\', b'u', digit(3), digit(2), digit(1), digit(0)], 6, 6),
            _ => {
                self.push_ascii(b"\\U");
                (0..8).rev().for_each(|place| self.push_byte(digit(place)));
            }
        }
    }

    /// Appends well-formed text.
    #[inline]
    pub fn push_text(&mut self, text: &[u8]) {
        if !text.is_empty() {
            self.push_counted(text, count_code_points(text));
        }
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
        let (bytes, width) = utf8::encode(code);
        self.push_prefix(bytes, width, 1);
    }

    /// Appends 16-bit units up to the first surrogate, and says how many that is.
    pub fn push_units(&mut self, all: &[Unit]) -> usize {
        let mut rest = all;
        while let Some(&first) = rest.first().filter(|unit| unit[1] & 0xf8 != 0xd8) {
            let mut read = 0;
            self.push_with(rest.len() + units::SLACK, |room| {
                let written;
                (read, written) = units::to_utf8(rest, room);
                (written, read)
            });
            if read == 0 {
                self.push_code_point(u16::from_le_bytes(first).into());
            }
            rest = &rest[read.max(1)..];
        }
        all.len() - rest.len()
    }

    pub fn push_fmt(&mut self, message: fmt::Arguments) {
        // `write_str` never fails.
        let _ = fmt::Write::write_fmt(self, message);
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes, unless memory ran out on the way.
    #[inline]
    pub fn checked_bytes(&self, vm: &Vm) -> PyResult<&[u8]> {
        if self.exhausted { Err(vm.memory_error()) } else { Ok(self.as_bytes()) }
    }

    pub fn clear(&mut self) {
        self.len = 0;
        self.bytes.clear();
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
