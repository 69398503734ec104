//! The bytes of a pickle, from memory or from a file. A file is left just after the pickle's end.

use super::cannot_load;
use crate::object::prelude::*;

const LOOK_AHEAD: usize = 128 << 10;

pub struct File {
    read: Value,
    read_line: Value,
    peek: Option<Value>,
}

impl File {
    pub fn of(vm: &Vm, file: &Value) -> PyResult<File> {
        let method = |name| vm.get_optional_attribute(file, name);
        match (method(name!("peek"))?, method(name!("read"))?, method(name!("readline"))?) {
            (peek, Some(read), Some(read_line)) => Ok(File { read, read_line, peek }),
            _ => raise!(vm, TypeError, "file must have 'read' and 'readline' attributes"),
        }
    }
}

pub struct Input<'a> {
    vm: &'a Vm,
    bytes: Buffer,
    at: usize,
    file: Option<File>,
    /// Whether the file still has these bytes ahead of it.
    is_preview: bool,
}

impl<'a> Input<'a> {
    pub fn new(vm: &'a Vm, bytes: Buffer, file: Option<File>) -> Input<'a> {
        Input { vm, bytes, at: 0, file, is_preview: false }
    }

    /// Moves the file past what has been used.
    pub fn settle(&mut self) -> PyResult<()> {
        match &self.file {
            Some(file) if core::mem::take(&mut self.is_preview) => self.vm.call1(&file.read, &self.at.into()).map(drop),
            _ => Ok(()),
        }
    }

    fn load(&mut self, bytes: &Value) -> PyResult<usize> {
        (self.bytes, self.at) = (self.vm.buffer(bytes)?, 0);
        Ok(self.bytes.len())
    }

    /// Says whether this many bytes are at hand, after fetching them if need be.
    #[inline(always)]
    pub fn has(&mut self, count: usize) -> PyResult<bool> {
        if count <= self.bytes.len() - self.at { Ok(true) } else { self.fetch(count) }
    }

    #[inline(never)]
    fn fetch(&mut self, count: usize) -> PyResult<bool> {
        self.settle()?;
        let (vm, Some(file)) = (self.vm, &mut self.file) else { return Ok(false) };
        let read = file.read.clone();
        if let Some(peek) = file.peek.clone().filter(|_| count < LOOK_AHEAD) {
            match vm.catch(vm.call1(&peek, &LOOK_AHEAD.into()), &exc::NotImplementedError)? {
                None => file.peek = None,
                Some(preview) => self.is_preview = self.load(&preview)? >= count,
            }
        }
        Ok(self.is_preview || self.load(&vm.call1(&read, &count.into())?)? >= count)
    }

    pub fn truncated<T>(&self) -> PyResult<T> {
        cannot_load(self.vm, "pickle data was truncated")
    }

    #[inline(always)]
    pub fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        if !self.has(count)? {
            return self.truncated();
        }
        self.at += count;
        Ok(&self.bytes[self.at - count..self.at])
    }

    /// A little-endian number of `N` bytes.
    #[inline(always)]
    pub fn number<const N: usize>(&mut self) -> PyResult<usize> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(self.take(N)?);
        Ok(usize::from_le_bytes(bytes))
    }

    /// Bytes after their length, which takes `N`.
    #[inline(always)]
    pub fn counted<const N: usize>(&mut self) -> PyResult<&[u8]> {
        match self.number::<N>()? {
            count if count > isize::MAX as usize => {
                raise!(self.vm, OverflowError, "length exceeds system's maximum size of {} bytes", isize::MAX)
            }
            count => self.take(count),
        }
    }

    /// A line, without its ending.
    pub fn line(&mut self) -> PyResult<&[u8]> {
        if !self.bytes[self.at..].contains(&b'\n')
            && let Some(read_line) = self.file.as_ref().map(|file| file.read_line.clone())
        {
            self.settle()?;
            self.load(&self.vm.call(&read_line, &[])?)?;
        }
        match memchr::memchr(b'\n', &self.bytes[self.at..]) {
            Some(len) => Ok(&self.take(len + 1)?[..len]),
            None => self.truncated(),
        }
    }
}
