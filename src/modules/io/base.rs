//! The abstract streams: what each kind does in terms of its other methods.

use super::{DEFAULT_BUFFER_SIZE, Limit, ask, ask_flag, at_most, patiently, unsupported};
use crate::object::prelude::*;
use crate::types::bytearray::BYTEARRAY;

payload! {
    #[derive(Default)]
    pub struct Stream(StreamData) of IO_BASE { is_closed: Cell<bool>, pub is_finalizing: Cell<bool> }
}

/// Methods that raise `UnsupportedOperation` until a subclass overrides them.
macro_rules! unsupported {
    ($($name:literal)*) => {&[$(
        NativeDef::new($name, |_, vm, _, _, def| unsupported(vm, def.name))
            .doc("Not supported by this kind of stream.")
            .signature("($self, /, *args)")
    ),*]};
}

native_type! {
    /// The base of all streams.
    pub static IO_BASE: Stream = "_io._IOBase" {
        flags: BASE | DICT | WEAKREF,
        members: [Stream::METHODS, crate::types::namespace::OWN_DICT, unsupported!("seek" "truncate" "fileno")],
        slots: {
            finalize: Stream::finalize,
            iter: Stream::__enter__,
            next: |stream: &Stream, vm| next_line(vm, &stream.as_value()),
        },
    }
    /// The base of streams that make one system call for each transfer.
    pub static RAW_BASE: Stream = "_io._RawIOBase" {
        base: IO_BASE,
        flags: BASE,
        members: [Stream::RAW_METHODS, &[
            NativeDef::new("readinto", |_, vm, _, _, _| Err(vm.raise_new(&exc::NotImplementedError, &[]))).signature("($self, /, *args)"),
            NativeDef::new("write", |_, vm, _, _, _| Err(vm.raise_new(&exc::NotImplementedError, &[]))).signature("($self, /, *args)"),
        ]],
    }
    /// The base of streams of bytes that transfer all that they are asked to.
    pub static BUFFERED_BASE: Stream = "_io._BufferedIOBase" {
        base: IO_BASE,
        flags: BASE,
        members: [Stream::BUFFERED_METHODS, unsupported!("detach" "read" "read1" "write")],
    }
    /// The base of streams of text.
    pub static TEXT_BASE: Stream = "_io._TextIOBase" {
        base: IO_BASE,
        flags: BASE,
        members: [unsupported!("detach" "read" "readline" "write"), &[absent("encoding"), absent("errors"), absent("newlines")]],
    }
}

const fn absent(name: &'static str) -> NativeDef {
    NativeDef::new(name, |_, _, _, _, _| Ok(Value::NONE)).getter()
}

pub fn closed_error<T>(vm: &Vm) -> PyResult<T> {
    raise!(vm, ValueError, "I/O operation on closed file.")
}

/// `stream.readline()`, or `None` at the end.
pub fn next_line(vm: &Vm, stream: &Value) -> PyResult<Option<Value>> {
    let line = ask(vm, stream, name!("readline"))?;
    Ok((vm.len(&line)? != 0).then_some(line))
}

/// Raises unless the stream is `readable`, `writable` or `seekable`.
pub fn require(vm: &Vm, stream: &Value, ability: &Str) -> PyResult<bool> {
    if ask_flag(vm, stream, ability)? {
        Ok(true)
    } else {
        unsupported(vm, &format!("File or stream is not {ability}."))
    }
}

pub fn bytes_from(vm: &Vm, value: Value, method: &str) -> PyResult<Ref<Bytes>> {
    value.into_ref::<Bytes>().map_err(|_| error!(vm, TypeError, "{method}() should return bytes"))
}

/// Calls `read` until the end. `None` if it would have to wait for the first bytes.
pub fn read_to_end(vm: &Vm, read: impl Fn() -> PyResult) -> PyResult<Option<Vec<u8>>> {
    let mut all = Vec::new();
    loop {
        let chunk = patiently(vm, &read)?;
        if chunk.is_none() {
            return Ok(Some(all).filter(|all| !all.is_empty()));
        }
        match bytes_from(vm, chunk, "read")?.as_bytes() {
            [] => return Ok(Some(all)),
            chunk => all.try_extend(vm, chunk)?,
        }
    }
}

/// An attribute for a `repr`, unless the stream lacks it or is detached.
pub fn describe(vm: &Vm, stream: &Value, name: &Str) -> PyResult<String> {
    let value = vm.catch(vm.get_optional_attribute(stream, name), &exc::ValueError)?.flatten();
    let Some(value) = value else { return Ok(String::new()) };
    let Some(_guard) = vm.enter_repr(stream) else {
        return raise!(vm, RuntimeError, "reentrant call inside {}.__repr__", stream.type_name());
    };
    Ok(format!(" {name}={}", vm.repr(&value)?))
}

