//! `BufferedReader`, `BufferedWriter` and `BufferedRandom`, which share one payload.

use super::base::{BUFFERED_BASE, StreamData, UNPICKLABLE, describe, forwarded, line_length, next_line, require};
use super::buffering::{Buffering, Raw};
use super::file::FileIo;
use super::{DEFAULT_BUFFER_SIZE, Limit, ask, at_most, finally, unsupported};
use crate::object::prelude::*;
use crate::rt::thread::{self, Lock};

payload! {
    #[derive(Default)]
    pub struct Buffered(BufferedData): StreamData of BUFFERED_READER {
        base: StreamData,
        raw: Field<Option<Value>>,
        is_detached: Cell<bool>,
        reads: Cell<bool>,
        writes: Cell<bool>,
        /// Whoever holds the lock may keep this borrowed while Python code runs.
        buffer: Plain<RefCell<Buffering>>,
        lock: Plain<Lock>,
        owner: Cell<usize>,
    }
}

const FORWARDED: &[NativeDef] = forwarded!(Buffered::attached; "seekable" "fileno" "isatty"; "closed" "name" "mode");
const READABLE: &[NativeDef] = forwarded!(Buffered::attached; "readable";);
const WRITABLE: &[NativeDef] = forwarded!(Buffered::attached; "writable";);

native_type! {
    /// A raw stream with a buffer for reading.
    pub static BUFFERED_READER: Buffered = "_io.BufferedReader" {
        base: BUFFERED_BASE,
        flags: BASE,
        members: [Buffered::METHODS, Buffered::READING, FORWARDED, READABLE, UNPICKLABLE],
        slots: { repr: Buffered::repr, next: Buffered::next },
    }
    /// A raw stream with a buffer for writing.
    pub static BUFFERED_WRITER: Buffered = "_io.BufferedWriter" {
        base: BUFFERED_BASE,
        flags: BASE,
        members: [Buffered::METHODS, Buffered::WRITING, FORWARDED, WRITABLE, UNPICKLABLE],
        slots: { repr: Buffered::repr },
    }
    /// A seekable raw stream with a buffer for reading and writing.
    pub static BUFFERED_RANDOM: Buffered = "_io.BufferedRandom" {
        base: BUFFERED_BASE,
        flags: BASE,
        members: [Buffered::METHODS, Buffered::READING, Buffered::WRITING, FORWARDED, READABLE, WRITABLE, UNPICKLABLE],
        slots: { repr: Buffered::repr, next: Buffered::next },
    }
}

#[inline]
pub fn is_closed(vm: &Vm, stream: &Value) -> PyResult<bool> {
    let raw = Buffered::plain(stream).and_then(|buffered| buffered.raw.get());
    match raw.as_ref().unwrap_or(stream).exact::<FileIo>() {
        Some(file) => Ok(file.closed(vm)),
        None => vm.is_true(&vm.get_attribute(stream, name!("closed"))?),
    }
}

impl Buffered {
    pub fn over(vm: &Vm, class: &Type, raw: &Value, size: usize) -> PyResult {
        let stream = Buffered::__new__(class, vm, Args::NONE)?;
        stream.__init__(vm, raw.clone(), Some(size as isize)).map(|()| stream.into())
    }

    /// The stream, if no method of it can have been overridden.
    #[inline]
    pub fn plain(stream: &Value) -> Option<&Buffered> {
        let has_no_attributes = |stream: &Buffered| !stream.header().dict_field().is_some_and(Field::is_set);
        stream.downcast::<Buffered>().filter(|stream| stream.class().spec.is_some() && has_no_attributes(stream))
    }

    #[inline]
    fn attached(&self, vm: &Vm) -> PyResult {
        let problem = if self.is_detached.get() {
            "raw stream has been detached"
        } else {
            "I/O operation on uninitialized object"
        };
        self.raw.get().ok_or_else(|| error!(vm, ValueError, "{problem}"))
    }

    /// Runs `work` under the lock. Unless `action` is empty, the stream must be open.
    #[inline]
    fn with<T>(&self, vm: &Vm, action: &str, work: impl FnOnce(&mut Buffering, Raw) -> PyResult<T>) -> PyResult<T> {
        let raw = self.attached(vm)?;
        if !self.lock.try_acquire() {
            self.wait_for_lock(vm)?;
        }
        self.owner.set(thread::ident());
        let result = match if action.is_empty() { Ok(false) } else { is_closed(vm, &raw) } {
            Ok(false) => work(&mut self.buffer.borrow_mut(), Raw(vm, &raw)),
            closed => closed.and_then(|_| raise!(vm, ValueError, "{action} closed file")),
        };
        self.owner.set(0);
        self.lock.release();
        result
    }

