//! `StringIO`: text in memory as a stream.

use super::base::{StreamData, TEXT_BASE, next_line};
use super::bytes_io::{restore, saved_attributes};
use super::newlines::{Newline, Seen};
use super::text_reading::prefix_length;
use super::{Limit, at_most};
use crate::object::prelude::*;
use crate::types::str::count_code_points;
use core::cell::RefMut;

/// UTF-8 text, and a position in characters that may be past its end.
#[derive(Default)]
struct Content {
    text: Vec<u8>,
    len: usize,
    position: usize,
    /// Where the position is in the bytes, or their end.
    offset: usize,
    newline: Newline,
    seen: Seen,
    is_closed: bool,
}

impl Content {
    fn move_to(&mut self, target: usize) {
        let here = self.position.min(self.len);
        self.offset = match target {
            _ if target >= self.len => self.text.len(),
            _ if self.len == self.text.len() => target,
            _ if target >= here => self.offset + prefix_length(&self.text[self.offset..], target - here),
            _ if target < here / 2 => prefix_length(&self.text, target),
            _ => (0..self.offset).rev().filter(|&at| self.text[at] & 0xC0 != 0x80).nth(here - target - 1).unwrap_or(0),
        };
        self.position = target;
    }

    fn read(&mut self, vm: &Vm, limit: usize, by_line: bool) -> PyResult<Ref<Str>> {
        let (rest, is_ascii) = (&self.text[self.offset..], self.len == self.text.len());
        let rest = &rest[..if is_ascii { limit.min(rest.len()) } else { prefix_length(rest, limit) }];
        let piece = &rest[..by_line.then(|| self.newline.line_end(rest)).flatten().unwrap_or(rest.len())];
        let count = if is_ascii { piece.len() } else { count_code_points(piece) };
        (self.offset, self.position) = (self.offset + piece.len(), self.position + count);
        Str::from_counted(vm, piece, count)
    }

    #[inline]
    fn write(&mut self, vm: &Vm, text: &Str) -> PyResult<()> {
        let bytes = match self.newline.is_universal() {
            true => self.seen.scan(text.as_bytes(), self.newline == Newline::Translated),
            false => self.newline.for_writing(text.as_bytes()),
        };
        let (count, gap) = (text.len() + bytes.len() - text.as_bytes().len(), self.position.saturating_sub(self.len));
        if count == 0 {
            return Ok(());
        }
        self.text.grow(vm, gap.saturating_add(bytes.len()))?;
        if self.position >= self.len {
            self.text.resize(self.text.len() + gap, 0);
            self.text.extend_from_slice(&bytes);
            self.offset = self.text.len();
        } else {
            let end = self.offset + prefix_length(&self.text[self.offset..], count);
            self.text.splice(self.offset..end, bytes.iter().copied());
            self.offset += bytes.len();
        }
        self.position += count;
        self.len = self.len.max(self.position);
        Ok(())
    }
}

payload! {
    #[derive(Default)]
    pub struct StringIo(StringIoData): StreamData of STRING_IO { base: StreamData, content: Plain<RefCell<Option<Content>>> }
}

native_type! {
    /// A stream of text in memory.
    pub static STRING_IO: StringIo = "_io.StringIO" {
        base: TEXT_BASE,
        flags: BASE,
        members: [StringIo::METHODS, &[StringIo::METHODS[0].name("writable"), StringIo::METHODS[0].name("seekable")]],
        slots: { next: StringIo::next },
    }
}

impl StringIo {
    #[inline]
    fn ready(&self, vm: &Vm) -> PyResult<RefMut<'_, Content>> {
        RefMut::filter_map(self.content.borrow_mut(), Option::as_mut)
            .ok()
            .ok_or_else(|| error!(vm, ValueError, "I/O operation on uninitialized object"))
    }

    #[inline]
    fn open(&self, vm: &Vm) -> PyResult<RefMut<'_, Content>> {
        Some(self.ready(vm)?)
            .filter(|content| !content.is_closed)
            .ok_or_else(|| error!(vm, ValueError, "I/O operation on closed file"))
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if !self.is_exact() {
            return next_line(vm, &self.as_value());
        }
        Ok(Some(self.readline(vm, None)?).filter(|line| !line.is_empty()).map(Value::from))
    }
}

