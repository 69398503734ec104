//! `BytesIO`: bytes in memory as a stream.

use super::base::{BUFFERED_BASE, StreamData, closed_error, line_length};
use super::{Limit, at_most};
use crate::object::buffer::ByteStore;
use crate::object::prelude::*;
use crate::types::memoryview::MemoryView;

payload! {
    pub struct BytesIo(BytesIoData): StreamData of BYTES_IO {
        base: StreamData,
        store: ByteStore,
        position: Cell<usize>,
        is_closed: Cell<bool>,
    }
}
payload! { struct Loan(LoanData) of LOAN { stream: Ref<BytesIo> } }

native_type! {
    /// A stream of bytes in memory.
    pub static BYTES_IO: BytesIo = "_io.BytesIO" {
        base: BUFFERED_BASE,
        flags: BASE,
        members: [BytesIo::METHODS, &[
            BytesIo::METHODS[0].name("read1"), BytesIo::METHODS[1].name("writable"), BytesIo::METHODS[1].name("seekable"),
        ]],
        slots: { next: |stream: &BytesIo, vm| Ok(Some(stream.readline(vm, None)?).filter(|line| !line.as_bytes().is_empty()).map(Value::from)) },
    }
    static LOAN: Loan = "_io._BytesIOBuffer" {
        slots: { buffer: |loan: &Loan, _, _| ByteStore::lend(&loan.stream, |stream| &stream.store) },
    }
}

/// The `__dict__` of a stream in memory, for pickling.
pub fn saved_attributes(vm: &Vm, stream: &crate::object::Header) -> PyResult<Option<Ref<Dict>>> {
    stream.dict_field().and_then(Field::get).map(|dict| dict.copy(vm)).transpose()
}

/// Restores the last two items of a pickled stream's state, and returns the first of them, its position.
pub fn restore(vm: &Vm, stream: &crate::object::Header, position: &Value, attributes: &Value) -> PyResult<usize> {
    if !position.is_int() {
        return raise!(vm, TypeError, "the position in the state must be an integer, not {}", position.type_name());
    }
    let position = usize::try_from(vm.to_isize(position)?)
        .map_err(|_| error!(vm, ValueError, "position value cannot be negative"))?;
    match stream.dict(vm)? {
        Some(dict) if attributes.is_a(&DICT) => dict.update(vm, attributes)?,
        _ if attributes.is_none() => {}
        _ => {
            return raise!(
                vm,
                TypeError,
                "the last item of the state should be a dict, got a {}",
                attributes.type_name()
            );
        }
    }
    Ok(position)
}

impl BytesIo {
    #[inline]
    fn check_open(&self, vm: &Vm) -> PyResult<()> {
        if self.is_closed.get() { closed_error(vm) } else { Ok(()) }
    }

    /// Consumes as many of the remaining bytes as `measure` says, and passes them on.
    #[inline]
    fn consume<T>(
        &self,
        vm: &Vm,
        measure: impl FnOnce(&[u8]) -> usize,
        deliver: impl FnOnce(&[u8]) -> PyResult<T>,
    ) -> PyResult<T> {
        self.check_open(vm)?;
        let content = self.store.pin();
        let rest = content.get(self.position.get()..).unwrap_or_default();
        let count = measure(rest).min(rest.len());
        self.position.update(|position| position + count);
        deliver(&rest[..count])
    }
}