    #[cold]
    fn wait_for_lock(&self, vm: &Vm) -> PyResult<()> {
        if self.owner.get() == thread::ident() {
            return raise!(vm, RuntimeError, "reentrant call inside {}", vm.repr(&self.as_value())?);
        }
        // Once the other threads have been stopped, one that holds the lock never releases it.
        if thread::is_ending() {
            return raise!(vm, RuntimeError, "the stream is in use by a daemon thread at interpreter shutdown");
        }
        vm.acquire(&self.lock, None).map(drop)
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        Ok(format!("<{}{}>", self.class().display_name(), describe(vm, &self.as_value(), name!("name"))?))
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if self.class().spec.is_none() {
            return next_line(vm, &self.as_value());
        }
        let line = self.readline(vm, None)?;
        Ok((!line.as_bytes().is_empty()).then(|| line.into()))
    }

    #[inline]
    pub fn write_bytes(&self, vm: &Vm, bytes: &[u8]) -> PyResult<()> {
        if self.raw.is_set() && !self.writes.get() {
            return unsupported(vm, "write");
        }
        self.with(vm, "write to", |buffer, raw| buffer.write(raw, bytes))
    }

    fn read_into(
        &self,
        vm: &Vm,
        target: &WritableBuffer,
        read: fn(&mut Buffering, Raw, usize) -> PyResult<Option<Vec<u8>>>,
    ) -> PyResult<Option<usize>> {
        let bytes = self.with(vm, "readinto of", |buffer, raw| read(buffer, raw, target.as_bytes().len()))?;
        Ok(bytes.inspect(|bytes| target.as_mut_bytes()[..bytes.len()].copy_from_slice(bytes)).map(|bytes| bytes.len()))
    }
}

methods! { impl Buffered as METHODS:
    /// Create a stream that has no raw stream yet.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Buffered>> {
        Buffered::alloc_as(vm, cls, BufferedData::default())
    }

    /// Put a buffer in front of a raw stream.
    #[signature = "($self, /, raw, buffer_size=8192)"]
    fn __init__(&self, vm: &Vm, raw: Value, size: Option<isize>) -> PyResult<()> {
        self.raw.set(None);
        self.is_detached.set(false);
        self.reads.set(!self.class().is_subtype(&BUFFERED_WRITER));
        self.writes.set(!self.class().is_subtype(&BUFFERED_READER));
        let (reads, writes) = (self.reads.get(), self.writes.get());
        for (is_needed, ability) in [(reads && writes, name!("seekable")), (reads, name!("readable")), (writes, name!("writable"))] {
            if is_needed {
                require(vm, &raw, ability)?;
            }
        }
        let size @ 1.. = size.unwrap_or(DEFAULT_BUFFER_SIZE as isize) else { return raise!(vm, ValueError, "buffer size must be strictly positive") };
        try_vec::<u8>(vm, size as usize)?;
        self.raw.set(Some(raw));
        self.with(vm, "", |buffer, _| {
            *buffer = Buffering::new(size as usize);
            Ok(())
        })
    }

    /// Write out what is buffered.
    #[signature = "($self, /)"]
    fn flush(&self, vm: &Vm) -> PyResult {
        if !self.writes.get() {
            return ask(vm, &self.attached(vm)?, name!("flush"));
        }
        self.with(vm, "flush of", |buffer, raw| buffer.drain(raw).and_then(|()| buffer.rewind(raw))).into_py(vm)
    }

    /// Flush the stream and close the raw one.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult {
        let raw = self.attached(vm)?;
        if is_closed(vm, &raw)? {
            return Ok(Value::NONE);
        }
        if self.base.is_finalizing.get() {
            self._dealloc_warn(vm, self.into());
        }
        finally(vm, ask(vm, &self.as_value(), name!("flush")), || {
            self.with(vm, "", |buffer, _| ask(vm, &raw, name!("close")).inspect(|_| *buffer = Buffering::new(buffer.size)))
        })
    }

    /// Warn that a stream over this one was dropped while open.
    #[signature = "($self, source, /)"]
    fn _dealloc_warn(&self, vm: &Vm, source: Value) {
        vm.preserving_exception(|| _ = vm.call_method(&self.raw.get().into(), name!("_dealloc_warn"), &[source]));
    }

    /// Flush the stream, and give up and return the raw one.
    #[signature = "($self, /)"]
    fn detach(&self, vm: &Vm) -> PyResult<Option<Value>> {
        self.attached(vm)?;
        ask(vm, &self.as_value(), name!("flush"))?;
        self.is_detached.set(true);
        Ok(self.raw.take())
    }

    /// Move relative to the start (0), the position (1) or the end (2), and return the new position.
    #[signature = "($self, target, whence=0, /)"]
    fn seek(&self, vm: &Vm, offset: &Value, whence: Option<i32>) -> PyResult<i64> {
        let whence = whence.unwrap_or(0);
        if !(0..=4).contains(&whence) {
            return raise!(vm, ValueError, "whence value {whence} unsupported");
        }
        self.with(vm, "seek of", |buffer, raw| {
            require(vm, raw.1, name!("seekable"))?;
            buffer.seek(raw, vm.to_index(offset, &exc::ValueError)? as i64, whence)
        })
    }

    /// Return the position.
    #[signature = "($self, /)"]
    fn tell(&self, vm: &Vm) -> PyResult<i64> {
        self.with(vm, "", Buffering::tell)
    }

    /// Give the file this size, or end it at the position.
    #[signature = "($self, pos=None, /)"]
    fn truncate(&self, vm: &Vm, size: Option<Value>) -> PyResult {
        self.with(vm, "truncate of", |buffer, raw| {
            if !self.writes.get() {
                return unsupported(vm, "truncate");
            }
            buffer.drain(raw)?;
            buffer.rewind(raw)?;
            vm.call_method(raw.1, name!("truncate"), &[size.into()])
        })
    }

    /// Return the size of the stream and its buffer in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, vm: &Vm) -> PyResult<usize> {
        let is_open = self.raw.is_set() && !is_closed(vm, &self.as_value())?;
        Ok(self.as_value().basic_size() + self.buffer.try_borrow().map_or(0, |buffer| buffer.size * usize::from(is_open)))
    }

    #[getter]
    fn py_raw(&self, _vm: &Vm) -> Option<Value> {
        self.raw.get()
    }
}

