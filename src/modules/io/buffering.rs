//! The buffer between a program and a raw stream.
//!
//! It holds either bytes read ahead or bytes still to be written, never both: changing direction first brings the raw
//! stream to where the program believes it is.

use super::base::{bytes_from, read_to_end};
use super::file::FileIo;
use super::{ask, patiently};
use crate::object::prelude::*;
use crate::rt::sys::Errno;
use crate::types::{bytearray::BYTEARRAY, memoryview::MemoryView};

#[derive(Default)]
pub struct Buffering {
    pub size: usize,
    ahead: Vec<u8>,
    consumed: usize,
    unwritten: Vec<u8>,
    /// The raw stream's position, if it is known.
    position: Option<i64>,
}

/// A raw stream. A plain `FileIO` is used directly.
#[derive(Clone, Copy)]
pub struct Raw<'a>(pub &'a Vm, pub &'a Value);

impl Raw<'_> {
    fn count(self, result: Value, method: &str, limit: usize) -> PyResult<Option<usize>> {
        let (vm, Some(count)) = (self.0, result.non_none()) else { return Ok(None) };
        match vm.to_index(count, &exc::ValueError) {
            Ok(count) if count as usize <= limit => Ok(Some(count as usize)),
            Ok(count) => raise!(
                vm,
                OSError,
                "raw {method}() returned invalid length {count} (should have been between 0 and {limit})"
            ),
            Err(_) => Err(vm.error_from_pending(&exc::OSError, format_args!("raw {method}() failed"))),
        }
    }

    fn read(self, bytes: &mut Vec<u8>, limit: usize) -> PyResult<Option<usize>> {
        let Raw(vm, raw) = self;
        if let Some(file) = raw.exact::<FileIo>() {
            return file.read_appending(vm, bytes, limit);
        }
        let target = vm.call1(&BYTEARRAY.as_value(), &limit.into())?;
        let (filled, view) = (vm.buffer(&target)?, [MemoryView::new(vm, &target)?.into()]);
        let count = self.count(patiently(vm, || vm.call_method(raw, name!("readinto"), &view))?, "readinto", limit)?;
        bytes.try_extend(vm, &filled.as_bytes()[..count.unwrap_or(0)]).map(|()| count)
    }

    fn write(self, bytes: &[u8]) -> PyResult<Option<usize>> {
        let Raw(vm, raw) = self;
        if let Some(file) = raw.exact::<FileIo>() {
            return file.write_bytes(vm, bytes);
        }
        let view = [MemoryView::new(vm, &bytes.into_py(vm)?)?.into()];
        self.count(patiently(vm, || vm.call_method(raw, name!("write"), &view))?, "write", bytes.len())
    }

    fn position(self, result: PyResult) -> PyResult<i64> {
        match self.0.to_index(&result?, &exc::ValueError)? {
            position @ ..0 => raise!(self.0, OSError, "Raw stream returned invalid position {position}"),
            position => Ok(position as i64),
        }
    }

    fn would_block(self, written: usize) -> Raised {
        match "write could not complete without blocking".into_py(self.0) {
            Ok(message) => {
                self.0.raise_new(&exc::BlockingIOError, &[Errno::EAGAIN.into_raw().into(), message, written.into()])
            }
            Err(raised) => raised,
        }
    }
}

impl Buffering {
    pub fn new(size: usize) -> Buffering {
        Buffering { size, ..Buffering::default() }
    }