methods! { impl BytesIo as METHODS:
    /// Read at most size bytes, or to the end.
    #[signature = "($self, size=-1, /)"]
    fn read(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Ref<Bytes>> {
        self.consume(vm, |_| at_most(limit), |bytes| Bytes::new(vm, bytes))
    }

    /// Return True.
    #[signature = "($self, /)"]
    fn readable(&self, vm: &Vm) -> PyResult<bool> {
        self.check_open(vm).map(|()| true)
    }

    /// Create an empty stream.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<BytesIo>> {
        let store = ByteStore::new(Vec::new());
        BytesIo::alloc_as(vm, cls, BytesIoData { base: StreamData::default(), store, position: Cell::new(0), is_closed: Cell::new(false) })
    }

    /// Start at the beginning of these bytes.
    #[signature = "($self, /, initial_bytes=b'')"]
    fn __init__(&self, vm: &Vm, initial: Option<&Value>) -> PyResult<()> {
        let initial = initial.and_then(Value::non_none).map(|initial| vm.buffer(initial)).transpose()?;
        self.store.check_resizable(vm)?;
        self.store.resize(vm, 0)?;
        self.position.set(0);
        initial.map_or(Ok(()), |initial| self.store.extend(vm, initial.as_bytes()))
    }

    /// Read up to and including the next newline.
    #[signature = "($self, size=-1, /)"]
    fn readline(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Ref<Bytes>> {
        self.consume(vm, |rest| line_length(rest, at_most(limit)), |bytes| Bytes::new(vm, bytes))
    }

    /// Return a list of the lines, stopping once their total length reaches the size.
    #[signature = "($self, size=None, /)"]
    fn readlines(&self, vm: &Vm, hint: Option<Limit>) -> PyResult<Vec<Value>> {
        let (stop, mut lines) = (self.position.get().saturating_add(at_most(hint.filter(|hint| hint.0 > 0))), Vec::new());
        self.check_open(vm)?;
        while self.position.get() < stop.min(self.store.len()) {
            lines.try_push(vm, self.readline(vm, None)?.into())?;
        }
        Ok(lines)
    }

    /// Fill a buffer, and return how many bytes came.
    #[signature = "($self, buffer, /)"]
    fn readinto(&self, vm: &Vm, target: WritableBuffer) -> PyResult<usize> {
        self.consume(vm, |_| target.as_bytes().len(), |bytes| {
            let copy = target.overlaps(bytes).then(|| bytes.to_vec());
            target.as_mut_bytes()[..bytes.len()].copy_from_slice(copy.as_deref().unwrap_or(bytes));
            Ok(bytes.len())
        })
    }

    /// Write all the bytes, and return how many there were.
    #[signature = "($self, b, /)"]
    fn write(&self, vm: &Vm, data: Buffer) -> PyResult<usize> {
        self.check_open(vm)?;
        self.store.check_resizable(vm)?;
        let (start, bytes) = (self.position.get(), data.as_bytes());
        if start > self.store.len() && !bytes.is_empty() {
            self.store.resize(vm, start)?;
        }
        if start >= self.store.len() { self.store.extend(vm, bytes)? } else { self.store.splice(vm, start..start + bytes.len(), bytes)? }
        self.position.set(start + bytes.len());
        Ok(bytes.len())
    }

    /// Move relative to the start (0), the position (1) or the end (2), and return the new position.
    #[signature = "($self, pos, whence=0, /)"]
    fn seek(&self, vm: &Vm, offset: isize, whence: Option<i32>) -> PyResult<usize> {
        self.check_open(vm)?;
        let origin = match whence.unwrap_or(0) {
            0 if offset < 0 => return raise!(vm, ValueError, "negative seek value {offset}"),
            0 => 0,
            1 => self.position.get(),
            2 => self.store.len(),
            other => return raise!(vm, ValueError, "invalid whence ({other}, should be 0, 1 or 2)"),
        };
        let target = offset.checked_add_unsigned(origin).ok_or_else(|| error!(vm, OverflowError, "new position too large"))?;
        self.position.set(target.max(0) as usize);
        self.tell(vm)
    }

    /// Return the position.
    #[signature = "($self, /)"]
    fn tell(&self, vm: &Vm) -> PyResult<usize> {
        self.check_open(vm).map(|()| self.position.get())
    }

    /// Drop the bytes after this size, or after the position.
    #[signature = "($self, size=None, /)"]
    fn truncate(&self, vm: &Vm, size: Option<Limit>) -> PyResult<isize> {
        let size = size.unwrap_or(Limit(self.tell(vm)? as isize)).0;
        self.store.check_resizable(vm)?;
        let kept = usize::try_from(size).map_err(|_| error!(vm, ValueError, "negative size value {size}"))?;
        self.store.resize(vm, kept.min(self.store.len())).map(|()| size)
    }

    /// Return all the bytes.
    #[signature = "($self, /)"]
    fn getvalue(&self, vm: &Vm) -> PyResult<Ref<Bytes>> {
        self.check_open(vm).and_then(|()| Bytes::new(vm, &self.store.pin()))
    }

    /// Return a writable view of all the bytes.
    #[signature = "($self, /)"]
    fn getbuffer(&self, vm: &Vm) -> PyResult<Ref<MemoryView>> {
        self.check_open(vm)?;
        MemoryView::new(vm, &Loan::alloc(vm, LoanData { stream: self.to_ref() })?.into())
    }

    /// Do nothing.
    #[signature = "($self, /)"]
    fn flush(&self, vm: &Vm) -> PyResult<()> {
        self.check_open(vm)
    }

    /// Drop the bytes.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult<()> {
        self.store.check_resizable(vm)?;
        self.is_closed.set(true);
        self.store.replace(vm, Vec::new())
    }

    /// Return what pickling has to keep.
    #[signature = "($self, /)"]
    fn __getstate__(&self, vm: &Vm) -> PyResult {
        (self.getvalue(vm)?, self.position.get(), saved_attributes(vm, self.header())).into_py(vm)
    }

    /// Restore a pickled stream.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let Some([content, position, attributes, ..]) = state.downcast::<Tuple>().map(Tuple::items) else {
            return raise!(vm, TypeError, "{}.__setstate__ argument should be 3-tuple, got {}", self.class().display_name(), state.type_name());
        };
        self.check_open(vm)?;
        vm.buffer(content)?;
        self.__init__(vm, Some(content))?;
        restore(vm, self.header(), position, attributes).map(|position| self.position.set(position))
    }

    /// Return the size of the stream in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        self.as_value().basic_size() + self.store.capacity()
    }

    #[getter]
    fn closed(&self, _vm: &Vm) -> bool {
        self.is_closed.get()
    }
}