fn read_once(buffer: &mut Buffering, raw: Raw, limit: usize) -> PyResult<Option<Vec<u8>>> {
    let mut out = Vec::new();
    if limit == 0 { Ok(Some(out)) } else { Ok(buffer.read_once(raw, &mut out, limit)?.map(|_| out)) }
}

methods! { impl Buffered as READING:
    /// Read size bytes, or to the end. Fewer come only at the end, or if the raw stream would have to wait.
    #[signature = "($self, size=-1, /)"]
    fn read(&self, vm: &Vm, limit: Option<Limit>) -> PyResult {
        self.with(vm, "read of", |buffer, raw| match limit.map_or(-1, |limit| limit.0) {
            ..-1 => raise!(vm, ValueError, "read length must be non-negative or -1"),
            -1 => buffer.read_all(raw).into_py(vm),
            count if count as usize <= buffer.available().len() => buffer.take(count as usize).into_py(vm),
            count => buffer.read(raw, count as usize).into_py(vm),
        })
    }

    /// Read at most size bytes, with at most one raw read.
    #[signature = "($self, size=-1, /)"]
    fn read1(&self, vm: &Vm, size: Option<isize>) -> PyResult<Vec<u8>> {
        let size = size.and_then(|size| size.try_into().ok());
        Ok(self.with(vm, "read of", |buffer, raw| read_once(buffer, raw, size.unwrap_or(buffer.size)))?.unwrap_or_default())
    }

    /// Return some of the next bytes without consuming them.
    #[signature = "($self, size=0, /)"]
    fn peek(&self, vm: &Vm, _size: Option<isize>) -> PyResult {
        self.with(vm, "peek of", |buffer, raw| buffer.fill(raw).and_then(|_| buffer.available().into_py(vm)))
    }

    /// Fill a buffer, and return how many bytes came.
    #[signature = "($self, buffer, /)"]
    fn readinto(&self, vm: &Vm, target: WritableBuffer) -> PyResult<Option<usize>> {
        self.read_into(vm, &target, Buffering::read)
    }

    /// Fill a buffer with at most one raw read, and return how many bytes came.
    #[signature = "($self, buffer, /)"]
    fn readinto1(&self, vm: &Vm, target: WritableBuffer) -> PyResult<Option<usize>> {
        self.read_into(vm, &target, |buffer, raw, limit| {
            let mut out = buffer.take(buffer.available().len().min(limit)).to_vec();
            let missing = limit - out.len();
            let count = if missing > 0 && (out.is_empty() || missing > buffer.size) { buffer.read_once(raw, &mut out, missing)? } else { Some(0) };
            Ok((count.is_some() || !out.is_empty()).then_some(out))
        })
    }

    /// Read up to and including the next newline.
    #[signature = "($self, size=-1, /)"]
    fn readline(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Ref<Bytes>> {
        let (limit, mut line) = (at_most(limit), Vec::new());
        self.with(vm, "readline of", |buffer, raw| {
            while line.len() < limit && line.last() != Some(&b'\n') && buffer.fill(raw)?.unwrap_or(0) > 0 {
                let piece = buffer.take(line_length(buffer.available(), limit - line.len()));
                if line.is_empty() && piece.ends_with(b"\n") {
                    return Bytes::new(vm, piece);
                }
                line.try_extend(vm, piece)?;
            }
            Bytes::new(vm, &line)
        })
    }
}

methods! { impl Buffered as WRITING:
    /// Write all the bytes, and return how many there were.
    #[signature = "($self, buffer, /)"]
    fn write(&self, vm: &Vm, data: Buffer) -> PyResult<usize> {
        self.write_bytes(vm, data.as_bytes()).map(|()| data.as_bytes().len())
    }
}