impl Stream {
    fn finalize(&self, vm: &Vm) -> PyResult<()> {
        let this = self.as_value();
        let is_open =
            vm.get_attribute(&this, name!("closed")).and_then(|closed| vm.is_true(&closed)).is_ok_and(|closed| !closed);
        self.is_finalizing.set(true);
        if is_open
            && ask(vm, &this, name!("close")).is_err()
            && vm.preserving_exception(|| super::has_flag(vm, name!("dev_mode"))).unwrap_or(false)
        {
            vm.write_unraisable(None, Some(&this));
        }
        vm.clear_exception();
        Ok(())
    }

    fn read_into_with(&self, vm: &Vm, method: &Str, buffer: &WritableBuffer) -> PyResult<usize> {
        let room = buffer.as_bytes().len();
        let data = bytes_from(vm, vm.call_method(&self.as_value(), method, &[room.into()])?, "read")?;
        let count = data.as_bytes().len();
        let Some(place) = buffer.as_mut_bytes().get_mut(..count) else {
            return raise!(vm, ValueError, "read() returned too much data: {room} bytes requested, {count} returned");
        };
        place.copy_from_slice(data.as_bytes());
        Ok(count)
    }
}

methods! { impl Stream as METHODS:
    /// Create the stream.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Stream>> {
        Stream::alloc_as(vm, cls, StreamData::default())
    }

    /// Return the position.
    #[signature = "($self, /)"]
    fn tell(&self, vm: &Vm) -> PyResult {
        vm.call_method(&self.as_value(), name!("seek"), &[0.into(), 1.into()])
    }

    /// Write out what is buffered.
    #[signature = "($self, /)"]
    fn flush(&self, vm: &Vm) -> PyResult<()> {
        if self.is_closed.get() { closed_error(vm) } else { Ok(()) }
    }

    /// Flush the stream and close it, unless it is closed already.
    #[signature = "($self, /)"]
    pub fn close(&self, vm: &Vm) -> PyResult<()> {
        let flushed = if self.is_closed.get() { Ok(()) } else { ask(vm, &self.as_value(), name!("flush")).map(drop) };
        self.is_closed.set(true);
        flushed
    }

    /// Return whether the position can be changed.
    #[signature = "($self, /)"]
    fn seekable(&self, _vm: &Vm) -> bool {
        false
    }

    /// Return whether the stream can be read.
    #[signature = "($self, /)"]
    fn readable(&self, _vm: &Vm) -> bool {
        false
    }

    /// Return whether the stream can be written.
    #[signature = "($self, /)"]
    fn writable(&self, _vm: &Vm) -> bool {
        false
    }

    /// Return whether the stream is a terminal.
    #[signature = "($self, /)"]
    fn isatty(&self, vm: &Vm) -> PyResult<bool> {
        self._checkClosed(vm).map(|()| false)
    }

    #[signature = "($self, /)"]
    fn _checkClosed(&self, vm: &Vm) -> PyResult<()> {
        match vm.get_optional_attribute(&self.as_value(), name!("closed"))? {
            Some(closed) if vm.is_true(&closed)? => closed_error(vm),
            _ => Ok(()),
        }
    }

    #[signature = "($self, /)"]
    fn _checkSeekable(&self, vm: &Vm) -> PyResult<bool> {
        require(vm, &self.as_value(), name!("seekable"))
    }

    #[signature = "($self, /)"]
    fn _checkReadable(&self, vm: &Vm) -> PyResult<bool> {
        require(vm, &self.as_value(), name!("readable"))
    }

    #[signature = "($self, /)"]
    fn _checkWritable(&self, vm: &Vm) -> PyResult<bool> {
        require(vm, &self.as_value(), name!("writable"))
    }

    /// Return the stream, which must be open.
    #[signature = "($self, /)"]
    fn __enter__(&self, vm: &Vm) -> PyResult {
        self._checkClosed(vm).map(|()| self.into())
    }

    /// Close the stream.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) -> PyResult {
        ask(vm, &self.as_value(), name!("close"))
    }

    /// Read up to and including the next newline.
    #[signature = "($self, size=-1, /)"]
    fn readline(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Vec<u8>> {
        let (this, limit, mut line) = (self.as_value(), at_most(limit), Vec::new());
        let peek = vm.get_optional_attribute(&this, name!("peek"))?;
        let checked = |value: Value, method| {
            value.into_ref::<Bytes>().map_err(|other| error!(vm, OSError, "{method}() should have returned a bytes object, not '{}'", other.type_name()))
        };
        while line.len() < limit && line.last() != Some(&b'\n') {
            let ahead = peek.as_ref().map(|peek| checked(patiently(vm, || vm.call1(peek, &1.into()))?, "peek")).transpose()?;
            let wanted = ahead.map_or(1, |ahead| line_length(ahead.as_bytes(), limit - line.len()).max(1));
            match checked(patiently(vm, || vm.call_method(&this, name!("read"), &[wanted.into()]))?, "read")?.as_bytes() {
                [] => break,
                chunk => line.try_extend(vm, chunk)?,
            }
        }
        Ok(line)
    }

    /// Return a list of the lines, stopping once their total length passes the hint.
    #[signature = "($self, hint=-1, /)"]
    fn readlines(&self, vm: &Vm, hint: Option<Limit>) -> PyResult<Vec<Value>> {
        let (hint, mut lines, mut total) = (at_most(hint.filter(|hint| hint.0 > 0)), Vec::new(), 0usize);
        for line in vm.iterate(&self.as_value())? {
            let line = line?;
            total = total.saturating_add(if hint == usize::MAX { 0 } else { vm.len(&line)? });
            lines.try_push(vm, line)?;
            if total > hint {
                break;
            }
        }
        Ok(lines)
    }

    /// Write each item. No newlines are added.
    #[signature = "($self, lines, /)"]
    fn writelines(&self, vm: &Vm, lines: &Value) -> PyResult<()> {
        self._checkClosed(vm)?;
        vm.iterate(lines)?.try_for_each(|line| {
            let args = [line?];
            patiently(vm, || vm.call_method(&self.as_value(), name!("write"), &args)).map(drop)
        })
    }

    #[getter]
    fn closed(&self, _vm: &Vm) -> bool {
        self.is_closed.get()
    }
}

