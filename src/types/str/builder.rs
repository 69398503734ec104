//! Builds a string from pieces.

use super::storage::{count_code_points, encode_code_point};
use crate::object::prelude::*;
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
        if self.exhausted || self.text.try_reserve(text.len()).is_err() {
            self.exhausted = true;
            return;
        }
        self.text.extend_from_slice(text);
        self.len += len;
    }

    /// Appends well-formed text.
    pub fn push_text(&mut self, text: &[u8]) {
        self.push_counted(text, count_code_points(text));
    }

    pub fn push(&mut self, text: &str) {
        self.push_text(text.as_bytes());
    }

    pub fn push_str(&mut self, text: &Str) {
        self.push_counted(text.as_bytes(), text.len());
    }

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

    pub fn finish(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        if self.exhausted { Err(vm.memory_error()) } else { Str::from_counted(vm, &self.text, self.len) }
    }
}

impl fmt::Write for StrBuilder {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}