methods! { impl StringIo as METHODS:
    /// Return True.
    #[signature = "($self, /)"]
    fn readable(&self, vm: &Vm) -> PyResult<bool> {
        self.open(vm).map(|_| true)
    }

    /// Create a stream that is not yet set up.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<StringIo>> {
        StringIo::alloc_as(vm, cls, StringIoData::default())
    }

    /// Start at the beginning of this text.
    #[signature = "($self, /, initial_value='', newline='\\n')"]
    fn __init__(&self, vm: &Vm, initial: Option<&Value>, newline: Option<&Value>) -> PyResult<()> {
        let text_or_none = |name: &str, value: &Value| match value.downcast::<Str>() {
            None if !value.is_none() => raise!(vm, TypeError, "{name} must be str or None, not {}", value.type_name()),
            text => Ok(text.map(Str::to_ref)),
        };
        let mut content = Content { newline: Newline::Lf, ..Content::default() };
        if let Some(newline) = newline {
            let Some(parsed) = Newline::parse(text_or_none("newline", newline)?.as_deref()) else {
                return raise!(vm, ValueError, "illegal newline value: {}", vm.repr(newline)?);
            };
            content.newline = parsed;
        }
        if let Some(initial) = text_or_none("initial_value", initial.unwrap_or(&Value::NONE))? {
            content.write(vm, &initial)?;
            content.move_to(0);
        }
        self.content.replace(Some(content));
        Ok(())
    }

    /// Read at most size characters, or to the end.
    #[signature = "($self, size=-1, /)"]
    fn read(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Ref<Str>> {
        self.open(vm)?.read(vm, at_most(limit), false)
    }

    /// Read up to and including the end of the line.
    #[signature = "($self, size=-1, /)"]
    fn readline(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Ref<Str>> {
        self.open(vm)?.read(vm, at_most(limit), true)
    }

    /// Write text, and return its length.
    #[signature = "($self, s, /)"]
    fn write(&self, vm: &Vm, text: &Value) -> PyResult<usize> {
        let Some(text) = text.downcast::<Str>() else { return raise!(vm, TypeError, "string argument expected, got '{}'", text.type_name()) };
        self.open(vm)?.write(vm, text).map(|()| text.len())
    }

    /// Go to a character, or to the end.
    #[signature = "($self, pos, whence=0, /)"]
    fn seek(&self, vm: &Vm, position: isize, whence: Option<i32>) -> PyResult<usize> {
        let (here, end) = self.open(vm).map(|content| (content.position, content.len))?;
        let target = match (whence.unwrap_or(0), position) {
            (0, ..0) => return raise!(vm, ValueError, "Negative seek position {position}"),
            (0, _) => position as usize,
            (1, 0) => here,
            (2, 0) => end,
            (1 | 2, _) => return raise!(vm, OSError, "Can't do nonzero cur-relative seeks"),
            (other, _) => return raise!(vm, ValueError, "Invalid whence ({other}, should be 0, 1 or 2)"),
        };
        self.open(vm)?.move_to(target);
        Ok(target)
    }

    /// Return the position.
    #[signature = "($self, /)"]
    fn tell(&self, vm: &Vm) -> PyResult<usize> {
        Ok(self.open(vm)?.position)
    }

    /// Drop the text after this size, or after the position.
    #[signature = "($self, pos=None, /)"]
    fn truncate(&self, vm: &Vm, size: Option<Limit>) -> PyResult<usize> {
        let position = self.tell(vm)?;
        let size = size.map_or(Ok(position), |Limit(size)| size.try_into().map_err(|_| error!(vm, ValueError, "Negative size value {size}")))?;
        let content = &mut *self.open(vm)?;
        content.move_to(size);
        content.text.truncate(content.offset);
        content.len = content.len.min(size);
        content.move_to(position);
        Ok(size)
    }

    /// Return all the text.
    #[signature = "($self, /)"]
    fn getvalue(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let content = self.open(vm)?;
        Str::from_counted(vm, &content.text, content.len)
    }

    /// Drop the text.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) {
        self.content.replace(Some(Content { is_closed: true, ..Content::default() }));
    }

    /// Return what pickling has to keep.
    #[signature = "($self, /)"]
    fn __getstate__(&self, vm: &Vm) -> PyResult {
        let newline = self.open(vm)?.newline.text();
        (self.getvalue(vm)?, newline, self.tell(vm)?, saved_attributes(vm, self.header())).into_py(vm)
    }

    /// Restore a pickled stream.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        if self.content.borrow().is_some() {
            self.open(vm)?;
        }
        let Some([text, newline, position, attributes, ..]) = state.downcast::<Tuple>().map(Tuple::items) else {
            return raise!(vm, TypeError, "{}.__setstate__ argument should be 4-tuple, got {}", self.class().display_name(), state.type_name());
        };
        // The text has been translated already.
        self.__init__(vm, Some(text), Some(newline))?;
        let position = restore(vm, self.header(), position, attributes)?;
        let (text, mut content) = (text.downcast::<Str>().map_or_else(Str::empty, Str::to_ref), self.open(vm)?);
        (content.text, content.len, content.position, content.offset) = (text.as_bytes().to_vec(), text.len(), 0, 0);
        content.move_to(position);
        Ok(())
    }

    #[getter]
    fn closed(&self, vm: &Vm) -> PyResult<bool> {
        Ok(self.ready(vm)?.is_closed)
    }

    #[getter]
    fn line_buffering(&self, vm: &Vm) -> PyResult<bool> {
        self.open(vm).map(|_| false)
    }

    #[getter]
    fn newlines(&self, vm: &Vm) -> PyResult<Seen> {
        Ok(self.open(vm)?.seen)
    }
}