/// The length of the first line, with its newline, up to a limit.
#[inline]
pub fn line_length(bytes: &[u8], limit: usize) -> usize {
    let bytes = &bytes[..bytes.len().min(limit)];
    memchr::memchr(b'\n', bytes).map_or(bytes.len(), |index| index + 1)
}

methods! { impl Stream as RAW_METHODS:
    /// Read at most size bytes, by one call of readinto.
    #[signature = "($self, size=-1, /)"]
    fn read(&self, vm: &Vm, size: Option<isize>) -> PyResult {
        let Some(size @ 0..) = size else { return ask(vm, &self.as_value(), name!("readall")) };
        let target = [vm.call1(&BYTEARRAY.as_value(), &size.into())?];
        let count = vm.call_method(&self.as_value(), name!("readinto"), &target)?;
        let Some(count) = count.non_none().map(|count| vm.to_index(count, &exc::ValueError)).transpose()? else { return Ok(count) };
        match vm.buffer(&target[0])?.as_bytes().get(..count as usize) {
            Some(bytes) => bytes.into_py(vm),
            None => raise!(vm, ValueError, "readinto returned {count} outside buffer size {size}"),
        }
    }

    /// Read to the end.
    #[signature = "($self, /)"]
    fn readall(&self, vm: &Vm) -> PyResult<Option<Vec<u8>>> {
        read_to_end(vm, || vm.call_method(&self.as_value(), name!("read"), &[DEFAULT_BUFFER_SIZE.into()]))
    }
}

methods! { impl Stream as BUFFERED_METHODS:
    /// Fill a buffer by calling read, and return how many bytes came.
    #[signature = "($self, buffer, /)"]
    fn readinto(&self, vm: &Vm, buffer: WritableBuffer) -> PyResult<usize> {
        self.read_into_with(vm, name!("read"), &buffer)
    }

    /// Fill a buffer by calling read1, and return how many bytes came.
    #[signature = "($self, buffer, /)"]
    fn readinto1(&self, vm: &Vm, buffer: WritableBuffer) -> PyResult<usize> {
        self.read_into_with(vm, name!("read1"), &buffer)
    }
}

/// The members of a stream that cannot be pickled, unless a subclass says how.
pub const UNPICKLABLE: &[NativeDef] = &[NativeDef::new("__getstate__", |this, vm, _, _, _| {
    raise!(vm, TypeError, "cannot pickle '{}' instances", this.class().name())
})
.signature("($self, /)")];

/// Methods and attributes that a stream takes from the one under it, which `$inner` gives.
macro_rules! forwarded {
    ($inner:expr; $($method:literal)*; $($attribute:literal)*) => {&[
        $(NativeDef::new($method, |this, vm, values, names, _| {
            let inner = $inner(crate::object::Receiver::receive(vm, this)?, vm)?;
            vm.get_method(&inner, name!($method))?.call(vm, &inner, Args { values, names })
        })
        .doc("Call the same method of the underlying stream.")
        .signature("($self, /, *args)"),)*
        $(NativeDef::new($attribute, |this, vm, _, _, _| {
            let _depth = vm.recurse("")?;
            vm.get_attribute(&$inner(crate::object::Receiver::receive(vm, this)?, vm)?, name!($attribute))
        })
        .getter(),)*
    ]};
}

pub(super) use forwarded;