    /// The bytes that can be read without asking the raw stream.
    #[inline]
    pub fn available(&self) -> &[u8] {
        &self.ahead[self.consumed..]
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> &[u8] {
        self.consumed += count;
        &self.ahead[self.consumed - count..self.consumed]
    }

    fn forget_ahead(&mut self) {
        self.ahead.clear();
        self.consumed = 0;
    }

    fn advance(&mut self, count: Option<usize>) -> Option<usize> {
        self.position = self.position.map(|position| position + count.unwrap_or(0) as i64);
        count
    }

    /// Reads ahead once, if nothing is available. `None` if that would have to wait.
    pub fn fill(&mut self, raw: Raw) -> PyResult<Option<usize>> {
        if !self.available().is_empty() {
            return Ok(Some(self.available().len()));
        }
        self.drain(raw)?;
        self.forget_ahead();
        raw.read(&mut self.ahead, self.size).map(|count| self.advance(count))
    }

    /// Adds at most `limit` bytes to `out`, with at most one raw read.
    pub fn read_once(&mut self, raw: Raw, out: &mut Vec<u8>, limit: usize) -> PyResult<Option<usize>> {
        if self.available().is_empty() && limit >= self.size {
            self.drain(raw)?;
            self.forget_ahead();
            return raw.read(out, limit - limit % self.size).map(|count| self.advance(count));
        }
        let Some(count) = self.fill(raw)?.map(|count| count.min(limit)) else { return Ok(None) };
        out.try_extend(raw.0, self.take(count)).map(|()| Some(count))
    }

    /// Reads `count` bytes, unless the stream ends or would have to wait.
    pub fn read(&mut self, raw: Raw, count: usize) -> PyResult<Option<Vec<u8>>> {
        let mut out = try_vec(raw.0, count)?;
        while let missing @ 1.. = count - out.len() {
            match self.read_once(raw, &mut out, missing)? {
                None if out.is_empty() => return Ok(None),
                None | Some(0) => break,
                Some(_) => {}
            }
        }
        Ok(Some(out))
    }

    pub fn read_all(&mut self, raw: Raw) -> PyResult<Option<Vec<u8>>> {
        let Raw(vm, stream) = raw;
        self.drain(raw)?;
        self.position = None;
        let rest = match (stream.exact::<FileIo>(), vm.get_optional_attribute(stream, name!("readall"))?) {
            (Some(file), _) => file.readall(vm)?,
            (_, Some(readall)) => match vm.call(&readall, &[])? {
                rest if rest.is_none() => None,
                rest => Some(bytes_from(vm, rest, "readall")?.as_bytes().to_vec()),
            },
            _ => read_to_end(vm, || ask(vm, stream, name!("read")))?,
        };
        if self.available().is_empty() {
            self.forget_ahead();
            return Ok(rest);
        }
        let mut all = self.available().to_vec();
        self.forget_ahead();
        all.try_extend(vm, &rest.unwrap_or_default()).map(|()| Some(all))
    }

    /// Writes out what is waiting.
    pub fn drain(&mut self, raw: Raw) -> PyResult<()> {
        while !self.unwritten.is_empty() {
            let count = raw.write(&self.unwritten)?.ok_or_else(|| raw.would_block(0))?;
            self.unwritten.drain(..count);
            self.position = None;
            raw.0.check_signals()?;
        }
        Ok(())
    }

    /// Moves the raw stream back over what was read ahead.
    pub fn rewind(&mut self, raw: Raw) -> PyResult<()> {
        if !self.available().is_empty() {
            self.seek_raw(raw, -(self.available().len() as i64), 1)?;
        }
        self.forget_ahead();
        Ok(())
    }

    #[inline]
    pub fn write(&mut self, raw: Raw, bytes: &[u8]) -> PyResult<()> {
        if self.ahead.is_empty() && self.unwritten.len() + bytes.len() < self.size {
            return self.unwritten.try_extend(raw.0, bytes);
        }
        self.write_through(raw, bytes)
    }

    fn write_through(&mut self, raw: Raw, bytes: &[u8]) -> PyResult<()> {
        let (vm, mut rest) = (raw.0, bytes);
        self.rewind(raw)?;
        let fits = self.unwritten.len() + bytes.len() <= self.size;
        if !fits && vm.catch(self.drain(raw), &exc::BlockingIOError)?.is_some() {
            self.position = None;
            while rest.len() > self.size
                && let Some(count) = raw.write(rest)?
            {
                rest = &rest[count..];
                vm.check_signals()?;
            }
        }
        let (kept, refused) = rest.split_at(rest.len().min(self.size - self.unwritten.len()));
        self.unwritten.try_extend(vm, kept)?;
        if refused.is_empty() { Ok(()) } else { Err(raw.would_block(bytes.len() - refused.len())) }
    }

    pub fn tell(&mut self, raw: Raw) -> PyResult<i64> {
        let position = raw.position(ask(raw.0, raw.1, name!("tell")))?;
        self.position = Some(position);
        Ok(position.saturating_add(self.unwritten.len() as i64 - self.available().len() as i64).max(0))
    }

    fn seek_raw(&mut self, raw: Raw, offset: i64, whence: i32) -> PyResult<i64> {
        let position = raw.position(raw.0.call_method(raw.1, name!("seek"), &[offset.into(), whence.into()]))?;
        self.position = Some(position);
        self.forget_ahead();
        Ok(position)
    }

    pub fn seek(&mut self, raw: Raw, offset: i64, whence: i32) -> PyResult<i64> {
        let available = self.available().len() as i64;
        if available > 0 && whence < 2 {
            let end = self.position.map_or_else(|| self.tell(raw).map(|position| position + available), Ok)?;
            let target = if whence == 0 { offset } else { offset.saturating_add(end - available) };
            if target >= 0 && (end - self.ahead.len() as i64..=end).contains(&target) {
                self.consumed = self.ahead.len() - (end - target) as usize;
                return Ok(target);
            }
        }
        self.drain(raw)?;
        self.seek_raw(raw, if whence == 1 { offset.saturating_sub(available) } else { offset }, whence)
    }
}
